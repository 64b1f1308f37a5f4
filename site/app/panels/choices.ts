/** The pickers, the overlay boxes and the zoom. */

import { element } from "../dom";
import type { Page, Panel } from "../page";
import { usualSpan } from "../scene";
import { boundedSpan } from "../view";

export function zoom({ player, replay }: Page, factor: number): void {
  const span = player.view.span ?? usualSpan(replay, Boolean(player.scene?.ahead));
  player.update({ span: boundedSpan(replay, span * factor) });
}

export function choicesPanel(page: Page): Panel {
  const { player } = page;
  const pickers = (["model", "instrument", "target"] as const).map((key) => {
    const select = element("select", `pick-${key}`);
    select.addEventListener("change", () => {
      // A model that was an overlay changes places with the one that it was compared with.
      const { model, overlays } = player.view;
      const swapped = overlays.map((name) => (name === select.value ? model : name));
      player.update({ [key]: select.value, overlays: key === "model" ? swapped : overlays });
    });
    return { key, select };
  });

  const scales = (["levels", "changes"] as const).map((show) => {
    const radio = element("input", `show-${show}`);
    radio.addEventListener("change", () => player.update({ show }));
    // After a press with a pointer, the arrow keys go on moving the origin.
    radio.addEventListener("click", ({ detail }) => {
      if (detail) element("div", "chart").focus({ preventScroll: true });
    });
    return { show, radio };
  });

  const boxes = [...document.querySelectorAll<HTMLInputElement>("input[name=overlay]")];
  for (const box of boxes) {
    box.addEventListener("change", () => {
      const others = player.view.overlays.filter((name) => name !== box.value);
      player.update({ overlays: box.checked ? [...others, box.value] : others });
    });
  }

  element("button", "zoom-in").addEventListener("click", () => zoom(page, 0.5));
  element("button", "zoom-out").addEventListener("click", () => zoom(page, 2));

  function tick(chosen: string, overlays: string[]): void {
    for (const box of boxes) {
      box.disabled = box.value === chosen;
      box.checked = box.disabled || overlays.includes(box.value);
    }
  }

  return {
    // The forecast ahead may come from another model than the one picked.
    draw: ({ view, lines }) => view === player.view && tick(lines[0].name, view.overlays),
    choose(view) {
      for (const { key, select } of pickers) {
        // Setting it closes an open list in some browsers, which playback would do every frame.
        if (select.value !== view[key]) select.value = view[key];
      }
      for (const { show, radio } of scales) radio.checked = view.show === show;
      tick(view.model, view.overlays);
    },
  };
}

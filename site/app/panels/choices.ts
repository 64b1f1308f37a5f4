/** The pickers, the overlay boxes and the zoom. */

import type { Replay } from "../data/replay";
import { element } from "../dom";
import type { Panel, Player } from "../player";
import { boundedSpan } from "../view";

export function zoom(player: Player, replay: Replay, factor: number): void {
  player.update({ span: boundedSpan(replay, player.view.span * factor) });
}

export function choicesPanel(player: Player, replay: Replay): Panel {
  const pickers = (["model", "instrument", "target"] as const).map((key) => {
    const select = element("select", `pick-${key}`);
    select.addEventListener("change", () => player.update({ [key]: select.value }));
    return { key, select };
  });

  const scales = (["levels", "changes"] as const).map((show) => {
    const radio = element("input", `show-${show}`);
    radio.addEventListener("change", () => player.update({ show }));
    return { show, radio };
  });

  const boxes = [...document.querySelectorAll<HTMLInputElement>("input[name=overlay]")];
  for (const box of boxes) {
    box.addEventListener("change", () => {
      const ticked = boxes.filter(({ checked, disabled }) => checked && !disabled);
      player.update({ overlays: ticked.map(({ value }) => value) });
    });
  }

  element("button", "zoom-in").addEventListener("click", () => zoom(player, replay, 0.5));
  element("button", "zoom-out").addEventListener("click", () => zoom(player, replay, 2));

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

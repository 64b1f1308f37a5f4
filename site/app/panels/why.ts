/** The forecast as signed parts, as planned and as edited. It works only while it is in sight. */

import type { Part } from "../../forecaster/parts";
import type { Clock } from "../clock";
import type { Replay } from "../data/replay";
import { element, setText } from "../dom";
import { explain, measuredFrom, nameOf, peaks } from "../explanation";
import type { Explained } from "../forecast/changes";
import { clamp, decimalsFor, formatNumber } from "../numbers";
import type { Panel, Player } from "../player";
import { type Scene, stepInFocus, stepLabel } from "../scene";

export function whyPanel(player: Player, replay: Replay, clock: Clock): Panel {
  const [box, body] = [element("div", "parts"), element("tbody", "part-rows")];
  const slider = element("input", "parts-step");
  const [pattern] = body.rows;
  let inSight = false;
  let shown: { scene: Scene; planned: Part[]; edited: Part[] } | null = null;

  function show(scene: Scene, { planned, edited }: Explained): void {
    const { series, target, view, lines, times, origin } = scene;
    const subject = replay.seriesCount > 1 ? `${series.name}, ${view.target}` : view.target;
    const from = clock.label(times[origin]);
    setText(element("span", "parts-subject"), `: ${subject}, by ${lines[0].name}, from ${from}`);
    const isDated = !clock.settings.numbered && !replay.months;
    const wording = {
      at: edited ? stepInFocus(scene) : undefined,
      typicalError: series.units[target],
      units: replay.units[target],
      when: (step: number) =>
        `${isDated ? "on" : replay.months ? "in" : "at"} ${stepLabel(scene, step + 1, clock)}`,
    };
    setText(element("span", "parts-planned"), explain(planned, wording));
    setText(element("span", "parts-edited"), edited ? explain(edited, wording) : "");
    const [before, after] = aligned(planned, edited ?? planned);
    shown = { scene, planned: before, edited: after };
    const [largest] = peaks(after);
    // Bars that are next to nothing must look it.
    const size = Math.max(largest.size, peaks(before)[0].size, wording.typicalError / 2);
    body.replaceChildren(...after.map((part, i) => rowOf(part, before[i], size)));
    const steps = largest.part.values.length;
    box.style.setProperty("--steps", String(steps));
    box.classList.toggle("one-step", steps === 1);
    setText(element("span", "parts-first"), stepLabel(scene, 1, clock));
    setText(element("span", "parts-last"), stepLabel(scene, steps, clock));
    slider.max = String(steps - 1);
    read(wording.at ?? largest.step);
  }

  function rowOf(part: Part, planned: Part, size: number): Node {
    const row = pattern.cloneNode(true) as HTMLTableRowElement;
    const [name, note] = row.cells[0].children;
    setText(name, nameOf(part));
    setText(note, measuredFrom(part));
    const largest = part.kind === "level" ? Math.max(size, ...part.values.map(Math.abs)) : size;
    const [above, below, before] = row.querySelectorAll("path");
    const bars = (values: number[], draws: (value: number, step: number) => boolean) =>
      values
        .map((x, step) => (draws(x, step) ? `M${step + 0.1} 0v${-x / largest}h.8V0` : ""))
        .join("");
    above.setAttribute(
      "d",
      bars(part.values, (value) => value > 0),
    );
    below.setAttribute(
      "d",
      bars(part.values, (value) => value < 0),
    );
    const differs = (value: number, step: number) =>
      Math.abs(value - part.values[step]) > size / 50;
    before.setAttribute("d", bars(planned.values, differs));
    row.querySelector("svg")?.setAttribute("viewBox", `0 -1 ${part.values.length} 2`);
    row.dataset.kind = part.kind;
    return row;
  }

  /** Fills in the figures of one step. */
  function read(step: number): void {
    if (!shown) return;
    const { scene, planned, edited } = shown;
    const decimals = decimalsFor(scene.series.units[scene.target]);
    const label = stepLabel(scene, step + 1, clock);
    slider.value = String(step);
    slider.setAttribute("aria-valuetext", label);
    box.style.setProperty("--step", String(step));
    setText(element("span", "parts-time"), label);
    [planned, edited].forEach((parts, column) => {
      parts.forEach(({ values }, i) => {
        setText(body.rows[i].cells[2 + column], formatNumber(values[step], decimals, i > 0));
      });
      const total = parts.reduce((sum, { values }) => sum + values[step], 0);
      const cell = element("td", column ? "parts-total-edited" : "parts-total");
      setText(cell, formatNumber(total, decimals));
    });
  }

  slider.addEventListener("input", () => read(slider.valueAsNumber));
  for (const type of ["pointermove", "pointerdown"] as const) {
    body.addEventListener(type, ({ target, clientX }) => {
      const bars = (target as Element).closest(".bars")?.getBoundingClientRect();
      const last = Number(slider.max);
      if (bars) read(clamp(Math.floor(((clientX - bars.left) / bars.width) * (last + 1)), 0, last));
    });
  }
  new IntersectionObserver((entries) => {
    inSight = entries[entries.length - 1].isIntersecting;
    if (inSight && player.scene) player.update();
  }).observe(box);

  return {
    draw(scene) {
      if (scene !== shown?.scene) box.dataset.state = player.playing ? "playing" : "waiting";
    },

    async *elaborate(scene) {
      if (!inSight || !pattern) return;
      const { name, models, at } = await scene.runner();
      const explained = await models.parts(name, at, scene.target, scene.whatIf?.changes ?? []);
      yield;
      show(scene, explained);
      box.dataset.state = "done";
    },
  };
}

/** Both with the same parts, in one order. An edit may add a holiday, or take one away. */
function aligned(planned: Part[], edited: Part[]): Part[][] {
  const key = ({ kind, name }: Part) => `${kind} ${name}`;
  const byKey = new Map([...planned.slice(0, -1), ...edited].map((part) => [key(part), part]));
  return [planned, edited].map((parts) =>
    [...byKey].map(
      ([wanted, other]) =>
        parts.find((part) => key(part) === wanted) ?? {
          ...other,
          values: other.values.map(() => 0),
        },
    ),
  );
}

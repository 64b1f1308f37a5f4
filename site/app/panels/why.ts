/** The forecast as signed parts, as planned and as edited. It works only while it is in sight. */

import type { Part } from "../../forecaster/parts";
import { element, setText, write } from "../dom";
import { explain, measuredFrom, nameOf, peaks } from "../explanation";
import { clamp, formatNumber } from "../numbers";
import type { Page, Panel } from "../page";
import { type Scene, stepInFocus, stepLabel, subjectOf } from "../scene";

export function whyPanel({ player, replay, clock }: Page): Panel {
  const [box, body] = [element("div", "parts"), element("tbody", "part-rows")];
  const slider = element("input", "parts-step");
  const [pattern] = body.rows;
  let inSight = false;
  let shown: { scene: Scene; planned: Part[]; edited: Part[] } | null = null;

  /** `edited` is null where no value differs. */
  function show(scene: Scene, planned: Part[], edited: Part[] | null): void {
    const { target, lines, times, origin } = scene;
    const subject = subjectOf(scene, replay);
    const from = clock.label(times[origin]);
    write("parts-subject", `: ${subject}, by ${lines[0].name}, from ${from}`);
    const isDated = !clock.settings.numbered && !replay.months;
    const wording = {
      at: edited ? stepInFocus(scene) : undefined,
      typicalError: scene.unit,
      units: replay.units[target],
      when: (step: number) =>
        `${isDated ? "on" : replay.months ? "in" : "at"} ${stepLabel(scene, step + 1, clock)}`,
    };
    write("parts-planned", explain(planned, wording));
    write("parts-edited", edited ? explain(edited, wording) : "");
    const [before, after] = aligned(planned, edited ?? planned);
    shown = { scene, planned: before, edited: after };
    const [largest] = peaks(after);
    // Bars that are next to nothing must look it.
    const size = Math.max(largest.size, peaks(before)[0].size, wording.typicalError / 2);
    body.replaceChildren(...after.map((part, i) => rowOf(part, before[i], size)));
    const steps = largest.part.values.length;
    box.style.setProperty("--steps", String(steps));
    box.classList.toggle("one-step", steps === 1);
    write("parts-first", stepLabel(scene, 1, clock));
    write("parts-last", stepLabel(scene, steps, clock));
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
    const draw = (
      path: Element,
      { values }: Part,
      has: (value: number, step: number) => boolean,
    ) => {
      const bars = values.map((x, i) => (has(x, i) ? `M${i + 0.1} 0v${-x / largest}h.8V0` : ""));
      path.setAttribute("d", bars.join(""));
    };
    draw(above, part, (value) => value > 0);
    draw(below, part, (value) => value < 0);
    draw(before, planned, (value, step) => Math.abs(value - part.values[step]) > size / 50);
    row.querySelector("svg")?.setAttribute("viewBox", `0 -1 ${part.values.length} 2`);
    row.dataset.kind = part.kind;
    return row;
  }

  /** Fills in the figures of one step. */
  function read(step: number): void {
    if (!shown) return;
    const { scene, planned, edited } = shown;
    const { decimals } = scene;
    const label = stepLabel(scene, step + 1, clock);
    slider.value = String(step);
    slider.setAttribute("aria-valuetext", label);
    box.style.setProperty("--step", String(step));
    write("parts-time", label);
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
      const run = await scene.runner();
      const { planned, edited } = await run("parts", scene.target, scene.whatIf?.changes ?? []);
      yield;
      show(scene, planned, edited);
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

/** "What if": the controls that change a forecast's inputs, and the words on what came of it. */

import { expected } from "../../forecaster/decoding";
import { paintStrip } from "../charts/strip";
import { onAppearanceChange } from "../charts/theme";
import type { Clock } from "../clock";
import type { Ranges } from "../data/ranges";
import { Dial } from "../dial";
import { element, setText, write } from "../dom";
import { type Change, timeOf, withEdit } from "../forecast/changes";
import { formatNumber, mean } from "../numbers";
import type { Page, Panel } from "../page";
import { dated, type Scene, stepLabel } from "../scene";
import { dragLatestValues, paintOnStrip } from "./what-if-drags";

export function whatIfPanel(page: Page): Panel {
  const { player, library, clock } = page;
  const [section, box] = [element("section", "replay"), element("div", "what-if")];
  const [toggle, reset] = [element("button", "what-if-toggle"), element("button", "what-if-reset")];
  const [inputs, steps] = [element("select", "what-if-input"), element("select", "what-if-step")];
  const [slider, field] = [element("input", "what-if-slider"), element("input", "what-if-value")];
  const [flag, category] = [
    element("input", "what-if-flag"),
    element("select", "what-if-category"),
  ];
  const strip = element("canvas", "what-if-strip");
  const caution = element("strong", "what-if-caution");
  let ranges: Ranges | "loading" | null = null;
  let dial: Dial | null = null;
  /** What the controls set. It starts as the link's last change. */
  let chosen: Partial<Change> = {};

  function change(...made: Change[]): void {
    const { scene, view } = player;
    if (!scene) return;
    chosen = made[made.length - 1];
    const edits = [...view.edits, ...made].map((edit) => dated(scene, edit));
    player.update({ edits: edits.reduce(withEdit, []) });
  }

  function choose(what: Partial<Change>): void {
    chosen = what;
    if (player.scene) draw(player.scene);
  }

  function loadRanges(): void {
    ranges = "loading";
    library.json<Ranges>("ranges").then(
      (loaded) => {
        ranges = loaded;
        choose(chosen);
      },
      (error) => {
        ranges = null;
        setText(caution, `${error.message} Close this, and try again.`);
      },
    );
  }

  function showControls(scene: Scene, shown: Dial, all: Dial[]): void {
    const { lever, kind, reach } = shown;
    const choices = stepChoices(scene, shown, clock);
    const usual = lever.isTarget ? 0 : kind === "number" ? "shift" : 1;
    const isKept = chosen.column === lever.column && choices.some(([x]) => x === chosen.step);
    const step = (isKept ? chosen.step : undefined) ?? usual;
    chosen = { column: lever.column, step };
    const label = ({ lever: { column, isTarget } }: Dial) =>
      isTarget ? `${column}, latest` : column;
    offer(
      inputs,
      all.map((one) => [one.lever.column, label(one)]),
      lever.column,
    );
    offer(steps, choices, step);
    box.dataset.kind = kind;
    paintStrip(strip, shown, typeof step === "number" ? lever.steps.indexOf(step) : -1);
    const ends = [0, lever.steps.length - 1].map((i) => stepLabel(scene, lever.steps[i], clock));
    write("what-if-first", ends[0]);
    write("what-if-last", ends[1]);
    if (scene.view !== player.view) return; // the visitor's hand is further on
    const value = shown.valueAt(step, scene.whatIf?.changes ?? []);
    const half = Number(shown.spell((reach[1] - reach[0]) / 2));
    [slider.min, slider.max] = (step === "shift" ? [-half, half] : reach).map(String);
    slider.step = String(shown.notch);
    slider.value = String(value);
    const isTyping = document.activeElement === field && Number.isNaN(field.valueAsNumber);
    if (!isTyping && field.valueAsNumber !== value) {
      field.value = Number.isNaN(value) ? "" : String(Number(value.toPrecision(12)));
    }
    [flag.checked, flag.indeterminate] = [value > 0, Number.isNaN(value)];
    const names = lever.categories ?? [];
    offer(
      category,
      names.map((name) => [name, name || "(none)"]),
      names[value],
    );
  }

  function draw(scene: Scene): void {
    const { whatIf, view } = scene;
    const hasOpened =
      view.asking && document.activeElement === toggle && !section.matches(".asking");
    box.hidden = !whatIf;
    section.classList.toggle("asking", view.asking);
    section.classList.toggle("edited", !!whatIf?.forecast);
    toggle.setAttribute("aria-expanded", String(view.asking));
    if (hasOpened) box.scrollIntoView({ block: "nearest" });
    dial = null;
    if (!whatIf) return;
    if (!chosen.column) chosen = whatIf.changes.at(-1) ?? {};
    reset.disabled = !view.edits.length;
    write("what-if-result", result(scene));
    if (!ranges) loadRanges();
    const loaded = ranges;
    if (!loaded || loaded === "loading") return;
    const all = whatIf.levers.map((lever) => new Dial(lever, scene, loaded));
    dial = all.find(({ lever }) => lever.column === chosen.column) ?? all[0] ?? null;
    const absent = leftOut(scene, clock);
    if (absent.length > 2) absent.splice(1, absent.length, `So are ${absent.length - 1} more.`);
    setText(caution, [...absent, ...all.map((one) => one.caution)].filter(Boolean).join(" "));
    if (dial) showControls(scene, dial, all);
    else delete box.dataset.kind;
  }

  const set = (value: string) => {
    const { column, step } = chosen;
    if (column !== undefined && step !== undefined) change({ column, step, value });
  };
  for (const control of [slider, field]) {
    control.addEventListener("input", () => control.value && set(control.value));
  }
  flag.addEventListener("change", () => set(String(Number(flag.checked))));
  category.addEventListener("change", () => set(category.value));
  inputs.addEventListener("change", () => choose({ column: inputs.value }));
  steps.addEventListener("change", () => {
    const { value } = steps;
    choose({ ...chosen, step: value === "all" || value === "shift" ? value : Number(value) });
  });
  toggle.addEventListener("click", () => player.update({ asking: !player.view.asking }));
  reset.addEventListener("click", () => {
    player.update({ edits: [] });
    (player.view.asking ? inputs : toggle).focus({ preventScroll: true }); // the button is about to be disabled
  });
  onAppearanceChange(strip, () => dial && choose(chosen));
  paintOnStrip(strip, () => dial, change, choose);
  dragLatestValues(page, change);
  return { draw };
}

function stepChoices(scene: Scene, { lever, kind }: Dial, clock: Clock) {
  const choices: [Change["step"], string][] = lever.steps.map((x) => [
    x,
    stepLabel(scene, x, clock),
  ]);
  if (choices.length > 1)
    choices.unshift(["all", kind === "number" ? "All steps: set to" : "All steps"]);
  if (kind === "number") choices.unshift(["shift", choices.length > 1 ? "All steps: add" : "Add"]);
  return choices;
}

/** Writing to a select closes its list in some browsers, so only what differs is written. */
function offer(
  select: HTMLSelectElement,
  choices: [string | number, string][],
  chosen: string | number | undefined,
): void {
  const key = JSON.stringify(choices);
  if (offered.get(select) !== key) {
    select.replaceChildren(...choices.map(([value, label]) => new Option(label, String(value))));
  }
  offered.set(select, key);
  const index = choices.findIndex(([value]) => value === chosen);
  if (select.selectedIndex !== index) select.selectedIndex = index;
}

const offered = new WeakMap<HTMLSelectElement, string>();

/** Names each edit whose date this forecast lacks, as that of a link from before an update. */
function leftOut({ view, whatIf, times, firstForecast }: Scene, clock: Clock): string[] {
  return view.edits.flatMap((edit, i) => {
    const [time, step] = [timeOf(edit), whatIf?.changes[i].step as number];
    const lever = whatIf?.levers.find(({ column }) => column === edit.column);
    if (Number.isNaN(time) || !lever || lever.steps.includes(step)) return [];
    const why = time < times[firstForecast] ? "has passed" : "is not in this forecast";
    return `${clock.label(time)} ${why}, so its edit to ${edit.column} is left out.`;
  });
}

function result({ whatIf, lines, decimals, view }: Scene): string {
  const [{ name, forecast: original }, edited] = [lines[0], whatIf?.forecast];
  if (!whatIf?.levers.length) return `${name} reads nothing that can be changed here.`;
  if (!edited) {
    if (!view.asking) return "";
    const canDrag = whatIf.levers.some(({ isTarget }) => isTarget);
    return `Change an input${canDrag ? ", or drag the latest values on the chart" : ""}.`;
  }
  const [before, after] = [original, edited].map((forecast) => mean(expected(forecast)));
  const what = edited.point.length > 1 ? "The average expected value" : "The expected value";
  const [from, to] = [before, after].map((value) => formatNumber(value, decimals));
  const share = before > 0 ? ` (${formatNumber(100 * (after / before - 1), 1, true)}%)` : "";
  return `Edited, and not scored. ${what} ${from === to ? `stays at ${from}` : `goes from ${from} to ${to}${share}`}.`;
}

/** Totals by group and period, the amount for a service level, and the chance of passing a number. */

import { Recent } from "../../forecaster/recent";
import { CALENDAR_PERIODS } from "../../forecaster/totals/periods";
import type { Total } from "../../forecaster/totals/totals";
import { onAppearanceChange } from "../charts/theme";
import { paintTotals } from "../charts/totals";
import type { Clock } from "../clock";
import { create, element, fillRows, setText } from "../dom";
import type { Ahead } from "../forecast/ahead";
import { Groups, THE_SERIES, type Totals } from "../forecast/groups";
import { decimalsFor, formatNumber, mean } from "../numbers";
import type { Page, Panel } from "../page";
import type { Scene } from "../scene";
import { TOTALS_KEYS, type View } from "../view";

export function totalsPanel({ player, clock }: Page, ahead: Ahead): Panel {
  const box = element("div", "totals");
  const [group, period] = [element("select", "totals-group"), element("select", "totals-period")];
  const [level, above] = [element("input", "totals-level"), element("input", "totals-above")];
  const [canvas, note] = [element("canvas", "totals-chart"), element("p", "totals-note")];
  const [table, theSeries] = [element("table", "totals-table"), new Option("", THE_SERIES)];
  const loaded = new Recent<Groups>(1);
  let scene: Scene | null = null;
  let asked: unknown[] = [];
  let paint = () => {};

  async function load(): Promise<Groups> {
    const groups = new Groups(await ahead.library.json("totals"), ahead);
    const { keys, index } = groups;
    const lists = index.groupings.map(({ column, names }, i) => {
      const options = names.map((name, j) => new Option(name, keys[i][j]));
      if (column === null) return options[0];
      const list = create("optgroup", { label: column });
      list.append(...options);
      return list;
    });
    group.replaceChildren(...lists.slice(0, 1), theSeries, ...lists.slice(1));
    period.append(...index.periods.map((x) => new Option(`Each ${CALENDAR_PERIODS.get(x)}`, x)));
    return groups;
  }

  async function show(view: View): Promise<void> {
    if (!scene) return;
    const { instrument, target } = scene.view;
    const edited = scene.ahead && scene.whatIf?.forecast;
    const question = [...TOTALS_KEYS.map((key) => view[key]), instrument, target, edited ?? null];
    if (question.every((part, i) => part === asked[i])) return;
    asked = question;
    try {
      const [current, groups] = [scene, await loaded.get("", load)];
      setText(theSeries, instrument);
      ({ group: group.value, period: period.value } = groups.chosen(view));
      if (document.activeElement !== level) level.value = String(view.level);
      if (document.activeElement !== above) above.value = String(view.above ?? "");
      const totals = await groups.totals(view, current);
      if (asked !== question) return;
      box.classList.remove("failed");
      paint = () => paintTotals(canvas, totals, { ...view, level: view.level / 100, clock });
      paint();
      fillTable(table, totals, view, clock);
      const reach = totals.unedited ? "include your edits to" : "are without your edits to";
      setText(note, edited ? `These totals ${reach} ${instrument}.` : "");
    } catch (error) {
      if (asked !== question) return;
      asked = [];
      box.classList.add("failed");
      setText(note, (error as Error).message);
    }
  }

  group.addEventListener("change", () => player.update({ group: group.value }));
  period.addEventListener("change", () => player.update({ period: period.value }));
  level.addEventListener("input", () => {
    if (level.validity.valid) player.update({ level: level.valueAsNumber });
  });
  level.addEventListener("change", () => level.reportValidity());
  above.addEventListener("input", () =>
    player.update({ above: above.value ? above.valueAsNumber : null }),
  );
  onAppearanceChange(canvas, () => paint());

  return {
    choose: show,
    draw(drawn) {
      scene = drawn;
      show(player.view);
    },
  };
}

function fillTable(table: HTMLTableElement, totals: Totals, view: View, clock: Clock): void {
  const { name, ahead, unedited } = totals;
  const width = mean(ahead.map(({ distribution: x }) => x.quantile(0.95) - x.quantile(0.05)));
  const shown = (value: number) => formatNumber(value, decimalsFor(10 * width || 100));
  const band = ({ distribution }: Total) => [0.05, 0.95].map((x) => distribution.quantile(x));
  const columns: [string, (total: Total, row: number) => string][] = [
    [name, (total) => periodInWords(total, clock)],
    ["Expected", ({ expected }) => shown(expected)],
    [`Enough for ${view.level}%`, (x) => shown(x.distribution.quantile(view.level / 100))],
  ];
  const { above } = view;
  if (above !== null) {
    const head = `Chance above ${above.toLocaleString("en-US", { maximumFractionDigits: 20 })}`;
    columns.push([head, ({ distribution }) => chanceInWords(distribution.chanceAbove(above))]);
  }
  columns.push(["90% band", (total) => band(total).map(shown).join(" to ")]);
  if (unedited) columns.push(["Unedited", (_, row) => shown(unedited[row].expected)]);
  fillRows(table.createTHead(), [columns.map(([head]) => head)]);
  const rows = ahead.map((total, row) => columns.map(([, cell]) => cell(total, row)));
  fillRows(table.tBodies[0], rows);
}

function periodInWords({ first, last, isWhole }: Total, clock: Clock): string {
  const [from, to] = [first, last].map((time) => clock.label(time));
  const year = / \d{4}$/.exec(to)?.[0] ?? "";
  const start = year && from.endsWith(year) ? from.slice(0, -year.length) : from;
  return `${from === to ? to : `${start} to ${to}`}${isWhole ? "" : " (partial)"}`;
}

/** The paths are too few to tell smaller chances apart. */
function chanceInWords(chance: number): string {
  if (chance < 0.01) return "under 1%";
  return chance > 0.99 ? "over 99%" : `${formatNumber(100 * chance, 0)}%`;
}

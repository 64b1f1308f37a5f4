/** A forecast as signed parts that add up to it. Mirrors `pastcast/forecasting/parts.py`. */

import type { Forecaster } from "./forecaster";
import type { Features } from "./graph";
import type { History } from "./history";
import { holidayCounts, holidaysOf } from "./holidays";
import type { Layout } from "./records";
import { localTimes, rowValues } from "./rows";
import { timingOf } from "./timing";

const UNNAMED = "public holiday";

export interface Part {
  kind: "level" | "seasons" | "date" | "holiday" | "column" | "rest";
  /** Of a holiday or a column. */
  name?: string;
  /** What a column is measured from: a number, or a category's name. */
  usual?: number | string;
  /** By step. */
  values: number[];
}

/** What the rows forecast hold without a cause, by step: by column, and by node. */
interface Without {
  columns?: [string, number[]][];
  nodes?: [string, number[]][];
}

/** Of one target. The history has the rows ahead. */
export function partsOf(model: Forecaster, history: History, origin: number, target: number) {
  const { layout } = model;
  const { horizon, firstLead } = timingOf(layout);
  const first = origin + firstLead;
  const graph = Object.assign({}, ...model.parts.map(({ features }) => features.graph));
  const features: Features = {
    ...model.features,
    graph,
    holidays: Object.assign({}, ...model.parts.map((part) => part.features.holidays)),
  };
  const atEachStep = (value: number) => new Array<number>(horizon).fill(value);

  function changed({ columns = [], nodes = [] }: Without): History {
    const rows = { ...history, columns: new Map(history.columns), given: new Map(history.given) };
    const replaced = (old: Float64Array, values: number[]) =>
      old.map((value, row) => values[row - first] ?? value);
    for (const [name, values] of columns) {
      rows.columns.set(name, replaced(history.columns.get(name) as Float64Array, values));
    }
    for (const [node, values] of nodes) {
      rows.given.set(node, replaced(rowValues(history, features, [node])[0], values));
    }
    return rows;
  }

  const causes: (Omit<Part, "values"> & Without)[] = [];
  const days = Object.entries(features.graph)
    .filter(([, node]) => node.op === "calendar" && node.field === "day" && !node.steps)
    .map(([node]): [string, number[]] => [node, atEachStep(Number.NaN)]);
  if (days.length) causes.push({ kind: "date", nodes: days });
  const holidays = withoutHolidays(history, features, first, first + horizon);
  const noDates = [...days, ...(holidays.get("") ?? [])];
  holidays.delete("");
  for (const [name, nodes] of holidays) causes.push({ kind: "holiday", name, nodes });
  for (const name of layout.known) {
    const [values, names] = [history.columns.get(name) as Float64Array, layout.categories[name]];
    const value = usualOf(recent(history, layout, values, origin), names);
    const usual = names?.[value] ?? value;
    causes.push({ kind: "column", name, usual, columns: [[name, atEachStep(value)]] });
  }

  const point = (rows: History) => model.forecast(rows, [origin])[0][target].point;
  const whole = point(history);
  const parts: Part[] = causes.map(({ columns, nodes, ...cause }) => ({
    ...cause,
    values: less(whole, point(changed({ columns, nodes }))),
  }));
  const columns = causes.flatMap((cause) => cause.columns ?? []);
  const plain = causes.length ? changed({ columns, nodes: noDates }) : history;
  if (layout.season > 1) {
    const values = history.columns.get(layout.targets[target]) as Float64Array;
    const seen = values.map((value, row) => (history.observed[target][row] ? value : Number.NaN));
    const base = causes.length ? point(plain) : whole;
    const level = levelOf(recent(history, layout, seen, origin), base, layout.season);
    parts.unshift({ kind: "level", values: level }, { kind: "seasons", values: less(base, level) });
  } else {
    const [anchor] = model.feed(plain, origin).framing(target).anchor;
    parts.unshift({ kind: "level", values: atEachStep(anchor) });
  }
  const rest = parts.reduce((left, { values }) => less(left, values), whole);
  return [...parts, { kind: "rest", values: rest }] as Part[];
}

function less(values: number[], others: number[]): number[] {
  return values.map((value, step) => value - others[step]);
}

/** The latest values of the origin's sequence. */
function recent(history: History, layout: Layout, values: Float64Array, origin: number): number[] {
  const first = origin + 1 - Math.max(4 * layout.longest_gap, 1);
  return [...values.subarray(Math.max(first, history.start[origin]), origin + 1)];
}

function ascending(values: number[]): number[] {
  return values.filter(Number.isFinite).sort((a, b) => a - b);
}

/** 0 for a flag, no category or else the commonest, and a number's median. */
function usualOf(values: number[], categories?: string[]): number {
  const sorted = ascending(values);
  if (categories) {
    const counts = categories.map((_, code) => sorted.filter((value) => value === code).length);
    return categories[0] ? counts.indexOf(Math.max(...counts)) : 0;
  }
  return sorted.every((value) => value === 0 || value === 1) ? 0 : sorted[(sorted.length - 1) >> 1];
}

/** For each holiday that these rows feel, and under "" for all at once: the nodes that it changes. */
function withoutHolidays(history: History, features: Features, first: number, end: number) {
  const without = new Map<string, [string, number[]][]>();
  for (const [node, operation] of Object.entries(features.graph)) {
    if (operation.op !== "holiday" || operation.steps) continue;
    const dates = localTimes(history, features, 0).slice(first, end);
    const counts = rowValues(history, features, [node])[0].subarray(first, end);
    const among = (days: number[]) =>
      holidayCounts(
        operation,
        dates,
        holidaysOf(operation, features).filter((day) => days.includes(day)),
      );
    const named = Object.entries(features.holidays).filter(([key]) => key !== operation.place);
    const allNamed = among(named.flatMap(([, days]) => days));
    const own: [string, Float64Array][] = [
      ["", counts],
      ...named.map(([key, days]): [string, Float64Array] => [
        key.slice(operation.place.length + 1),
        among(days),
      ]),
      // One that the visitor has made has no name, nor has any in an older bundle.
      [UNNAMED, counts.map((count, step) => Math.max(count - allNamed[step], 0))],
    ];
    for (const [name, removed] of own) {
      const fewer = Array.from(counts, (count, step) => Math.max(count - removed[step], 0));
      if (fewer.every((count, step) => count === counts[step])) continue;
      without.set(name, [...(without.get(name) ?? []), [node, fewer]]);
    }
  }
  return without;
}

/** The mean over a season around each step, with its trend. */
function levelOf(recentValues: number[], base: number[], season: number): number[] {
  const values = [...new Array<number>(2 * season).fill(Number.NaN), ...recentValues, ...base];
  const changes = less(values.slice(season), values).slice(-Math.max(base.length, season));
  const sorted = ascending(changes);
  const slope = (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2 / season || 0;
  return base.map((_, step) => {
    const first = Math.min(Math.max(step - (season >> 1), 0), base.length - season);
    const start = values.length - base.length + first;
    const around = values.slice(start, start + season).filter(Number.isFinite);
    const mean = around.reduce((sum, value) => sum + value) / around.length;
    return mean + slope * (step - first - (season - 1) / 2);
  });
}

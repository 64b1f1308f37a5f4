/** Computes row nodes. Mirrors `pastcast/forecasting/rows.py`. */

import { arithmetic } from "./arithmetic";
import { type LocalFields, laterTime, localFields } from "./calendar";
import { type Features, needed } from "./graph";
import { type History, memoOf, remembered } from "./history";
import { holidayCounts, holidaysOf } from "./holidays";
import type { Calendar, Decay, Rolling } from "./records";
import { SortedValues } from "./sorted";

const CALENDAR: Record<Calendar["field"], keyof LocalFields> = {
  "share-of-day": "dayFraction",
  minute: "minute",
  weekday: "weekday",
  day: "day",
  "days-in-month": "daysInMonth",
  month: "month",
  "day-of-year": "dayOfYear",
};

const REUSED = new Set(["arithmetic", "constant", "lag", "calendar"]);

/** The history remembers these and the costly nodes behind them. The rest is freed once used. */
export function rowValues(history: History, features: Features, nodes: string[]): Float64Array[] {
  const { graph } = features;
  const memo = memoOf(history) as Map<string, Float64Array>;
  const order = needed(graph, nodes, (node) => memo.has(node) || history.given.has(node));
  const lastReader = new Map(order.flatMap((node) => graph[node].inputs.map((x) => [x, node])));
  const ready = new Map<string, Float64Array>();
  const spares: Float64Array[] = [];
  const read = (node: string) => (memo.get(node) ?? ready.get(node)) as Float64Array;
  for (const node of order.filter((due) => !memo.has(due))) {
    const { op, inputs } = graph[node];
    const isKept = nodes.includes(node) || op === "decay" || op === "rolling";
    (isKept ? memo : ready).set(node, compute(node, inputs.map(read), history, features, spares));
    for (const input of inputs) {
      const used = lastReader.get(input) === node && ready.get(input);
      if (!used) continue;
      ready.delete(input);
      // Other nodes' arrays may be the history's.
      if (REUSED.has(graph[input].op) && !history.given.has(input)) spares.push(used);
    }
  }
  return nodes.map(read);
}

/** Gives each history the graph's `across` nodes, which only all of them together can tell. */
export function sharedAcross(histories: History[], features: Features): History[] {
  const { graph } = features;
  const order = needed(graph, Object.keys(graph), () => false);
  return order.reduce((all, node) => {
    if (graph[node].op !== "across" || all[0].given.has(node)) return all;
    const moments = new Map<number, { total: number; count: number }>();
    for (const history of all) {
      const [values] = rowValues(history, features, graph[node].inputs);
      history.time.forEach((time, row) => {
        if (!history.observed[0][row]) return;
        const { total, count } = moments.get(time) ?? { total: 0, count: 0 };
        moments.set(time, { total: total + (values[row] || 0), count: count + 1 });
      });
    }
    return all.map((history) => {
      const means = history.time.map((time) => {
        const moment = moments.get(time);
        return moment ? moment.total / moment.count : 0;
      });
      return { ...history, given: new Map(history.given).set(node, means) };
    });
  }, histories);
}

function compute(
  node: string,
  operands: Float64Array[],
  history: History,
  features: Features,
  spares: Float64Array[],
): Float64Array {
  const operation = features.graph[node];
  const { time, start, name } = history;
  const blank = () => spares.pop() ?? new Float64Array(time.length);
  const everywhere = (value: number) => blank().fill(value);
  const given = history.given.get(node);
  if (given) return given.length === time.length ? given : everywhere(given[0]);
  switch (operation.op) {
    case "arithmetic":
      return arithmetic(operation.function, operands, spares.pop());
    case "constant":
      return everywhere(operation.value ?? Number.NaN);
    case "column": {
      const values = history.columns.get(operation.name);
      if (!values) throw new Error(`The rows lack the column ${operation.name}.`);
      return values;
    }
    case "observed":
      return history.observed[operation.target];
    case "by-series":
      return everywhere(
        Object.hasOwn(operation.values, name) ? operation.values[name] : operation.default,
      );
    case "calendar": {
      const field = CALENDAR[operation.field];
      const fields = localTimes(history, features, operation.steps);
      const values = blank();
      for (let row = 0; row < values.length; row++) values[row] = fields[row][field];
      return values;
    }
    case "holiday": {
      const days = holidaysOf(operation, features);
      return holidayCounts(operation, localTimes(history, features, operation.steps), days);
    }
    case "lag":
      return lagged(operands[0], operation.rows, start, blank());
    case "rolling":
      return rolling(operation, operands[0], start);
    case "decay":
      return decay(operation, operands, history, history.states.get(node));
    default:
      throw new Error(`${operation.op} does not give a row node of one series.`);
  }
}

function lagged(values: Float64Array, rows: number, start: Int32Array, out: Float64Array) {
  for (let row = 0; row < out.length; row++) {
    out[row] = row - rows >= start[row] ? values[row - rows] : Number.NaN;
  }
  return out;
}

export function localTimes(history: History, { clock }: Features, steps: number): LocalFields[] {
  return remembered(history, `local times ${steps}`, () => {
    const fields: LocalFields[] = [];
    for (const time of history.time) fields.push(localFields(clock, laterTime(clock, time, steps)));
    return fields;
  });
}

/** A compensated sum. Equal values give that very value, as they do in pandas. */
class RunningMean {
  private count = 0;
  private total = 0;
  private lost = 0;
  private last = Number.NaN;
  private repeats = 0;

  add(value: number): void {
    this.repeats = value === this.last ? this.repeats + 1 : 1;
    this.last = value;
    this.count++;
    this.accumulate(value);
  }

  remove(value: number): void {
    this.count--;
    this.accumulate(-value);
  }

  mean(): number {
    if (!this.count) return Number.NaN;
    return this.repeats >= this.count ? this.last : (this.total + this.lost) / this.count;
  }

  private accumulate(value: number): void {
    const total = this.total + value;
    const isSmall = Math.abs(value) <= Math.abs(this.total);
    this.lost += isSmall ? this.total - total + value : value - total + this.total;
    this.total = total;
  }
}

function rolling({ rows, statistic, level }: Rolling, values: Float64Array, start: Int32Array) {
  const out = new Float64Array(values.length);
  const empty = () => (statistic === "mean" ? new RunningMean() : new SortedValues(rows));
  let window = empty();
  for (let row = 0; row < values.length; row++) {
    if (start[row] === row) window = empty();
    const leaving = row - rows >= start[row] ? values[row - rows] : Number.NaN;
    if (Number.isFinite(leaving)) window.remove(leaving);
    if (Number.isFinite(values[row])) window.add(values[row]);
    if (window instanceof RunningMean) out[row] = window.mean();
    else out[row] = window.quantile(statistic === "max" ? 1 : level);
  }
  return out;
}

function decay(
  { across_gaps }: Decay,
  [values, factor]: Float64Array[],
  { start, stateRows }: History,
  states?: Float64Array,
): Float64Array {
  const totals = new Float64Array(values.length);
  let total = 0;
  let state = 0;
  for (let row = 0; row < values.length; row++) {
    if (start[row] === row && !across_gaps) total = 0;
    if (states && state < stateRows.length && stateRows[state] === row) total = states[state++];
    total = (Number.isFinite(values[row]) ? values[row] : 0) + factor[row] * total;
    totals[row] = total;
  }
  return totals;
}

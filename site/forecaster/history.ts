/** One series' evenly spaced rows. `pastcast/formats/history.py` explains the fields. */

import { type Clock, laterTime } from "./calendar";
import type { Layout } from "./records";
import { timingOf } from "./timing";

/** It is never changed, since what is computed from it is kept. `edited` makes another. */
export interface History {
  readonly name: string;
  readonly time: Float64Array;
  /** By row: the first row of its sequence. */
  readonly start: Int32Array;
  readonly columns: ReadonlyMap<string, Float64Array>;
  /** By target and then row: 1, or 0 where the value was filled. */
  readonly observed: readonly Float64Array[];
  /** Row nodes that need no computing. A single value stands for every row. */
  readonly given: ReadonlyMap<string, Float64Array>;
  readonly stateRows: readonly number[];
  /** The state before each of those rows, as [state, unit], by decay node or state key. */
  readonly states: ReadonlyMap<string, Float64Array>;
}

export interface Edit {
  column: string;
  row: number;
  value: number;
}

/** The same rows with some values changed. The states that those would have changed are dropped. */
export function edited(history: History, targets: string[], edits: Edit[]): History {
  const columns = new Map(history.columns);
  const observed = history.observed.map((flags) => flags.slice());
  const earliest = history.stateRows[0] ?? 0;
  for (const { column, row, value } of edits) {
    const before = columns.get(column);
    if (!before) throw new RangeError(`The forecast does not read a column called ${column}.`);
    if (!(row >= earliest && row < before.length)) {
      throw new RangeError(`Only rows ${earliest} to ${before.length - 1} can change, not ${row}.`);
    }
    const values = before === history.columns.get(column) ? before.slice() : before;
    values[row] = value;
    columns.set(column, values);
    if (targets.includes(column)) observed[targets.indexOf(column)][row] = 1;
  }
  const stateRows = history.stateRows.filter((state) => edits.every(({ row }) => state <= row));
  const share = (values: Float64Array) =>
    values.subarray(0, (values.length * stateRows.length) / history.stateRows.length);
  return { ...history, columns, observed, stateRows, states: mapValues(history.states, share) };
}

/** With the rows that a forecast from its end is about. */
export function withRowsAhead(history: History, clock: Clock, layout: Layout): History {
  const last = history.time[history.time.length - 1];
  const times = new Float64Array(timingOf(layout).rowsAhead);
  return withTimes(
    history,
    times.map((_, i) => laterTime(clock, last, i + 1)),
    layout.static,
  );
}

/** With rows at these later times, where only the calendar and static columns are known. */
export function withTimes(history: History, times: Float64Array, staticColumns: string[]): History {
  const count = history.time.length;
  const longer = (values: ArrayLike<number>, filler: number) => {
    const result = new Float64Array(count + times.length).fill(filler);
    result.set(values);
    return result;
  };
  const time = longer(history.time, 0);
  time.set(times, count);
  return {
    ...history,
    time,
    start: Int32Array.from(longer(history.start, history.start[count - 1])),
    columns: mapValues(history.columns, (values, name) =>
      longer(values, staticColumns.includes(name) ? values[count - 1] : Number.NaN),
    ),
    observed: history.observed.map((flags) => longer(flags, 0)),
    given: mapValues(history.given, (values) => longer(values, values[values.length - 1])),
  };
}

const memos = new WeakMap<History, Map<string, unknown>>();

/** What was computed from a history, so that forecasts and models share the work. */
export function memoOf(history: History): Map<string, unknown> {
  const memo = memos.get(history) ?? new Map<string, unknown>();
  memos.set(history, memo);
  return memo;
}

export function remembered<Value>(history: History, key: string, compute: () => Value): Value {
  const memo = memoOf(history);
  if (!memo.has(key)) memo.set(key, compute());
  return memo.get(key) as Value;
}

function mapValues<Value>(
  map: ReadonlyMap<string, Value>,
  change: (value: Value, key: string) => Value,
): Map<string, Value> {
  return new Map([...map].map(([key, value]) => [key, change(value, key)]));
}

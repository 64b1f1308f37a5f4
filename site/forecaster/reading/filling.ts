/** From the rows that a series has to evenly spaced ones. Mirrors `trainer/task/history.py`. */

import { absentBefore, type Clock, laterTime } from "../calendar";
import { type History, withRowsAhead } from "../history";
import type { Layout } from "../records";
import type { Entry, SeriesRows, Table } from "./table";

/** Fills short gaps forward, starts a sequence after each long one, and adds the rows ahead. */
export function toHistory(series: SeriesRows, table: Table, layout: Layout, clock: Clock): History {
  const { rows, start } = evenlySpaced(series.entries, table, layout, clock);
  const columns = new Map<string, Float64Array>();
  for (const [name, cells] of table.columns) {
    const hasNoEvent = layout.known.includes(name) && layout.categories[name]?.[0] === "";
    const zeroes = hasNoEvent || layout.targets.includes(name);
    const isMeasured = !layout.known.includes(name) && !layout.static.includes(name);
    const ignored = isMeasured ? (layout.ignored ?? []) : [];
    const values = Float64Array.from(rows, ({ row, time, isZero, isFilled }) => {
      if (isFilled || ignored.some(([first, last]) => time >= first && time <= last)) return NaN;
      return isZero && zeroes ? 0 : cells[row];
    });
    columns.set(name, values);
  }
  const observed = layout.targets.map((name) =>
    (columns.get(name) as Float64Array).map((x) => Number(!Number.isNaN(x))),
  );
  for (const values of columns.values()) {
    values.forEach((value, i) => {
      if (Number.isNaN(value) && start[i] < i) values[i] = values[i - 1];
    });
  }
  // A filled row is a bar with no trade.
  const close = columns.get(layout.roles.close) as Float64Array;
  for (const [role, name] of Object.entries(layout.roles)) {
    const values = columns.get(name);
    if (!values || role === "close" || layout.targets.includes(name)) continue;
    values.set(values.map((x, i) => (rows[i].isFilled ? (role === "volume" ? 0 : close[i]) : x)));
  }
  const past: History = {
    name: series.name,
    time: Float64Array.from(rows, ({ time }) => time),
    start: Int32Array.from(start),
    columns,
    observed,
    given: new Map(),
    stateRows: [],
    states: new Map(),
  };
  const history = withRowsAhead(past, clock, layout);
  for (const [name, values] of history.columns) {
    const cells = table.columns.get(name) as Float64Array;
    for (let i = rows.length; i < values.length && layout.known.includes(name); i++) {
      values[i] = cells[series.empty.get(history.time[i]) ?? -1] ?? Number.NaN;
    }
  }
  return history;
}

/** Sessions and step numbers keep their own rows, so there a short gap is only stepped over. */
function evenlySpaced(entries: Entry[], { sequence }: Table, layout: Layout, clock: Clock) {
  const absent = absentBefore(
    clock,
    entries.map(({ time }) => time),
  );
  const fills = !layout.lookahead && clock.kind === "continuous";
  const rows: (Entry & { isFilled?: boolean })[] = [];
  const start: number[] = [];
  entries.forEach((entry, i) => {
    const before = entries[i - 1];
    const starts =
      !i || absent[i] > layout.longest_gap || sequence?.[entry.row] !== sequence?.[before.row];
    const first = starts ? rows.length : start[start.length - 1];
    for (let step = 1; fills && !starts && step <= absent[i]; step++) {
      rows.push({ ...before, time: laterTime(clock, before.time, step), isFilled: true });
    }
    rows.push(entry);
    while (start.length < rows.length) start.push(first);
  });
  return { rows, start };
}

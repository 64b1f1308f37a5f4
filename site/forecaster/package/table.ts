/** From a user's rows to each series' own, in order. Mirrors `trainer/data/reading/assembly.py`. */

import { absentBefore, type Clock, laterTime, parseAll, spell } from "../calendar";
import type { Layout, PackageIndex } from "../records";
import { Cells } from "./cells";
import type { Row } from "./types";

export const MOST_ROWS = 5_000_000;
const NAME_COLUMN = "instrument";

export interface Entry {
  time: number;
  /** The row of the table that holds its values. */
  row: number;
  /** Whether it stands for an absent row of zeros, and only repeats the other columns. */
  isZero?: boolean;
}

export interface SeriesRows {
  name: string;
  /** Those with a value. */
  entries: Entry[];
  /** The others, by time. Those after the last entry are the plan. */
  empty: Map<number, number>;
}

export interface Table {
  series: SeriesRows[];
  columns: Map<string, Float64Array>;
  /** By row, where the run has a column that starts sequences. */
  sequence: string[] | null;
}

export function readTable(
  rows: readonly Row[],
  index: PackageIndex,
  clock: Clock,
  instrument?: string,
): Table {
  if (!Array.isArray(rows) || !rows.length) throw new Error("Give an array of one or more rows.");
  if (rows.length > MOST_ROWS) throw new Error(`Give at most ${MOST_ROWS} rows.`);
  const { layout } = index;
  const cells = new Cells(rows);
  const groups = grouped(seriesNames(cells, index, rows.length, instrument));
  const times = readTimes(cells, layout, clock, [...groups.values()]);
  const columns = new Map(index.columns.map((name) => [name, cells.numbers(name, layout, times)]));
  matchAdjustment(columns, cells, layout, times);
  const valuesOf = (names: string[]) => names.map((name) => columns.get(name) as Float64Array);
  const hasAny = (tables: Float64Array[], row: number) => tables.some((x) => !Number.isNaN(x[row]));
  const [targets, all] = [valuesOf(layout.targets), valuesOf(index.columns)];

  const series = [...groups].flatMap(([name, members]) => {
    if (!members.some((row) => hasAny(targets, row))) return [];
    spreadStatic(name, members, columns, cells, layout);
    const found: SeriesRows = { name, entries: [], empty: new Map() };
    for (const row of members) {
      const time = times[row];
      if (!hasAny(layout.lookahead ? all : targets, row)) {
        found.empty.set(time, row);
        continue;
      }
      const last = found.entries.at(-1);
      if (last && time < last.time) {
        throw new Error(
          `The times of ${name} are not sorted: ${spell(clock, time)}, in rows[${row}], follows ${spell(clock, last.time)}. Give the oldest row first.`,
        );
      }
      if (last?.time === time) {
        // A market's later row corrects the earlier. Any other rows might have to be added up.
        const isCopy = all.every((values) => Object.is(values[row], values[last.row]));
        if (layout.reading.aggregate || !(isCopy || isMarket(layout))) {
          throw new Error(`${name} has two rows at ${spell(clock, time)}. ${index.rowRule}`);
        }
        found.entries.pop();
      }
      found.entries.push({ time, row });
    }
    return [found];
  });
  if (!series.length) throw new Error(`No row has a value of ${layout.targets[0]}.`);
  refuseAnotherStep(series, index);
  if (absentIsZero(layout)) addZeros(series, clock);
  const { sequence_column } = layout;
  return { series, columns, sequence: sequence_column ? cells.texts(sequence_column) : null };
}

function isMarket({ roles }: Layout): boolean {
  return Object.keys(roles).length > 0;
}

function absentIsZero(layout: Layout): boolean {
  const { absent, aggregate } = layout.reading;
  return absent === "zero" || (!absent && aggregate === "sum" && !isMarket(layout));
}

function seriesNames(cells: Cells, index: PackageIndex, count: number, given?: string): string[] {
  const { series_columns } = index.layout;
  const keys = series_columns.length ? series_columns : [NAME_COLUMN];
  const lone = given ?? index.loneSeries;
  if (lone !== null && !keys.every((key) => cells.has(key))) return new Array(count).fill(lone);
  if (!series_columns.length && !cells.has(NAME_COLUMN)) {
    throw new Error(
      `The model learnt from several series, each named after its file. Name these rows: forecast(rows, { ${NAME_COLUMN}: "NAME" }), or give each row an ${NAME_COLUMN}.`,
    );
  }
  const labels = keys.map((key) => {
    const texts = cells.texts(key).map((text) => text.normalize("NFKC"));
    if (texts.includes("")) throw new Error(`${key} is empty in rows[${texts.indexOf("")}].`);
    return texts;
  });
  return labels[0].map((_, row) => labels.map((texts) => texts[row]).join(" "));
}

/** Each series' rows, by name, with 2 before 10. */
function grouped(names: string[]): Map<string, number[]> {
  const groups = new Map<string, number[]>();
  names.forEach((name, row) => {
    if (!groups.get(name)?.push(row)) groups.set(name, [row]);
  });
  const natural = (name: string) => name.replace(/\d+/g, (x) => `\0${x.padStart(20, "0")}\0`);
  return new Map([...groups].sort(([a], [b]) => (natural(a) < natural(b) ? -1 : 1)));
}

function readTimes(cells: Cells, layout: Layout, clock: Clock, groups: number[][]): Float64Array {
  const names = layout.time_columns.length ? layout.time_columns : ["time"];
  // A date and a time of day in two columns may come as one, under the first name.
  const [first, ...rest] = names
    .filter((name, i) => !i || cells.has(name))
    .map((x) => cells.column(x));
  const values = first.map((cell, row) =>
    rest.length ? [cell, ...rest.map((other) => other[row] ?? "")].join(" ") : cell,
  );
  const times = new Float64Array(values.length);
  for (const rows of groups) {
    const parsed = parseAll(
      clock,
      rows.map((row) => values[row]),
    );
    for (const [place, row] of rows.entries()) times[row] = parsed[place];
  }
  const bad = times.findIndex(Number.isNaN);
  if (bad < 0) return times;
  const wanted =
    clock.kind === "steps" ? "a whole number" : "ISO 8601, such as 2024-03-01 or 2024-03-01T09:30Z";
  throw new Error(`${names.join(" and ")} holds "${values[bad]}" in rows[${bad}]. Give ${wanted}.`);
}

/** Where the target is an adjusted close, a bar's other prices are scaled as it is. */
function matchAdjustment(
  columns: Map<string, Float64Array>,
  cells: Cells,
  layout: Layout,
  times: Float64Array,
): void {
  const { close, open, high, low } = layout.roles;
  const adjusted = columns.get(close);
  const prices = [open, high, low].filter((name) => columns.has(name));
  if (!adjusted || !/adj/i.test(close) || !cells.has("close")) return;
  if (prices.some((name) => layout.targets.includes(name))) return;
  const plain = cells.numbers("close", layout, times);
  for (const name of prices) {
    const values = columns.get(name) as Float64Array;
    values.set(values.map((x, row) => x * (adjusted[row] / (plain[row] || Number.NaN))));
  }
}

/** One row is enough to state a series' value of a static column. */
function spreadStatic(
  series: string,
  rows: number[],
  columns: Map<string, Float64Array>,
  cells: Cells,
  layout: Layout,
): void {
  for (const name of layout.static) {
    const values = columns.get(name);
    if (!values) continue;
    const stated = rows.filter((row) => !Number.isNaN(values[row]) && !cells.isBlank(name, row));
    const value = values[stated[0] ?? rows[0]];
    if (stated.some((row) => values[row] !== value)) {
      throw new Error(
        `${name} is static, but changes within ${series}. Give each series one value.`,
      );
    }
    for (const row of rows) values[row] = value;
  }
}

/** A few rows may have gaps between them, so only several show a longer step. */
function refuseAnotherStep(series: SeriesRows[], { layout, rowRule }: PackageIndex): void {
  const gaps = Float64Array.from(
    series.flatMap(({ entries }) => entries.slice(1).map(({ time }, i) => time - entries[i].time)),
  ).sort();
  const { step } = layout.clock;
  const mayBeSparse = absentIsZero(layout) || layout.reading.step !== null;
  const isLonger = gaps.length >= 3 && gaps[0] > 1.5 * step && !mayBeSparse;
  if (isLonger || (gaps[(gaps.length - 1) >> 1] + gaps[gaps.length >> 1]) / 2 < 0.6 * step) {
    const how = isLonger ? "further apart" : "closer together";
    throw new Error(`The rows are ${how} than those that the model learnt from. ${rowRule}`);
  }
}

/** At each absent time up to the last of any series. A row with an empty cell stays unknown. */
function addZeros(all: SeriesRows[], clock: Clock): void {
  const lastOf = ({ entries }: SeriesRows) => entries[entries.length - 1].time;
  const end = all.reduce((last, series) => Math.max(last, lastOf(series)), lastOf(all[0]));
  let total = 0;
  for (const series of all) {
    const absent = absentBefore(
      clock,
      series.entries.map(({ time }) => time),
    );
    const afterEnd = Math.ceil(((end - lastOf(series)) / clock.step) * 1.1);
    series.entries = series.entries.flatMap((entry, i) => {
      const count = absent[i + 1] ?? afterEnd;
      total += 1 + count;
      if (total > MOST_ROWS)
        throw new Error(`With its absent rows, that is over ${MOST_ROWS} rows.`);
      const times = Array.from({ length: count }, (_, n) => laterTime(clock, entry.time, n + 1));
      const zeros = times.filter((time) => time <= end && !series.empty.has(time));
      return [entry, ...zeros.map((time) => ({ time, row: entry.row, isZero: true }))];
    });
  }
}

/** From a sheet to each series' own rows, in order. Mirrors `trainer/data/reading`. */

import { absentBefore, type Clock, datesOnly, laterTime, spell } from "../calendar";
import type { Layout } from "../records";
import { readNumbers } from "./numbers";
import { type Cell, cellsOf, findName, Refusal, type Sheet, textsOf } from "./sheet";
import { readTimes } from "./times";

export const MOST_ROWS = 5_000_000;
const REPEATS = ["Add them up", "Take their mean", "Keep the last"];
const [SUM, MEAN, LAST] = REPEATS.keys();
/** Of intraday rows. Clocks that go back repeat far fewer times than this. */
const FEW_REPEATS = 0.01;

/** Each series' rows of the sheet, by its name. */
export type Groups = Map<string, number[]>;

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

/** `names` are the columns of values that the forecast reads. */
export function readTable(
  sheet: Sheet,
  groups: Groups,
  { layout, clock, names }: { layout: Layout; clock: Clock; names: string[] },
): Table {
  const [first = "time", ...others] = layout.time_columns;
  // A time in several columns may come as one, under the first name.
  const when = [first, ...others.filter((name) => findName(sheet, name))];
  const format = layout.reading.date_format;
  const times = readTimes(sheet, when, { clock, groups: [...groups.values()], format });
  const columns = new Map(names.map((name) => [name, readNumbers(sheet, name, layout, times)]));
  matchAdjustment(columns, sheet, layout, times);
  for (const [name, values] of columns) {
    if (layout.static.includes(name)) spreadStatic(name, values, cellsOf(sheet, name), groups);
  }
  const all = [...columns.values()];
  const targets = layout.targets.map((name) => columns.get(name) as Float64Array);
  const hasAny = (tables: Float64Array[], row: number) => tables.some((x) => !Number.isNaN(x[row]));
  let hasZeros = absentIsZero(layout);

  const series = [...groups].flatMap(([name, rows]): SeriesRows[] => {
    if (!rows.some((row) => hasAny(targets, row))) return [];
    const byTime = new Map<number, number[]>();
    const empty = new Map<number, number>();
    for (const row of rows.toSorted((a, b) => times[a] - times[b])) {
      if (!hasAny(layout.lookahead ? all : targets, row)) empty.set(times[row], row);
      else if (!byTime.get(times[row])?.push(row)) byTime.set(times[row], [row]);
    }
    const repeats = [...byTime.values()].filter(({ length }) => length > 1);
    const differ = (same: number[]) =>
      all.some((values) => same.some((row) => !Object.is(values[row], values[same[0]])));
    // A market's later row corrects the earlier. Any other rows might have to be added up.
    const clashes = repeats.filter(
      (x) => layout.reading.aggregate || (differ(x) && !isMarket(layout)),
    );
    if (clashes.length) {
      const [one, other] = clashes[0];
      const doubt = `${name} has two rows at ${spell(clock, times[one])}: ${sheet.where(one)} and ${sheet.where(other)}.`;
      const areFew = !datesOnly(clock) && clashes.length <= FEW_REPEATS * rows.length;
      if (areFew) sheet.tolerate("repeats", doubt, "The last is used.");
      const rule = areFew ? LAST : sheet.choose({ topic: "repeats", options: REPEATS, doubt });
      if (rule !== LAST) for (const same of repeats) combine(targets, same, rule === MEAN);
      hasZeros ||= rule === SUM;
    }
    const entries = [...byTime].map(([time, same]) => ({ time, row: same[same.length - 1] }));
    return [{ name, entries, empty }];
  });
  if (!series.length) throw new Refusal(`No row has a value of ${layout.targets[0]}.`);
  if (hasZeros) addZeros(series, clock);
  const { sequence_column } = layout;
  return { series, columns, sequence: sequence_column ? textsOf(sheet, sequence_column) : null };
}

/** Into the last of the rows. */
function combine(columns: Float64Array[], rows: number[], isMean: boolean): void {
  for (const values of columns) {
    const sum = rows.reduce((total, row) => total + values[row], 0);
    values[rows[rows.length - 1]] = isMean ? sum / rows.length : sum;
  }
}

function isMarket({ roles }: Layout): boolean {
  return Object.keys(roles).length > 0;
}

export function absentIsZero(layout: Layout): boolean {
  const { absent, aggregate } = layout.reading;
  return absent === "zero" || (!absent && aggregate === "sum" && !isMarket(layout));
}

/** Each row's series, named by its cells in these columns. */
export function seriesNames(sheet: Sheet, keys: string[]): string[] {
  const labels = keys.map((key) => {
    const texts = textsOf(sheet, key).map((text) => text.normalize("NFKC"));
    if (texts.includes(""))
      throw new Refusal(`${key} is empty in ${sheet.where(texts.indexOf(""))}.`);
    return texts;
  });
  return labels[0].map((_, row) => labels.map((texts) => texts[row]).join(" "));
}

/** In order of name, with 2 before 10. */
export function grouped(names: string[]): Groups {
  const groups: Groups = new Map();
  names.forEach((name, row) => {
    if (!groups.get(name)?.push(row)) groups.set(name, [row]);
  });
  const natural = (name: string) => name.replace(/\d+/g, (x) => `\0${x.padStart(20, "0")}\0`);
  return new Map([...groups].sort(([a], [b]) => (natural(a) < natural(b) ? -1 : 1)));
}

/** Where the target is an adjusted close, a bar's other prices are scaled as it is. */
function matchAdjustment(
  columns: Map<string, Float64Array>,
  sheet: Sheet,
  layout: Layout,
  times: Float64Array,
): void {
  const { close, open, high, low } = layout.roles;
  const adjusted = columns.get(close);
  const prices = [open, high, low].filter((name) => columns.has(name));
  if (!adjusted || !/adj/i.test(close) || !findName(sheet, "close")) return;
  if (prices.some((name) => layout.targets.includes(name))) return;
  const plain = readNumbers(sheet, "close", layout, times);
  for (const name of prices) {
    const values = columns.get(name) as Float64Array;
    values.set(values.map((x, row) => x * (adjusted[row] / (plain[row] || Number.NaN))));
  }
}

/** One row is enough to state a series' value of a static column. */
function spreadStatic(name: string, values: Float64Array, cells: Cell[], groups: Groups): void {
  for (const [series, rows] of groups) {
    const stated = rows.filter((row) => !Number.isNaN(values[row]) && cells[row] !== "");
    const value = values[stated[0] ?? rows[0]];
    if (stated.some((row) => values[row] !== value)) {
      throw new Refusal(`${name} is static, but changes within ${series}. Give it one value.`);
    }
    for (const row of rows) values[row] = value;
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
        throw new Refusal(`With its absent rows, that is over ${MOST_ROWS} rows.`);
      const times = Array.from({ length: count }, (_, n) => laterTime(clock, entry.time, n + 1));
      const zeros = times.filter((time) => time <= end && !series.empty.has(time));
      return [entry, ...zeros.map((time) => ({ time, row: entry.row, isZero: true }))];
    });
  }
}

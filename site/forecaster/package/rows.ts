/** Reads the objects that a program gives. Nobody can be asked, so each doubt is an error. */

import { type Clock, datesOnly } from "../calendar";
import { type Cell, findName, gapsOf, type Sheet } from "../reading/sheet";
import { absentIsZero, grouped, MOST_ROWS, readTable, seriesNames } from "../reading/table";
import type { PackageIndex } from "../records";

const NAME_COLUMN = "instrument";
const PLAIN_CELLS = "Give times as ISO 8601, and values as numbers or null.";

export function readRows(
  rows: readonly object[],
  index: PackageIndex,
  clock: Clock,
  name?: string,
) {
  if (!Array.isArray(rows) || !rows.length) throw new Error("Give an array of one or more rows.");
  if (rows.length > MOST_ROWS) throw new Error(`Give at most ${MOST_ROWS} rows.`);
  const { layout, rowRule } = index;
  const sheet = sheetOf(rows, datesOnly(clock), rowRule);
  const keys = layout.series_columns.length ? layout.series_columns : [NAME_COLUMN];
  const lone = keys.every((key) => findName(sheet, key)) ? null : (name ?? index.loneSeries);
  if (lone === null && !layout.series_columns.length && !findName(sheet, NAME_COLUMN)) {
    throw new Error(
      `The model learnt from several series, each named after its file. Name these rows: forecast(rows, { ${NAME_COLUMN}: "NAME" }), or give each row an ${NAME_COLUMN}.`,
    );
  }
  const groups = grouped(lone === null ? seriesNames(sheet, keys) : rows.map(() => lone));
  const table = readTable(sheet, groups, { layout, clock, names: index.columns });
  refuseAnotherStep(
    table.series.flatMap(({ entries }) => gapsOf(entries.map(({ time }) => time))),
    index,
  );
  return { table, sheet, groups };
}

function sheetOf(rows: readonly object[], isDaily: boolean, rowRule: string): Sheet {
  const names = new Set<string>();
  for (const [place, row] of rows.entries()) {
    if (!row || typeof row !== "object" || Array.isArray(row)) {
      throw new Error(`rows[${place}] is not an object. Give each row as { column: value }.`);
    }
    for (const name of Object.keys(row)) names.add(name);
  }
  const refuse = (topic: string, fault = ""): never => {
    throw new Error(`${fault} ${topic === "repeats" ? rowRule : PLAIN_CELLS}`);
  };
  return {
    names: [...names],
    cells: (name) =>
      rows.map((row) => (Object.hasOwn(row, name) ? cellOf(Reflect.get(row, name), isDaily) : "")),
    where: (row) => `rows[${row}]`,
    choose: ({ topic, doubt }) => refuse(topic, doubt),
    tolerate: refuse,
  };
}

function cellOf(value: unknown, isDaily: boolean): Cell {
  if (Number.isFinite(value)) return value as number;
  if (!(value instanceof Date)) return Number.isNaN(value) ? "" : String(value ?? "").trim();
  // `new Date(2027, 0, 1)` means that day, though in Tokyo it is 31 December in UTC.
  const day = [value.getFullYear(), value.getMonth(), value.getDate()] as const;
  const isLocalDay = isDaily && new Date(...day).getTime() === value.getTime();
  return (isLocalDay ? new Date(Date.UTC(...day)) : value).toJSON() ?? String(value);
}

/** A few rows may have gaps between them, so only several show a longer step. */
function refuseAnotherStep(given: number[], { layout, rowRule }: PackageIndex): void {
  const [gaps, { step }] = [Float64Array.from(given).sort(), layout.clock];
  const mayBeSparse = absentIsZero(layout) || layout.reading.step !== null;
  const isLonger = gaps.length >= 3 && gaps[0] > 1.5 * step && !mayBeSparse;
  if (isLonger || (gaps[(gaps.length - 1) >> 1] + gaps[gaps.length >> 1]) / 2 < 0.6 * step) {
    const how = isLonger ? "further apart" : "closer together";
    throw new Error(`The rows are ${how} than those that the model learnt from. ${rowRule}`);
  }
}

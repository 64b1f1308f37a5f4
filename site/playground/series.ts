/** From a sheet's columns to one series, in order, with its clock. */

import { counted } from "../app/numbers";
import { absentBefore, type Clock, parseAll, spell } from "../forecaster/calendar";
import { DAY } from "../forecaster/calendar-clock";
import { Cells } from "../forecaster/package/cells";
import type { Layout } from "../forecaster/records";
import type { Column } from "./column";
import { areStepNumbers, toIso } from "./dates";
import { readNumbers } from "./numerals";
import { clockOf, dailyClock, intradayClock, SHORTEST_DAY, usualGap } from "./planning";
import { quoted, Refusal } from "./refusal";
import type { Sheet } from "./sheet";

const FEWEST_ROWS = 12;
const MOST_ROWS = 20_000;
/** Of intraday rows. Clocks that go back repeat far fewer times than this. */
const MOST_REPEATED = 0.01;
const ZONED = /(Z|UTC|:\d\d ?[+-][\d:]+|^\d{9,})$/;

export interface VisitorSeries {
  clock: Clock;
  times: number[];
  values: number[];
  /** Whether the times are instants, and not readings of some unknown clock. */
  isZoned: boolean;
  /** What was left out or assumed. */
  notes: string[];
}

interface Row {
  time: number;
  value: number;
  line: number;
}

export function readSeries(sheet: Sheet, column: Column): VisitorSeries {
  const numbers = readNumbers(column, sheet.separator);
  const { times, kind } = readTimes(sheet.time);
  const values = withoutMissingCodes(numbers, times);
  const notes: string[] = [];
  const words = column.cells.filter((cell, row) => cell && Number.isNaN(values[row]));
  if (words.length) {
    notes.push(`Read as empty: ${counted(words.length, "cell")}, such as ${quoted(words[0])}.`);
  }
  const isZoned = kind === "intraday" && ZONED.test(sheet.time.cells[0]);
  if (isZoned) notes.push("Times are shown in UTC.");
  const given = times
    .map((time, row) => ({ time, value: values[row], line: column.lines[row] }))
    .filter(({ value }) => !Number.isNaN(value))
    .sort((a, b) => a.time - b.time);
  const distinct = withoutRepeats(given, kind === "intraday" ? MOST_REPEATED : 0, notes);
  if (distinct.length < FEWEST_ROWS) {
    throw new Refusal(
      `A forecast needs ${FEWEST_ROWS} rows with a value, and ${quoted(column.name)} has ${distinct.length}.`,
    );
  }
  if (distinct.length > MOST_ROWS)
    notes.push(`Only the last ${counted(MOST_ROWS, "row")} are used.`);
  const rows = distinct.slice(-MOST_ROWS);
  const kept = rows.map(({ time }) => time);
  const clock = CLOCKS[kind](kept);
  refuseUneven(clock, kept);
  return { clock, times: kept, values: rows.map(({ value }) => value), isZoned, notes };
}

/** Such as -999, by the rules of a run that has no settings. */
function withoutMissingCodes(values: number[], times: number[]): Float64Array {
  const unset = { categories: {}, reading: {}, known: [] } as unknown as Layout;
  const cells = new Cells(values.map((value) => ({ value })));
  return cells.numbers("value", unset, Float64Array.from(times));
}

const CLOCKS = {
  steps: (times: number[]) => clockOf({ kind: "steps", step: usualGap(times) }),
  daily: dailyClock,
  intraday: intradayClock,
};

function readTimes(column: Column): { times: number[]; kind: keyof typeof CLOCKS } {
  const numbered = areStepNumbers(column);
  const cells = numbered ? column.cells : toIso(column);
  const times = parseAll(clockOf(numbered ? { kind: "steps" } : {}), cells);
  const bad = times.findIndex(Number.isNaN);
  if (bad >= 0) {
    const [cell, line] = [column.cells[bad], column.lines[bad]];
    throw new Refusal(
      cell ? `${quoted(cell)} on line ${line} is not a time.` : `Line ${line} has no time.`,
    );
  }
  if (numbered) return { times, kind: "steps" };
  const distinct = [...new Set(times)].sort((a, b) => a - b);
  if (distinct.length > 1 && usualGap(distinct) < SHORTEST_DAY) return { times, kind: "intraday" };
  return { times: parseAll(clockOf({ step: DAY }), cells), kind: "daily" };
}

function withoutRepeats(rows: Row[], mostShare: number, notes: string[]): Row[] {
  const repeats = (row: number) => rows[row].time === rows[row - 1]?.time;
  const clashes = [...rows.keys()].filter((i) => repeats(i) && rows[i].value !== rows[i - 1].value);
  if (clashes.length) {
    const lines = `${rows[clashes[0] - 1].line} and ${rows[clashes[0]].line}`;
    if (clashes.length > mostShare * rows.length) {
      throw new Refusal(
        `Lines ${lines} give different values for the same time. This page takes one series, with one row for each time.`,
      );
    }
    notes.push(`Where a time repeats, as on lines ${lines}, its first value is used.`);
  }
  return rows.filter((_, row) => !repeats(row));
}

function refuseUneven(clock: Clock, times: number[]): void {
  const early = times.filter((time, row) => time - times[row - 1] < clock.step / 2);
  if (early.length > MOST_REPEATED * times.length) {
    throw new Refusal(`The times are not evenly spaced, as at ${spell(clock, early[0])}.`);
  }
  const absent = absentBefore(clock, times);
  if (absent.reduce((sum, count) => sum + count) > times.length) {
    const row = absent.indexOf(Math.max(...absent));
    const [from, to] = [row - 1, row].map((end) => spell(clock, times[end]));
    throw new Refusal(
      `More rows are missing than there are, or the times are not evenly spaced. The longest gap is from ${from} to ${to}.`,
    );
  }
}

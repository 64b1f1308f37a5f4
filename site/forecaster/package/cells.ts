/** What the cells of a user's rows say. Mirrors the plain cases of `trainer/data/reading`. */

import type { Layout } from "../records";
import type { Row } from "./types";

const EMPTY = ["", ".", "..", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none"];
const FLAGS = new Map(Object.entries({ true: 1, yes: 1, false: 0, no: 0 }));
const USUAL_CODES = [-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999];
const POSSIBLE_CODES = [
  ...[-99, -888, -8888, -32768, -999999, 999.9, 9999, 9999.9, 99999, 999999],
  ...Array.from({ length: 10 }, (_, hundreds) => -100 * (hundreds + 1)),
];
const FEWEST_REPEATS = 3;
const EARLY_ROWS = 100;

/** The rows' columns, which are found in any letter case. */
export class Cells {
  private readonly keys = new Set<string>();

  constructor(private readonly rows: readonly Row[]) {
    rows.forEach((row, index) => {
      if (!row || typeof row !== "object" || Array.isArray(row)) {
        throw new Error(`rows[${index}] is not an object. Give each row as { column: value }.`);
      }
      for (const key of Object.keys(row)) this.keys.add(key);
    });
  }

  private keyOf(name: string): string | undefined {
    const plain = (text: string) => text.trim().replace(/\s+/g, " ").toLowerCase();
    return this.keys.has(name) ? name : [...this.keys].find((key) => plain(key) === plain(name));
  }

  has(name: string): boolean {
    return this.keyOf(name) !== undefined;
  }

  column(name: string): Row[string][] {
    const key = this.keyOf(name);
    if (key === undefined) {
      throw new Error(`The rows have no column ${name}. They have: ${[...this.keys].join(", ")}.`);
    }
    return this.rows.map((row) => (Object.hasOwn(row, key) ? row[key] : null));
  }

  isBlank(name: string, row: number): boolean {
    const cell = this.rows[row][this.keyOf(name) ?? name];
    return Number.isNaN(cell) || !String(cell ?? "").trim();
  }

  texts(name: string): string[] {
    return this.column(name).map((cell) => (Number.isNaN(cell) ? "" : String(cell ?? "").trim()));
  }

  /** NaN for an empty cell. A category is its index, or -1 for one that is new. */
  numbers(name: string, layout: Layout, times: Float64Array): Float64Array {
    if (Object.hasOwn(layout.categories, name)) {
      const codes = new Map(layout.categories[name].map((text, code) => [text, code]));
      return Float64Array.from(this.texts(name), (text) => codes.get(text) ?? -1);
    }
    const { missing, aggregate } = layout.reading;
    const empty = new Set([...EMPTY, ...(missing ?? []).map((code) => String(code).toLowerCase())]);
    const values = Float64Array.from(this.texts(name), (text, row) => {
      const word = text.toLowerCase();
      if (empty.has(word)) return Number.NaN;
      const value = FLAGS.get(word) ?? Number(text);
      if (Number.isFinite(value)) return missing?.includes(value) ? Number.NaN : value;
      throw new Error(`${name} holds "${text}" in rows[${row}]. Give a number, or null.`);
    });
    if (missing?.length !== 0) {
      emptyUsualCodes(values, times);
      if (aggregate !== "sum") emptyPossibleCodes(values, times);
    }
    // A flag may be blank for no.
    const isFlag = values.includes(1) && values.every((x) => x === 1 || Number.isNaN(x));
    return isFlag && layout.known.includes(name) ? values.map((value) => value || 0) : values;
  }
}

function firstTime(values: Float64Array, times: Float64Array, test: (x: number) => boolean) {
  const earlier = (first: number, x: number, row: number) =>
    test(x) ? Math.min(first, times[row]) : first;
  return values.reduce(earlier, Number.POSITIVE_INFINITY);
}

/** A code is a real value once its column has come half as low. */
function emptyUsualCodes(values: Float64Array, times: Float64Array): void {
  for (const code of USUAL_CODES.filter((usual) => values.includes(usual))) {
    const until = firstTime(values, times, (x) => x < code / 2 && !USUAL_CODES.includes(x));
    values.set(values.map((x, row) => (x === code && times[row] <= until ? Number.NaN : x)));
  }
}

/** A round extreme that recurs before any other value has come a quarter as far from 0. */
function emptyPossibleCodes(values: Float64Array, times: Float64Array): void {
  const given = values.filter(Number.isFinite);
  const extremes = [Math.min, Math.max].map((pick) => given.reduce((a, b) => pick(a, b), given[0]));
  for (const code of extremes.filter((extreme) => POSSIBLE_CODES.includes(extreme))) {
    const until = firstTime(values, times, (x) => x !== code && x / code > 0.25);
    const early = values.filter((x, row) => Number.isFinite(x) && times[row] < until);
    const others = early.filter((x) => x !== code);
    const isShown = others.length >= (Number.isFinite(until) ? EARLY_ROWS : 1);
    if (isShown && early.length - others.length >= FEWEST_REPEATS && new Set(others).size > 2) {
      values.set(values.map((x, row) => (x === code && times[row] < until ? Number.NaN : x)));
    }
  }
}

/** Numbers as people write them, and the codes that stand for no value. */

import type { Layout } from "../records";
import { type Cell, cellsOf, quoted, Refusal, type Sheet, textsOf } from "./sheet";

const EMPTY = /^([.…:?–—-]*|#?n[/.]?a\.?|nan|null|none)$/i;
const FLAGS = new Map(Object.entries({ true: 1, yes: 1, false: 0, no: 0 }));
const DECORATION = /(US|[RCA])?\p{Sc}|USD|EUR|GBP|CHF|kr\.?|zł|[%'’]|(?<=\d)\s(?=\d{3}(\D|$))/gu;
const ACCOUNTS_ZERO = /^\s*([$€£¥₹]\s*-|-\s*[$€£¥₹])\s*$/;
const WITH_POINT = /^[+-]? ?(?=\.?\d)([1-9]\d{0,2}(,\d\d\d?)*,\d{3}|\d*)(\.\d*)?(e[+-]?\d+)?$/i;
const USUAL_CODES = [-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999];
const POSSIBLE_CODES = [
  ...[-99, -888, -8888, -32768, -999999, 999.9, 9999, 9999.9, 99999, 999999],
  ...Array.from({ length: 10 }, (_, hundreds) => -100 * (hundreds + 1)),
];
const FEWEST_REPEATS = 3;
const EARLY_ROWS = 100;

function withPoint(cell: Cell): number {
  if (typeof cell === "number") return cell;
  const text = cell
    .replace(ACCOUNTS_ZERO, "0")
    .replace(DECORATION, "")
    .trim()
    .replace(/^\((.*)\)$|^[−–](.*)|^(.*)-$/, "-$1$2$3")
    .replace(/(?<=\d)[kKMB]$/, (size) => `e${3 * " KMB".indexOf(size.toUpperCase())}`);
  const value = WITH_POINT.test(text) ? Number(text.replace(/[, ]/g, "")) : Number.NaN;
  return Number.isFinite(value) ? value : Number.NaN;
}

function withComma(cell: Cell): number {
  const swap = (mark: string) => (mark === "." ? "," : ".");
  return withPoint(typeof cell === "number" ? cell : cell.replace(/[.,]/g, swap));
}

export function isNumber(cell: Cell): boolean {
  return !Number.isNaN(withPoint(cell)) || !Number.isNaN(withComma(cell));
}

export function isEmpty(cell: Cell): boolean {
  return typeof cell === "string" && EMPTY.test(cell);
}

/** With the decimal mark that reads more cells. Only the likes of 1,234 read both ways. */
function parsed(sheet: Sheet, cells: Cell[], decimal?: string | null): number[] {
  const [points, commas] = [cells.map(withPoint), cells.map(withComma)];
  const lead = commas.filter(Number.isFinite).length - points.filter(Number.isFinite).length;
  const row = points.findIndex((value, i) => Math.abs(value - commas[i]) > 0);
  if (lead || row < 0) return lead > 0 ? commas : points;
  if (decimal) return decimal === "," ? commas : points;
  const cell = String(cells[row]);
  const hasComma = cell.includes(",");
  // Beside 987, the mark in 1,023 groups thousands.
  if (cells.some((x) => typeof x === "string" && /^\D*\d{3}\D*$/.test(x) && !/[.,]/.test(x))) {
    return hasComma ? points : commas;
  }
  const isContinental = sheet.separator === ";" || /\d\s*€/.test(cell);
  if (/^[^\d€]*\p{Sc}(?<!€|R\$)|€\d+,/u.test(cell)) return points;
  if (!isContinental && (sheet.separator === "," || !hasComma)) return points;
  const options = ["Like 1,234.5", "Like 1.234,5"];
  const doubt = `${quoted(cell)}, ${sheet.where(row)}, could be ${points[row]} or ${commas[row]}.`;
  return [points, commas][sheet.choose({ topic: "decimal", options, doubt })];
}

/** NaN for an empty cell. A category is its index, or -1 for one that is new. */
export function readNumbers(
  sheet: Sheet,
  name: string,
  layout: Layout,
  times: Float64Array,
): Float64Array {
  if (Object.hasOwn(layout.categories, name)) {
    const codes = new Map(layout.categories[name].map((text, code) => [text, code]));
    return Float64Array.from(textsOf(sheet, name), (text) => codes.get(text) ?? -1);
  }
  const { missing, aggregate, decimal } = layout.reading;
  const codes = new Set(missing?.map((code) => String(code).toLowerCase()));
  const cells = cellsOf(sheet, name).map((cell) => {
    if (typeof cell === "number") return cell;
    const word = cell.toLowerCase();
    return codes.has(word) || isEmpty(cell) ? "" : (FLAGS.get(word) ?? cell);
  });
  const numbers = parsed(sheet, cells, decimal);
  const unread = [...cells.keys()].filter((row) => cells[row] && Number.isNaN(numbers[row]));
  const fault = (row: number) =>
    `${quoted(cells[row])} in ${name}, ${sheet.where(row)}, is not a number like the others.`;
  const mistyped = unread.find((row) => /\d/.test(String(cells[row])));
  if (mistyped !== undefined) throw new Refusal(fault(mistyped));
  if (unread.length) sheet.tolerate("column", fault(unread[0]), "Such words are read as empty.");
  const values = Float64Array.from(numbers, (x) => (missing?.includes(x) ? Number.NaN : x));
  if (missing?.length !== 0) {
    emptyUsualCodes(values, times);
    if (aggregate !== "sum") emptyPossibleCodes(values, times);
  }
  // A flag may be blank for no.
  const isFlag = values.includes(1) && values.every((x) => x === 1 || Number.isNaN(x));
  return isFlag && layout.known.includes(name) ? values.map((value) => value || 0) : values;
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

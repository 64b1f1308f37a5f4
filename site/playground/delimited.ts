/** Finds the table in a text: its separator, its header, and the lines that are no part of it. */

import { parse } from "papaparse";
import { wordsOf } from "../forecaster/reading/names";
import { isEmpty, isNumber } from "../forecaster/reading/numbers";
import { type Cell, quoted, Refusal, share } from "../forecaster/reading/sheet";
import { isTime } from "../forecaster/reading/times";

/** The comma is last, since the others' files may hold decimal commas. */
const SEPARATORS = ["\t", ";", "|", ","];
const SAMPLE = 200;
const TOTAL = /\b((sub)?total[es]?|totaal|sum|summe|somme|suma|(ins)?gesamt|average|mean)\b/i;
export const TIME_WORD = /^(date|dat[ae]time|datum|data|fecha|time(stamp)?|ts|ds|dt|unix|epoch)$/;

export interface Line {
  cells: string[];
  number: number;
}

export function mostly(cells: Cell[], test: (cell: string) => boolean): boolean {
  const stride = Math.ceil(cells.length / SAMPLE);
  const sample = cells.filter((cell, row) => row % stride === 0 && !isEmpty(cell));
  return share(sample.map(String), test) > 0.5;
}

export function isDateText(cell: string): boolean {
  return !isNumber(cell) && isTime(cell);
}

export function readDelimited(text: string) {
  if (text.includes("\0")) {
    throw new Refusal("This is not plain text in UTF-8. Save it as “CSV UTF-8”, or paste it.");
  }
  const separator = SEPARATORS.find((candidate) => splits(text, candidate)) ?? "\t";
  const { data, errors } = parse(text, { delimiter: separator });
  if (errors.length) {
    throw new Refusal(`A quotation mark on line ${(errors[0].row ?? 0) + 1} is not closed.`);
  }
  const lines = data
    .map((cells, index) => ({ cells: cells.map((cell) => cell.trim()), number: index + 1 }))
    .filter(({ cells }) => cells.some(Boolean));
  if (!lines.length) throw new Refusal("There is nothing to read: it is empty.");

  const { header, body } = findTable(lines, separator);
  const titles = header?.cells ?? body[0].cells.map(() => "");
  const wide = body.find(({ cells }) => cells.slice(titles.length).some(Boolean));
  if (wide) {
    throw new Refusal(
      `Line ${wide.number} has more cells than the ${titles.length} of the ${header ? "header" : "first row"}. ` +
        "A cell that holds the separator, such as a decimal comma, needs quotation marks.",
    );
  }
  if (titles.filter(isDateText).length > 2) {
    throw new Refusal("The times run across the columns. This page reads one row for each time.");
  }
  const names = titles.map((title, place) =>
    title && titles.indexOf(title) === place ? title : `${title || "column"} ${place + 1}`,
  );
  const used = new Set([header, ...body]);
  return {
    separator,
    names,
    body,
    leftOut: lines.flatMap((line) => (used.has(line) ? [] : line.number)),
  };
}

function splits(text: string, delimiter: string): boolean {
  const rows = parse(text, { delimiter, preview: SAMPLE }).data.filter((row) => row.some(Boolean));
  // The commas of a lone column's $1,863 separate nothing.
  const isLone = rows[0]?.length === 1 || /^\p{Sc}/u.test(text);
  const areNumbers = isLone && rows.every((cells) => !cells[1] || isNumber(cells.join(delimiter)));
  return share(rows, ({ length }) => length > 1) > 0.5 && !areNumbers;
}

/** A row of the table has a date, or else a number, where most lines have one. */
function findTable(lines: Line[], separator: string): { header?: Line; body: Line[] } {
  const middle = lines[lines.length >> 1].cells;
  const columns = middle.map((_, place) => lines.map(({ cells }) => cells[place] ?? ""));
  const isKey = columns.some((cells) => mostly(cells, isDateText)) ? isDateText : isNumber;
  const key = columns.findIndex((cells) => mostly(cells, isKey));
  if (key < 0) {
    throw new Refusal(`No column holds numbers. One line reads ${quoted(middle.join(separator))}.`);
  }
  const fewestCells = Math.min(2, middle.filter(Boolean).length);
  const isRow = ({ cells }: Line) =>
    isKey(cells[key] ?? "") && cells.filter(Boolean).length >= fewestCells;
  // Not so `From,2024-03-01` above the table.
  const isWhole = ({ cells }: Line) =>
    middle.every(
      (cell, place) => !isNumber(cell) || isNumber(cells[place] ?? "x") || isEmpty(cells[place]),
    );
  const first = Math.max(
    lines.findIndex((line) => isRow(line) && isWhole(line)),
    0,
  );
  // A last line that starts with a number may be a row with a mistyped date.
  const last = lines.findLastIndex((line) => isRow(line) || /^\d/.test(line.cells[key] ?? ""));
  const likeness = ({ cells }: Line) =>
    2 * new Set(cells.filter(Boolean)).size +
    Number(wordsOf(`${cells}`).some((x) => TIME_WORD.test(x)));
  const above = lines.slice(0, first).filter(({ cells }) => cells.length >= fewestCells);
  const header = above.sort((a, b) => likeness(a) - likeness(b)).at(-1);
  const rows = lines.slice(first, last + 1);
  const saysTotal = ({ cells }: Line) => TOTAL.test(`${cells}`) && !cells.some(isDateText);
  const others = rows.filter((line) => !saysTotal(line) && `${line.cells}` !== `${header?.cells}`);
  // Many rows that say Total are a series of that name.
  return { header, body: others.length > 0.8 * rows.length ? others : rows };
}

/** From CSV text to a column of times and the columns that could be forecast. */

import { parse } from "papaparse";
import type { Column } from "./column";
import { isDate } from "./dates";
import { isNumber } from "./numerals";
import { quoted, Refusal } from "./refusal";

/** The comma is last, since the others' files may hold decimal commas. */
const SEPARATORS = ["\t", ";", "|", ","];
const SAMPLE = 200;
const TIME_NAME = /time|date|year|month|week|day|step|period|index|^(t|ds)$/i;
const VALUE_NAME = /^(value|y|target|close)$/i;
const TIME_OF_DAY = /^\d\d?:\d\d/;

export interface Sheet {
  separator: string;
  time: Column;
  /** The likeliest first. */
  values: Column[];
}

export function readSheet(text: string): Sheet {
  if (text.includes("\0")) {
    throw new Refusal("This is not plain text in UTF-8. Save it as “CSV UTF-8”, or paste it.");
  }
  const separator = SEPARATORS.find((candidate) => splits(text, candidate)) ?? ",";
  const { data, errors } = parse(text, { delimiter: separator });
  if (errors.length) {
    throw new Refusal(`A quotation mark on line ${(errors[0].row ?? 0) + 1} is not closed.`);
  }
  const rows = data
    .map((cells, index) => ({ cells: cells.map((cell) => cell.trim()), line: index + 1 }))
    .filter(({ cells }) => cells.some(Boolean));
  if (!rows.length) throw new Refusal("There is nothing to read: it is empty.");

  const first = rows.findIndex(({ cells }) => isData(cells));
  if (first < 0) {
    const start = quoted(rows[Math.min(1, rows.length - 1)].cells.join(separator));
    throw new Refusal(`No row holds a time and a number. One reads ${start}.`);
  }
  const body = rows.slice(first);
  const titles = rows.slice(0, first).map(({ cells }) => cells);
  const header = titles.find(({ length }) => length >= Math.min(2, body[0].cells.length));
  const width = (header ?? body[0].cells).length;
  const wide = body.find(({ cells }) => cells.slice(width).some(Boolean));
  if (wide) {
    throw new Refusal(
      `Line ${wide.line} has more cells than the ${width} of the ${header ? "header" : "first row"}. ` +
        "A cell that holds the separator, such as a decimal comma, needs quotation marks.",
    );
  }
  const lines = body.map(({ line }) => line);
  const columns = Array.from({ length: width }, (_, index) => ({
    name: header?.[index] ?? "",
    cells: body.map(({ cells }) => cells[index] ?? ""),
    lines,
  }));
  return { separator, ...assignRoles(columns) };
}

function splits(text: string, delimiter: string): boolean {
  const rows = parse(text, { delimiter, preview: SAMPLE }).data.filter((row) => row.some(Boolean));
  return 2 * rows.filter(({ length }) => length > 1).length > rows.length;
}

/** A header may hold a number, such as a product's, but then its first cell is a word. */
function isData(cells: string[]): boolean {
  const isTitled = TIME_NAME.test(cells[0]) && !/\d/.test(cells[0]);
  return !isTitled && cells.some((cell) => isDate(cell) || isNumber(cell));
}

function mostly({ cells }: Column, test: (cell: string) => boolean): boolean {
  const stride = Math.ceil(cells.length / SAMPLE);
  const sample = cells.filter((cell, row) => cell && row % stride === 0);
  return 2 * sample.filter(test).length > sample.length;
}

function assignRoles(columns: Column[]): Omit<Sheet, "separator"> {
  const numeric = columns.filter((column) => mostly(column, isNumber));
  const whole = numeric.filter((column) => mostly(column, (cell) => /^\d+$/.test(cell)));
  const found =
    columns.find((column) => mostly(column, isDate)) ??
    whole.find(({ name }) => TIME_NAME.test(name)) ??
    whole.find((column) => column === columns[0] && numeric.length > 1);
  if (!found && columns.length > 1) {
    const { cells, lines } = columns[0];
    throw new Refusal(
      `No column holds times that this page reads. Line ${lines[0]} starts with ${quoted(cells[0])}. ` +
        "Write dates as 2024-03-31, with four digits for the year.",
    );
  }
  const rank = ({ name }: Column) => (VALUE_NAME.test(name) ? 0 : name ? 1 : 2);
  const values = numeric
    .filter((column) => column !== found)
    .sort((a, b) => rank(a) - rank(b))
    .map((column) => ({ ...column, name: column.name || `column ${columns.indexOf(column) + 1}` }));
  if (!values.length) throw new Refusal("No column holds numbers to forecast beside the times.");
  if (!found) {
    const { lines } = values[0];
    return { time: { name: "", cells: lines.map((_, row) => String(row + 1)), lines }, values };
  }
  const hours = columns.find((column) => mostly(column, (cell) => TIME_OF_DAY.test(cell)));
  const cells = found.cells.map((date, row) => (hours ? `${date} ${hours.cells[row]}` : date));
  return { time: { ...found, cells }, values };
}

/** Reads a column of numbers, with a decimal point or a decimal comma. */

import type { Column } from "./column";
import { quoted, Refusal } from "./refusal";

const WITH_POINT = /^[+-]?(?=\.?\d)([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?$/i;
const DECORATION = /[\p{Sc}%'’]|(?<=\d)\s(?=\d{3}(\D|$))/gu;

function withPoint(cell: string): number {
  const text = cell.replace(DECORATION, "").replace("−", "-").trim();
  const value = WITH_POINT.test(text) ? Number(text.replaceAll(",", "")) : Number.NaN;
  return Number.isFinite(value) ? value : Number.NaN;
}

function withComma(cell: string): number {
  return withPoint(cell.replace(/[.,]/g, (mark) => (mark === "." ? "," : ".")));
}

export function isNumber(cell: string): boolean {
  return !Number.isNaN(withPoint(cell)) || !Number.isNaN(withComma(cell));
}

/** NaN for a cell with no digit. */
export function readNumbers({ name, cells, lines }: Column, separator: string): number[] {
  const [points, commas] = [cells.map(withPoint), cells.map(withComma)];
  const read = (values: number[]) => values.filter(Number.isFinite).length;
  let lead = read(commas) - read(points);
  const differing = points.findIndex((value, row) => Math.abs(value - commas[row]) > 0);
  if (!lead && differing >= 0) {
    // 1,234 reads both ways. Files with decimal commas are separated by semicolons.
    const hasComma = cells[differing].includes(",");
    if (separator !== "," && hasComma !== (separator === ";")) {
      throw new Refusal(
        `${quoted(cells[differing])} on line ${lines[differing]} could be ${points[differing]} or ` +
          `${commas[differing]}. Write the numbers with no separator between thousands.`,
      );
    }
    lead = Number(separator === ";");
  }
  const values = lead > 0 ? commas : points;
  const bad = values.findIndex((value, row) => Number.isNaN(value) && /\d/.test(cells[row]));
  if (bad >= 0) {
    throw new Refusal(
      `${quoted(cells[bad])} on line ${lines[bad]} is not a number like the others in ${quoted(name)}.`,
    );
  }
  return values;
}

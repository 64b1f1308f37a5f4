/** Rewrites dates that can be read only one way as ISO 8601, which the forecaster reads. */

import type { Column } from "./column";
import { quoted, Refusal } from "./refusal";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const NAME = `(?<name>${MONTHS.join("|")})[a-z]*\\.?`;
const YEAR = "(?<year>\\d{4})";
const CLOCK =
  "(?:,?[T ](?<hour>\\d\\d?)(?<rest>:\\d\\d(?::[\\d.,]+)?) ?(?<half>[ap]m)?(?<zone>Z|UTC|[+-][\\d:]+)?)?";
const FORMS = [
  `${YEAR}[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)`,
  `${YEAR}(?:[-/]| ?M)(?<month>\\d\\d?)`,
  `(?<month>\\d\\d?)[-/]${YEAR}`,
  `(?<day>\\d\\d?)\\.(?<month>\\d\\d?)\\.${YEAR}`,
  `(?<left>\\d\\d?)[-/](?<right>\\d\\d?)[-/]${YEAR}`,
  `(?:(?<day>\\d\\d?)[- ])?${NAME}[- ]${YEAR}`,
  `${NAME} (?<day>\\d\\d?),? ${YEAR}`,
  `${YEAR}[- ]${NAME}`,
  `${YEAR}[- ]?Q(?<quarter>[1-4])`,
  `Q(?<quarter>[1-4])[- ]${YEAR}`,
].map((form) => new RegExp(`^${form}${CLOCK}$`, "i"));
/** A year, with or without month and day, and seconds or less since 1970. */
const DIGITS_ALONE = /^((1[5-9]|2[01])\d\d((0[1-9]|1[0-2])([0-3]\d)?)?|\d{9,19})$/;

type Parts = Record<string, string | undefined>;

function partsOf(cell: string): Parts | undefined {
  return FORMS.find((form) => form.test(cell))?.exec(cell)?.groups;
}

export function isDate(cell: string): boolean {
  return partsOf(cell) !== undefined;
}

export function areStepNumbers({ cells }: Column): boolean {
  const numbers = cells.filter((cell) => /^-?\d+$/.test(cell));
  return 2 * numbers.length > cells.length && !numbers.every((cell) => DIGITS_ALONE.test(cell));
}

/** A cell in no known form stays as it is. */
export function toIso(column: Column): string[] {
  const all = column.cells.map(partsOf);
  const dayFirst = isDayFirst(all, column);
  const two = (number: string | number) => String(number).padStart(2, "0");
  return all.map((parts, row) => {
    if (!parts) return column.cells[row].replace(/^(\d{4})(\d\d)$/, "$1-$2");
    const { year, name, quarter, left, right, hour, rest, half, zone = "" } = parts;
    const named = name ? MONTHS.indexOf(name.toLowerCase()) + 1 : 3 * Number(quarter) - 2;
    const month = parts.month ?? (dayFirst ? right : left) ?? named;
    const date = `${year}-${two(month)}-${two(parts.day ?? (dayFirst ? left : right) ?? 1)}`;
    if (!hour) return date;
    const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
    return `${date}T${two(hours)}${rest}${zone}`;
  });
}

function isDayFirst(all: (Parts | undefined)[], { cells, lines }: Column): boolean {
  const unsure = all.filter((parts): parts is Parts => parts?.left !== undefined);
  const [lefts, rights, years] = ["left", "right", "year"].map((part) => [
    ...new Set(unsure.map((parts) => Number(parts[part]))),
  ]);
  if (lefts.some((number) => number > 12)) return true;
  if (rights.some((number) => number > 12)) return false;
  if (unsure.every(({ left, right }) => Number(left) === Number(right))) return true;
  // Over several years, the part that never changes is the day of monthly rows.
  if (years.length > 1 && (lefts.length === 1) !== (rights.length === 1)) return lefts.length === 1;
  const row = all.findIndex((parts) => Number(parts?.left ?? 0) !== Number(parts?.right ?? 0));
  throw new Refusal(
    `${quoted(cells[row])} on line ${lines[row]} could have the day or the month first, ` +
      "and no other date settles it. Write dates as 2024-03-31.",
  );
}

/** Guesses which columns hold the time, name a series, and could be forecast. The likeliest first. */

import { type Unit, unitOf, wordsOf } from "../forecaster/reading/names";
import { isNumber } from "../forecaster/reading/numbers";
import { gapsOf, type Sheet, share, textsOf } from "../forecaster/reading/sheet";
import { stepOf } from "../forecaster/reading/steps";
import { isTime, timeTexts } from "../forecaster/reading/times";
import { isDateText, mostly, TIME_WORD } from "./delimited";

export const FEWEST_ROWS = 12;
const IDENTIFIER = /(^| )(id|no|nr|nbr|code)$|^(store|shop|item|sku|product|site|branch|region)$/;
const VALUE = /^(value|y|target|close( last)?|sales)$/;
const STEP = /^(t|(time ?)?step)$/;
const TIME_OF_DAY = /^\d\d?(:\d\d| ?[ap]m)/i;
const UNNAMED = /^(column|unnamed)$/;
/** The columns that may follow a year's. */
const CALENDARS: Unit[][] = [
  ["month", "day", "hour", "minute"],
  ["day"],
  ["week"],
  ["quarter"],
  ["step"],
];

const keyOf = (name: string) => wordsOf(name).join(" ");

function countDistinct(sheet: Sheet, names: string[]): number {
  return new Set(timeTexts(sheet, names)).size;
}

/** Each way to tell the time: one column, a date and a time of day, or a year and its parts. */
export function timeCandidates(sheet: Sheet): { names: string[]; isNumbered: boolean }[] {
  const holding = (test: (cell: string) => boolean) =>
    sheet.names.filter((name) => mostly(sheet.cells(name), test));
  const gaps = (name: string) =>
    gapsOf(textsOf(sheet, name).map((cell) => Number(cell) || stepOf(cell))).filter(Boolean);
  // A measurement goes up and down, whatever its name.
  const isInOrder = (name: string) => Math.abs(share(gaps(name), (gap) => gap > 0) - 0.5) > 0.2;
  const isSteady = (all: number[]) => share(all, (gap) => gap === all[0]) > 0.7;
  const isNamed = (name: string) => unitOf(name) || wordsOf(name).some((x) => TIME_WORD.test(x));
  const isFirst = (name: string) => name === sheet.names[0] && sheet.names.length > 1;
  // Such as 202413, under a name that says nothing.
  const isCode = (name: string) =>
    !IDENTIFIER.test(keyOf(name)) && isSteady(gaps(name)) && Number(sheet.cells(name)[0]) > 1e5;
  const packed = holding(isNumber)
    .filter(
      (name) => isNamed(name) || (isFirst(name) && (UNNAMED.test(keyOf(name)) || isCode(name))),
    )
    .filter((name) => isInOrder(name) || keyOf(name) === "date" || unitOf(name) === "year")
    .filter((name) => !STEP.test(keyOf(name)))
    .filter((name) => share(textsOf(sheet, name).slice(0, 1000), isTime) > 0.9);

  const run = (units: Unit[]): string[] => {
    // The day of the month, and not of the week.
    const [name] = sheet.names
      .filter((other) => units[0] && unitOf(other) === units[0])
      .sort((a, b) => countDistinct(sheet, [b]) - countDistinct(sheet, [a]));
    return name ? [name, ...run(units.slice(1))] : [];
  };
  const clocks = [holding((cell) => TIME_OF_DAY.test(cell)).slice(0, 1), run(["hour", "minute"])];
  const dated = [...holding(isDateText), ...packed].flatMap((name) =>
    [[], ...(unitOf(name) === "year" ? CALENDARS.map(run) : clocks)]
      .filter((parts, i) => !i || (parts[0] && mostly(timeTexts(sheet, [name, ...parts]), isTime)))
      .map((parts) => ({ names: [name, ...parts], count: countDistinct(sheet, [name, ...parts]) })),
  );
  const steps = holding((cell) => !Number.isNaN(stepOf(cell)))
    .filter((name) => (isNamed(name) ? isInOrder(name) : isFirst(name) && isSteady(gaps(name))))
    .filter((name) => !packed.includes(name))
    .sort((a, b) => Number(!isNamed(a)) - Number(!isNamed(b)));
  return [
    ...dated
      .filter(({ count }) => count > 1)
      .sort((a, b) => b.count - a.count || a.names.length - b.names.length)
      .map(({ names }) => ({ names, isNumbered: false })),
    ...steps.map((name) => ({ names: [name], isNumbered: true })),
  ];
}

/** The fewest columns that tell apart the rows of one time. */
export function seriesColumns(sheet: Sheet, time: string[]): string[] {
  const { length } = sheet.cells(sheet.names[0]);
  const told = (names: string[]) => countDistinct(sheet, [...time, ...names]) / length;
  const areFew = (names: string[]) => countDistinct(sheet, names) <= length / FEWEST_ROWS;
  const isId = (name: string) => IDENTIFIER.test(keyOf(name));
  if (told([]) > 0.99) return [];
  const taken = [...time, valueColumns(sheet, time)[0]];
  const labels = sheet.names
    .filter((name) => !taken.includes(name) && !unitOf(name) && !sheet.cells(name).includes(""))
    .filter((name) => areFew([name]));
  const most = told(labels);
  const needed = [...labels.filter(isId), ...labels.filter((name) => !isId(name))].reduceRight(
    (kept, name) => {
      const without = kept.filter((other) => other !== name);
      return told(without) === most ? without : kept;
    },
    labels,
  );
  // In a list of orders, the columns tell rows apart only by chance.
  return most > 0.99 && areFew(needed) ? needed : needed.filter(isId).slice(0, 1);
}

/** Files tend to end in what they are about, after the IDs, the dates and the causes. */
export function valueColumns(sheet: Sheet, taken: string[]): string[] {
  const hasBars = sheet.names.some((name) => keyOf(name) === "high");
  const rank = (name: string) => {
    const key = keyOf(name);
    const isAside = IDENTIFIER.test(key) || unitOf(name) || key === "index";
    if (isAside || new Set(sheet.cells(name)).size <= 2) return 2;
    return VALUE.test(key) || (hasBars && /^(price|last)$/.test(key)) ? 0 : 1;
  };
  return sheet.names
    .filter((name) => !taken.includes(name) && mostly(sheet.cells(name), isNumber))
    .reverse()
    .sort((a, b) => rank(a) - rank(b));
}

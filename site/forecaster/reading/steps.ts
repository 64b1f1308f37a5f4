/** Times with no date: step numbers, and weeks, months or days that start again. */

import { monthIn, unitOf } from "./names";
import { gapsOf, share } from "./sheet";

const STEPS_IN_YEAR = { quarter: 4, month: 12, week: 52 };
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");

/** The number in `30`, `Week 30`, `Mar` or `Monday`. Otherwise NaN. */
export function stepOf(text: string): number {
  const [, word, digits] = /^([a-z]*) ?(-?\d+)(?:\.0*)?$/i.exec(text) ?? [];
  if (digits) return !word || unitOf(word) ? Number(digits) : Number.NaN;
  const name = text.toLowerCase();
  const weekday = WEEKDAYS.findIndex((day) => name.length > 2 && day.startsWith(name)) + 1;
  return weekday || (monthIn([name]) ?? Number.NaN);
}

/** How many steps a column counts before it starts again, as week numbers do. Otherwise 0. */
export function roundOf(name: string, steps: number[]): number {
  const [unit, sorted] = [unitOf(name), Float64Array.from(steps).sort()];
  const span = sorted[sorted.length - 1] - sorted[0] + 1;
  const round = STEPS_IN_YEAR[unit as "week"] ?? span;
  const gaps = gapsOf(steps).filter(Boolean);
  const wraps = (way: number) =>
    share(gaps, (gap) => gap === way) > 0.7 && gaps.some((gap) => -way * gap > round / 2);
  return unit && unit !== "step" && span <= round + 1 && [1, -1].some(wraps) ? round : 0;
}

/** One series' steps, with week 1 after week 52 as step 53. */
export function countedOn(name: string, steps: number[]): number[] {
  const isNewestFirst = share(gapsOf(steps).filter(Boolean), (gap) => gap < 0) > 0.5;
  if (isNewestFirst) return countedOn(name, steps.toReversed()).reverse();
  const round = roundOf(name, steps);
  let passed = 0;
  return steps.map((step, row) => {
    const fall = steps[row - 1] - step;
    if (round && fall > round / 2) passed += Math.max(round, fall + 1);
    return passed + step;
  });
}

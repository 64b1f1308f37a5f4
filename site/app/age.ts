/** How old a forecast is, by the visitor's clock: the page itself holds no time of building. */

import { DAY, HOUR, MINUTE, MONTH, utcOffset } from "../forecaster/calendar-clock";
import type { Clock } from "./clock";
import { counted } from "./numbers";

const SPANS = { year: 12 * MONTH, month: MONTH, day: DAY, hour: HOUR, minute: MINUTE };

/** Such as "3 days ago". */
export function ago(time: number): string {
  const age = Date.now() * 1000 - time;
  const [noun, size] = Object.entries(SPANS).find(([, span]) => age >= 2 * span) ?? [];
  return noun && size ? `${counted(Math.floor(age / size), noun)} ago` : "just now";
}

/** Whether the period of the last row forecast is still open. Step numbers cannot tell. */
export function isCurrent(clock: Clock, last: number): boolean {
  return !clock.settings.numbered && !horizonPassed(clock, last);
}

/** Empty while the period of the last row forecast is not over, and for step numbers. */
export function horizonPassed(clock: Clock, last: number): string {
  const end = periodEnd(clock, last);
  if (clock.settings.numbered || Date.now() * 1000 < end) return "";
  return `Its horizon has passed: it reached to ${clock.label(last)}, which ended ${ago(end)}.`;
}

/** As `trainer/task/ending.py` has it: a long period may be dated by its last day. */
function periodEnd({ settings, months }: Clock, time: number): number {
  if (!settings.datesOnly) return time + settings.step;
  const date = new Date(time / 1000);
  let wall = time + (date.getUTCDay() === 1 && !months ? settings.step : DAY);
  if (months && date.getUTCDate() <= 4) wall = date.setUTCMonth(date.getUTCMonth() + months) * 1000;
  return wall - utcOffset(wall, settings.timezone);
}

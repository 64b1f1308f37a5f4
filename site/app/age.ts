/** How old a forecast is, by the visitor's clock: the page itself holds no time of building. */

import { laterTime, localFields } from "../forecaster/calendar";
import { clockOf, DAY, HOUR, instantOf, MINUTE, MONTH, WEEK } from "../forecaster/calendar-clock";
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
function periodEnd({ settings, months, calendar }: Clock, time: number): number {
  const { datesOnly, step, timezone } = settings;
  if (!datesOnly) return time + step;
  const clock = clockOf({ step, months, ...calendar });
  const { day, weekday } = localFields(clock, time);
  const startsPeriod =
    months || clock.month_days.length
      ? day <= 4
      : (weekday === 0 && clock.step >= WEEK) || (calendar.resampled && clock.step > DAY);
  return instantOf(startsPeriod ? laterTime(clock, time, 1) : time + DAY, timezone);
}

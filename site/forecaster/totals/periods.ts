/** Which period each step belongs to. Mirrors `pastcast/forecasting/periods.py`. */

import { type Clock, laterTime, localFields } from "../calendar";
import { DAY, monthNumber } from "../calendar-clock";

export const CALENDAR_PERIODS = new Map([
  ["1d", "day"],
  ["1w", "week"],
  ["1mo", "month"],
  ["3mo", "quarter"],
  ["1y", "year"],
]);
const MONTHS: Record<string, number> = { "1mo": 1, "3mo": 3, "1y": 12 };

/** Of the calendar, or a number of steps, counted from `start`. With none, it is all the steps. */
export interface Periods {
  period?: string | number;
  start: number;
  clock: Clock;
}

/** For each of some successive times: a key that ascends by period, and whether they fill that. */
export function periodsOf(times: number[], { period, start, clock }: Periods) {
  if (period === undefined) return times.map(() => ({ key: 0, isWhole: true }));
  const longer = [laterTime(clock, times[0], -1), ...times];
  longer.push(laterTime(clock, longer[times.length], 1));
  const passed = longer.filter((time) => time < start).length;
  const keys = CALENDAR_PERIODS.has(`${period}`)
    ? longer.map((time) => calendarKey(`${period}`, time, clock))
    : longer.map((_, place) => Math.floor((place - passed) / Number(period)));
  return keys.slice(1, -1).map((key) => ({ key, isWhole: key !== keys[0] && key !== keys.at(-1) }));
}

function calendarKey(period: string, time: number, clock: Clock): number {
  if (clock.kind === "steps") {
    throw new Error(
      `These rows have step numbers, and so no ${CALENDAR_PERIODS.get(period)}s. Give the period as a number of steps.`,
    );
  }
  const days = localFields(clock, time).daysSince1970;
  if (period in MONTHS) return Math.floor(monthNumber(days * DAY) / MONTHS[period]);
  return period === "1d" ? days : Math.floor((days + 3) / 7);
}

/** Counts and spells times. Mirrors pastcast/forecasting/calendar.py and pastcast/clock.py. */

import {
  type Clock,
  DAY,
  datesOnly,
  dayOf,
  HOUR,
  MINUTE,
  monthNumber,
  monthStart,
  SECOND,
  utcOffset,
  WEEK,
  weekdayOf,
} from "./calendar-clock";
import { dayRuns, hasTimetable, stride, timetable } from "./calendar-timetable";

export { type Clock, datesOnly } from "./calendar-clock";

const LONGEST_HOLIDAY = 7;
const LONGEST_PAUSE = 4 * HOUR;

/** The time so many rows on. 0 steps give the time itself. */
export function laterTime(clock: Clock, time: number, steps: number): number {
  if (!Number.isFinite(time) || !Number.isInteger(steps)) return Number.NaN;
  if (steps === 0) return time;
  if (!hasTimetable(clock)) {
    return clock.months ? monthsLater(time, steps * clock.months) : time + steps * clock.step;
  }
  for (let reach = Math.abs(steps) * clock.step; ; reach = 2 * reach + WEEK) {
    const due = timetable(clock, steps < 0 ? time - reach : time, time + reach);
    const later = due.timeAt(due.placeOf(time) + steps * stride(clock));
    if (!Number.isNaN(later)) return later;
  }
}

/** A month's last day stays its last day. */
function monthsLater(time: number, months: number): number {
  const now = monthNumber(time);
  const lastDay = monthStart(now + months + 1) - DAY;
  if (time === monthStart(now + 1) - DAY) return lastDay;
  return Math.min(monthStart(now + months) + time - monthStart(now), lastDay);
}

/** As NumPy rounds: a half goes to the even side. */
function rint(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 ? rounded - 1 : rounded;
}

/** How many expected rows are absent before each of one series' ascending times. */
export function absentBefore(clock: Clock, times: ArrayLike<number>): number[] {
  const absent = new Array<number>(times.length).fill(0);
  const gap = (row: number) => times[row] - times[row - 1];
  const rows = [...absent.keys()].filter((row) => gap(row) > clock.step);
  const mostlyJump = clock.only_orders ?? 2 * rows.length >= times.length;
  if (!rows.length || (clock.kind === "steps" && mostlyJump)) return absent;
  if (!hasTimetable(clock)) {
    for (const row of rows) absent[row] = rint(gap(row) / clock.step) - 1;
    return absent;
  }
  const due = timetable(clock, times[0], times[times.length - 1]);
  const rowsByWeekday = dayRuns(clock).map((runs) =>
    runs.reduce((sum, [start, end]) => sum + Math.floor((end - start) / clock.step) + 1, 0),
  );
  const longestClosure = LONGEST_HOLIDAY * Math.max(...rowsByWeekday);
  for (const row of rows) {
    const places = due.placeOf(times[row]) - due.placeOf(times[row - 1]);
    const between = Math.max(rint(places / stride(clock)) - 1, 0);
    const isPause = gap(row) <= LONGEST_PAUSE && clock.hours.length > 0;
    if (clock.kind !== "sessions" || isPause || between > longestClosure) absent[row] = between;
  }
  return absent;
}

/** One time as ISO 8601, or as its step number. */
export function spell(clock: Pick<Clock, "kind" | "step">, time: number): string | number {
  if (clock.kind === "steps") return time;
  const seconds = Math.floor(time / SECOND);
  const text = new Date(seconds * 1000).toISOString();
  if (datesOnly(clock)) return text.slice(0, 10);
  const fraction = time - seconds * SECOND;
  return `${text.slice(0, 19)}${fraction ? `.${String(fraction).padStart(6, "0")}` : ""}+00:00`;
}

export interface LocalFields {
  dayFraction: number;
  minute: number;
  /** 0 for Monday. */
  weekday: number;
  /** Of the month. Like `month` and `dayOfYear`, it counts from 1. */
  day: number;
  daysInMonth: number;
  month: number;
  dayOfYear: number;
  daysSince1970: number;
}

function dateFields(days: number): Omit<LocalFields, "dayFraction" | "minute"> {
  const months = monthNumber(days * DAY);
  const january = Math.floor(months / 12) * 12;
  const firstDay = dayOf(monthStart(months));
  return {
    weekday: weekdayOf(days),
    day: days - firstDay + 1,
    daysInMonth: dayOf(monthStart(months + 1)) - firstDay,
    month: months - january + 1,
    dayOfYear: days - dayOf(monthStart(january)) + 1,
    daysSince1970: days,
  };
}

/** Rows come in order, and many may share a date. */
let latestDate = dateFields(0);

/** What a wall clock and a calendar in the data's time zone showed. */
export function localFields(clock: Clock, time: number): LocalFields {
  const wall = datesOnly(clock) ? time : time + utcOffset(time, clock.timezone);
  const days = dayOf(wall);
  const sinceMidnight = wall - days * DAY;
  if (latestDate.daysSince1970 !== days) latestDate = dateFields(days);
  const { weekday, day, daysInMonth, month, dayOfYear } = latestDate;
  const [dayFraction, minute] = [sinceMidnight / DAY, Math.floor(sinceMidnight / MINUTE) % 60];
  return { dayFraction, minute, weekday, day, daysInMonth, month, dayOfYear, daysSince1970: days };
}

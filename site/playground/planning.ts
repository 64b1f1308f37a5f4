/**
 * Guesses the clock and the seasons of ascending, distinct times. Mirrors the usual calendars of
 * `trainer/data/calendar/inference.py` and `trainer/task/planning.py`.
 */

import {
  type Clock,
  clockOf,
  DAY,
  dayOf,
  HOUR,
  MINUTE,
  MONTH,
  monthNumber,
  SECOND,
  WEEK,
  weekdayOf,
} from "../forecaster/calendar-clock";
import { gapsOf, Refusal, share } from "../forecaster/reading/sheet";

export const SHORTEST_DAY = 20 * HOUR;
const ROUND_STEPS = [
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 3, 5, 10, 15, 20, 30].map((count) => count * unit)),
  ...[1, 2, 3, 4, 6, 8, 12, 24].map((count) => count * HOUR),
];
/** An hour or a weekday with under this share of the busiest one's rows is closed. */
const CLOSED = 0.25;
const [FRIDAY, SATURDAY, LAST_DAY] = [4, 5, 31];

function median(values: number[]): number {
  return Float64Array.from(values).sort()[values.length >> 1];
}

function commonest(values: number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0][0];
}

export function usualGap(times: number[]): number {
  const gaps = gapsOf(times);
  const gap = commonest(gaps);
  if (share(gaps, (other) => other === gap) >= 0.5) return gap;
  // A logger's clock drifts around a round step.
  const middle = median(gaps);
  const nearest = ROUND_STEPS.toSorted((a, b) => Math.abs(a - middle) - Math.abs(b - middle))[0];
  return share(gaps, (other) => Math.abs(other - nearest) < 0.2 * nearest) > 0.6 ? nearest : gap;
}

export function dailyClock(times: number[]): Clock {
  const gaps = gapsOf(times);
  const [gap, middle] = [commonest(gaps), median(gaps)];
  const isEven = share(gaps, (other) => other === gap) > 0.9;
  if (middle >= 28 * DAY && !(isEven && gap % WEEK === 0)) {
    const months = commonest(gaps.map((other) => Math.max(Math.round(other / MONTH), 1)));
    const isLastWeekday = (time: number) =>
      monthNumber(time + (weekdayOf(dayOf(time)) === FRIDAY ? 3 : 1) * DAY) > monthNumber(time);
    const rolls =
      times.every((time) => weekdayOf(dayOf(time)) <= FRIDAY) && share(times, isLastWeekday) > 0.8;
    return clockOf({
      step: months * MONTH,
      months,
      ...(rolls && { month_days: [LAST_DAY], roll: "preceding" }),
    });
  }
  const dayOfMonth = (time: number) => new Date(time / 1000).getUTCDate();
  const days = new Set(times.map((x) => (dayOfMonth(x + DAY) === 1 ? LAST_DAY : dayOfMonth(x))));
  if (days.size === 2 && middle <= 18 * DAY) {
    return clockOf({ step: 15 * DAY, month_days: [...days].sort((a, b) => a - b) });
  }
  if (gap >= 5 * DAY || (gap > DAY && isEven)) return clockOf({ step: gap });
  const weekdays = openWeekdays(times);
  return clockOf({ step: DAY, ...(weekdays.length < 7 && { kind: "sessions", weekdays }) });
}

export function intradayClock(times: number[]): Clock {
  const step = usualGap(times);
  const bucket = Math.max(step, HOUR);
  const hourOf = (index: number) =>
    Math.floor((index * bucket - dayOf(index * bucket) * DAY) / HOUR);
  const hasNights = closedSlots(times, bucket, hourOf).some(({ came }) => came >= 2);
  if (hasNights || openWeekdays(times).length < 7) {
    throw new Refusal(
      "The rows stop at night or on some days of the week. Within a day, this page reads only rows that run around the clock.",
    );
  }
  return clockOf({ step });
}

function openWeekdays(times: number[]): number[] {
  const closed = closedSlots(times, DAY, weekdayOf);
  const rests = closed.some(({ slot, came }) => slot === SATURDAY || came >= 3);
  return [0, 1, 2, 3, 4, 5, 6].filter((day) => !rests || closed.every(({ slot }) => slot !== day));
}

/** The hours of the day, or days of the week, that seldom have a row, and how often each came. */
function closedSlots(times: number[], bucket: number, slotOf: (bucket: number) => number) {
  const held = [...new Set(times.map((time) => Math.floor(time / bucket)))];
  const slots = Array.from({ length: 24 }, (_, slot) => ({ slot, seen: 0, came: 0 }));
  held.forEach((index, row) => {
    slots[slotOf(index)].seen++;
    // A long outage counts as a week.
    const end = Math.min(held[row + 1] ?? index + 1, index + WEEK / bucket);
    for (let passed = index; passed < end; passed++) slots[slotOf(passed)].came++;
  });
  const busiest = Math.max(...slots.map(({ seen, came }) => seen / Math.max(came, 1)));
  return slots.filter(({ seen, came }) => seen / came < CLOSED * busiest);
}

/** The rows in a day and a week; for daily data in a week and a year; or else in a year. */
export function cyclesOf({ kind, step, months, month_days, weekdays }: Clock): number[] {
  if (kind === "steps") return [];
  if (kind === "sessions") return [weekdays.length, 52 * weekdays.length];
  const inYear = months ? 12 / months : 12 * month_days.length || (52 * WEEK) / step;
  const spans = [DAY, WEEK].filter((span) => span % step === 0);
  const seasons = step >= WEEK ? [Math.floor(inYear)] : spans.map((span) => span / step);
  const cycles = seasons.filter((season) => season > 1);
  return step === DAY ? [cycles[0], 52 * cycles[0]] : cycles;
}

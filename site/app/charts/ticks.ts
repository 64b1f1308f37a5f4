/** Marks on the time axis. Rows are evenly spaced on it, so nights and weekends take no room. */

import { DAY, HOUR, MINUTE, monthNumber, SECOND } from "../../forecaster/calendar-clock";
import type { Clock } from "../clock";
import { roundStep } from "../numbers";

const MONTH = 30.44 * DAY;
const SPACINGS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 3, 7, 14].map((days) => days * DAY),
  ...[1, 2, 3, 6, 12, 24, 60, 120, 240, 600].map((months) => months * MONTH),
];
const MONDAY = 4 * DAY; // 1970 began on a Thursday

export interface Tick {
  row: number;
  label: string;
}

/** About `count` round times among the rows `first` to `last`, and never more. */
export function timeTicks(
  clock: Clock,
  times: Float64Array,
  { first, last, count }: { first: number; last: number; count: number },
): Tick[] {
  const end = Math.min(last, times.length - 1);
  const apart = (last - first) / count;
  const wanted = apart * ((times[end] - times[first]) / Math.max(1, end - first));
  const { numbered } = clock.settings;
  const spacing = numbered ? roundStep(wanted) : (SPACINGS.find((x) => x >= wanted) ?? wanted);
  const period = (row: number) =>
    numbered
      ? Math.floor(times[row] / spacing)
      : periodOf(times[row] + clock.offset(times[row]), spacing);

  const ticks: Tick[] = [];
  for (let row = first + 1; row <= end; row++) {
    const crowded = row - (ticks.at(-1)?.row ?? Number.NEGATIVE_INFINITY) < apart * 0.8;
    if (crowded || period(row) === period(row - 1)) continue;
    ticks.push({ row, label: numbered ? String(times[row]) : label(clock, times, row, spacing) });
  }
  return ticks;
}

function periodOf(wall: number, spacing: number): number {
  if (spacing < MONTH) return Math.floor((wall - MONDAY) / spacing);
  return Math.floor((1970 * 12 + monthNumber(wall)) / Math.round(spacing / MONTH));
}

function label(clock: Clock, times: Float64Array, row: number, spacing: number): string {
  const { year, month, day, clock: time } = clock.parts(times[row]);
  if (spacing >= 12 * MONTH) return year;
  if (clock.months) return clock.label(times[row]);
  if (spacing >= MONTH) return `${month} ${year}`;
  const sameDay = clock.parts(times[row - 1]).day === day;
  return spacing < DAY && sameDay ? time.replace(/\.\d+/, "") : `${day} ${month}`;
}

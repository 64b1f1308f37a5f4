/** The times at which a clock expects rows. Mirrors pastcast/forecasting/timetable.py. */

import {
  type Clock,
  DAY,
  datesOnly,
  dayOf,
  HOUR,
  instantOf,
  MONTH,
  monthNumber,
  monthStart,
  WEEK,
  weekdayOf,
} from "./calendar-clock";
import { lastAtMost } from "./sorted";

const MARGIN = 70 * DAY;

function isSlow(clock: Clock): boolean {
  return clock.month_days.length > 0 || clock.due_weekday !== null;
}

export function hasTimetable(clock: Clock): boolean {
  const inSessions = clock.kind === "sessions" && clock.step <= DAY;
  return inSessions || clock.hours.length > 0 || isSlow(clock);
}

/** Places in the timetable per step. */
export function stride(clock: Clock): number {
  return clock.months || (clock.due_weekday === null ? 1 : clock.step / WEEK);
}

/** For each weekday, the first and the last bar of each of its runs. */
export function dayRuns({ hours, weekdays, step }: Clock): [number, number][][] {
  const lastBar = Math.floor((DAY - 1) / step) * step;
  const runs: [number, number][][] = Array.from({ length: 7 }, () => []);
  for (const [day, start, end] of hours.length ? hours : weekdays.map((day) => [day, 0, lastBar])) {
    if (step <= HOUR) runs[day].push([start, end]);
    else for (let at = start; at <= end; at += step) runs[day].push([at, at]);
  }
  return runs;
}

function dueDates(clock: Clock, first: number, last: number): number[] {
  const days: number[] = [];
  if (clock.month_days.length) {
    for (let month = monthNumber(first); month <= monthNumber(last); month++) {
      const [start, end] = [dayOf(monthStart(month)), dayOf(monthStart(month + 1))];
      for (const day of clock.month_days) days.push(Math.min(start + day, end) - 1);
    }
  } else {
    for (let day = dayOf(first); day <= dayOf(last); day++) {
      if (weekdayOf(day) === clock.due_weekday) days.push(day);
    }
  }
  const closed = new Set(clock.closed_days);
  const rolled = days.map((due) => {
    let day = due;
    while (clock.roll && (closed.has(day) || !clock.weekdays.includes(weekdayOf(day)))) {
      day += clock.roll === "following" ? 1 : -1;
    }
    return day * DAY;
  });
  return [...new Set(rolled)];
}

/** Runs of rows that are one step apart. A place counts the rows from the first run's start. */
class Timetable {
  private readonly starts: number[] = [];
  private readonly places = [0];
  private readonly step: number;
  private readonly leeway: number;

  constructor(
    clock: Clock,
    readonly first: number,
    readonly last: number,
  ) {
    this.step = clock.step;
    this.leeway = Math.floor(Math.min(clock.step / stride(clock), MONTH) / 3);
    if (isSlow(clock)) {
      for (const date of dueDates(clock, first - MARGIN, last + MARGIN)) this.add(date, date);
      return;
    }
    const local = clock.hours.length ? clock.session_zone : clock.timezone;
    const zone = datesOnly(clock) ? "UTC" : local;
    const runs = dayRuns(clock);
    const closed = new Set(clock.closed_days);
    for (let day = dayOf(first - MARGIN); day <= dayOf(last + MARGIN); day++) {
      for (const [start, end] of closed.has(day) ? [] : runs[weekdayOf(day)]) {
        this.add(instantOf(day * DAY + start, zone), instantOf(day * DAY + end, zone));
      }
    }
  }

  private add(start: number, end: number): void {
    const count = Math.max(Math.floor((end - start) / this.step) + 1, 1);
    this.places.push(this.places[this.starts.length] + count);
    this.starts.push(start);
  }

  /** That of the last row due by this time, or of the next if that is nearer and close. */
  placeOf(time: number): number {
    const { starts, places, step } = this;
    const run = lastAtMost(starts, time);
    const within = places[run] + Math.floor((time - starts[run]) / step);
    const place = Math.min(within, places[run + 1] - 1);
    const due = starts[run] + (place - places[run]) * step;
    const early = (place + 1 === places[run + 1] ? starts[run + 1] : due + step) - time;
    return early <= this.leeway && early < time - due ? place + 1 : place;
  }

  /** NaN for a place outside the timetable. */
  timeAt(place: number): number {
    const run = lastAtMost(this.places, place);
    return this.starts[run] + (place - this.places[run]) * this.step;
  }
}

const timetables = new WeakMap<Clock, Timetable>();

/** It covers both times. It is kept, and doubles when it must grow, so a call per row is cheap. */
export function timetable(clock: Clock, first: number, last: number): Timetable {
  const held = timetables.get(clock);
  if (held && held.first <= first && last <= held.last) return held;
  const span = held ? held.last - held.first : 0;
  const grown = new Timetable(
    clock,
    held && held.first <= first ? held.first : first - span,
    held && last <= held.last ? held.last : last + span,
  );
  timetables.set(clock, grown);
  return grown;
}

/** The stored clock and its time zones. A time is microseconds since 1970, or a step number. */

import type { Clock as Stored } from "./records";

export const SECOND = 1e6;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;
export const MONTH = 2_629_746 * SECOND;

/** Python's `Clock.model_dump()`, which explains each field. It must not change once used. */
export interface Clock extends Readonly<Omit<Stored, "calendar">> {
  /** From `Clock.closed_days`, in days since 1970. Other years have no holidays. */
  readonly closed_days?: readonly number[];
}

export function clockOf(fields: Partial<Clock>): Clock {
  return {
    kind: "continuous",
    step: SECOND,
    months: 0,
    timezone: "UTC",
    weekdays: [0, 1, 2, 3, 4],
    hours: [],
    session_zone: "UTC",
    month_days: [],
    due_weekday: null,
    roll: null,
    only_orders: null,
    ...fields,
  };
}

export function datesOnly(clock: Pick<Clock, "kind" | "step">): boolean {
  return clock.kind !== "steps" && clock.step >= DAY;
}

export function dayOf(time: number): number {
  return Math.floor(time / DAY);
}

/** 0 for Monday. */
export function weekdayOf(day: number): number {
  return (((day + 3) % 7) + 7) % 7;
}

/** Months since January 1970. */
export function monthNumber(time: number): number {
  const date = new Date(dayOf(time) * (DAY / 1000));
  return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
}

export function monthStart(month: number): number {
  return Date.UTC(1970, month) * 1000;
}

const zones = new Map<string, { format: Intl.DateTimeFormat; known: Map<number, number> }>();

/** Intl is slow, so each answer is kept. */
function offsetAt(time: number, timeZone: string): number {
  let zone = zones.get(timeZone);
  if (!zone) {
    const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    zone = { format, known: new Map() };
    zones.set(timeZone, zone);
  }
  let offset = zone.known.get(time);
  if (offset === undefined) {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(zone.format.format(time / 1000)) ?? [];
    const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
    offset = sign === "-" ? -size : size;
    zone.known.set(time, offset);
  }
  return offset;
}

/** How far the zone's wall clock is ahead of UTC. */
export function utcOffset(time: number, zone: string): number {
  if (zone === "UTC") return 0;
  // An offset that is the same at both ends of a day or an hour holds throughout.
  for (const span of [DAY, HOUR, MINUTE]) {
    const start = Math.floor(time / span) * span;
    const offset = offsetAt(start, zone);
    if (offset === offsetAt(start + span, zone)) return offset;
  }
  return offsetAt(Math.floor(time / SECOND) * SECOND, zone);
}

/** When the zone's clocks showed this: twice where they went back, and never where they skipped. */
export function instantsOf(wall: number, zone: string): number[] {
  const [before, after] = [utcOffset(wall - DAY, zone), utcOffset(wall + DAY, zone)];
  if (before === after) return [wall - before];
  return [before, after]
    .filter((offset) => utcOffset(wall - offset, zone) === offset)
    .map((offset) => wall - offset);
}

/** When the zone's clocks first showed this, or would have if they had not skipped it. */
export function instantOf(wall: number, zone: string): number {
  return instantsOf(wall, zone)[0] ?? wall - utcOffset(wall - DAY, zone);
}

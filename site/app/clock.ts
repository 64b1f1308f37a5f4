/** Reads and writes times, which are microseconds since 1970 or plain step numbers. */

import type { ClockSettings } from "./data/replay";

export const SECOND = 1e6;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:Z|([+-])(\d\d):?(\d\d)?)?)?$/i;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export class Clock {
  private readonly zoned: Intl.DateTimeFormat;

  constructor(readonly settings: ClockSettings) {
    const timeZone = settings.datesOnly ? "UTC" : settings.timezone;
    this.zoned = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  }

  /** An ISO 8601 time, in UTC unless it has an offset, or a step number. Otherwise NaN. */
  parse(moment: string | number): number {
    const text = String(moment).trim();
    if (this.settings.numbered) return /^-?\d+$/.test(text) ? Number(text) : Number.NaN;
    const [, date, minute = "00:00", seconds = 0, sign, hours = 0, minutes = 0] =
      ISO.exec(text) ?? [];
    const start = new Date(`${date}T${minute}Z`);
    // Some browsers read 31 February as a day in March.
    if (!start.toJSON()?.startsWith(date)) return Number.NaN;
    const wall = start.getTime() * 1000 + Math.round(Number(seconds) * 1e6);
    // A daily bar keeps its local date, whatever the offset of its midnight.
    if (this.settings.datesOnly && wall % DAY === 0) return wall;
    return wall - (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  }

  /** What `parse` reads. */
  iso(time: number): string {
    if (this.settings.numbered) return String(time);
    const text = toIso(time);
    return this.settings.datesOnly ? text.slice(0, 10) : text.replace(".000Z", "Z");
  }

  /** How far the data's wall clock is ahead of UTC. */
  offset(time: number): number {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+-])(\d\d):(\d\d)/.exec(this.zoned.format(time / 1000)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  }

  /** The wall clock's reading, as a date or time field holds it. */
  toField(time: number): string {
    const { numbered, datesOnly, step } = this.settings;
    if (numbered) return String(time);
    const length = step < SECOND ? 23 : step < MINUTE ? 19 : 16;
    return toIso(time + this.offset(time)).slice(0, datesOnly ? 10 : length);
  }

  fromField(text: string): number {
    const wall = this.parse(text);
    if (this.settings.numbered || Number.isNaN(wall)) return wall;
    return wall - this.offset(wall - this.offset(wall));
  }

  /** The wall clock's reading in words. `clock` is empty for daily data. */
  parts(time: number): { year: string; month: string; day: string; clock: string } {
    const [date, clock = ""] = this.toField(time).split("T");
    const [year, month, day] = date.split("-");
    return { year, month: MONTHS[Number(month) - 1], day: String(Number(day)), clock };
  }

  label(time: number): string {
    if (this.settings.numbered) return `step ${time}`;
    const { year, month, day, clock } = this.parts(time);
    return `${day} ${month} ${year}${clock && `, ${clock}`}`;
  }
}

function toIso(time: number): string {
  return new Date(Math.ceil(time / 1000)).toISOString();
}

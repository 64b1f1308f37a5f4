/** Reads and writes times, which are microseconds since 1970 or plain step numbers. */

import { spell } from "../forecaster/calendar";
import {
  DAY,
  dayOf,
  HOUR,
  instantsOf,
  MINUTE,
  SECOND,
  utcOffset,
  weekdayOf,
} from "../forecaster/calendar-clock";
import type { Calendar, ClockSettings } from "./data/replay";

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:Z|([+-])(\d\d):?(\d\d)?)?)?$/i;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const WEEKDAYS = "Mon Tue Wed Thu Fri Sat Sun".split(" ");

export class Clock {
  private readonly zone: string;

  constructor(
    readonly settings: ClockSettings,
    /** Calendar months in a step, for monthly and longer steps. */
    readonly months = 0,
    readonly calendar: Calendar = {},
  ) {
    this.zone = settings.datesOnly ? "UTC" : settings.timezone;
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

  /** As `predict` writes it. */
  spell(time: number): string | number {
    const { numbered, step } = this.settings;
    return spell({ kind: numbered ? "steps" : "continuous", step }, time);
  }

  /** How far the data's wall clock is ahead of UTC. */
  offset(time: number): number {
    return utcOffset(time, this.zone);
  }

  /** Such as " EDT", where the clocks went back and showed this reading twice. Otherwise empty. */
  private zoneIfRepeated(time: number): string {
    if (instantsOf(time + this.offset(time), this.zone).length < 2) return "";
    const format = new Intl.DateTimeFormat("en-US", { timeZone: this.zone, timeZoneName: "short" });
    return ` ${format.formatToParts(time / 1000).at(-1)?.value}`;
  }

  /** The wall clock's reading, as a date or time field holds it. */
  toField(time: number): string {
    return this.wall(time).slice(0, this.months ? 7 : undefined);
  }

  private wall(time: number): string {
    const { numbered, datesOnly, step } = this.settings;
    if (numbered) return String(time);
    const length = step < SECOND ? 23 : step < MINUTE ? 19 : 16;
    return toIso(time + this.offset(time)).slice(0, datesOnly ? 10 : length);
  }

  fromField(text: string): number {
    if (this.months) {
      // A month's row may be dated on any of its days.
      const start = new Date(this.parse(`${text}-01`) / 1000);
      return Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + 1, 0) * 1000;
    }
    const wall = this.parse(text);
    if (this.settings.numbered || Number.isNaN(wall)) return wall;
    return wall - this.offset(wall - this.offset(wall));
  }

  /** The wall clock's reading in words. `clock` is empty for daily data. */
  parts(time: number): { year: string; month: string; day: string; clock: string } {
    const [date, clock = ""] = this.wall(time).split("T");
    const [year, month, day] = date.split("-");
    return {
      year,
      month: MONTHS[Number(month) - 1],
      day: String(Number(day)),
      clock: clock + this.zoneIfRepeated(time),
    };
  }

  /** Such as "Mon". Empty where a step is longer than a day. */
  weekday(time?: number): string {
    const { numbered, step } = this.settings;
    if (numbered || step > DAY || time === undefined) return "";
    return WEEKDAYS[weekdayOf(dayOf(time + this.offset(time)))];
  }

  label(time: number): string {
    if (this.settings.numbered) return `step ${time}`;
    const { year, month, day, clock } = this.parts(time);
    if (this.months >= 12) return year;
    if (this.months === 3) return `Q${Math.floor(MONTHS.indexOf(month) / 3) + 1} ${year}`;
    if (this.months) return `${month} ${year}`;
    return `${day} ${month} ${year}${clock && `, ${clock}`}`;
  }
}

function toIso(time: number): string {
  return new Date(Math.ceil(time / 1000)).toISOString();
}

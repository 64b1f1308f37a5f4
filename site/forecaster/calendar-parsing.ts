/** Reads times as trainer/data/reading does, for ISO 8601, dates, epochs and step numbers. */

import {
  type Clock,
  DAY,
  datesOnly,
  dayOf,
  HOUR,
  instantsOf,
  MINUTE,
  monthStart,
  SECOND,
  utcOffset,
  weekdayOf,
} from "./calendar-clock";

const DATE = /^(\d{4})(?:-(\d\d)(?:-(\d\d))?|(\d\d)(\d\d))?/.source;
const CLOCK = /[T ](\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?/.source;
const OFFSET = / ?(?:(Z|UTC)|([+-])(\d\d)(?::?(\d\d))?)?/.source;
const ISO = new RegExp(`${DATE}(?:${CLOCK}${OFFSET})?$`, "i");
const EARLIEST_MIDNIGHT = 10 * HOUR;

/** What the clock showed, and how far east of UTC where that is given. */
type Stamp = { wall: number; offset?: number };
const UNREADABLE: Stamp = { wall: Number.NaN, offset: 0 };

function stampOf(value: unknown): Stamp {
  if (value instanceof Date) return { wall: value.getTime() * 1000, offset: 0 };
  const text = String(value).trim();
  if (/^\d{9,19}(\.\d+)?$/.test(text)) {
    const thousands = [1e11, 1e14, 1e17].filter((size) => Number(text) > size).length;
    return { wall: Math.round(Number(text) * (SECOND / 1000 ** thousands)), offset: 0 };
  }
  const parts = ISO.exec(text);
  if (!parts) return UNREADABLE;
  const [month, day] = [Number(parts[2] ?? parts[4] ?? 1), Number(parts[3] ?? parts[5] ?? 1)];
  const [hour = 0, minute = 0, seconds = "0", utc, sign, east, eastMinutes = 0] = parts.slice(6);
  const second = Number(seconds.replace(",", "."));
  const months = (Number(parts[1]) - 1970) * 12 + month - 1;
  const date = monthStart(months) + (day - 1) * DAY;
  if (month < 1 || month > 12 || day < 1 || date >= monthStart(months + 1)) return UNREADABLE;
  if (Number(hour) > 24 || Number(minute) > 59 || second >= 61) return UNREADABLE;
  const wall = date + Number(hour) * HOUR + Number(minute) * MINUTE + Math.round(second * SECOND);
  if (!sign) return { wall, offset: utc ? 0 : undefined };
  const size = Number(east) * HOUR + Number(eastMinutes) * MINUTE;
  return { wall, offset: sign === "-" ? -size : size };
}

/** Midnight of each daily bar's date, as `zones.local_dates`. */
function localDates(stamps: Stamp[], zone: string): number[] {
  const sinceMidnight = (wall: number) => wall - dayOf(wall) * DAY;
  const timed = stamps.filter(({ wall }) => sinceMidnight(wall) !== 0).length;
  const inUtc = stamps.every(({ offset }) => offset === 0) && timed > 0.25 * stamps.length;
  const walls = stamps.map(({ wall }) => (inUtc ? wall + utcOffset(wall, zone) : wall));
  if (walls.some((wall) => sinceMidnight(wall) === 0)) {
    return walls.map((wall) => (dayOf(wall) + Number(sinceMidnight(wall) === 23 * HOUR)) * DAY);
  }
  const days = walls.map(dayOf);
  const later = walls.map((wall) => dayOf(wall + DAY - EARLIEST_MIDNIGHT));
  const isShifted =
    days.some((day) => weekdayOf(day) === 6) && later.every((day) => weekdayOf(day) < 5);
  return (inUtc && zone === "UTC" && isShifted ? later : days).map((day) => day * DAY);
}

/** As `zones.instants`. */
function instants(stamps: Stamp[], zone: string): number[] {
  const readings = stamps.map(({ wall, offset }) =>
    offset === undefined ? instantsOf(wall, zone) : [wall - offset],
  );
  // A time that clocks skipped shows that the rows keep standard time all year.
  const skipped = stamps[readings.findIndex((found) => !found.length)];
  if (skipped) {
    const standard = utcOffset(skipped.wall - DAY, zone);
    return stamps.map(({ wall, offset }) => wall - (offset ?? standard));
  }
  let previous = Number.NEGATIVE_INFINITY;
  return readings.map(([first, second]) => {
    previous = second !== undefined && first <= previous ? second : first;
    return previous;
  });
}

/**
 * The times of one series' rows, oldest first, with NaN where a value is no time. Prefer it to
 * `parse`: only the other rows tell which pass of a repeated hour a time with no offset is in.
 */
export function parseAll(clock: Clock, values: readonly unknown[]): number[] {
  if (clock.kind === "steps") {
    return values.map((value) =>
      /^-?\d+(\.0*)?$/.test(String(value).trim()) ? Number(value) : Number.NaN,
    );
  }
  const stamps = values.map(stampOf);
  const readable = stamps.filter(({ wall }) => !Number.isNaN(wall));
  const times = (datesOnly(clock) ? localDates : instants)(readable, clock.timezone);
  let next = 0;
  return stamps.map(({ wall }) => (Number.isNaN(wall) ? wall : times[next++]));
}

/** NaN where the value is no time. */
export function parse(clock: Clock, value: unknown): number {
  return parseAll(clock, [value])[0];
}

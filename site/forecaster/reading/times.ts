/** From the columns that say when each row is to times on a clock. */

import {
  type Clock,
  DAY,
  datesOnly,
  dayOf,
  HOUR,
  instantsOf,
  MINUTE,
  SECOND,
  utcOffset,
  weekdayOf,
} from "../calendar-clock";
import { isDate, readDates } from "./dates";
import { unitOf } from "./names";
import { quoted, Refusal, type Sheet, textsOf } from "./sheet";
import { countedOn, stepOf } from "./steps";

const CLOCK = /(?:(?<=\d)T|,? )(\d\d?)(?::(\d\d?)(?::(\d\d(?:[.,]\d+)?))?|(?= ?[ap]m))/.source;
const HALF_AND_ZONE = / ?(?:([ap])m)? ?(Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?( \([^()]*\))?$/
  .source;
const TIME_OF_DAY = new RegExp(CLOCK + HALF_AND_ZONE, "i");
const SERIAL_OF_1970 = 25_569;
const EARLIEST_MIDNIGHT = 10 * HOUR;
/** What makes a bare number, in a column beside the date or the year, readable after it. */
const MARKED = { quarter: "Q$&", week: "W$&", day: "D$&", hour: "$&:00", minute: ":$&" };
/** Such as 2024033109, which could also be seconds since 1970. */
const PACKED = /^((?:19|20)\d\d[01]\d[0-3]\d)([0-2]\d)([0-5]\d)?([0-5]\d)?$/;
/** Of a period, as in `08:00-09:00` or `1 Jan 2024 - 7 Jan 2024`. */
const PERIOD_END = /(?<=^\d\d?:\d\d) ?- ?\d\d?:\d\d$| [-–] (?!\d\d?:).{8,}/;

/** What the clock showed, and how far east of UTC where that is given. */
type Stamp = { wall: number; offset?: number };

/** `wall` counts from the midnight of `date`, where there is one still to read. */
function stampOf(text: string): Stamp & { date?: string } {
  if (/^\d{9,19}(\.\d+)?$/.test(text)) {
    const thousands = [1e11, 1e14, 1e17].filter((size) => Number(text) > size).length;
    return { wall: Math.round(Number(text) * (SECOND / 1000 ** thousands)), offset: 0 };
  }
  if (/^[2-6]\d{4}([.,]\d+)?$/.test(text)) {
    const days = Number(text.replace(",", ".")) - SERIAL_OF_1970;
    return { wall: Math.round((days * DAY) / SECOND) * SECOND };
  }
  const parts = TIME_OF_DAY.exec(text);
  if (!parts) return { wall: 0, date: text };
  const [, hours, minutes = 0, seconds = "0", half, utc, sign, east, eastMinutes = 0] = parts;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const second = Number(seconds.replace(",", "."));
  if (hour > 24 || Number(minutes) > 59 || second >= 61) return { wall: Number.NaN };
  const wall = hour * HOUR + Number(minutes) * MINUTE + Math.round(second * SECOND);
  const offset = Number(`${sign}1`) * (Number(east) * HOUR + Number(eastMinutes) * MINUTE);
  return { wall, date: text.slice(0, parts.index), offset: sign ? offset : utc ? 0 : undefined };
}

export function isTime(text: string): boolean {
  const { wall, date } = stampOf(text.replace(PERIOD_END, ""));
  return date === undefined ? !Number.isNaN(wall) : isDate(date);
}

export function hasZone(text: string): boolean {
  return stampOf(text).offset !== undefined;
}

/** Each row's time as one text, from a date and a time of day, or a year, a month and so on. */
export function timeTexts(sheet: Sheet, names: string[]): string[] {
  const columns = names.map((name, i) => {
    const mark = i && MARKED[unitOf(name) as "week"];
    const cells = textsOf(sheet, name).map((cell) => cell.replace(PERIOD_END, ""));
    if (cells.every((cell) => PACKED.test(cell))) {
      return cells.map((cell) => cell.padEnd(14, "0").replace(PACKED, "$1 $2:$3:$4"));
    }
    return mark ? cells.map((cell) => cell.replace(/^\d+$/, mark)) : cells;
  });
  return columns.reduce((texts, parts) =>
    texts.map((text, row) => `${text} ${parts[row]}`.replace(":00 :", ":").trim()),
  );
}

/** Midnight of each daily bar's date. */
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

/** Only the rows' order tells which pass of a repeated hour a time with no offset is in. */
function instants(stamps: Stamp[], zone: string): number[] {
  if (stamps[0].wall > stamps[stamps.length - 1].wall) {
    return instants(stamps.toReversed(), zone).reverse();
  }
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

/** Each row's time. `groups` holds each series' rows, and `format` is `data.date_format`. */
export function readTimes(
  sheet: Sheet,
  names: string[],
  { clock, groups, format }: { clock: Clock; groups: number[][]; format?: string | null },
): Float64Array {
  const [texts, isNumbered] = [timeTexts(sheet, names), clock.kind === "steps"];
  const stamps = texts.map(
    (text): ReturnType<typeof stampOf> => (isNumbered ? { wall: stepOf(text) } : stampOf(text)),
  );
  const dates = [...new Set(stamps.map(({ date }) => date))].filter((date) => date !== undefined);
  const midnights = readDates(sheet, names[0], dates, format ?? "");
  const byDate = new Map(dates.map((date, i) => [date as string | undefined, midnights[i]]));
  stamps.forEach((stamp, row) => {
    stamp.wall += byDate.get(stamp.date) ?? 0;
    if (!Number.isNaN(stamp.wall)) return;
    const wanted = isNumbered ? "a whole number" : "a time, such as 2024-03-31 or 2024-03-31 09:30";
    const cell = texts[row] ? quoted(texts[row]) : "An empty cell";
    throw new Refusal(`${cell} in ${names[0]}, ${sheet.where(row)}, is not ${wanted}.`);
  });
  const times = new Float64Array(texts.length);
  for (const rows of groups) {
    const own = rows.map((row) => stamps[row]);
    const steps = own.map(({ wall }) => wall);
    const read = isNumbered
      ? countedOn(names[0], steps)
      : (datesOnly(clock) ? localDates : instants)(own, clock.timezone);
    for (const [place, row] of rows.entries()) times[row] = read[place];
  }
  return times;
}

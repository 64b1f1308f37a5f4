/** Dates as people spell them. A column is read in the one way that suits all of it. */

import { DAY, monthStart, WEEK, weekdayOf } from "../calendar-clock";
import { monthIn, type Unit, unitOf, wordsOf } from "./names";
import { gapsOf, quoted, Refusal, type Sheet } from "./sheet";

/** Ways to read what a spelling leaves open, the likeliest first. Each order also reads months. */
const ORDERS = { dmy: "Day first", mdy: "Month first", ymd: "Year first" };
const WAYS = ["dmy", "mdy", "ymd", "quarter", "fiscal", "week", "sunday", "yearless"] as const;
type Way = (typeof WAYS)[number];

const LETTERS: Record<string, Unit> = { t: "quarter", k: "quarter", m: "month" };
/** Weekends and holidays stretch a daily step to five days. */
const EVEN_SPACING = 5;
/** For a year of two digits. */
const LATEST_YEAR = new Date().getFullYear() + 5;

function midnight(year: number, month: number, day = 1): number {
  const months = (year - 1970) * 12 + month - 1;
  const time = monthStart(months) + (day - 1) * DAY;
  return month >= 1 && month <= 12 && day >= 1 && time < monthStart(months + 1) ? time : Number.NaN;
}

/** A week's Monday. Week 1 holds 4 January, whether weeks start on Monday or on Sunday. */
function monday(year: number, week: number, fromSunday: boolean): number {
  const [first, next] = [year, year + 1]
    .map((each) => midnight(each, 1, fromSunday ? 5 : 4))
    .map((time) => time - weekdayOf(time / DAY) * DAY);
  const time = first + (week - 1) * WEEK;
  return week >= 1 && time < next ? time : Number.NaN;
}

/** A text's midnight for each way of reading it, or NaN. */
function readingsOf(text: string): (way: Way) => number {
  const words = wordsOf(text);
  const digits = text.replace(/^(\d{4})(\d\d)(\d\d)?$/, "$1 $2 $3").match(/\d+/g) ?? [];
  const month = monthIn(words);
  const full = digits.findIndex((number) => number.length === 4);
  const unit = words.length === 1 ? (unitOf(words[0]) ?? LETTERS[words[0]]) : undefined;
  return (way) => {
    const place = full >= 0 ? full : way === "ymd" && !words.length ? 0 : digits.length - 1;
    const rest = digits.filter((_, other) => other !== place);
    const isYear = /^(1[5-9]|2[0-2])?\d\d$/.test(digits[place]);
    const isShort = ({ length }: string) => length <= (unit === "day" ? 3 : 2);
    if (!isYear || rest.length > 2 || !rest.every(isShort)) return Number.NaN;
    const [written, a, b] = [digits[place], ...rest].map(Number);
    const year = full >= 0 ? written : written + (2000 + written > LATEST_YEAR ? 1900 : 2000);
    if (b !== undefined && unit !== "week") {
      return place === 0 || way === "mdy" ? midnight(year, a, b) : midnight(year, b, a);
    }
    if (month) {
      const isDay = way === "yearless" && full < 0 && !rest.length;
      return midnight(isDay ? 2000 : year, month, isDay ? written : a);
    }
    if ((words.length ? !unit : full < 0) || /^\d{4}\.\d/.test(text)) return Number.NaN;
    if (!rest.length) return unit && unit !== "year" ? Number.NaN : midnight(year, 1);
    const part = unit ?? way;
    if (part === "week" || part === "sunday") {
      return monday(year, a, way === "sunday") + ((b ?? 1) - 1) * DAY;
    }
    if (part === "day") return midnight(year, 1) + (a - 1) * DAY;
    if (part === "fiscal") return a === (year + 1) % 100 ? midnight(year, 1) : Number.NaN;
    return midnight(year, part === "quarter" ? 3 * a - 2 : a);
  };
}

export function isDate(text: string): boolean {
  return WAYS.map(readingsOf(text)).some(Number.isFinite);
}

function isSorted(days: number[]): boolean {
  return new Set(gapsOf(days).map(Math.sign)).size < 2;
}

function isEven(days: number[]): boolean {
  const gaps = gapsOf(days.toSorted((a, b) => a - b)).sort((a, b) => a - b);
  return gaps[gaps.length - 1] <= EVEN_SPACING * gaps[0];
}

/** The midnight of each of a column's distinct dates, or NaN. `format` is `data.date_format`. */
export function readDates(sheet: Sheet, name: string, texts: string[], format = ""): number[] {
  const [readers, unit] = [texts.map(readingsOf), unitOf(name)];
  const stated = /^%(d|m|y)/i.exec(format)?.[1].toLowerCase();
  let readings = WAYS.filter((way) => !stated || (way in ORDERS && way[0] === stated))
    .sort((a, b) => Number(b === unit) - Number(a === unit))
    .map((way) => ({ way, all: readers.map((read) => read(way)) }))
    .filter(({ all }, i, ways) => !ways.slice(0, i).some((x) => `${x.all}` === `${all}`))
    .map((reading) => ({ ...reading, days: reading.all.filter(Number.isFinite) }));
  const readsOfMost = (part: number) => (days: number[]) =>
    readings.every((other) => days.length >= part * other.days.length);
  // One mistyped date must not change how the others are read.
  for (const test of [readsOfMost(0.9), isSorted, isEven, readsOfMost(1)]) {
    const passing = readings.filter(({ days }) => test(days));
    if (passing.length) readings = passing;
  }
  const [{ way, all }, ...others] = readings;
  if (way === "yearless") throw new Refusal(`Dates such as ${quoted(texts[0])} have no year.`);
  const rivals = others.filter((other) => other.way === "mdy" || other.way === "ymd");
  if (!rivals.length) return all;
  const example = texts[all.findIndex((day, i) => !Object.is(day, rivals[0].all[i]))];
  const options = [way, ...rivals.map((x) => x.way)].map((x) => ORDERS[x as "dmy"] ?? ORDERS.dmy);
  const doubt = `${quoted(example)} could be ${options.join(" or ").toLowerCase()}, and no other date settles it.`;
  return [readings[0], ...rivals][sheet.choose({ topic: "dates", options, doubt })].all;
}

/** Counts public holidays. Mirrors `pastcast/forecasting/public_holidays.py`. */

import type { LocalFields } from "./calendar";
import { DAY, dayOf, monthNumber, monthStart } from "./calendar-clock";
import type { Features } from "./graph";
import type { Holiday } from "./records";
import { lastAtMost } from "./sorted";

/** The days that a node counts. */
export function holidaysOf({ place, name }: Holiday, { holidays }: Features): number[] {
  return holidays[name ? `${place}/${name}` : place] ?? [];
}

/** The first and the last day that a node looks at from a local date. */
export function holidaySpan({ days = [0, 0], months }: Holiday, date: LocalFields): number[] {
  if (!months) return days.map((offset) => date.daysSince1970 + offset);
  const month = monthNumber(date.daysSince1970 * DAY) - (date.day > 15 ? months - 1 : 0);
  return [dayOf(monthStart(month)), dayOf(monthStart(month + months)) - 1];
}

/** By date: how many of these ascending days lie in its span. */
export function holidayCounts(node: Holiday, dates: LocalFields[], days: number[]): Float64Array {
  return Float64Array.from(dates, (date) => {
    const [first, last] = holidaySpan(node, date);
    return lastAtMost(days, last) - lastAtMost(days, first - 1);
  });
}

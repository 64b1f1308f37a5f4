/** What drove a forecast: how far it moves when some of its inputs are set to zero. */

import type { Forecast } from "../../forecaster/decoding";
import { mean, range } from "../numbers";

const STRETCHES = 8;

/** Equal stretches of a window of `rows`, oldest first, as [first, end). */
export function stretches(rows: number): [number, number][] {
  const count = Math.min(STRETCHES, rows);
  const edge = (index: number) => Math.round((index * rows) / count);
  return range(0, count - 1).map((index) => [edge(index), edge(index + 1)]);
}

/** In the target's units: how far the point forecast moved on average, and how far its bands. */
export interface Shift {
  point: number;
  bands: number;
}

export function shift(before: Forecast, after: Forecast): Shift {
  const distance = (from: number[], to: number[]) =>
    mean(from.map((value, i) => Math.abs(to[i] - value)));
  return {
    point: distance(before.point, after.point),
    bands: distance(before.quantiles.flat(), after.quantiles.flat()),
  };
}

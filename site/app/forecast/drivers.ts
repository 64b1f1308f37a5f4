/** What drove a forecast: how far it moves when a part of the window is set to zero. */

import { mean, range } from "../numbers";
import type { Forecast } from "./decoding";

const STRETCHES = 8;

export type Mask = (window: Float32Array) => void;

/** Equal stretches of a window of `rows`, oldest first, as [first, end). */
export function stretches(rows: number): [number, number][] {
  const count = Math.min(STRETCHES, rows);
  const edge = (index: number) => Math.round((index * rows) / count);
  return range(0, count - 1).map((index) => [edge(index), edge(index + 1)]);
}

export function stretchMask([first, end]: [number, number], inputs: number): Mask {
  return (window) => window.fill(0, first * inputs, end * inputs);
}

export function inputMask(input: number, inputs: number): Mask {
  return (window) => {
    for (let i = input; i < window.length; i += inputs) window[i] = 0;
  };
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

/** From a network's outputs to the target's own units. Mirrors `pastcast/decoding.py`. */

const STATISTICS = 8;
const MEDIAN = 3;
const BAND_OF_QUANTILE = [0, 1, 2, 0, 2, 1, 0];
const LARGEST_LOG_CHANGE = 10;

/** One target's forecast, by step. */
export interface Forecast {
  point: number[];
  /** For each step, ascending: none, the ends of the 90% band, or all seven. */
  quantiles: number[][];
}

export interface Decoding {
  target: number;
  anchor: number;
  scale: number;
  /** By step, then target. */
  spread: number[][];
  shrinkage: number;
  /** By band. */
  widening: ArrayLike<number>;
  logarithmic: boolean;
}

/** `outputs` is [step, target, statistic]. */
export function decode(outputs: Float32Array, decoding: Decoding): Forecast {
  const { target, scale, spread, shrinkage, widening } = decoding;
  const forecast: Forecast = { point: [], quantiles: [] };
  spread.forEach((spreads, step) => {
    const start = (step * spreads.length + target) * STATISTICS;
    const [point, ...quantiles] = outputs.subarray(start, start + STATISTICS);
    quantiles[MEDIAN] *= shrinkage;
    const median = quantiles.sort(ascending)[MEDIAN];
    const widened = quantiles.map((q, i) => median + widening[BAND_OF_QUANTILE[i]] * (q - median));
    const unit = scale * spreads[target];
    forecast.point.push(toUnits(point * shrinkage * unit, decoding));
    forecast.quantiles.push(widened.sort(ascending).map((q) => toUnits(q * unit, decoding)));
  });
  return forecast;
}

function toUnits(change: number, { anchor, logarithmic }: Decoding): number {
  if (!logarithmic) return anchor + change;
  const bounded = Math.max(-LARGEST_LOG_CHANGE, Math.min(LARGEST_LOG_CHANGE, change));
  return anchor + Math.abs(anchor) * Math.expm1(bounded);
}

function ascending(a: number, b: number): number {
  return a - b;
}

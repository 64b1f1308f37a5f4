/** From a model's outputs to the target's own units. Mirrors `pastcast/forecasting/decoding.py`. */

export const QUANTILE_NAMES = ["q05", "q10", "q25", "q50", "q75", "q90", "q95"] as const;
export const STATISTICS = 1 + QUANTILE_NAMES.length;
const MEDIAN = 3;
const BAND_OF_QUANTILE = [0, 1, 2, 0, 2, 1, 0];
const LARGEST_LOG_CHANGE = 10;
const MEAN_WEIGHTS = [0.147, 0.028, 0.2, 0.25, 0.2, 0.028, 0.147];

/** One target's forecast, by step. */
export interface Forecast {
  point: number[];
  /** For each step, ascending: none, the ends of the 90% band, or all seven. */
  quantiles: number[][];
  limits?: Framing["limits"];
  /** The point forecast before shrinkage, where there was any. */
  raw?: number[];
}

/** One target's frame at one origin. */
export interface Framing {
  /** By step. */
  anchor: number[];
  /** By step: what an output of 1 stands for. */
  unit: number[];
  logarithmic: boolean;
  /** By step. A running total `rises`: no step lies below the one before it. */
  limits: { floor: number; ceiling: number; rises: boolean }[];
}

/** `before` is the same statistic at the step before. */
function held(value: number, { limits }: Framing, step: number, before = -Infinity): number {
  const { floor, ceiling, rises } = limits[step];
  return Math.max(Math.min(Math.max(value, floor), ceiling), rises ? before : -Infinity);
}

/** `outputs` is [step][statistic], with the point alone or all. `widening` is by band. */
export function decode(
  outputs: number[][],
  framing: Framing,
  { shrinkage = 1, widening }: { shrinkage?: number; widening?: number[] },
): Forecast {
  const forecast: Forecast = { point: [], quantiles: [], limits: framing.limits };
  outputs.forEach(([point, ...given], step) => {
    const value = (output: number, before?: number) =>
      held(toUnits(output, framing, step), framing, step, before);
    let quantiles = given.map((q, i) => (i === MEDIAN ? q * shrinkage : q)).sort(ascending);
    if (widening) {
      const median = quantiles[MEDIAN];
      quantiles = quantiles.map((q, i) => median + widening[BAND_OF_QUANTILE[i]] * (q - median));
    }
    forecast.point.push(value(point * shrinkage, forecast.point[step - 1]));
    const before = forecast.quantiles[step - 1];
    forecast.quantiles.push(quantiles.sort(ascending).map((q, i) => value(q, before?.[i])));
  });
  return forecast;
}

function toUnits(output: number, { anchor, unit, logarithmic }: Framing, step: number): number {
  const change = output * unit[step];
  if (!logarithmic) return anchor[step] + change;
  const bounded = Math.max(-LARGEST_LOG_CHANGE, Math.min(LARGEST_LOG_CHANGE, change));
  return anchor[step] + Math.abs(anchor[step]) * Math.expm1(bounded);
}

export function toOutput(value: number, framing: Framing, step: number): number {
  const anchor = framing.anchor[step];
  if (!framing.logarithmic) return (value - anchor) / framing.unit[step];
  const relative = anchor === 0 ? 0 : (value - anchor) / Math.abs(anchor);
  return Math.log1p(Math.max(relative, -0.9999)) / framing.unit[step];
}

/** By step. Unlike medians, these add up. */
export function expected({ point, quantiles }: Forecast): number[] {
  return quantiles.map((values, step) =>
    values.length ? values.reduce((sum, q, i) => sum + q * MEAN_WEIGHTS[i], 0) : point[step],
  );
}

function ascending(a: number, b: number): number {
  return a - b;
}

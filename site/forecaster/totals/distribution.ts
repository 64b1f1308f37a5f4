/** Any quantile or chance of a forecast. Mirrors `pastcast/forecasting/distribution.py`. */

import { expected, type Forecast } from "../decoding";
import { lastAtMost } from "../sorted";

const TAIL = 0.05;
export const KNOT_LEVELS = [0.001, TAIL, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.999];
/** A step's terms, each of which adds up: its mean, its limits, and from `KNOTS` on its knots. */
export const [EXPECTED, FLOOR, CEILING, KNOTS] = [0, 1, 2, 3];
export const TERMS = KNOTS + KNOT_LEVELS.length;

/** By step. The knots are NaN for a forecast with no bands. */
export function termsOf(forecast: Forecast): number[][] {
  const reach = Math.log2(TAIL / KNOT_LEVELS[0]);
  return expected(forecast).map((mean, step) => {
    const { floor, ceiling } = forecast.limits?.[step] ?? { floor: -Infinity, ceiling: Infinity };
    const given = KNOT_LEVELS.slice(2).map((_, i) => forecast.quantiles[step][i] ?? Number.NaN);
    const beyond = (outer: number, inner: number) =>
      Math.min(Math.max(outer + reach * (outer - inner), floor), ceiling);
    return [mean, floor, ceiling, beyond(given[0], given[1]), ...given, beyond(given[6], given[5])];
  });
}

/** A level on a scale along which the tails are straight lines too. */
function straightened(level: number): number {
  const nearer = Math.min(level, 1 - level);
  const place = nearer < TAIL ? TAIL * (1 + Math.log2(nearer / TAIL)) : nearer;
  return level < 0.5 ? place : 1 - place;
}

function levelAt(place: number): number {
  const nearer = Math.min(place, 1 - place);
  const level = nearer < TAIL ? TAIL * 2 ** (nearer / TAIL - 1) : nearer;
  return place < 0.5 ? level : 1 - level;
}

/** The knot before a level, and the share of the way from there to the next. */
export function between(levels: number[], level: number): [number, number] {
  const before = Math.min(lastAtMost(levels, level), levels.length - 2);
  const [low, high] = [levels[before], levels[before + 1]].map(straightened);
  return [before, (straightened(level) - low) / (high - low)];
}

export class Distribution {
  constructor(
    private readonly levels: number[],
    private readonly values: ArrayLike<number>,
  ) {}

  quantile(level: number): number {
    const [before, share] = between(this.levels, level);
    return this.values[before] + share * (this.values[before + 1] - this.values[before]);
  }

  /** It is 0 or 1 beyond the outer knots. */
  chanceAbove(amount: number): number {
    const { levels, values } = this;
    if (Number.isNaN(values[0])) return Number.NaN;
    const before = lastAtMost(values, amount);
    if (before < 0 || before === levels.length - 1) return Number(before < 0);
    const share = (amount - values[before]) / (values[before + 1] - values[before]);
    const [low, high] = [levels[before], levels[before + 1]].map(straightened);
    return 1 - levelAt(low + share * (high - low));
  }
}

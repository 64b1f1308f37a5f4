/** A group's calibrated totals by period. Mirrors `pastcast/forecasting/outlook.py`. */

import type { Dependence } from "../records";
import { lastAtMost } from "../sorted";
import { CEILING, Distribution, EXPECTED, FLOOR } from "./distribution";
import { type Group, PATH_LEVELS, PATHS, Paths, type Strand } from "./paths";
import { type Periods, periodsOf } from "./periods";

/** The paths at 5%, 50% and 95%, and that band's width in standard deviations. */
const [BAND, BAND_WIDTH] = [[49, 499, 949], 3.29];

export interface Total {
  first: number;
  last: number;
  /** Whether all of its period lies ahead, for each of its series. */
  isWhole: boolean;
  expected: number;
  distribution: Distribution;
}

/** Adds up one target's forecasts. */
export class Adder {
  readonly paths: Paths;

  constructor(
    readonly dependence: Dependence,
    horizon: number,
  ) {
    this.paths = new Paths(dependence.correlation, horizon);
  }

  totals({ strands, narrowing }: Group, periods: Periods, origin: number): Total[] {
    const cohorts = new Map(strands.map(({ times }) => [times[0], times]));
    const cells = new Map<number, { strand: Strand; steps: number[]; isWhole: boolean }[]>();
    for (const [start, times] of cohorts) {
      const places = periodsOf(times, periods);
      for (const key of new Set(places.map(({ key }) => key))) {
        const steps = [...places.keys()].filter((step) => places[step].key === key);
        const own = strands.filter((strand) => strand.times[0] === start);
        const parts = own.map((strand) => ({ strand, steps, isWhole: places[steps[0]].isWhole }));
        cells.set(key, [...(cells.get(key) ?? []), ...parts]);
      }
    }
    const inOrder = [...cells].sort(([a], [b]) => a - b);
    return inOrder.map(([, parts]) => {
      const sums = new Float64Array(PATHS);
      const added = [0, 0, 0];
      let [first, last, size, span] = [Infinity, -Infinity, 0, 0];
      for (const { strand, steps } of parts) {
        [size, span] = [size + strand.size, Math.max(span, steps.length)];
        for (const step of steps) {
          [first, last] = [Math.min(first, strand.times[step]), Math.max(last, strand.times[step])];
          for (const term of [EXPECTED, FLOOR, CEILING]) added[term] += strand.terms[step][term];
          this.paths.add(strand, step, sums);
        }
      }
      sums.sort();
      const [low, median, high] = BAND.map((path) => sums[path]);
      const [stretch, lean] = this.correction(size, span, origin).map((x) => x * narrowing);
      const centre = median + (lean * (high - low)) / BAND_WIDTH;
      const values = sums.map((sum) =>
        Math.min(Math.max(centre + stretch * (sum - median), added[FLOOR]), added[CEILING]),
      );
      const isWhole = parts.length === strands.length && parts.every((part) => part.isWhole);
      const distribution = new Distribution(PATH_LEVELS, values);
      return { first, last, isWhole, expected: added[EXPECTED], distribution };
    });
  }

  /** The stretch and the lean. */
  private correction(size: number, span: number, origin: number): number[] {
    const { sizes, spans, corrections } = this.dependence;
    const { stretches, leans } = corrections.findLast((x) => x.time <= origin) ?? corrections[0];
    return [stretches, leans].map((table) => {
      const bySize = table.map((bySpan) => interpolated(span, spans, bySpan));
      return interpolated(size, sizes, bySize);
    });
  }
}

/** On a logarithmic scale, and level beyond the last kind. */
function interpolated(kind: number, kinds: number[], values: number[]): number {
  const before = lastAtMost(kinds, kind);
  if (before === kinds.length - 1) return values[before];
  const share = Math.log(kind / kinds[before]) / Math.log(kinds[before + 1] / kinds[before]);
  return values[before] + share * (values[before + 1] - values[before]);
}

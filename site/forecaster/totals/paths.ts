/** Sample paths, joint over steps and series. Mirrors `pastcast/forecasting/paths.py`. */

import type { Correlation } from "../records";
import { between, KNOT_LEVELS, KNOTS } from "./distribution";

const DECAY = 0.8;
export const PATHS = 999;
export const PATH_LEVELS = Array.from({ length: PATHS }, (_, path) => (path + 1) / (PATHS + 1));
export const LANES = 32;
const PLACES = PATH_LEVELS.map((level) => between(KNOT_LEVELS, level));
const KNOT_OF_RANK = Uint8Array.from(PLACES, ([knot]) => KNOTS + knot);
const SHARE_OF_RANK = Float64Array.from(PLACES, ([, share]) => share);

/** The series of a group that share a lane and their times, added up. */
export interface Strand {
  lane: number;
  /** How many series those are. */
  size: number;
  /** By step, as are the terms. */
  times: number[];
  terms: number[][];
}

export interface Group {
  strands: Strand[];
  /** The factor on a sum's spread that undoes the likeness of the series in a lane. */
  narrowing: number;
}

export function groupOf(
  members: { times: number[]; terms: number[][] }[],
  { between }: Correlation,
): Group {
  const strands = new Map<string, Strand>();
  const [widths, laneWidths] = [[] as number[], new Array<number>(LANES).fill(0)];
  members.forEach(({ times, terms }, place) => {
    const lane = place % LANES;
    const before = strands.get(`${lane} ${times[0]}`);
    strands.set(`${lane} ${times[0]}`, {
      lane,
      times,
      size: (before?.size ?? 0) + 1,
      terms: terms.map((own, step) => own.map((x, term) => x + (before?.terms[step][term] ?? 0))),
    });
    widths.push(terms.reduce((sum, own) => sum + own[KNOTS + 7] - own[KNOTS + 1], 0));
    laneWidths[lane] += widths[place];
  });
  const [wanted, drawn] = [widths, laneWidths].map(
    (parts) =>
      between * parts.reduce((sum, x) => sum + x) ** 2 +
      (1 - between) * parts.reduce((sum, x) => sum + x * x, 0),
  );
  return { strands: [...strands.values()], narrowing: Math.sqrt(wanted / (drawn || 1)) };
}

/** The same scores for every forecast, drawn when they are first needed. */
export class Paths {
  /** By step and then path. */
  private readonly common: Float64Array[] = [];
  private readonly lanes: Uint16Array[][] = [];

  constructor(
    private readonly correlation: Correlation,
    horizon: number,
  ) {
    const { lasting, fading } = correlation;
    const weights = [lasting, fading, Math.max(1 - lasting - fading, 0)].map(Math.sqrt);
    const level = normals(0);
    let slow = normals(1);
    for (let step = 0; step < horizon; step++) {
      const [shock, noise] = [normals(1 + 2 * step), normals(2 + 2 * step)];
      if (step) slow = slow.map((x, path) => DECAY * x + Math.sqrt(1 - DECAY ** 2) * shock[path]);
      this.common.push(
        slow.map((x, path) => weights[0] * level[path] + weights[1] * x + weights[2] * noise[path]),
      );
    }
  }

  /** Adds a strand's value at one step to each path's sum. */
  add({ lane, terms }: Strand, step: number, sums: Float64Array): void {
    const [order, own] = [this.order(lane)[step], terms[step]];
    for (let rank = 0; rank < PATHS; rank++) {
      const knot = KNOT_OF_RANK[rank];
      sums[order[rank]] += own[knot] + SHARE_OF_RANK[rank] * (own[knot + 1] - own[knot]);
    }
  }

  /** By step: the paths, from the lowest score to the highest. */
  order(lane: number): Uint16Array[] {
    const shift = ((lane + 1) * (lane + 2)) / 2;
    const [shared, own] = [this.correlation.between, 1 - this.correlation.between].map(Math.sqrt);
    // Each key holds its path below its score, since a plain sort of numbers is far the quickest.
    const keys = new Float64Array(PATHS);
    this.lanes[lane] ??= this.common.map((scores) => {
      for (let path = 0; path < PATHS; path++) {
        const score = shared * scores[path] + own * scores[(path + shift) % PATHS];
        keys[path] = Math.round((score + 32) * 2 ** 36) * 1024 + path;
      }
      keys.sort();
      const order = new Uint16Array(PATHS);
      for (let rank = 0; rank < PATHS; rank++) order[rank] = keys[rank] & 1023;
      return order;
    });
    return this.lanes[lane];
  }
}

function normals(row: number): Float64Array {
  return new Float64Array(PATHS).map((_, path) => {
    const count = 2 * (row * PATHS + path);
    return (
      Math.sqrt(-2 * Math.log(uniform(count + 1))) * Math.cos(2 * Math.PI * uniform(count + 2))
    );
  });
}

function uniform(count: number): number {
  let bits = Math.imul(count ^ (count >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
}

/** ETS and Theta, which a blend may hold. Mirrors `pastcast/forecasting/models/smoothing.py`. */

import { STATISTICS, toOutput } from "./decoding";
import type { Feed } from "./feed";
import type { Model } from "./models";

const ERROR_GAIN = 0.02;
const LARGEST_COMPRESSED = 30;
const SETTINGS = 7;
/** A state holds the level, the trend, the error's size and the age, and then the season. */
const BEFORE_SEASON = 4;

/** Its past inputs are the targets' values, whether each was observed, and each one's settings. */
export function smoothing(season: number, offsets: Float64Array, stateKey: string): Model {
  function forecast(feed: Feed, target: number): number[][] {
    const { origin, targets } = feed;
    const inputs = feed.pastColumns();
    const [values, observed] = [inputs[target], inputs[targets.length + target]];
    const [alpha, beta, gamma, phi, seasonal, drift, knee] = inputs
      .slice(2 * targets.length + target * SETTINGS)
      .map((setting) => setting[origin]);
    const units = BEFORE_SEASON + season;
    const { first, state } = feed.entry(stateKey, origin);
    let [level, trend, size, age, ...seasons] =
      state?.subarray(target * units, (target + 1) * units) ?? new Float64Array(units);
    if (age === 0) trend += drift;

    for (let row = first; row <= origin; row++) {
      const begun = Number(Number.isFinite(values[row]));
      age += begun;
      const learning = age - (seasonal > 0 ? season : 1);
      const steady = Number(learning > 0 && observed[row] > 0) * begun;
      const count = Math.max(learning, 1);
      const toLevel = Math.max(alpha, 1 / (count + 1));
      const toSeason = Math.max(gamma, (1 - toLevel) / (1 + Math.ceil(count / season)));
      const value = (knee > 0 ? Math.asinh(values[row] / knee) : values[row]) || 0;
      const earlier = seasons[seasons.length - season];
      trend *= phi;
      level += trend;
      const error = value - level - earlier;
      level += (age === 1 ? begun : toLevel * steady) * error;
      trend += beta * steady * error;
      size += Math.max(ERROR_GAIN, 1 / count) * steady * (Math.abs(error) - size);
      const gain = learning > 0 ? toSeason * steady : Number(age > 1) * begun;
      seasons.push(earlier + gain * seasonal * error);
    }

    const framing = feed.framing(target);
    let damping = 0;
    let variance = 1;
    return Array.from({ length: feed.timing.horizon }, (_, step) => {
      damping += phi ** (step + 1);
      const centre = level + trend * damping + seasons[seasons.length - season + (step % season)];
      const spread = size * Math.sqrt(variance);
      variance += (alpha + beta * damping + gamma * Number((step + 1) % season === 0)) ** 2;
      const start = (step * targets.length + target) * (STATISTICS - 1);
      return [0, ...offsets.subarray(start, start + STATISTICS - 1)].map((offset) => {
        const value = centre + spread * offset;
        const bounded = Math.max(-LARGEST_COMPRESSED, Math.min(LARGEST_COMPRESSED, value));
        return toOutput(knee > 0 ? knee * Math.sinh(bounded) : value, framing, step);
      });
    });
  }

  return { outputs: (feed) => feed.targets.map((k) => forecast(feed, k)) };
}

/** Each kind of stored model, as a function from its inputs to its outputs. See `trainer/models`. */

import type { Network } from "../runtime/network";
import { type Forecast, STATISTICS, toOutput } from "./decoding";
import type { Feed } from "./feed";
import type { Tables } from "./packing";
import type { WindowNetworkRecord } from "./records";

/** [target][step][statistic] in the frame: the point alone, or all eight. */
export type Outputs = number[][][];

export interface Model {
  outputs(feed: Feed): Outputs;
  /** Whether consecutive forecasts can share their work. */
  carries?: boolean;
}

function tabulate(feed: Feed, statistics: (target: number, step: number) => number[]): Outputs {
  const { horizon } = feed.timing;
  return feed.targets.map((target) =>
    Array.from({ length: horizon }, (_, step) => statistics(target, step)),
  );
}

function statisticsAt(values: Float32Array, index: number): number[] {
  return Array.from(values.subarray(index * STATISTICS, (index + 1) * STATISTICS));
}

export function linear(arrays: Tables, hasBands: boolean): Model {
  const [bias, originWeights, stepWeights] = ["bias", "origin_weights", "step_weights"].map(
    (name) => arrays(name).cells,
  );
  const offsets = hasBands ? arrays("offsets").cells : new Float64Array();
  return {
    outputs(feed) {
      const { horizon } = feed.timing;
      const inputs = feed.targets.map((k) => ({ first: feed.atOrigin(k), each: feed.atSteps(k) }));
      return tabulate(feed, (target, step) => {
        const { first, each } = inputs[target];
        const entry = step * feed.targets.length + target;
        let point = bias[entry];
        for (let i = 0; i < first.length; i++) {
          point += first[i] * originWeights[(target * first.length + i) * horizon + step];
        }
        for (let i = 0; i < each.width; i++) {
          point += each.cells[step * each.width + i] * stepWeights[target * each.width + i];
        }
        const bands = offsets.subarray(entry * (STATISTICS - 1), (entry + 1) * (STATISTICS - 1));
        return [point, ...bands.map((offset) => point + offset)];
      });
    },
  };
}

/** Every step of every target runs in one call. */
export function stepNetwork(network: Network): Model {
  return { outputs: (feed) => runSteps(network, feed, feed.ports()) };
}

function runSteps(network: Network, feed: Feed, ports: Record<string, Float32Array>): Outputs {
  const { horizon } = feed.timing;
  const outputs = network.predictBatch(ports, feed.targets.length * horizon);
  return tabulate(feed, (target, step) => statisticsAt(outputs, target * horizon + step));
}

export function windowNetwork(
  { mode, state_key }: WindowNetworkRecord,
  network: Network,
  covariates?: Network,
): Model {
  const stream = mode === "window" ? null : network.stream();
  if (mode === "stateful" && !stream) throw new Error("This network cannot carry its state.");
  /** The last row that the stream has seen. */
  let cursor: { carry: string; time: number } | null = null;

  function fromWindow(feed: Feed): Float32Array {
    const { history, origin, windowStart } = feed;
    const { carry } = feed.options;
    if (!stream || (mode !== "stateful" && carry === undefined)) {
      return network.predict(feed.past(windowStart), origin - windowStart + 1);
    }
    const { first, state } =
      mode === "stateful"
        ? feed.entry(state_key, origin)
        : { first: windowStart, state: undefined };
    const seen = cursor && cursor.carry === carry ? history.time.indexOf(cursor.time, first) : -1;
    const goesOn = seen >= first && seen < origin;
    cursor = null;
    if (!goesOn) stream.reset(state && Float32Array.from(state));
    const outputs = stream.feed(feed.past(goesOn ? seen + 1 : first));
    if (carry !== undefined) cursor = { carry, time: history.time[origin] };
    return outputs;
  }

  return {
    carries: stream !== null,
    outputs(feed) {
      const flat = fromWindow(feed);
      const { length } = feed.targets;
      const base = tabulate(feed, (target, step) => statisticsAt(flat, step * length + target));
      if (!covariates) return base;
      return runSteps(covariates, feed, { ...feed.ports(), base: Float32Array.from(base.flat(2)) });
    },
  };
}

/** `forecastAll` gives the members' forecasts, by member and then target. */
export function blend(weights: number[], forecastAll: (feed: Feed) => Forecast[][]): Model {
  return {
    outputs(feed) {
      const forecasts = forecastAll(feed);
      const framings = feed.targets.map((target) => feed.framing(target));
      return tabulate(feed, (target, step) => {
        const offsets = new Array<number>(STATISTICS).fill(0);
        let mean = 0;
        let banded = 0;
        weights.forEach((weight, member) => {
          const { point, quantiles } = forecasts[member][target];
          mean += weight * point[step];
          if (quantiles[step].length) banded += weight;
          for (const [i, q] of quantiles[step].entries())
            offsets[i + 1] += weight * (q - point[step]);
        });
        return offsets.map((offset) => toOutput(mean + offset / banded, framings[target], step));
      });
    },
  };
}

/** Gives a model the inputs that it declared, at one origin. Mirrors `pastcast/forecasting/feed.py`. */

import type { Framing } from "./decoding";
import type { Features } from "./graph";
import { type History, remembered } from "./history";
import type { Description, Input } from "./records";
import { rowValues } from "./rows";
import { lastAtMost } from "./sorted";
import { type Block, joined, StepValues } from "./steps";
import { type Timing, timingOf } from "./timing";

export interface Options {
  /**
   * Lets a recurrent network go on from its last forecast under the same name. Histories that
   * share a name must hold the same values at the same times.
   */
  carry?: string;
}

export class Feed {
  readonly timing: Timing;
  readonly targets: number[];
  private readonly steps: StepValues;

  constructor(
    readonly history: History,
    readonly origin: number,
    private readonly description: Description,
    private readonly features: Features,
    readonly options: Options = {},
  ) {
    this.timing = timingOf(description.layout);
    this.targets = [...description.layout.targets.keys()];
    this.steps = new StepValues(history, features, this.timing, origin);
  }

  get windowStart(): number {
    return Math.max(
      this.origin - this.description.inputs.window + 1,
      this.history.start[this.origin],
    );
  }

  /** [row, input], from `first` to the origin. */
  past(first: number): Float32Array {
    const inputs = this.description.inputs.past;
    const nodes = inputs.map(({ node }) => node);
    const all = remembered(this.history, `past ${nodes}`, () => {
      const table = new Float32Array(this.history.time.length * nodes.length);
      this.pastColumns().forEach((values, input) => {
        for (let row = 0; row < values.length; row++)
          table[row * nodes.length + input] = values[row];
      });
      return table;
    });
    return all.slice(first * nodes.length, (this.origin + 1) * nodes.length);
  }

  /** The same inputs, by input and then every row, as they were computed. */
  pastColumns(): Float64Array[] {
    const nodes = this.description.inputs.past.map(({ node }) => node);
    return rowValues(this.history, this.features, nodes);
  }

  /** The latest row, at or before `row`, from which a model can resume the origin's sequence. */
  entry(key: string, row: number): { first: number; state?: Float64Array } {
    const { stateRows, states, start } = this.history;
    const [index, all] = [lastAtMost(stateRows, row), states.get(key)];
    if (!all || !(stateRows[index] >= start[this.origin])) return { first: start[this.origin] };
    const units = all.length / stateRows.length;
    return { first: stateRows[index], state: all.subarray(index * units, (index + 1) * units) };
  }

  /** [value] */
  atOrigin(target: number): Float64Array {
    return joined(this.values(this.description.inputs.origin[target] ?? [])).cells;
  }

  atSteps(target: number): Block {
    return joined(this.values(this.description.inputs.steps[target] ?? []), this.timing.horizon);
  }

  /** The step inputs of a network, each as [target, step, value]. */
  ports(): Record<string, Float32Array> {
    const byTarget = this.description.inputs.steps;
    const ports = [...new Set(byTarget[0].map(({ port }) => port))].map((port) => {
      const blocks = byTarget.map((inputs) =>
        joined(this.values(inputs.filter((input) => input.port === port)), this.timing.horizon),
      );
      const table = new Float32Array(blocks.length * blocks[0].cells.length);
      for (const [target, { cells }] of blocks.entries()) table.set(cells, target * cells.length);
      return [port, table];
    });
    return Object.fromEntries(ports);
  }

  framing(target: number): Framing {
    const { anchor, scale, nonnegative, limits, growth, logarithmic } = this.description.frame;
    const [anchors, scales, [isNonnegative]] = this.steps
      .of([anchor[target], scale[target], nonnegative[target]])
      .map((block) => Array.from(joined([block], this.timing.horizon).cells));
    const { cells } = joined(this.steps.of(limits?.length ? [limits[target]] : []), anchors.length);
    const lowest = isNonnegative > 0 ? 0 : -Infinity;
    return {
      anchor: anchors,
      unit: scales.map((size, step) => size * (growth[step]?.[target] ?? 1)),
      logarithmic,
      limits: anchors.map((_, step) => {
        const [floor, ceiling, rises] = cells.subarray(3 * step, 3 * step + 3);
        return {
          floor: Number.isFinite(floor) ? Math.max(floor, lowest) : lowest,
          ceiling: Number.isFinite(ceiling) ? ceiling : Infinity,
          rises: rises > 0,
        };
      }),
    };
  }

  private values(inputs: Input[]): Block[] {
    return this.steps.of(inputs.map(({ node }) => node));
  }
}

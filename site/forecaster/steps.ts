/** Computes step nodes at one origin. Mirrors `pastcast/forecasting/steps.py`. */

import { arithmetic } from "./arithmetic";
import { type Features, needed } from "./graph";
import { type History, remembered } from "./history";
import type { Ahead, Past, Summary } from "./records";
import { rowValues } from "./rows";
import { SortedValues } from "./sorted";
import type { Timing } from "./timing";

/** [step, value]. One step stands for all, where they do not differ. */
export interface Block {
  steps: number;
  width: number;
  cells: Float64Array;
}

export class StepValues {
  private readonly ready = new Map<string, Block>();

  constructor(
    private readonly history: History,
    private readonly features: Features,
    private readonly timing: Timing,
    private readonly origin: number,
  ) {}

  of(nodes: string[]): Block[] {
    const { graph } = this.features;
    const readsRows = (node: string) => graph[node].op === "past" || graph[node].op === "ahead";
    const order = needed(graph, nodes, (node) => readsRows(node) || this.ready.has(node));
    const due = order.filter((node) => !this.ready.has(node));
    const sources = [...new Set(due.filter(readsRows).map((node) => graph[node].inputs[0]))];
    const values = rowValues(this.history, this.features, sources);
    const rows = new Map(sources.map((node, index) => [node, values[index]]));
    for (const node of due) this.ready.set(node, this.compute(node, rows));
    return this.computed(nodes);
  }

  private computed(nodes: string[]): Block[] {
    return nodes.map((node) => this.ready.get(node) as Block);
  }

  private compute(node: string, rows: Map<string, Float64Array>): Block {
    const operation = this.features.graph[node];
    const source = rows.get(operation.inputs[0]) as Float64Array;
    const { horizon, firstLead, delay } = this.timing;
    switch (operation.op) {
      case "past":
        return this.past(operation, source);
      case "ahead":
        return this.ahead(operation, source);
      case "constant":
        return { steps: 1, width: 1, cells: Float64Array.of(operation.value ?? Number.NaN) };
      case "step": {
        const cells = new Float64Array(horizon).map((_, step) => firstLead + step + delay);
        return { steps: horizon, width: 1, cells };
      }
      case "join":
        return joined(this.computed(operation.inputs));
      case "summary":
        return summary(operation, this.computed(operation.inputs)[0]);
      case "arithmetic": {
        const operands = this.computed(operation.inputs);
        const steps = Math.max(...operands.map((block) => block.steps));
        const width = Math.max(...operands.map((block) => block.width));
        const alike = operands.map((block) => broadcast(block, steps, width));
        return { steps, width, cells: arithmetic(operation.function, alike) };
      }
      default:
        throw new Error(`${operation.op} does not give a step node.`);
    }
  }

  private past({ inputs, lags, season, span, within }: Past, values: Float64Array): Block {
    const { origin, history } = this;
    const { horizon, firstLead, delay } = this.timing;
    const first = Math.max(history.start[origin], within === null ? 0 : origin - within + 1);
    const steps = season > 1 ? horizon : 1;
    const cells = new Float64Array(steps * lags.length).fill(Number.NaN);
    const sums =
      span > 1 &&
      remembered(history, `sums ${inputs[0]}`, () => runningSums(values, history.start));
    for (let step = 0; step < steps; step++) {
      const latest = origin - ((season - ((firstLead + step + delay) % season)) % season);
      for (let index = 0; index < lags.length; index++) {
        const row = latest - lags[index];
        const [low, high] = [Math.max(row - span + 1, first), Math.min(row, origin)];
        if (low > high) continue;
        const place = step * lags.length + index;
        if (!sums) cells[place] = values[row];
        else if (low === history.start[origin]) cells[place] = sums.total[high] / sums.count[high];
        else {
          const count = sums.count[high] - sums.count[low - 1];
          cells[place] = (sums.total[high] - sums.total[low - 1]) / count;
        }
      }
    }
    return { steps, width: lags.length, cells };
  }

  private ahead({ lags }: Ahead, values: Float64Array): Block {
    const { horizon, firstLead } = this.timing;
    const { start } = this.history;
    const cells = new Float64Array(horizon * lags.length).map((_, place) => {
      const step = Math.floor(place / lags.length);
      const row = this.origin + firstLead + step - lags[place % lags.length];
      return start[row] === start[this.origin] ? values[row] : Number.NaN;
    });
    return { steps: horizon, width: lags.length, cells };
  }
}

/** Their values side by side, with at least so many steps. */
export function joined(parts: Block[], fewestSteps = 1): Block {
  const steps = parts.reduce((most, part) => Math.max(most, part.steps), fewestSteps);
  const width = parts.reduce((sum, part) => sum + part.width, 0);
  const cells = new Float64Array(steps * width);
  let place = 0;
  for (let step = 0; step < steps; step++) {
    for (const part of parts) {
      const first = part.steps > 1 ? step * part.width : 0;
      for (let i = 0; i < part.width; i++) cells[place++] = part.cells[first + i];
    }
  }
  return { steps, width, cells };
}

function broadcast(block: Block, steps: number, width: number): Float64Array {
  if (block.steps === steps && block.width === width) return block.cells;
  const cells = new Float64Array(steps * width);
  const [down, across] = [block.steps > 1 ? block.width : 0, block.width > 1 ? 1 : 0];
  for (let step = 0; step < steps; step++) {
    for (let i = 0; i < width; i++) cells[step * width + i] = block.cells[step * down + i * across];
  }
  return cells;
}

function summary({ statistic }: Summary, { steps, width, cells }: Block): Block {
  const out = new Float64Array(steps);
  const sorted = statistic === "median" ? new SortedValues(width) : null;
  for (let step = 0; step < steps; step++) {
    let total = 0;
    let count = 0;
    if (sorted) sorted.count = 0;
    for (let place = step * width; place < (step + 1) * width; place++) {
      if (Number.isNaN(cells[place])) continue;
      total += cells[place];
      count++;
      sorted?.add(cells[place]);
    }
    out[step] = sorted ? sorted.median() : total / count;
  }
  return { steps, width: 1, cells: out };
}

/** Of the finite values from the start of each row's sequence up to that row. */
function runningSums(values: Float64Array, start: Int32Array) {
  const [total, count] = [new Float64Array(values.length), new Int32Array(values.length)];
  for (let row = 0; row < values.length; row++) {
    const [goesOn, counts] = [start[row] < row, Number.isFinite(values[row])];
    total[row] = (goesOn ? total[row - 1] : 0) + (counts ? values[row] : 0);
    count[row] = (goesOn ? count[row - 1] : 0) + (counts ? 1 : 0);
  }
  return { total, count };
}

/** What a recurrent layer adds to its cell: batches, direction, masks and state. */

import type { Tensor } from "@tensorflow/tfjs-core";
import { type Cell, type CellConfig, type Pass, packCell, runCell, stateLength } from "./cell";
import { joined, type Layer, perWeights, sample, type Tf } from "./host";
import type { Kernels } from "./kernels";
import { ACTIVATIONS } from "./plain";

export interface RecurrentConfig extends CellConfig, Pass {
  returnState: boolean;
  stateful: boolean;
  masked?: boolean;
  zeroOutputForMask?: boolean;
}

export type RecurrentCell = Cell & RecurrentConfig;

/** The packed cell of a recurrent layer, stock or custom, or null if the kernels cannot run it. */
export const cellOf = perWeights((layer: Layer, weights): RecurrentCell | null => {
  const defaults = { cell: layer.getClassName(), recurrentActivation: "sigmoid" };
  const config = { ...defaults, ...layer.getConfig() } as unknown as RecurrentConfig;
  const known = config.activation in ACTIVATIONS && config.recurrentActivation in ACTIVATIONS;
  return known && weights.length === 3 ? { ...config, ...packCell(config, weights) } : null;
});

/** Takes [batch, steps, features]. Gives the layer's output, followed by its final states. */
export function recur(
  tf: Tf,
  kernels: Kernels,
  cell: RecurrentCell,
  x: Tensor,
  initial: Tensor[],
  mask?: Tensor,
): Tensor[] {
  const [batch, steps] = x.shape;
  const { units } = cell;
  const outputs: Float32Array[] = [];
  const states: Float32Array[] = [];
  for (let index = 0; index < batch; index++) {
    const state = new Float32Array(stateLength(cell));
    state.set(joined(initial.map((part) => sample(part, index))));
    const rows = sample(x, index);
    outputs.push(
      mask
        ? runMasked(kernels, cell, rows, state, sample(mask, index))
        : runCell(kernels, cell, rows, state, cell),
    );
    states.push(state);
  }
  const finals = Array.from({ length: stateLength(cell) / units }, (_, part) =>
    joined(states.map((state) => state.slice(part * units, (part + 1) * units))),
  );
  return [
    tf.tensor(joined(outputs), cell.returnSequences ? [batch, steps, units] : [batch, units]),
    ...finals.map((final) => tf.tensor(final, [batch, units])),
  ];
}

/** Runs the cell on the kept steps alone. */
function runMasked(
  kernels: Kernels,
  cell: RecurrentCell,
  rows: Float32Array,
  state: Float32Array,
  mask: Float32Array,
): Float32Array {
  const { units, input } = cell;
  const steps = rows.length / input.depth;
  const order = Array.from({ length: steps }, (_, at) => (cell.goBackwards ? steps - 1 - at : at));
  const isKept = (step: number) => mask[step] !== 0;
  const kept = order.filter(isKept).map((step) => row(rows, step, input.depth));
  const computed = runCell(kernels, cell, joined(kept), state, { returnSequences: true });
  const sequence = new Float32Array(steps * units);
  let done = 0;
  order.forEach((step, turn) => {
    if (isKept(step)) done++;
    // A masked step repeats the output before it, unless zeros are asked for.
    if (done > 0 && (isKept(step) || !cell.zeroOutputForMask)) {
      sequence.set(row(computed, done - 1, units), (cell.keepOrder ? step : turn) * units);
    }
  });
  return cell.returnSequences ? sequence : sequence.slice(-units);
}

function row(rows: Float32Array, index: number, width: number): Float32Array {
  return rows.subarray(index * width, (index + 1) * width);
}

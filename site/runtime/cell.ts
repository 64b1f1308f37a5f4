/** Runs an LSTM, a GRU or a simple recurrent cell over rows, first to last. */

import { arrange, type Kernels, LANES, type Matrix, pack, readRows, roundUp } from "./kernels";
import { activation } from "./plain";

export interface CellConfig {
  cell: "LSTM" | "GRU" | "SimpleRNN";
  units: number;
  activation: string;
  recurrentActivation: string;
  resetAfter?: boolean;
}

export interface Cell extends CellConfig {
  input: Matrix;
  bias: Float32Array;
  recurrent: Matrix;
  /** A GRU's recurrent weights for its candidate, which the reset gate keeps apart. */
  candidate: Matrix;
  candidateBias: Float32Array;
}

/** Inputs are projected this many rows at a time, which keeps the results in the cache. */
const BLOCK = 16;
const NOTHING: Matrix = { values: new Float32Array(), depth: 0, width: 0 };

/** The floats in a state: h, and after it an LSTM's c. */
export function stateLength(cell: CellConfig): number {
  return cell.units * (cell.cell === "LSTM" ? 2 : 1);
}

export function packCell(config: CellConfig, [kernel, recurrent, bias]: Float32Array[]): Cell {
  const { cell, units } = config;
  // An LSTM's gates are reordered so that the three sigmoids are neighbours: i, f, o, candidate.
  const order = { LSTM: [0, 1, 3, 2], GRU: [0, 1, 2], SimpleRNN: [0] }[cell];
  const gates = order.length;
  const inputBias = bias.slice(0, gates * units);
  const candidateBias = new Float32Array(units);
  if (config.resetAfter) {
    for (let i = 0; i < 2 * units; i++) inputBias[i] += bias[3 * units + i];
    candidateBias.set(bias.subarray(5 * units));
  }
  return {
    ...config,
    input: pack(kernel, units, gates, order),
    bias: pack(inputBias, units, gates, order).values,
    recurrent: pack(recurrent, units, gates, cell === "GRU" ? [0, 1] : order),
    candidate: cell === "GRU" ? pack(recurrent, units, gates, [2]) : NOTHING,
    candidateBias,
  };
}

/** Takes [steps, features] and gives [steps, units]. `state` is advanced in place. */
export function runCell(
  kernels: Kernels,
  cell: Cell,
  rows: Float32Array,
  state: Float32Array,
): Float32Array {
  const { units, input, recurrent, candidate } = cell;
  const steps = rows.length / input.depth;
  const padded = roundUp(units, LANES);
  const { heap, at } = arrange(kernels, {
    rows,
    input: input.values,
    bias: cell.bias,
    recurrent: recurrent.values,
    candidate: candidate.values,
    candidateBias: cell.candidateBias,
    gates: BLOCK * input.width,
    memory: padded,
    scratch: padded,
    outputs: (steps + 1) * padded,
  });
  const { multiplyAdd, product, addProduct, mix } = kernels;
  const squash = activation(kernels, heap, cell.activation);
  const gate = activation(kernels, heap, cell.recurrentActivation);
  const recall = (out: number, base: number, h: number) =>
    multiplyAdd(out, 0, base, 0, h, 0, 1, at.candidate, units, candidate.width);

  // Each takes the addresses of this step's gates, the last output and the next.
  const finishStep: Record<Cell["cell"], (gates: number, last: number, next: number) => void> = {
    LSTM(gates, _, next) {
      const fresh = gates + 3 * padded;
      gate(gates, gates, 3 * padded);
      squash(fresh, fresh, padded);
      product(at.memory, at.memory, gates + padded, padded);
      addProduct(at.memory, gates, fresh, padded);
      squash(next, at.memory, padded);
      product(next, next, gates + 2 * padded, padded);
    },
    GRU(gates, last, next) {
      const reset = gates + padded;
      const fresh = gates + 2 * padded;
      gate(gates, gates, 2 * padded);
      if (cell.resetAfter) {
        recall(at.scratch, at.candidateBias, last);
        addProduct(fresh, reset, at.scratch, padded);
        squash(fresh, fresh, padded);
      } else {
        product(reset, reset, last, padded);
        recall(at.scratch, fresh, reset);
        squash(fresh, at.scratch, padded);
      }
      mix(next, gates, last, fresh, padded);
    },
    SimpleRNN: (gates, _, next) => squash(next, gates, padded),
  };

  const finish = finishStep[cell.cell];
  const { depth, width } = input;
  heap.set(state.subarray(0, units), at.outputs);
  heap.set(state.subarray(units), at.memory);
  for (let step = 0; step < steps; step++) {
    if (step % BLOCK === 0) {
      const count = Math.min(BLOCK, steps - step);
      const x = at.rows + step * depth;
      multiplyAdd(at.gates, width, at.bias, 0, x, depth, count, at.input, depth, width);
    }
    const gates = at.gates + (step % BLOCK) * width;
    const last = at.outputs + step * padded;
    multiplyAdd(gates, 0, gates, 0, last, 0, 1, at.recurrent, units, recurrent.width);
    finish(gates, last, last + padded);
  }
  state.set(readRows(heap, at.outputs + steps * padded, 1, padded, units));
  state.set(heap.subarray(at.memory, at.memory + state.length - units), units);
  return readRows(heap, at.outputs + padded, steps, padded, units);
}

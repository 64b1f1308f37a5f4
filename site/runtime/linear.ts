/** Dense and Conv1D on the kernels. A Dense layer is a convolution with one tap. */

import { arrange, type Kernels, type Matrix, pack, readRows } from "./kernels";
import { activation } from "./plain";

export interface Filter {
  taps: Matrix[];
  bias: Float32Array;
  units: number;
}

export interface Sweep {
  stride: number;
  dilation: number;
  /** Pad with zeros, so that a stride of 1 keeps the length. */
  same: boolean;
}

export const EACH_ROW: Sweep = { stride: 1, dilation: 1, same: false };
/** Rows that stay in the cache while every panel of the matrix passes over them. */
const BLOCK = 32;

/** The kernel is [taps, channels, units]. */
export function packFilter(kernel: Float32Array, bias: Float32Array, taps: number): Filter {
  const units = bias.length;
  const size = kernel.length / taps;
  return {
    taps: Array.from({ length: taps }, (_, tap) =>
      pack(kernel.subarray(tap * size, (tap + 1) * size), units),
    ),
    bias,
    units,
  };
}

/** Takes [steps, channels] and gives [outputs, units]. */
export function convolve(
  kernels: Kernels,
  filter: Filter,
  rows: Float32Array,
  sweep: Sweep,
  rectify: boolean,
): Float32Array {
  const { depth, width, values } = filter.taps[0];
  const steps = rows.length / depth;
  const span = sweep.dilation * (filter.taps.length - 1) + 1;
  const count = Math.max(0, Math.ceil((sweep.same ? steps : steps - span + 1) / sweep.stride));
  const padding = sweep.same ? Math.max(0, (count - 1) * sweep.stride + span - steps) : 0;
  const { heap, at } = arrange(kernels, {
    rows: (steps + padding) * depth,
    taps: filter.taps.length * values.length,
    bias: filter.bias,
    out: count * width,
  });
  if (padding) heap.fill(0, at.rows, at.rows + (steps + padding) * depth);
  heap.set(rows, at.rows + Math.floor(padding / 2) * depth);
  const advance = sweep.stride * depth;
  filter.taps.forEach((tap, index) => {
    const matrix = at.taps + index * values.length;
    heap.set(tap.values, matrix);
    for (let first = 0; first < count; first += BLOCK) {
      const out = at.out + first * width;
      const [base, baseStride] = index === 0 ? [at.bias, 0] : [out, width];
      const x = at.rows + index * sweep.dilation * depth + first * advance;
      const block = Math.min(BLOCK, count - first);
      kernels.multiplyAdd(out, width, base, baseStride, x, advance, block, matrix, depth, width);
    }
  });
  if (rectify) activation(kernels, heap, "relu")(at.out, at.out, count * width);
  return readRows(heap, at.out, count, width, filter.units);
}

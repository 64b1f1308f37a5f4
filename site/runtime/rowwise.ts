/** The arithmetic between Dense layers, for which stock layers make many passes and copies. */

import { arrange, type Kernels, LANES, roundUp } from "./kernels";
import { activation } from "./plain";

/** Layer normalisation of rows that are as long as `gamma`. */
export function standardise(
  x: Float32Array,
  gamma: Float32Array,
  beta: Float32Array,
  epsilon: number,
): Float32Array {
  const width = gamma.length;
  const out = new Float32Array(x.length);
  for (let start = 0; start < x.length; start += width) {
    let total = 0;
    let squares = 0;
    for (let i = 0; i < width; i++) total += x[start + i];
    const mean = total / width;
    for (let i = 0; i < width; i++) squares += (x[start + i] - mean) ** 2;
    const scale = 1 / Math.sqrt(squares / width + epsilon);
    for (let i = 0; i < width; i++)
      out[start + i] = (x[start + i] - mean) * scale * gamma[i] + beta[i];
  }
  return out;
}

export function combine(
  operation: "Add" | "Multiply",
  [first, ...others]: Float32Array[],
): Float32Array {
  const out = first.slice();
  for (const other of others) {
    if (operation === "Add") for (let i = 0; i < out.length; i++) out[i] += other[i];
    else for (let i = 0; i < out.length; i++) out[i] *= other[i];
  }
  return out;
}

export function swish(kernels: Kernels, x: Float32Array): Float32Array {
  const { heap, at } = arrange(kernels, { x, out: x.length });
  const length = roundUp(x.length, LANES);
  activation(kernels, heap, "sigmoid")(at.out, at.x, length);
  kernels.product(at.out, at.out, at.x, length);
  return heap.slice(at.out, at.out + x.length);
}

/** The arithmetic that layers are made of, on one heap. Addresses and lengths count floats. */

import relaxed from "./generated/relaxed.wasm";
import simd from "./generated/simd.wasm";

export type Unary = (out: number, x: number, length: number) => void;

/** Elementwise functions take lengths that are multiples of four, and may work in place. */
export interface Kernels {
  name: "relaxed" | "simd" | "plain";
  /** The heap, grown to at least this length. What it held may be lost. */
  heap(length: number): Float32Array;
  /** out = base + x · matrix, row by row. The matrix comes from `pack`. Strides may be negative. */
  multiplyAdd(
    out: number,
    outStride: number,
    base: number,
    baseStride: number,
    x: number,
    xStride: number,
    rows: number,
    matrix: number,
    depth: number,
    width: number,
  ): void;
  /** out = a * b */
  product(out: number, a: number, b: number, length: number): void;
  /** out += a * b */
  addProduct(out: number, a: number, b: number, length: number): void;
  /** out = share * a + (1 - share) * b */
  mix(out: number, share: number, a: number, b: number, length: number): void;
  sigmoid?: Unary;
  tanh?: Unary;
  relu?: Unary;
  /** Steps of an LSTM with the usual activations, without a return to JavaScript for each. */
  lstmSteps?(
    steps: number,
    gates: number,
    width: number,
    last: number,
    advance: number,
    memory: number,
    matrix: number,
    units: number,
  ): void;
}

export const LANES = 4;
export const PANEL = 16;
const PAGE_BYTES = 65536;
/** The kernels' constants lie below this address. */
const FIRST_FREE = 1024;

export function roundUp(length: number, multiple: number): number {
  return Math.ceil(length / multiple) * multiple;
}

/** The fastest build that this browser runs, or null where it has no SIMD or forbids WebAssembly. */
export async function loadSimdKernels(): Promise<Kernels | null> {
  return (await instantiate("relaxed", relaxed)) ?? (await instantiate("simd", simd));
}

async function instantiate(name: Kernels["name"], code: BufferSource): Promise<Kernels | null> {
  try {
    const { exports } = (await WebAssembly.instantiate(code)).instance;
    const memory = exports.memory as WebAssembly.Memory;
    const heap = (length: number) => {
      const missing = length * Float32Array.BYTES_PER_ELEMENT - memory.buffer.byteLength;
      if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
      return new Float32Array(memory.buffer);
    };
    return { ...(exports as unknown as Kernels), name, heap };
  } catch {
    return null;
  }
}

/**
 * Lays blocks out on the heap: an array is copied in, and a number reserves that many floats.
 * Every call starts afresh, so nothing is ever freed and nothing can leak. Copying a layer's
 * weights in takes a hundredth of the time that using them does.
 */
export function arrange<Name extends string>(
  kernels: Kernels,
  blocks: Record<Name, Float32Array | number>,
): { heap: Float32Array; at: Record<Name, number> } {
  const entries = Object.entries(blocks) as [Name, Float32Array | number][];
  const at = {} as Record<Name, number>;
  let end = FIRST_FREE;
  for (const [name, block] of entries) {
    at[name] = end;
    // A spare panel, since `multiplyAdd` reads its base in whole panels.
    end += roundUp(typeof block === "number" ? block : block.length, PANEL) + PANEL;
  }
  const heap = kernels.heap(end);
  for (const [name, block] of entries) {
    if (typeof block !== "number") heap.set(block, at[name]);
  }
  return { heap, at };
}

/** Drops the padding at the end of each row. */
export function readRows(
  heap: Float32Array,
  start: number,
  rows: number,
  stride: number,
  width: number,
): Float32Array {
  if (stride === width) return heap.slice(start, start + rows * width);
  const result = new Float32Array(rows * width);
  for (let row = 0; row < rows; row++) {
    result.set(heap.subarray(start + row * stride, start + row * stride + width), row * width);
  }
  return result;
}

export interface Matrix {
  values: Float32Array;
  depth: number;
  width: number;
}

/**
 * Packs [depth, gates * units] into panels. Each gate is padded with zeros to whole vectors, and
 * the width to whole panels. `chosen` picks gates and orders them. One row stays a plain row.
 */
export function pack(source: Float32Array, units: number, gates = 1, chosen = [0]): Matrix {
  const depth = source.length / (gates * units);
  const padded = roundUp(units, LANES);
  const width = roundUp(chosen.length * padded, PANEL);
  const values = new Float32Array(depth * width);
  chosen.forEach((gate, place) => {
    for (let unit = 0; unit < units; unit++) {
      const column = place * padded + unit;
      const top = (column - (column % PANEL)) * depth + (column % PANEL);
      for (let row = 0; row < depth; row++) {
        values[top + row * PANEL] = source[(row * gates + gate) * units + unit];
      }
    }
  });
  return { values, depth, width };
}

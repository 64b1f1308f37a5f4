// A matrix comes packed in panels of 16 columns, each stored row by row, so it is read in order.
// Both inner loops keep eight sums going: enough to hide the latency of a multiply-add, and few
// enough to stay in the sixteen registers of x86-64.

import { bytes, madd } from "./lanes";

const PANEL: usize = 64;

export function multiplyAdd(
  out: usize,
  outStride: usize,
  base: usize,
  baseStride: usize,
  x: usize,
  xStride: usize,
  rows: usize,
  matrix: usize,
  depth: usize,
  width: usize,
): void {
  for (let column: usize = 0; column < width; column += 16) {
    const panel = bytes(matrix + column * depth);
    for (let row: usize = 0; row < rows; row += 2) {
      const target = bytes(out + row * outStride + column);
      const start = bytes(base + row * baseStride + column);
      const source = bytes(x + row * xStride);
      if (row + 1 < rows) {
        twoRows(
          target,
          bytes(outStride),
          start,
          bytes(baseStride),
          source,
          bytes(xStride),
          panel,
          depth,
        );
      } else {
        oneRow(target, start, source, panel, depth);
      }
    }
  }
}

function twoRows(
  out: usize,
  outStride: usize,
  base: usize,
  baseStride: usize,
  x: usize,
  xStride: usize,
  panel: usize,
  depth: usize,
): void {
  let a0 = v128.load(base, 0);
  let a1 = v128.load(base, 16);
  let a2 = v128.load(base, 32);
  let a3 = v128.load(base, 48);
  let b0 = v128.load(base + baseStride, 0);
  let b1 = v128.load(base + baseStride, 16);
  let b2 = v128.load(base + baseStride, 32);
  let b3 = v128.load(base + baseStride, 48);
  const end = panel + depth * PANEL;
  do {
    const a = v128.load32_splat(x);
    const b = v128.load32_splat(x + xStride);
    const w0 = v128.load(panel, 0);
    a0 = madd(a, w0, a0);
    b0 = madd(b, w0, b0);
    const w1 = v128.load(panel, 16);
    a1 = madd(a, w1, a1);
    b1 = madd(b, w1, b1);
    const w2 = v128.load(panel, 32);
    a2 = madd(a, w2, a2);
    b2 = madd(b, w2, b2);
    const w3 = v128.load(panel, 48);
    a3 = madd(a, w3, a3);
    b3 = madd(b, w3, b3);
    x += 4;
    panel += PANEL;
  } while (panel < end);
  store(out, a0, a1, a2, a3);
  store(out + outStride, b0, b1, b2, b3);
}

/** Sums the even and the odd rows of the panel apart. */
function oneRow(out: usize, base: usize, x: usize, panel: usize, depth: usize): void {
  let a0 = v128.load(base, 0);
  let a1 = v128.load(base, 16);
  let a2 = v128.load(base, 32);
  let a3 = v128.load(base, 48);
  let b0 = f32x4.splat(0);
  let b1 = b0;
  let b2 = b0;
  let b3 = b0;
  const end = panel + depth * PANEL;
  if (depth & 1) {
    const b = v128.load32_splat(x);
    b0 = f32x4.mul(b, v128.load(panel, 0));
    b1 = f32x4.mul(b, v128.load(panel, 16));
    b2 = f32x4.mul(b, v128.load(panel, 32));
    b3 = f32x4.mul(b, v128.load(panel, 48));
    x += 4;
    panel += PANEL;
  }
  while (panel < end) {
    const a = v128.load32_splat(x, 0);
    a0 = madd(a, v128.load(panel, 0), a0);
    a1 = madd(a, v128.load(panel, 16), a1);
    a2 = madd(a, v128.load(panel, 32), a2);
    a3 = madd(a, v128.load(panel, 48), a3);
    const b = v128.load32_splat(x, 4);
    b0 = madd(b, v128.load(panel, 64), b0);
    b1 = madd(b, v128.load(panel, 80), b1);
    b2 = madd(b, v128.load(panel, 96), b2);
    b3 = madd(b, v128.load(panel, 112), b3);
    x += 8;
    panel += 2 * PANEL;
  }
  store(out, f32x4.add(a0, b0), f32x4.add(a1, b1), f32x4.add(a2, b2), f32x4.add(a3, b3));
}

function store(out: usize, v0: v128, v1: v128, v2: v128, v3: v128): void {
  v128.store(out, v0, 0);
  v128.store(out, v1, 16);
  v128.store(out, v2, 32);
  v128.store(out, v3, 48);
}

import { bytes, madd, VECTOR } from "./lanes";

// Read from memory, since V8 builds a literal vector anew, in several instructions, at each use.
// biome-ignore format: one constant a line
const CONSTANTS = memory.data<f32>([
  1,
  2,
  -60, // Beyond these two, sigmoid and tanh are flat, and a product with them stays normal.
  60,
  <f32>Math.LOG2E,
  12583039, // 1.5 * 2^23 + 127: adding it leaves round(x), as an exponent, in the lowest bits.
  <f32>-Math.LN2,
  0.49999997, // (exp(r) - 1 - r) / r^2, fitted for |r| < ln(2) / 2.
  0.16666543,
  0.0416672,
  0.008366538,
  0.0013882518,
]);

function constant(index: usize): v128 {
  return v128.load32_splat(CONSTANTS + bytes(index));
}

/** exp(x) - 1, which keeps its precision near zero. NaN stays NaN. */
function expm1(unbounded: v128): v128 {
  const x = f32x4.pmin(f32x4.pmax(unbounded, constant(2)), constant(3));
  const rounded = madd(x, constant(4), constant(5));
  const power = i32x4.shl(rounded, 23);
  const r = madd(f32x4.sub(rounded, constant(5)), constant(6), x);
  let series = madd(constant(11), r, constant(10));
  series = madd(series, r, constant(9));
  series = madd(series, r, constant(8));
  series = madd(series, r, constant(7));
  series = madd(series, f32x4.mul(r, r), r);
  return madd(series, power, f32x4.sub(power, constant(0)));
}

export function sigmoid(out: usize, x: usize, length: usize): void {
  for (let at: usize = 0; at < bytes(length); at += VECTOR) {
    const grown = expm1(f32x4.neg(read(x, at)));
    write(out, at, f32x4.div(constant(0), f32x4.add(grown, constant(1))));
  }
}

export function tanh(out: usize, x: usize, length: usize): void {
  for (let at: usize = 0; at < bytes(length); at += VECTOR) {
    const value = read(x, at);
    const grown = expm1(f32x4.add(value, value));
    write(out, at, f32x4.div(grown, f32x4.add(grown, constant(1))));
  }
}

export function relu(out: usize, x: usize, length: usize): void {
  for (let at: usize = 0; at < bytes(length); at += VECTOR) {
    write(out, at, f32x4.pmax(read(x, at), f32x4.splat(0)));
  }
}

export function product(out: usize, a: usize, b: usize, length: usize): void {
  for (let at: usize = 0; at < bytes(length); at += VECTOR) {
    write(out, at, f32x4.mul(read(a, at), read(b, at)));
  }
}

export function addProduct(out: usize, a: usize, b: usize, length: usize): void {
  for (let at: usize = 0; at < bytes(length); at += VECTOR) {
    write(out, at, madd(read(a, at), read(b, at), read(out, at)));
  }
}

export function mix(out: usize, share: usize, a: usize, b: usize, length: usize): void {
  for (let at: usize = 0; at < bytes(length); at += VECTOR) {
    const ofA = read(share, at);
    const rest = f32x4.mul(f32x4.sub(constant(0), ofA), read(b, at));
    write(out, at, madd(ofA, read(a, at), rest));
  }
}

function read(address: usize, offset: usize): v128 {
  return v128.load(bytes(address) + offset);
}

function write(address: usize, offset: usize, value: v128): void {
  v128.store(bytes(address) + offset, value);
}

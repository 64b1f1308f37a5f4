/** Layers are given their TensorFlow.js, so that a page which has its own needs no second one. */

import type { Tensor } from "@tensorflow/tfjs-core";
import type * as tfjs from "./tfjs";

export type Tf = typeof tfjs;
export type Layer = tfjs.layers.Layer;
export type Shape = (number | null)[];

export function floats(tensor: Tensor): Float32Array {
  const values = tensor.dataSync();
  return values instanceof Float32Array ? values : Float32Array.from(values);
}

export function listed<T>(value: T | T[]): T[] {
  return Array.isArray(value) ? value : [value];
}

/** One sample of a batch, without a copy. */
export function sample(batch: Tensor, index: number): Float32Array {
  const size = batch.size / batch.shape[0];
  return floats(batch).subarray(index * size, (index + 1) * size);
}

export function joined(parts: Float32Array[]): Float32Array {
  if (parts.length === 1) return parts[0];
  const whole = new Float32Array(parts.reduce((length, part) => length + part.length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}

/** Keeps what is made from a layer's weights until one of them is assigned to. */
export function perWeights<L extends Layer, T>(make: (layer: L, weights: Float32Array[]) => T) {
  const cache = new WeakMap<L, { versions: object[]; made: T }>();
  return (layer: L): T => {
    const weights = layer.getWeights();
    const versions = weights.map((weight) => weight.dataId);
    const kept = cache.get(layer);
    if (kept?.versions.every((version, index) => version === versions[index])) return kept.made;
    const made = make(layer, weights.map(floats));
    cache.set(layer, { versions, made });
    return made;
  };
}

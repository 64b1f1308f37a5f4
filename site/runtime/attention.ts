/** Scaled dot-product attention for one sample. Each input has its heads side by side. */

export interface AttentionConfig {
  heads: number;
  causal: boolean;
  /** A query that may see no key gives zeros, and not the mean of all values. */
  blindGivesZero: boolean;
}

export interface Matrix {
  values: Float32Array;
  steps: number;
}

/** Gives [query steps, width of `value`]. `allowed` says whether a query may see a key. */
export function attend(
  { heads, causal, blindGivesZero }: AttentionConfig,
  query: Matrix,
  key: Matrix,
  value: Matrix,
  allowed: (query: number, key: number) => boolean,
): Float32Array {
  const keyWidth = key.values.length / key.steps / heads;
  const valueWidth = value.values.length / value.steps / heads;
  const out = new Float32Array(query.steps * heads * valueWidth);
  const everyKey = Array.from({ length: key.steps }, (_, step) => step);
  const scores = new Float64Array(key.steps);
  for (let step = 0; step < query.steps; step++) {
    const visible = everyKey.filter((seen) => (!causal || seen <= step) && allowed(step, seen));
    const blind = visible.length === 0;
    const keys = blind && !blindGivesZero ? everyKey : visible;
    for (let head = 0; head < heads; head++) {
      const asked = (step * heads + head) * keyWidth;
      let highest = -Infinity;
      for (const seen of keys) {
        const offered = (seen * heads + head) * keyWidth;
        let dot = 0;
        for (let i = 0; i < keyWidth; i++) dot += query.values[asked + i] * key.values[offered + i];
        scores[seen] = blind ? 0 : dot / Math.sqrt(keyWidth);
        highest = Math.max(highest, scores[seen]);
      }
      let total = 0;
      for (const seen of keys) {
        scores[seen] = Math.exp(scores[seen] - highest);
        total += scores[seen];
      }
      const target = (step * heads + head) * valueWidth;
      for (const seen of keys) {
        const share = scores[seen] / total;
        const source = (seen * heads + head) * valueWidth;
        for (let i = 0; i < valueWidth; i++) out[target + i] += share * value.values[source + i];
      }
    }
  }
  return out;
}

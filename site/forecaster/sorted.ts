/** The index of the last entry of `sorted` that is at most `value`, or -1. */
export function lastAtMost(
  sorted: ArrayLike<number>,
  value: number,
  length = sorted.length,
): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A few numbers, kept in ascending order. */
export class SortedValues {
  private readonly values: Float64Array;
  count = 0;

  constructor(capacity: number) {
    this.values = new Float64Array(capacity);
  }

  add(value: number): void {
    let place = this.count++;
    for (; place > 0 && this.values[place - 1] > value; place--) {
      this.values[place] = this.values[place - 1];
    }
    this.values[place] = value;
  }

  remove(value: number): void {
    const place = lastAtMost(this.values, value, this.count);
    this.values.copyWithin(place, place + 1, this.count--);
  }

  /** Interpolated linearly. NaN where there are no values. */
  quantile(level: number): number {
    if (!this.count) return Number.NaN;
    const place = level * (this.count - 1);
    const below = Math.floor(place);
    const low = this.values[below];
    return place === below ? low : low + (this.values[below + 1] - low) * (place - below);
  }

  median(): number {
    const { values, count } = this;
    return count ? (values[(count - 1) >> 1] + values[count >> 1]) / 2 : Number.NaN;
  }
}

/** Reads what `pastcast/formats/ranges.py` describes. */

export type Bounds = [number, number];

export interface Ranges {
  series: string[];
  columns: {
    name: string;
    is_flag: boolean;
    tested: (Bounds | null)[];
    newest: (Bounds | null)[];
  }[];
}

/** Over all series, for one that the weights never saw. Null for a column with no range. */
export function boundsOf(bySeries: (Bounds | null)[], series: number): Bounds | null {
  const widest = (a: Bounds | null, b: Bounds | null): Bounds | null =>
    a && b ? [Math.min(a[0], b[0]), Math.max(a[1], b[1])] : (a ?? b);
  return bySeries[series] ?? bySeries.reduce(widest, null);
}

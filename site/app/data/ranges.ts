/** Reads what `pastcast/formats/ranges.py` describes. */

import { loadJson } from "./files";
import type { Replay } from "./replay";

export type Bounds = [number, number];

interface Stored {
  series: string[];
  columns: {
    name: string;
    is_flag: boolean;
    tested: (Bounds | null)[];
    newest: (Bounds | null)[];
  }[];
}

export class Ranges {
  private readonly numbers: Map<string, number>;

  private constructor(private readonly stored: Stored) {
    this.numbers = new Map(stored.series.map((name, number) => [name, number]));
  }

  static async load({ folder, path }: Replay): Promise<Ranges> {
    return new Ranges(await loadJson(folder, `${path}/ranges`));
  }

  isFlag(column: string): boolean {
    return this.stored.columns.some(({ name, is_flag }) => name === column && is_flag);
  }

  /** Over all series, for one that the weights never saw. Null for a column with no range. */
  seen(column: string, series: string, weights: "tested" | "newest"): Bounds | null {
    const all = this.stored.columns.find(({ name }) => name === column)?.[weights] ?? [];
    const widest = (a: Bounds | null, b: Bounds | null): Bounds | null =>
      a && b ? [Math.min(a[0], b[0]), Math.max(a[1], b[1])] : (a ?? b);
    return all[this.numbers.get(series) ?? -1] ?? all.reduce(widest, null);
  }
}

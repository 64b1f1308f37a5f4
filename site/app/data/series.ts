import { lastAtMost } from "../numbers";
import { loadFile, Recent } from "./files";
import type { Tables } from "./packing";
import { named, type Replay } from "./replay";

export type MomentKind = "best" | "worst" | "volatile";

interface SeriesFile {
  table: Tables;
  units: number[];
  moments: Record<MomentKind, number[]>[][];
}

/** A loaded stretch of rows, which may span chunks. */
export class Rows {
  constructor(
    private readonly chunks: Tables[],
    private readonly firstChunk: number,
    private readonly chunkRows: number,
  ) {}

  /** A table of the chunk that holds `row`. */
  tableAt(name: string, row: number) {
    return this.chunks[Math.floor(row / this.chunkRows) - this.firstChunk](name);
  }

  row(name: string, row: number): Float64Array {
    const { cells, width } = this.tableAt(name, row);
    const start = (row % this.chunkRows) * width;
    return cells.subarray(start, start + width);
  }

  cell(name: string, row: number, column: number): number {
    const { cells, width } = this.tableAt(name, row);
    return cells[(row % this.chunkRows) * width + column];
  }

  /** A network's input from rows `first` to `last`, both included. */
  features(first: number, last: number): Float32Array {
    const { width } = this.tableAt("features", first);
    const features = new Float32Array((last - first + 1) * width);
    for (let row = first; row <= last; ) {
      const start = row % this.chunkRows;
      const count = Math.min(this.chunkRows - start, last - row + 1);
      const { cells } = this.tableAt("features", row);
      features.set(cells.subarray(start * width, (start + count) * width), (row - first) * width);
      row += count;
    }
    return features;
  }
}

/** One instrument's test period. */
export class Series {
  /** By row. */
  readonly times: Float64Array;
  /** The rows that forecasts start from. A position is an index into these. */
  readonly origins: Float64Array;
  /** By target: the mean error of no-change. */
  readonly units: number[];
  readonly table: Tables;
  /** Positions, by network and then target. */
  readonly moments: SeriesFile["moments"];

  constructor(
    private readonly library: Library,
    readonly name: string,
    readonly number: number,
    file: SeriesFile,
  ) {
    this.table = file.table;
    this.units = file.units;
    this.moments = file.moments;
    this.times = accumulate(file.table("timeSteps").cells);
    this.origins = accumulate(file.table("originSteps").cells);
  }

  /** The position of the last origin at or before `time`, or else the first. */
  positionAt(time: number): number {
    return Math.max(0, lastAtMost(this.origins, lastAtMost(this.times, time)));
  }

  timeAt(position: number): number {
    return this.times[this.origins[Math.max(0, Math.min(this.origins.length - 1, position))]];
  }

  sequenceStart(row: number): number {
    const starts = this.table("sequenceStarts").cells;
    return starts[lastAtMost(starts, row)];
  }

  windowStart(origin: number): number {
    return Math.max(origin - this.library.replay.window + 1, this.sequenceStart(origin));
  }

  /** Rows `first` to `last`, both included, of the main chunks or of another folder's. */
  async load(first: number, last: number, folder = "rows"): Promise<Rows> {
    const { chunkRows } = this.library.replay;
    const firstChunk = Math.floor(first / chunkRows);
    const chunks = Array.from({ length: Math.floor(last / chunkRows) - firstChunk + 1 }, (_, i) =>
      this.library.tables(`${this.number}/${folder}/${firstChunk + i}`),
    );
    return new Rows(await Promise.all(chunks), firstChunk, chunkRows);
  }
}

/** Loads a site's data on demand, and keeps a bounded amount of it. */
export class Library {
  private readonly recentSeries = new Recent<Series>(16);
  private readonly recentTables = new Recent<Tables>(48);

  constructor(readonly replay: Replay) {}

  series(instrument: string): Promise<Series> {
    const { name, number } = named(this.replay.instruments, instrument, "tested instrument");
    return this.recentSeries.get(name, async () => {
      const file = await loadFile<SeriesFile>(this.replay.folder, `${number}/series`);
      return new Series(this, name, number, file);
    });
  }

  tables(file: string): Promise<Tables> {
    return this.recentTables.get(
      file,
      async () => (await loadFile<object>(this.replay.folder, file)).table,
    );
  }
}

function accumulate(steps: Float64Array): Float64Array {
  for (let i = 1; i < steps.length; i++) steps[i] += steps[i - 1];
  return steps;
}

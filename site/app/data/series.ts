/** Loads what `exporter/bundle/source.py` writes. */

import type { History } from "../../forecaster/history";
import { columnOf, type Tables, unpack } from "../../forecaster/packing";
import { Recent } from "../../forecaster/recent";
import type { SeriesFile, Source } from "../../forecaster/records";
import { lastAtMost } from "../../forecaster/sorted";
import { range } from "../numbers";
import { keptJson, loadJson, loadTables } from "./files";
import { named } from "./replay";

/** The origins within so many rows share a history, and so the work on its features. */
const BLOCK = 256;

/** A row of a history to forecast from. */
export interface Origin {
  history: History;
  row: number;
}

/** Some loaded rows of a series, which may span chunks. */
class LoadedRows {
  constructor(
    private readonly chunks: Tables[],
    /** Where the series' row 0 lies, counted from the first of these chunks. */
    private readonly offset: number,
    private readonly chunkRows: number,
  ) {}

  cell(name: string, row: number, column: number): number {
    const place = row + this.offset;
    const { cells, width } = this.chunks[Math.floor(place / this.chunkRows)](name);
    return cells[(place % this.chunkRows) * width + column];
  }

  /** Rows `first` to `last`, both included. */
  column(name: string, first: number, last: number, column = 0): Float64Array {
    const values = new Float64Array(last - first + 1);
    for (let i = 0; i < values.length; ) {
      const place = first + i + this.offset;
      const { cells, width } = this.chunks[Math.floor(place / this.chunkRows)](name);
      for (let row = place % this.chunkRows; row < this.chunkRows && i < values.length; row++) {
        values[i++] = cells[row * width + column];
      }
    }
    return values;
  }

  state(key: string, row: number): Float64Array {
    const place = row + this.offset;
    const table = this.chunks[Math.floor(place / this.chunkRows)];
    const [rows, { cells }] = [table("stateRows").cells, table(`state/${key}`)];
    const [index, units] = [rows.indexOf(place % this.chunkRows), cells.length / rows.length];
    return cells.subarray(index * units, (index + 1) * units);
  }
}

/** One series of a source. */
export class Series {
  /** By row. */
  readonly times: Float64Array;
  /** The rows that forecasts start from. A position is an index into these. */
  readonly origins: Float64Array;
  /** By target: the mean error of no-change. */
  readonly units: number[];
  /** Among the rows of all series. */
  private readonly firstRow: number;
  private readonly sequenceStarts: Float64Array;
  private readonly stateRows: number[];
  private readonly histories = new Recent<{ history: History; first: number }>(4);

  constructor(
    private readonly library: Library,
    readonly number: number,
    readonly name: string,
    readonly table: Tables,
  ) {
    [this.firstRow] = table("firstRow").cells;
    this.sequenceStarts = table("sequenceStarts").cells;
    this.stateRows = [...table("stateRows").cells];
    this.units = [...table("units").cells];
    this.times = accumulated(table("timeSteps").cells);
    this.origins = table("origins").cells;
  }

  /** The position of the last origin at or before `time`, or else the first. */
  positionAt(time: number): number {
    return Math.max(0, lastAtMost(this.origins, lastAtMost(this.times, time)));
  }

  timeAt(position: number): number {
    return this.times[this.origins[Math.max(0, Math.min(this.origins.length - 1, position))]];
  }

  /** Positions worth a visit, most extreme first. */
  moments(kind: "best" | "worst" | "volatile", network: string, target: number): number[] {
    const table = this.table(kind === "volatile" ? kind : `${kind}/${network}`);
    return [...columnOf(table, target)].filter(Number.isFinite);
  }

  sequenceStart(row: number): number {
    return this.sequenceStarts[lastAtMost(this.sequenceStarts, row)];
  }

  /** Rows `first` to `last`, both included. */
  async load(first: number, last: number): Promise<LoadedRows> {
    const { chunkRows } = this.library.source;
    const { firstRow } = this;
    const [from, to] = [first, last].map((row) => Math.floor((firstRow + row) / chunkRows));
    const chunks = await Promise.all(range(from, to).map((n) => this.library.tables(`rows/${n}`)));
    return new LoadedRows(chunks, firstRow - from * chunkRows, chunkRows);
  }

  /** All that a forecast from this row reads. Its last `editable` rows may then be `edited`. */
  async originAt(row: number, editable = 0): Promise<Origin> {
    // Blocks end where chunks do, so that one needs no further file.
    const block = (at: number) =>
      at - (((this.firstRow + at) % this.library.source.chunkRows) % BLOCK);
    const [from, to] = [block(Math.max(0, row - editable)), block(row) + BLOCK - 1];
    const { history, first } = await this.histories.get(`${from} ${to}`, () =>
      this.history(from, to),
    );
    return { history, row: row - first };
  }

  /** For the origins `from` to `to`, with the row of the series at which it starts. */
  private async history(from: number, to: number): Promise<{ history: History; first: number }> {
    const { reach, targets, columns, given, bySeries, states } = this.library.source;
    const all = this.stateRows;
    const stateBefore = (row: number) => all[lastAtMost(all, row)] ?? all[0] ?? row;
    // A stateful network reads its inputs from its own state on.
    const earliest = reach.stateful ? stateBefore(from - reach.state) : from;
    const firstState = stateBefore(earliest - reach.state);
    const first = Math.max(0, Math.min(earliest - reach.rows, firstState - reach.runUp));
    const last = Math.min(to + reach.ahead, this.times.length - 1);
    const rows = await this.load(first, last);
    const read = (table: string, column = 0) => rows.column(table, first, last, column);
    const stateRows = all.filter((row) => row >= firstState && row <= last);
    const time = this.times.slice(first, last + 1);
    const start = new Int32Array(time.length);
    for (let row = last; row > first; row = first + start[row - first] - 1) {
      const from = Math.max(0, this.sequenceStart(row) - first);
      start.fill(from, from, row - first + 1);
    }
    const history: History = {
      name: this.name,
      time,
      start,
      columns: new Map([
        ...targets.map((name, target) => [name, read("values", target)] as const),
        ...columns.map(({ name }) => [name, read(`column/${name}`)] as const),
      ]),
      observed: targets.map((_, target) => read("observed", target)),
      given: new Map([
        ...given.map((node) => [node, read(`given/${node}`)] as const),
        ...bySeries.map((node, i) => [node, this.table("bySeries").cells.slice(i, i + 1)] as const),
      ]),
      stateRows: stateRows.map((row) => row - first),
      states: new Map(
        states.map((key) => [
          key,
          Float64Array.from(stateRows.flatMap((row) => [...rows.state(key, row)])),
        ]),
      ),
    };
    return { history, first };
  }
}

/** Loads a source's data on demand, and keeps a bounded amount of it. */
export class Library<Index extends Source = Source> {
  private readonly recentSeries = new Recent<Series>(16);
  private readonly recentFiles = new Recent<{ names: string[]; tables: Tables }>(2);
  private readonly recentTables = new Recent<Tables>(48);

  constructor(readonly source: Index & { folder: string }) {}

  /** Of every series, by number. The index itself holds only the first few. */
  async names(): Promise<string[]> {
    const { instruments, seriesCount } = this.source;
    if (instruments.length === seriesCount) return instruments.map(({ name }) => name);
    return this.json("names");
  }

  /** -1 where there is no such series. */
  async numberOf(name: string): Promise<number> {
    const listed = this.source.instruments.find((instrument) => instrument.name === name);
    return listed?.number ?? (await this.names()).indexOf(name);
  }

  async series(name: string): Promise<Series> {
    const number = await this.numberOf(name);
    if (number < 0) named(this.source.instruments, name, "tested instrument");
    return this.numbered(number);
  }

  numbered(number: number): Promise<Series> {
    const { folder, path, seriesPerFile } = this.source;
    return this.recentSeries.get(String(number), async () => {
      const file = Math.ceil(number / seriesPerFile);
      const { names, tables } = await this.recentFiles.get(String(file), () =>
        loadJson(folder, `${path}/series/${file}`, async ({ names, packed }: SeriesFile) => ({
          names,
          tables: await unpack(packed),
        })),
      );
      const index = file && (number - 1) % seriesPerFile;
      return new Series(this, number, names[index], shareOf(tables, index));
    });
  }

  json<Content>(file: string): Promise<Content> {
    return keptJson(this.source.folder, `${this.source.path}/${file}`);
  }

  tables(file: string): Promise<Tables> {
    const { folder, path } = this.source;
    return this.recentTables.get(file, () => loadTables(folder, `${path}/${file}`));
  }
}

/** One series' rows of the tables that it shares with the others of its file. */
export function shareOf(tables: Tables, index: number): Tables {
  return (name) => {
    const [{ width, cells }, counts] = [tables(name), tables(`count/${name}`).cells];
    const first = counts.subarray(0, index).reduce((sum, count) => sum + count, 0);
    return { width, cells: cells.subarray(first * width, (first + counts[index]) * width) };
  };
}

function accumulated(steps: Float64Array): Float64Array {
  const sums = steps.slice();
  for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
  return sums;
}

import { Recent } from "../data/files";
import type { NetworkEntry, Replay } from "../data/replay";
import type { Rows, Series } from "../data/series";
import { lastAtMost } from "../numbers";
import { decode, type Forecast } from "./decoding";
import { Engine, type Task } from "./engine";

/** A network at one origin, which is a row of the series. */
export interface Question {
  network: NetworkEntry;
  series: Series;
  origin: number;
}

export interface Options {
  /** Go on from the network's last forecast, where its state allows. */
  carry?: boolean;
  /** Changes the window, which is [row, input], before the network sees it. */
  alter?: (window: Float32Array) => void;
}

/** Cuts windows from a series, has the worker run a network on them, and decodes the answer. */
export class Forecaster {
  private readonly engine: Engine;
  private readonly loaded = new Recent<boolean>(Number.POSITIVE_INFINITY);
  /** By network: the last row that its stream in the worker has seen. */
  private readonly cursors = new Map<NetworkEntry, { series: Series; row: number }>();

  constructor(private readonly replay: Replay) {
    this.engine = new Engine(replay.folder);
  }

  /** Loads the network, and says whether consecutive forecasts can share their work. */
  carries({ name, mode }: NetworkEntry): Promise<boolean> {
    return this.loaded.get(
      name,
      async () => (await this.engine.run(name, { kind: "load" })).canStream && mode !== "window",
    );
  }

  async forecast(question: Question, target: number, options: Options = {}): Promise<Forecast> {
    const { network, series, origin } = question;
    const [outputs, rows] = await Promise.all([
      this.outputs(question, options),
      series.load(origin, origin),
    ]);
    return decode(outputs, {
      target,
      anchor: rows.cell("anchor", origin, target),
      scale: rows.cell("scale", origin, target),
      spread: this.replay.spread,
      shrinkage: network.shrinkage[target],
      widening: rows.row(`widening/${network.name}`, origin).subarray(3 * target),
      logarithmic: this.replay.logarithmic,
    });
  }

  /** [step, target, statistic], in the network's own units. */
  async outputs(question: Question, { carry, alter }: Options = {}): Promise<Float32Array> {
    const { network, series, origin } = question;
    const stateful = network.mode === "stateful";
    const windowStart = series.windowStart(origin);
    const first = stateful ? stateRow(question, alter ? windowStart : origin) : windowStart;
    const [rows, carries] = await Promise.all([series.load(first, origin), this.carries(network)]);

    // Nothing is awaited from here to `run`, so the cursor is where the worker will find it.
    const cursor = this.cursors.get(network);
    const streams = stateful || (carry && carries);
    let task: Task;
    if (carry && cursor?.series === series && first <= cursor.row && cursor.row < origin) {
      task = { kind: "continue", rows: rows.features(cursor.row + 1, origin) };
    } else {
      const features = rows.features(first, origin);
      alter?.(features.subarray((windowStart - first) * this.replay.inputs.length));
      const state = stateful ? this.stateBefore(question, rows, first) : undefined;
      task = streams
        ? { kind: "restart", rows: features, state }
        : { kind: "window", rows: features, steps: origin - first + 1 };
    }
    if (streams) this.cursors.set(network, { series, row: alter ? -1 : origin });
    try {
      return (await this.engine.run(network.name, task)).outputs;
    } catch (error) {
      this.cursors.delete(network);
      throw error;
    }
  }

  private stateBefore({ network, series }: Question, rows: Rows, row: number): Float32Array {
    const stateRows = series.table(`stateRows/${network.name}`).cells;
    const chunkStart = row - (row % this.replay.chunkRows);
    const index = lastAtMost(stateRows, row) - lastAtMost(stateRows, chunkStart - 1) - 1;
    const { cells, width } = rows.tableAt(`states/${network.name}`, row);
    return Float32Array.from(cells.subarray(index * width, (index + 1) * width));
  }
}

/** The last row, at or before `row`, that Python shipped a state for. */
function stateRow({ network, series }: Question, row: number): number {
  const stateRows = series.table(`stateRows/${network.name}`).cells;
  return stateRows[lastAtMost(stateRows, row)];
}

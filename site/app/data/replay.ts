/** What the page knows before it loads anything. `exporter/bundle/chunks.py` writes it. */

export interface ClockSettings {
  numbered: boolean;
  datesOnly: boolean;
  /** The usual distance between rows. Times are microseconds since 1970, or step numbers. */
  step: number;
  timezone: string;
}

export interface NetworkEntry {
  name: string;
  mode: "window" | "carried" | "stateful";
  /** By target. */
  shrinkage: number[];
}

export interface Replay {
  /** The folder of this deployment's files. */
  folder: string;
  clock: ClockSettings;
  window: number;
  horizon: number;
  /** Set where the targets are label columns: the row forecast is then the origin itself. */
  lookahead: number | null;
  logarithmic: boolean;
  targets: string[];
  inputs: string[];
  /** By step, then target. */
  spread: number[][];
  chunkRows: number;
  baselineResolution: number;
  instruments: { name: string; number: number }[];
  networks: NetworkEntry[];
  baselines: { name: string; hasBand: boolean }[];
  headline: string;
  pointBaseline: string;
}

export function named<Entry extends { name: string }>(
  entries: Entry[],
  name: string,
  noun: string,
): Entry {
  const entry = entries.find((candidate) => candidate.name === name);
  if (entry) return entry;
  const known = entries.slice(0, 30).map((candidate) => candidate.name);
  throw new Error(`There is no ${noun} called ${name}. Choose from: ${known.join(", ")}.`);
}

export function firstRowForecast(replay: Replay, origin: number): number {
  return replay.lookahead === null ? origin + 1 : origin;
}

/** The last row whose target was known at the origin. */
export function lastRowKnown(replay: Replay, origin: number): number {
  return replay.lookahead === null ? origin : origin - Math.max(1, replay.lookahead);
}

/** Changes are taken over this many rows, so that each starts from a value known at the origin. */
export function changeLag(replay: Replay): number {
  return Math.max(replay.horizon, replay.lookahead ?? 0);
}

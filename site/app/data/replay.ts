/** What the page knows before it loads anything. `exporter/bundle/replay.py` writes it. */

import type { ReplayIndex } from "../../forecaster/records";

export type { ClockSettings, NetworkEntry } from "../../forecaster/records";

export interface Replay extends ReplayIndex {
  /** The folder of this deployment's files. */
  folder: string;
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

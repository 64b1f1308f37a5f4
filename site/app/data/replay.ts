/** What the page knows before it loads anything. `exporter/bundle/replay.py` writes it. */

import type { Clock } from "../../forecaster/calendar-clock";
import type { ReplayIndex, Source } from "../../forecaster/records";

export type { ClockSettings, NetworkEntry } from "../../forecaster/records";

/** `exporter/site/page.py` writes it. Its times are those of the latest series. */
export interface AheadIndex extends Source {
  /** The time of the last row forecast. */
  last: number;
  /** ISO 8601. */
  issued: string | null;
  baseline: string;
  /** The models that were trained further, and the last time that they learnt from. */
  learnt: string[];
  learntUntil: number | null;
  /** The columns that are known ahead, whether or not a model reads them. */
  known: string[];
}

/** The run's clock, and whether `data.step` made its rows. */
export type Calendar = Partial<Clock> & { resampled?: boolean };

/** The bundle's index, and what `exporter/site/page.py` adds to it. */
export interface Replay extends ReplayIndex {
  /** The folder of this deployment's files. */
  folder: string;
  ahead: AheadIndex | null;
  /** False for a migrated run, whose inputs were computed beforehand. */
  whatIf: boolean;
  /** Calendar months in a step, or 0. */
  months: number;
  /** `layout.html` adds it, unless a user has replaced that file. */
  calendar?: Calendar;
  /** By target. */
  units: string[];
  /** What the data calls a series, such as "shop". */
  noun: string;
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

/** Changes are taken over this many rows, so that each starts from a value known at the origin. */
export function changeLag(replay: Replay): number {
  return Math.max(replay.horizon, replay.lookahead ?? 0);
}

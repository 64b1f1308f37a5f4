/** Puts into words how far a forecast moved when some of its inputs were set to zero. */

import type { Shift } from "./forecast/drivers";
import { decimalsFor, formatNumber } from "./numbers";

/** A move of less than this share of no-change's mean error is no move. */
const NEGLIGIBLE = 0.01;

interface Findings {
  inputs: string[];
  /** Of the window's rows, oldest first, as [first, end). */
  stretches: [number, number][];
  /** For each input, then each stretch. */
  shifts: Shift[];
  typicalError: number;
  units: string;
}

/** The sizes are the point forecast's, or the bands' where only they move, as a price's do. */
export function explain({ inputs, stretches, shifts, typicalError, units }: Findings) {
  const least = NEGLIGIBLE * typicalError;
  const pointMoves = shifts.some(({ point }) => point >= least);
  const sizes = shifts.map(({ point, bands }) => (pointMoves ? point : bands));
  const [byInput, byStretch] = [sizes.slice(0, inputs.length), sizes.slice(inputs.length)];
  const written = (size: number) =>
    `${formatNumber(size, decimalsFor(typicalError))} ${units}`.trim();
  const leader = (names: string[], moves: number[]) => {
    const most = Math.max(0, ...moves);
    return most < least ? [] : [`${names[moves.indexOf(most)]} (by ${written(most)})`];
  };
  const leaders = [
    ...leader(inputs, byInput),
    ...leader(
      stretches.map((stretch) => stretchName(stretch, stretches[stretches.length - 1][1])),
      byStretch,
    ),
  ].join(", and with ");
  const subject = pointMoves
    ? "The forecast moves"
    : "Nothing moves the forecast itself. Its bands move";
  const sentence = leaders
    ? `${subject} most with ${leaders}.`
    : `Nothing here matters: no input moves this forecast or its bands by as much as ${written(least)}.`;
  // Bars that are next to nothing must look it.
  return { sentence, byInput, byStretch, fullSize: Math.max(10 * least, ...sizes) };
}

function stretchName([first, end]: [number, number], rows: number): string {
  if (end === rows) return `the latest ${rows - first === 1 ? "step" : `${rows - first} steps`}`;
  const [near, far] = [rows - end, rows - first - 1];
  if (near < far) return `the rows ${near} to ${far} steps back`;
  return `the row ${near} step${near === 1 ? "" : "s"} back`;
}

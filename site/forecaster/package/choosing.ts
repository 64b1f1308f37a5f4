/** Which forecaster serves a series, or why none can. Mirrors `pastcast/forecasting/ahead.py`. */

import { type Clock, laterTime, spell } from "../calendar";
import type { History } from "../history";
import type { Candidate, Layout, PackageIndex } from "../records";
import { timingOf } from "../timing";

/** The last row before the rows ahead. */
export function endOf(history: History, layout: Layout): number {
  return history.time.length - 1 - timingOf(layout).rowsAhead;
}

/** For each history, the first candidate that can forecast it, or else the reason that none can. */
export function choose(
  histories: History[],
  { layout, candidates, endedAfter }: PackageIndex,
  clock: Clock,
): (Candidate | string)[] {
  const ends = histories.map((history) => history.time[endOf(history, layout)]);
  const latest = ends.reduce((a, b) => Math.max(a, b));
  return histories.map((history, series) => {
    if (endedAfter !== null && laterTime(clock, ends[series], endedAfter) < latest) {
      return `It ended at ${spell(clock, ends[series])}.`;
    }
    const gap = planGap(history, layout, clock);
    // Only a series that lags the others may go without a plan.
    if (gap && ends[series] === latest) throw new Error(gap);
    const obstacles = candidates.map((candidate) => gap ?? obstacle(candidate, history, layout));
    return candidates[obstacles.indexOf(undefined)] ?? obstacles.at(-1);
  });
}

/** What the plan lacks, if anything. */
function planGap(history: History, layout: Layout, clock: Clock): string | undefined {
  const first = endOf(history, layout) + timingOf(layout).firstLead;
  for (const [name, values] of history.columns) {
    const times = history.time.slice(first).filter((_, step) => Number.isNaN(values[first + step]));
    if (!layout.known.includes(name) || !times.length) continue;
    const [from, to] = [times[0], times[times.length - 1]].map((time) => spell(clock, time));
    const when = from === to ? `at ${from}` : `from ${from} to ${to}`;
    return `${name} is known ahead, and ${history.name} has no value for it ${when}. Add a row for each step ahead, with ${name} filled in and ${layout.targets[0]} empty.`;
  }
}

/** Why this candidate cannot forecast from the end of the history, if it cannot. */
function obstacle(candidate: Candidate, history: History, layout: Layout): string | undefined {
  const { fewestRows, window, learntUntil } = candidate;
  const { name } = history;
  const { delay } = timingOf(layout);
  const end = endOf(history, layout);
  const unbroken = end - history.start[end] + 1;
  if (end + 1 < fewestRows) {
    return `A forecast needs the last ${fewestRows} rows, and ${name} has ${end + 1}.`;
  }
  if (unbroken < window) {
    return `A forecast needs the last ${window} rows with no long gap, and ${name} has ${unbroken} since its last.`;
  }
  const isKnown = (target: string) => Number.isFinite(history.columns.get(target)?.[end - delay]);
  if (unbroken <= delay || !layout.targets.every(isKnown)) {
    return `${name} has no known value of every target since its last long gap.`;
  }
  if (Object.hasOwn(learntUntil, name) && history.time[end] < learntUntil[name]) {
    return `The model has learnt from later rows of ${name}.`;
  }
}

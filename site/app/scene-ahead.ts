/** Gathers the numbers of the forecast ahead, which lies past the replay's last origin. */

import { columnOf } from "../forecaster/packing";
import { lastAtMost } from "../forecaster/sorted";
import { changeLag, type Replay } from "./data/replay";
import type { Series } from "./data/series";
import type { Ahead } from "./forecast/ahead";
import { arrange, type Line, type Scene, usualSpan, withRows } from "./scene";
import type { View } from "./view";

/** `tested` is the same series in the replay, if it was tested. The scene has all its lines. */
export async function aheadScene(
  ahead: Ahead,
  replay: Replay,
  view: View,
  { latest, tested }: { latest: Series; tested: Series | null },
): Promise<Scene> {
  const target = replay.targets.indexOf(view.target);
  const able = await ahead.able(latest);
  const chosen = able.includes(view.model) ? view.model : ahead.issuer(latest);
  const names = [chosen, ...able.filter((name) => name !== chosen && view.overlays.includes(name))];
  const runners = await Promise.all(names.map((name) => ahead.runner(name, latest)));
  const [rows, ...lines] = await Promise.all([
    joinedRows(latest, tested, target, (view.span ?? usualSpan(replay, true)) + changeLag(replay)),
    ...runners.map(async (run, i) => line(names[i], await run("forecast", target))),
  ]);
  const { baseline } = ahead.index;
  const point = [...columnOf(latest.table("baseline"), target)];
  const hasBaseline = point.every(Number.isFinite);
  if (hasBaseline && view.overlays.includes(baseline)) {
    lines.push(line(baseline, { point, quantiles: point.map(() => []) }));
  }
  const origin = rows.times.indexOf(latest.times[latest.origins[0]]);
  return {
    ...withRows(replay, arrange(replay, view, origin, true), tested ?? latest, {
      value: (row) => rows.values[row],
      isObserved: (row) => rows.observed[row],
      start: (row) => rows.starts[row],
    }),
    isTested: tested !== null,
    ahead: {
      models: hasBaseline ? [...able, baseline] : able,
      hasLearnt: ahead.hasLearnt(chosen),
    },
    times: rows.times,
    runner: async () => runners[0],
    skill: Number.NaN,
    trail: [],
    lines,
  };
}

function line(name: string, forecast: Line["forecast"]): Line {
  return { name, forecast, earlier: () => undefined };
}

/** The latest rows, after up to `most` of the replay's where those run on into them. */
async function joinedRows(latest: Series, tested: Series | null, target: number, most: number) {
  const read = async (series: Series, first: number, last: number) => {
    const rows = await series.load(first, last);
    const times = [...series.times.subarray(first, last + 1)];
    return {
      times,
      values: [...rows.column("values", first, last, target)],
      observed: [...rows.column("observed", first, last, target)],
      starts: times.map((_, i) => Math.max(0, series.sequenceStart(first + i) - first)),
    };
  };
  const late = await read(latest, 0, latest.times.length - 1);
  const joint = tested ? lastAtMost(tested.times, late.times[0]) : -1;
  const meets = tested?.times[joint] === late.times[0];
  const early = tested && meets ? await read(tested, Math.max(0, joint - most), joint) : null;
  // Prices that were adjusted since do not join on.
  if (!early || early.values.at(-1) !== late.values[0]) {
    return { ...late, times: Float64Array.from(late.times) };
  }
  const count = early.times.length - 1;
  const joined = (part: keyof typeof late, rest = late[part]) => [
    ...early[part].slice(0, -1),
    ...rest,
  ];
  return {
    times: Float64Array.from(joined("times")),
    values: joined("values"),
    observed: joined("observed"),
    starts: joined(
      "starts",
      late.starts.map((start) => (start ? start + count : early.starts[count])),
    ),
  };
}

import type { Replay } from "../data/replay";
import type { Series } from "../data/series";
import { range } from "../numbers";
import type { Forecast } from "./decoding";

/** Python's forecasts from rows `first` to `last`, by origin. They are NaN where not scored. */
export async function loadBaseline(
  replay: Replay,
  series: Series,
  wanted: { name: string; target: number; first: number; last: number },
): Promise<(origin: number) => Forecast> {
  const { name, target, first, last } = wanted;
  const number = replay.baselines.findIndex((baseline) => baseline.name === name);
  const [rows, shipped] = await Promise.all([
    series.load(first, last),
    series.load(first, last, `baseline-${number}-${target}`),
  ]);
  const tick = series.units[target] / replay.baselineResolution;
  const columns = replay.baselines[number].hasBand ? 3 : 1;
  return (origin) => {
    const base = rows.cell("values", origin, target) || 0;
    const values = Array.from(shipped.row("offsets", origin), (ticks) => base + ticks * tick);
    const starts = range(0, replay.horizon - 1).map((step) => step * columns);
    return {
      point: starts.map((start) => values[start]),
      quantiles: starts.map((start) => values.slice(start + 1, start + columns)),
    };
  };
}

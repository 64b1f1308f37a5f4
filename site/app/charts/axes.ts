/** The axes of a chart of rows, as the page and the playground both draw them. */

import uPlot from "uplot";
import type { Clock } from "../clock";
import { formatTick } from "../numbers";
import { colour, FONT } from "./theme";
import { type Tick, timeTicks } from "./ticks";

const style = () => ({ font: FONT, stroke: colour("muted"), ticks: { show: false } });

export function timeAxis(
  clock: Clock,
  times: () => Float64Array,
  label = (tick: Tick) => tick.label,
): uPlot.Axis {
  let ticks: Tick[] = [];
  return {
    ...style(),
    size: 26,
    grid: { show: false },
    splits: (plot, _, first, last) => {
      const width = plot.bbox.width / uPlot.pxRatio;
      const margin = (last - first) * (24 / width);
      const all = timeTicks(clock, times(), { first, last, count: Math.max(2, width / 68) });
      ticks = all.filter(({ row }) => row < last - margin);
      return ticks.map(({ row }) => row);
    },
    values: () => ticks.map(label),
  };
}

export function valueAxis(isSigned = () => false): uPlot.Axis {
  return {
    ...style(),
    space: (_, _axis, _low, _high, height) => Math.min(44, height / 5), // so two marks or more
    grid: { stroke: colour("rule"), width: 1 },
    size: (_, labels) => 12 + 7 * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
    values: (_, splits, _axis, _space, step) => splits.map((x) => formatTick(x, step, isSigned())),
  };
}

/**
 * The ends of a value axis. `unit` is the size of a usual error. The bands of a constant are far
 * narrower than that, and uPlot would never finish marking them.
 */
export function padded(values: (number | null)[], unit: number): [number, number] {
  const known = values.filter((value): value is number => Number.isFinite(value));
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const margin = high - low > unit / 100 ? (high - low) * 0.05 : unit;
  return [low - margin, high + margin];
}

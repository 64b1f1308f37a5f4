/** One forecast with its bands, after the rows that led to it. */

import uPlot from "uplot";
import { colour, FONT, onAppearanceChange } from "../app/charts/theme";
import { timeTicks } from "../app/charts/ticks";
import type { Clock } from "../app/clock";
import { formatTick, range } from "../app/numbers";
import type { Replayed, Trial } from "./trial";

/** The quantiles at the ends of the 90, 80 and 50% bands. */
const BAND_ENDS = [0, 6, 1, 5, 2, 4];

export class FanChart {
  private plot: uPlot | null = null;
  private redraw = () => {};

  constructor(private readonly box: HTMLElement) {
    onAppearanceChange(box, () => this.redraw());
  }

  draw(trial: Trial, clock: Clock, shown: Replayed): void {
    this.redraw = () => this.draw(trial, clock, shown);
    this.plot?.destroy();
    this.plot = null;
    if (!this.box.clientWidth) return;
    const { origin, forecast, naive } = shown;
    const before = Math.max(trial.horizon * (this.box.clientWidth < 500 ? 2 : 4), 24);
    const rows = range(Math.max(0, origin - before), origin + trial.horizon);
    const actual = rows.map((row) =>
      Number.isFinite(trial.actual[row]) ? trial.actual[row] : null,
    );
    // Each starts from the last value, so that one step is a line too.
    const trace = (steps: number[]) =>
      rows.map((row) =>
        row === origin && steps.length ? trial.actual[row] : (steps[row - origin - 1] ?? null),
      );
    const ends = BAND_ENDS.map((level) => trace(forecast.quantiles.map((step) => step[level])));
    const data: uPlot.AlignedData = [rows, ...ends, trace(naive), trace(forecast.point), actual];
    this.plot = new uPlot(this.options(trial, clock, origin), data, this.box);
  }

  private options(trial: Trial, clock: Clock, origin: number): uPlot.Options {
    const { clientWidth: width, clientHeight: height } = this.box;
    const axis = { font: FONT, stroke: colour("muted"), ticks: { show: false } };
    const ticks = ({ scales: { x } }: uPlot) => {
      const [first, last] = [x.min ?? 0, x.max ?? 0];
      const inside = last - ((last - first) * 28) / width;
      return timeTicks(clock, trial.times, { first, last, count: Math.max(2, width / 90) }).filter(
        ({ row }) => row < inside,
      );
    };
    const lines: uPlot.Series[] = [
      ...BAND_ENDS.map(() => ({ width: 0 })),
      { stroke: colour("rival"), width: 1.5, dash: [5 * uPlot.pxRatio, 3 * uPlot.pxRatio] },
      { stroke: colour("model"), width: 2 },
      { stroke: colour("ink"), width: 1.6 },
    ];
    const shadeAhead = (plot: uPlot) => {
      const { ctx, bbox } = plot;
      const left = plot.valToPos(origin, "x", true);
      ctx.save();
      ctx.fillStyle = colour("wash");
      ctx.fillRect(left, bbox.top, bbox.left + bbox.width - left, bbox.height);
      ctx.restore();
    };
    return {
      width,
      height,
      padding: [8, 0, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false }, y: { range: (_, low, high) => padded(low, high) } },
      axes: [
        {
          ...axis,
          size: 26,
          grid: { show: false },
          splits: (plot) => ticks(plot).map(({ row }) => row),
          values: (plot) =>
            ticks(plot).map((x) => (clock.settings.numbered ? trial.written[x.row] : x.label)),
        },
        {
          ...axis,
          space: 44,
          grid: { stroke: colour("rule"), width: 1 },
          size: (_, labels) => 14 + 7 * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
          values: (_, splits, _axis, _space, step) => splits.map((x) => formatTick(x, step, false)),
        },
      ],
      series: [{}, ...lines.map((line) => ({ ...line, points: { show: false } }))],
      bands: [1, 3, 5].map((low) => ({ series: [low + 1, low], fill: colour("model", 0.13) })),
      hooks: { drawClear: [shadeAhead] },
    };
  }
}

/** The bands of a constant are a rounding error wide, which is too fine for uPlot to mark. */
function padded(low: number, high: number): uPlot.Range.MinMax {
  const least = high - low < 1e-5 * Math.abs(high) ? 0.1 * Math.abs(high) : 0;
  return uPlot.rangeNum(low - least, high + least, 0.1, true);
}

/** One forecast with its bands, after the rows that led to it. */

import uPlot from "uplot";
import { padded, timeAxis, valueAxis } from "../app/charts/axes";
import { colour, onAppearanceChange } from "../app/charts/theme";
import type { Clock } from "../app/clock";
import { range } from "../app/numbers";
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
      scales: {
        x: { time: false },
        y: {
          range: (_, low, high) => padded([low, high], trial.best.mae || Math.abs(high) / 100 || 1),
        },
      },
      axes: [
        timeAxis(
          clock,
          () => trial.times,
          ({ row, label }) => (clock.settings.numbered ? String(trial.written[row]) : label),
        ),
        valueAxis(),
      ],
      series: [{}, ...lines.map((line) => ({ ...line, points: { show: false } }))],
      bands: [1, 3, 5].map((low) => ({ series: [low + 1, low], fill: colour("model", 0.13) })),
      hooks: { drawClear: [shadeAhead] },
    };
  }
}

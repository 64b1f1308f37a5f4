/** The main chart: the input window, the forecast fan and what then happened. */

import uPlot from "uplot";
import type { Clock } from "../clock";
import { counted, decimalsFor, formatNumber, range } from "../numbers";
import type { Scene } from "../scene";
import { colour, FONT, onAppearanceChange } from "./theme";
import { timeTicks } from "./ticks";
import { actualTraces, bandCount, forecastTraces } from "./traces";

const BAND_OPACITY = [0.13, 0.11, 0.16];
const DASHES = [
  [5, 3],
  [2, 3],
  [9, 3, 2, 3],
];

/** What "Beat the model" changes on the chart. */
export interface Round {
  hidden: boolean;
  guess: { row: number; value: number } | null;
}

export class DetailChart {
  private plot: uPlot | null = null;
  private shown: { scene: Scene; round: Round } | null = null;
  private lineNames = "";

  constructor(
    private readonly box: HTMLElement,
    private readonly clock: Clock,
    /** The custom property that holds a model's colour. */
    private readonly colourOf: (model: string) => string,
  ) {
    onAppearanceChange(box, () => {
      this.lineNames = "";
      if (this.shown) this.draw(this.shown.scene, this.shown.round);
    });
  }

  draw(scene: Scene, round: Round): void {
    this.shown = { scene, round };
    const data: uPlot.AlignedData = [
      range(scene.first, scene.last),
      ...scene.lines.flatMap((line) => forecastTraces(scene, line, round.hidden)),
      ...actualTraces(scene, round.hidden),
    ];
    const lineNames = scene.lines.map(({ name }) => name).join("/");
    if (this.plot && lineNames === this.lineNames) {
      this.plot.setData(data);
      return;
    }
    this.plot?.destroy();
    this.plot = new uPlot(this.options(this.shown), data, this.box);
    this.lineNames = lineNames;
  }

  clear(): void {
    this.plot?.destroy();
    this.plot = this.shown = null;
  }

  /** The row and the plotted value under a pointer. */
  locate({ clientX, clientY }: MouseEvent): { row: number; value: number } {
    const { left, top } = this.plot?.over.getBoundingClientRect() ?? new DOMRect();
    return {
      row: this.plot?.posToVal(clientX - left, "x") ?? Number.NaN,
      value: this.plot?.posToVal(clientY - top, "y") ?? Number.NaN,
    };
  }

  private options(initial: { scene: Scene; round: Round }): uPlot.Options {
    const now = () => this.shown ?? initial;
    const axis = { font: FONT, stroke: colour("muted"), ticks: { show: false } };
    let labels: string[] = [];
    return {
      width: this.box.clientWidth,
      height: this.box.clientHeight,
      padding: [22, 0, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      pxAlign: false,
      scales: {
        x: { time: false },
        y: { range: (_, low, high) => padded(now().scene, low, high) },
      },
      axes: [
        {
          ...axis,
          size: 26,
          grid: { show: false },
          splits: (plot, _, first, last) => {
            const count = Math.max(2, plot.width / 95);
            const margin = (last - first) * (24 / plot.width);
            const ticks = timeTicks(this.clock, now().scene.series.times, { first, last, count });
            const inside = ticks.filter(({ row }) => row < last - margin);
            labels = inside.map(({ label }) => label);
            return inside.map(({ row }) => row);
          },
          values: () => labels,
        },
        {
          ...axis,
          space: 44,
          grid: { stroke: colour("rule"), width: 1 },
          size: (_, values) => 12 + 7 * Math.max(3, ...(values ?? []).map(({ length }) => length)),
          values: (_, splits, _axis, _space, step) => {
            const decimals = Math.max(0, decimalsFor(step * 100)) + Number(isQuarter(step));
            const signed = now().scene.view.show === "changes";
            return splits.map((value) => formatNumber(value, decimals, signed));
          },
        },
      ],
      ...this.seriesOf(initial.scene),
      hooks: {
        drawClear: [(plot) => shadeWindow(plot, now().scene)],
        draw: [(plot) => markForecast(plot, now().scene, now().round)],
      },
    };
  }

  private seriesOf(scene: Scene): Pick<uPlot.Options, "series" | "bands"> {
    const series: uPlot.Series[] = [{}];
    const bands: uPlot.Band[] = [];
    const add = (style: uPlot.Series) => series.push({ points: { show: false }, ...style }) - 1;
    scene.lines.forEach((line, index) => {
      const chosen = index === 0;
      const stroke = colour(chosen ? "model" : this.colourOf(line.name));
      const dash = chosen ? [] : DASHES[(index - 1) % DASHES.length];
      const scaled = dash.map((length) => length * uPlot.pxRatio);
      add({ stroke, width: chosen ? 2 : 1.5, dash: scaled, spanGaps: true });
      for (let band = 0; band < bandCount(scene, line); band++) {
        const edge = { stroke: chosen ? "transparent" : stroke, width: 0.6, spanGaps: true };
        const [low, high] = [add(edge), add(edge)];
        if (chosen) bands.push({ series: [high, low], fill: colour("model", BAND_OPACITY[band]) });
      }
    });
    add({ stroke: colour("ink"), width: 1.6 });
    add({ stroke: colour("ink", 0.55), width: 1.6 });
    return { series, bands };
  }
}

/** Steps such as 2.5 and 0.025 need one more decimal than their size suggests. */
function isQuarter(step: number): boolean {
  return step < 10 && step.toExponential(1).startsWith("2.5");
}

function padded(scene: Scene, low: number | null, high: number | null): [number, number] {
  const margin = Math.max(((high ?? 0) - (low ?? 0)) * 0.06, scene.series.units[scene.target] / 2);
  return [(low ?? 0) - margin, (high ?? 0) + margin];
}

/** Runs `paint` in CSS pixels, with the plotting area's edges and its scales. */
function painting(plot: uPlot, paint: (tools: Tools) => void): void {
  const ratio = uPlot.pxRatio;
  const { ctx: pen, bbox } = plot;
  pen.save();
  pen.scale(ratio, ratio);
  pen.font = FONT;
  pen.textBaseline = "alphabetic";
  pen.setLineDash([]);
  paint({
    pen,
    left: bbox.left / ratio,
    top: bbox.top / ratio,
    height: bbox.height / ratio,
    x: (row) => plot.valToPos(row, "x", true) / ratio,
    y: (value) => plot.valToPos(value, "y", true) / ratio,
  });
  pen.restore();
}

interface Tools {
  pen: CanvasRenderingContext2D;
  left: number;
  top: number;
  height: number;
  x: (row: number) => number;
  y: (value: number) => number;
}

function shadeWindow(plot: uPlot, scene: Scene): void {
  painting(plot, ({ pen, left, top, height, x }) => {
    const windowStart = scene.series.windowStart(scene.origin);
    const [start, end] = [Math.max(left, x(windowStart)), x(scene.origin)];
    pen.fillStyle = colour("wash");
    pen.fillRect(start, 0, end - start, top + height);
    pen.fillStyle = colour("muted");
    pen.fillRect(end - 0.5, 0, 1, top + height);
    pen.textAlign = "right";
    const length = counted(scene.origin - windowStart + 1, "step");
    pen.fillText(`${windowStart < scene.first ? "← " : ""}Input window, ${length}`, end - 8, 15);
    pen.textAlign = "left";
    pen.fillText(plot.width - end > 130 ? "What then happened" : "Next", end + 8, 15);
  });
}

/** Marks the end of the forecast with its bands, the outcome and the visitor's guess. */
function markForecast(plot: uPlot, scene: Scene, { hidden, guess }: Round): void {
  const { point, quantiles } = scene.lines[0].forecast;
  const row = scene.firstForecast + point.length - 1;
  painting(plot, ({ pen, x, y }) => {
    const height = (at: number, value: number) => y(value - scene.reference(at));
    const dot = (at: number, value: number, fill: string, radius: number) => {
      pen.beginPath();
      pen.arc(x(at), height(at, value), radius, 0, 2 * Math.PI);
      pen.fillStyle = colour(fill);
      pen.strokeStyle = colour("surface");
      pen.lineWidth = 3;
      pen.stroke();
      pen.fill();
    };
    if (!hidden) {
      const ends = quantiles[point.length - 1].map((value) => height(row, value));
      for (const band of [0, 1, 2]) {
        pen.fillStyle = colour("model", 0.27);
        pen.fillRect(x(row) - 4, ends[6 - band], 8, ends[band] - ends[6 - band]);
      }
      dot(row, point[point.length - 1], "model", 4.5);
      dot(row, scene.actual(row), "ink", 3.5);
    }
    if (guess) dot(guess.row, guess.value, "guess", 6);
  });
}

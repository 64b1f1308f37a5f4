/** The main chart: the input window, the forecast fan and what then happened. */

import uPlot from "uplot";
import type { Clock } from "../clock";
import { range } from "../numbers";
import type { Scene } from "../scene";
import {
  arrangeKey,
  CAPTION_HEIGHT,
  type Key,
  markForecast,
  type Round,
  shadeWindow,
} from "./annotations";
import { padded, timeAxis, valueAxis } from "./axes";
import { colour, onAppearanceChange } from "./theme";
import { actualTraces, bandCount, forecastTraces, whatIfTraces } from "./traces";

const BAND_OPACITY = [0.13, 0.11, 0.16];
/** They tell overlays apart where colours do not. */
const DASHES = [
  [5, 3],
  [2, 3],
  [9, 3, 2, 3],
];

export class DetailChart {
  private plot: uPlot | null = null;
  private shown: { scene: Scene; round: Round } | null = null;
  private lineNames = "";
  private heldScale: [number, number] | null = null;
  /** Called when the rows have their places. */
  onDraw: (scene: Scene) => void = () => {};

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
      ...whatIfTraces(scene),
    ];
    // The forecast ahead may lack a band that the same line has in the replay.
    const lineNames = [...scene.lines.map(({ name }) => name), data.length, !scene.whatIf].join(
      "/",
    );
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

  /** While a value is dragged, the axis must not move under the pointer. */
  holdScale(isHeld: boolean): void {
    const { min = 0, max = 1 } = this.plot?.scales.y ?? {};
    this.heldScale = isHeld ? [min, max] : null;
    if (this.shown) this.draw(this.shown.scene, this.shown.round);
  }

  /** In pixels from the chart's left edge. */
  leftOf(row: number): number {
    return (this.plot?.valToPos(row, "x", true) ?? 0) / uPlot.pxRatio;
  }

  /** The row and the plotted value under a pointer, and whether it is off the axes and the key. */
  locate({ clientX, clientY }: MouseEvent): { row: number; value: number; isInside: boolean } {
    const { left, top, bottom } = this.plot?.over.getBoundingClientRect() ?? new DOMRect();
    return {
      isInside: clientX >= left && clientY >= top && clientY <= bottom,
      row: this.plot?.posToVal(clientX - left, "x") ?? Number.NaN,
      value: this.plot?.posToVal(clientY - top, "y") ?? Number.NaN,
    };
  }

  private options(initial: { scene: Scene; round: Round }): uPlot.Options {
    const now = () => this.shown ?? initial;
    const keys = initial.scene.lines.map(({ name }, index) => ({
      name,
      stroke: colour(index ? this.colourOf(name) : "model"),
      dash: index ? DASHES[(index - 1) % DASHES.length] : [],
    }));
    const actual = { name: "actual", stroke: colour("ink"), dash: [] };
    const whatIf = { name: "edited", stroke: colour("guess"), dash: [] };
    const key = arrangeKey(
      [actual, ...keys, ...(initial.scene.whatIf ? [whatIf] : [])],
      this.box.clientWidth,
    );
    const longHorizon = initial.scene.lines[0].forecast.point.length > 1;
    return {
      width: this.box.clientWidth,
      height: this.box.clientHeight,
      padding: [key.height + CAPTION_HEIGHT, 0, 0, 0],
      legend: { show: false },
      cursor: { show: longHorizon, y: false, points: { show: false }, drag: { x: false } },
      pxAlign: false,
      scales: {
        x: { time: false },
        y: {
          range: (_, low, high) => {
            const { scene, round } = now();
            return this.heldScale ?? padded([low, high, ...round.reach], scene.unit);
          },
        },
      },
      axes: [
        timeAxis(this.clock, () => now().scene.times),
        valueAxis(() => now().scene.view.show === "changes"),
      ],
      ...seriesOf(initial.scene, keys),
      hooks: {
        drawClear: [(plot) => shadeWindow(plot, now().scene)],
        draw: [
          (plot) => markForecast(plot, now().scene, now().round),
          key.paint,
          (plot) => plot === this.plot && this.onDraw(now().scene),
        ],
      },
    };
  }
}

/** In the order of the chart's data: each line with the ends of its bands, the actual, "What if". */
function seriesOf(scene: Scene, keys: Key[]): Pick<uPlot.Options, "series" | "bands"> {
  const series: uPlot.Series[] = [{}];
  const bands: uPlot.Band[] = [];
  const add = (style: uPlot.Series) => series.push({ points: { show: false }, ...style }) - 1;
  keys.forEach(({ stroke, dash }, index) => {
    const chosen = index === 0;
    const scaled = dash.map((length) => length * uPlot.pxRatio);
    add({ stroke, width: chosen ? 2 : 1.5, dash: scaled });
    for (let band = 0; band < bandCount(scene, scene.lines[index]); band++) {
      const edge = chosen ? { width: 0 } : { stroke, width: 0.7, alpha: 0.55 };
      const [low, high] = [add(edge), add(edge)];
      if (chosen) bands.push({ series: [high, low], fill: colour("model", BAND_OPACITY[band]) });
    }
  });
  for (const stroke of [colour("ink"), colour("ink", 0.7)]) {
    add({ stroke, width: 1.6, points: { show: false, size: 3, fill: stroke, filter: loneRows } });
  }
  if (scene.whatIf?.forecast) {
    const stroke = colour("guess");
    for (const width of [1.6, 2.2]) add({ stroke, width });
    const [low, high] = [0, 1].map(() => add({ stroke, width: 0.8, alpha: 0.7 }));
    bands.push({ series: [high, low], fill: colour("guess", 0.08) });
  }
  return { series, bands };
}

/** A value between two gaps has no line, and so gets a dot. */
function loneRows(plot: uPlot, series: number): number[] {
  const values = plot.data[series];
  const absent = (index: number) => values[index] === null;
  return range(1, values.length - 2).filter((i) => absent(i - 1) && !absent(i) && absent(i + 1));
}

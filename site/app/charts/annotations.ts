/** What is painted around the detail chart's lines. */

import uPlot from "uplot";
import { counted } from "../numbers";
import { latestValues, rowOfStep, type Scene, stepInFocus } from "../scene";
import { colour, FONT } from "./theme";

const KEY_ROW = 17;
/** Room above the plotting area for the words on the window. */
export const CAPTION_HEIGHT = 20;

/** How a line is drawn, and what it is called. */
export interface Key {
  name: string;
  stroke: string;
  dash: number[];
}

/** What "Beat the model" changes on the chart. */
export interface Round {
  hidden: boolean;
  guess: { row: number; value: number } | null;
  /** Plotted values that the axis must reach, so that any guess on the slider is in sight. */
  reach: number[];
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

export function shadeWindow(plot: uPlot, scene: Scene): void {
  painting(plot, ({ pen, left, top, height, x }) => {
    const { windowStart } = scene;
    const [start, end] = [Math.max(left, x(windowStart)), x(scene.origin)];
    const roof = top - CAPTION_HEIGHT;
    pen.fillStyle = colour("wash");
    pen.fillRect(start, roof, end - start, height + CAPTION_HEIGHT);
    pen.fillStyle = colour("muted");
    pen.fillRect(end - 0.5, roof, 1, height + CAPTION_HEIGHT);
    pen.textAlign = "right";
    const length = counted(scene.origin - windowStart + 1, "step");
    const input = `${windowStart < scene.first ? "← " : ""}Input window${end - left > 170 ? `, ${length}` : ""}`;
    pen.fillText(scene.ahead ? "So far" : input, end - 8, roof + 15);
    pen.textAlign = "left";
    const room = plot.width - end;
    const outcome = room > 130 ? "What then happened" : "Outcome";
    if (room > 64) pen.fillText(scene.ahead ? "Forecast" : outcome, end + 8, roof + 15);
  });
}

/** Marks the step in focus with its bands, the outcome and the visitor's guess. */
export function markForecast(plot: uPlot, scene: Scene, { hidden, guess }: Round): void {
  const { point, quantiles } = scene.lines[0].forecast;
  const step = stepInFocus(scene);
  const row = scene.firstForecast + step;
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
      const ends = quantiles[step].map((value) => height(row, value));
      for (const band of [0, 1, 2]) {
        pen.fillStyle = colour("model", 0.27);
        pen.fillRect(x(row) - 4, ends[6 - band], 8, ends[band] - ends[6 - band]);
      }
      dot(row, point[step], "model", 4.5);
      dot(row, scene.actual(row), "ink", 3.5);
    }
    const latest = scene.view.asking ? latestValues(scene) : undefined;
    const radius = Math.min(4, Math.max(2, (x(1) - x(0)) / 2.5));
    latest?.steps.forEach((step, i) => {
      dot(rowOfStep(scene, step), latest.values[i], "guess", step ? radius : 5);
    });
    if (scene.whatIf?.forecast) dot(row, scene.whatIf.forecast.point[step], "guess", 4.5);
    if (guess) dot(guess.row, guess.value, "guess", 6);
  });
}

/** Lays a key out along the top, in as many rows as `width` needs. */
export function arrangeKey(keys: Key[], width: number) {
  const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  ruler.font = FONT;
  let [x, y] = [0, 0];
  const placed = keys.map((key) => {
    const length = 23 + ruler.measureText(key.name).width;
    if (x > 0 && x + length > width) [x, y] = [0, y + KEY_ROW];
    const place = { ...key, x, y };
    x += length + 14;
    return place;
  });
  const paint = (plot: uPlot) =>
    painting(plot, ({ pen }) => {
      pen.textAlign = "left";
      pen.lineWidth = 2;
      for (const { name, stroke, dash, x, y } of placed) {
        pen.fillStyle = pen.strokeStyle = stroke;
        pen.setLineDash(dash);
        pen.stroke(new Path2D(`M${x} ${y + 8}h18`));
        pen.fillText(name, x + 23, y + 12, width - 23);
      }
    });
  return { height: y + KEY_ROW + 3, paint };
}

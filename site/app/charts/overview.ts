/** The whole test period: the series, and above or below a line, who forecast it better. */

import { columnOf } from "../../forecaster/packing";
import { clamp } from "../numbers";
import type { Panel } from "../player";
import type { Scene } from "../scene";
import { colour, freshCanvas, onAppearanceChange } from "./theme";

/** Gains are shares of the baseline's mean error. */
const SMALLEST_REACH = 0.02;

export function overviewChart(canvas: HTMLCanvasElement): Panel {
  let shown: Scene | null = null;
  const subject = (scene: Scene | null) =>
    scene && [scene.series.name, scene.target, scene.view.model, scene.view.game].join("/");
  onAppearanceChange(canvas, () => shown && paint(canvas, shown));
  return {
    draw(scene) {
      if (subject(scene) !== subject(shown)) paint(canvas, scene);
      shown = scene;
    },
  };
}

function paint(canvas: HTMLCanvasElement, scene: Scene): void {
  const { pen, width, height } = freshCanvas(canvas);
  if (!scene.isTested) return;
  const column = (name: string) => columnOf(scene.series.table(name), scene.target);
  const [levels, gains] = [column("level"), column(`gain/${scene.view.model}`)];
  const slice = width / levels.length;

  const known = levels.filter(Number.isFinite);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  levels.forEach((level, i) => {
    pen.lineTo((i + 0.5) * slice, 4 + height * 0.5 * (1 - (level - low) / (high - low || 1)));
  });
  pen.strokeStyle = colour("muted");
  pen.lineJoin = "round";
  pen.stroke();

  // One wild slice must not flatten the rest, and a difference of nothing must look like nothing.
  const sizes = gains.map(Math.abs).sort();
  const reach = Math.max(sizes[Math.floor(sizes.length * 0.97)], SMALLEST_REACH);
  const axis = Math.round(height * 0.79);
  gains.forEach((gain, i) => {
    pen.fillStyle = colour(gain > 0 ? "model" : "rival", 0.85);
    pen.fillRect(i * slice, axis, slice * 0.8, -clamp(gain / reach, -1, 1) * height * 0.18);
  });
  pen.fillStyle = colour("muted", 0.4);
  pen.fillRect(0, axis - 0.5, width, 1);
}

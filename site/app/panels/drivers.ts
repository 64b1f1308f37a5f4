/** The input window, and what in it drove the forecast. It works only while it is in sight. */

import { paintInputs } from "../charts/inputs";
import { onAppearanceChange } from "../charts/theme";
import type { Clock } from "../clock";
import type { Replay } from "../data/replay";
import { element, setText } from "../dom";
import { inputMask, shift, stretches, stretchMask } from "../forecast/drivers";
import type { Forecaster } from "../forecast/forecaster";
import { formatNumber } from "../numbers";
import type { Panel, Player } from "../player";
import type { Scene } from "../scene";

export function driversPanel(
  player: Player,
  replay: Replay,
  forecaster: Forecaster,
  clock: Clock,
): Panel {
  const box = element("div", "drivers");
  const canvas = element("canvas", "input-map");
  const summary = element("p", "drivers-summary");
  const inputBars = [...element("div", "input-bars").children] as HTMLElement[];
  const stretchBars = [...element("div", "stretch-bars").children] as HTMLElement[];
  const inputs = replay.inputs.length;
  let inSight = false;
  let shown: Scene | null = null;

  function paint({ series, origin, rows }: Scene): void {
    const start = series.windowStart(origin);
    paintInputs(canvas, rows.features(start, origin), inputs);
    setText(element("span", "window-start"), clock.label(series.times[start]));
    setText(element("span", "window-end"), clock.label(series.times[origin]));
  }

  function showShifts(bars: HTMLElement[], shifts: number[]): void {
    const total = shifts.reduce((sum, size) => sum + size, 0) || 1;
    const largest = Math.max(...shifts) || 1;
    bars.forEach((bar, i) => {
      bar.hidden = i >= shifts.length;
      bar.style.setProperty("--size", String((shifts[i] ?? 0) / largest));
      setText(bar, `${formatNumber((100 * shifts[i]) / total, 0)}%`);
    });
  }

  onAppearanceChange(canvas, () => player.scene && paint(player.scene));
  new IntersectionObserver((entries) => {
    inSight = entries[entries.length - 1].isIntersecting;
    if (inSight && player.scene) player.update();
  }).observe(box);

  return {
    draw(scene) {
      if (scene === shown) return;
      shown = scene;
      box.dataset.state = "waiting";
      setText(summary, player.playing ? "Pause to see what drove a forecast." : "Working it out…");
      if (inSight) paint(scene);
    },

    async *elaborate(scene) {
      if (!inSight) return;
      const parts = stretches(scene.origin - scene.series.windowStart(scene.origin) + 1);
      const masks = [
        ...replay.inputs.map((_, input) => inputMask(input, inputs)),
        ...parts.map((part) => stretchMask(part, inputs)),
      ];
      const shifts: number[] = [];
      for (const alter of masks) {
        const masked = await forecaster.forecast(scene, scene.target, { alter });
        shifts.push(shift(scene.lines[0].forecast, masked));
        yield;
      }
      const [byInput, byStretch] = [shifts.slice(0, inputs), shifts.slice(inputs)];
      showShifts(inputBars, byInput);
      showShifts(stretchBars, byStretch);
      setText(summary, describe(replay.inputs, byInput, parts, byStretch));
      box.dataset.state = "done";
    },
  };
}

function describe(
  inputs: string[],
  byInput: number[],
  parts: [number, number][],
  byStretch: number[],
): string {
  const largest = (shifts: number[]) => shifts.indexOf(Math.max(...shifts));
  if (!(Math.max(...byInput) > 0)) return "No one input moves this forecast.";
  const rows = parts[parts.length - 1][1];
  const [first, end] = parts[largest(byStretch)];
  const when =
    end === rows
      ? `the latest ${rows - first === 1 ? "step" : `${rows - first} steps`}`
      : `the rows ${rows - end} to ${rows - first - 1} steps back`;
  return `It leans most on ${inputs[largest(byInput)]}, and on ${when}.`;
}

/** The input window, and what in it drove the forecast. It works only while it is in sight. */

import { paintInputs } from "../charts/inputs";
import { onAppearanceChange } from "../charts/theme";
import type { Clock } from "../clock";
import type { Replay } from "../data/replay";
import { element, setText } from "../dom";
import { explain } from "../explanation";
import { inputMask, type Shift, shift, stretches, stretchMask } from "../forecast/drivers";
import type { Forecaster } from "../forecast/forecaster";
import { decimalsFor, formatNumber } from "../numbers";
import type { Panel, Player } from "../player";
import type { Scene } from "../scene";

export function driversPanel(
  player: Player,
  replay: Replay,
  forecaster: Forecaster,
  clock: Clock,
  units: string[],
): Panel {
  const box = element("div", "drivers");
  const canvas = element("canvas", "input-map");
  const summary = element("p", "drivers-summary");
  const inputBars = [...element("div", "input-bars").children] as HTMLElement[];
  const stretchBars = [...element("div", "stretch-bars").children] as HTMLElement[];
  const inputs = replay.inputs.length;
  let inSight = false;
  let shown: Scene | null = null;

  function paint({ series, origin, rows, view }: Scene): void {
    const subject = replay.instruments.length > 1 ? `${series.name}, ${view.target}` : view.target;
    const from = clock.label(series.times[origin]);
    setText(element("span", "drivers-subject"), `: ${subject}, by ${view.model}, from ${from}`);
    const start = series.windowStart(origin);
    paintInputs(canvas, rows.features(start, origin), inputs);
    setText(element("span", "window-start"), clock.label(series.times[start]));
    setText(element("span", "window-end"), clock.label(series.times[origin]));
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
      const shifts: Shift[] = [];
      for (const alter of masks) {
        const masked = await forecaster.forecast(scene, scene.target, { alter });
        shifts.push(shift(scene.lines[0].forecast, masked));
        yield;
      }
      const typicalError = scene.series.units[scene.target];
      const { sentence, byInput, byStretch, fullSize } = explain({
        inputs: replay.inputs,
        stretches: parts,
        shifts,
        typicalError,
        units: units[scene.target],
      });
      showSizes(inputBars, byInput, fullSize, decimalsFor(typicalError));
      showSizes(stretchBars, byStretch, fullSize, decimalsFor(typicalError));
      setText(summary, sentence);
      box.dataset.state = "done";
    },
  };
}

function showSizes(bars: HTMLElement[], sizes: number[], fullSize: number, decimals: number): void {
  const longest = formatNumber(fullSize, decimals).length;
  bars.forEach((bar, i) => {
    bar.hidden = i >= sizes.length;
    bar.classList.toggle("largest", i === sizes.indexOf(Math.max(...sizes)));
    bar.style.setProperty("--size", String((sizes[i] ?? 0) / fullSize));
    bar.style.setProperty("--figure", `${longest + 1}ch`);
    setText(bar, formatNumber(sizes[i], decimals));
  });
}

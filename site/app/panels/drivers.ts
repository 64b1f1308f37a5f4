/** The inputs, and which of them drove the forecast. It works only while it is in sight. */

import type { Group } from "../../forecaster/forecaster";
import { paintInputs } from "../charts/inputs";
import { onAppearanceChange } from "../charts/theme";
import type { Clock } from "../clock";
import type { Replay } from "../data/replay";
import { element, setText } from "../dom";
import { explain } from "../explanation";
import { type Shift, shift, stretches } from "../forecast/drivers";
import { decimalsFor, formatNumber } from "../numbers";
import type { Panel, Player } from "../player";
import type { Scene } from "../scene";

export function driversPanel(player: Player, replay: Replay, clock: Clock): Panel {
  const box = element("div", "drivers");
  const canvas = element("canvas", "input-map");
  const summary = element("p", "drivers-summary");
  const [names, inputBars] = [element("div", "input-names"), element("div", "input-bars")];
  const stretchBars = [...element("div", "stretch-bars").children] as HTMLElement[];
  let inSight = false;
  let shown: Scene | null = null;
  let painted: Group[] = [];
  let isPainting = false;

  async function paint(scene: Scene): Promise<Group[]> {
    const { series, times, origin, windowStart, view } = scene;
    const runner = await scene.runner();
    const groups = await runner.models.groups(runner.name, runner.at);
    const subject = replay.seriesCount > 1 ? `${series.name}, ${view.target}` : view.target;
    const from = clock.label(times[origin]);
    setText(element("span", "drivers-subject"), `: ${subject}, by ${runner.name}, from ${from}`);
    setText(element("span", "window-start"), clock.label(times[windowStart]));
    setText(element("span", "window-end"), from);
    if (groups.map(({ name }) => name).join() !== painted.map(({ name }) => name).join()) {
      names.replaceChildren(...groups.map(({ name }) => span(name)));
      inputBars.replaceChildren(...groups.map(() => span("")));
      box.style.setProperty("--inputs", String(groups.length));
    }
    box.classList.toggle("no-window", !hasWindow(groups));
    painted = groups;
    paintInputs(canvas, groups);
    return groups;
  }

  onAppearanceChange(canvas, () => paintInputs(canvas, painted));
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
      if (!inSight || !player.playing || isPainting) return;
      isPainting = true;
      const done = () => {
        isPainting = false;
      };
      paint(scene).then(done, done); // the next forecast would meet the same failure, and show it
    },

    async *elaborate(scene) {
      if (!inSight) return;
      const groups = await paint(scene);
      yield;
      const inputs = groups.map(({ name }) => name);
      const parts = hasWindow(groups) ? stretches(scene.origin - scene.windowStart + 1) : [];
      const masks = [
        ...inputs.map((group) => ({ group })),
        ...parts.map((stretch) => ({ stretch })),
      ];
      const { name, models, at } = await scene.runner();
      const shifts: Shift[] = [];
      for (const mask of masks) {
        const masked = await models.forecast(name, at, scene.target, { mask });
        shifts.push(shift(scene.lines[0].forecast, masked));
        yield;
      }
      const typicalError = scene.series.units[scene.target];
      const { sentence, byInput, byStretch, fullSize } = explain({
        inputs,
        stretches: parts,
        shifts,
        typicalError,
        units: replay.units[scene.target],
      });
      const decimals = decimalsFor(typicalError);
      showSizes([...inputBars.children] as HTMLElement[], byInput, fullSize, decimals);
      showSizes(stretchBars, byStretch, fullSize, decimals);
      setText(summary, sentence);
      box.dataset.state = "done";
    },
  };
}

function hasWindow(groups: Group[]): boolean {
  return groups.some(({ window }) => window.length > 0);
}

function span(text: string): HTMLElement {
  return Object.assign(document.createElement("span"), { textContent: text, title: text });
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

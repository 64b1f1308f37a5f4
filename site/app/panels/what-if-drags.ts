/** "What if" by mouse or finger: painting an input's steps, and dragging the latest values. */

import { locateInStrip } from "../charts/strip";
import type { Dial } from "../dial";
import { element, followPointer, isPress } from "../dom";
import type { Change } from "../forecast/changes";
import { clamp, range } from "../numbers";
import type { Page } from "../page";
import { latestValues, rowOfStep } from "../scene";

/** Each step that is painted lengthens the link, and hosts refuse a very long one. */
const MOST_PAINTED = 168;
/** A finger cannot choose among values that lie fewer pixels apart, and so takes the last. */
const FINGER = 12;

export function paintOnStrip(
  strip: HTMLElement,
  shown: () => Dial | null,
  change: (...made: Change[]) => void,
  choose: (what: Partial<Change>) => void,
): void {
  strip.addEventListener("pointerdown", (down) => {
    const dial = shown();
    if (!dial || !isPress(down)) return;
    const { column, steps, values } = dial.lever;
    let { index: before } = locateInStrip(strip, dial, down);
    if (dial.kind === "category" || steps.length > MOST_PAINTED) {
      choose({ column, step: steps[before] });
      return;
    }
    const flipped = values[before] > 0 ? "0" : "1";
    const paint = (event: PointerEvent) => {
      const { index, value: height } = locateInStrip(strip, dial, event);
      const value = dial.kind === "flag" ? flipped : dial.spell(height);
      // A quick hand skips steps.
      const skipped = range(Math.min(before, index) + 1, Math.max(before, index) - 1);
      change(...[...skipped, index].map((i) => ({ column, step: steps[i], value })));
      before = index;
    };
    paint(down);
    followPointer(strip, down, paint);
  });
}

export function dragLatestValues({ player, chart }: Page, change: (made: Change) => void): void {
  const handle = element("div", "latest-values");
  chart.onDraw = (scene) => {
    const lever = latestValues(scene);
    handle.hidden = !lever;
    if (!lever) return;
    const [left, right] = [lever.steps[0], 0].map((step) => chart.leftOf(rowOfStep(scene, step)));
    handle.style.setProperty("--left", `${left}px`);
    handle.style.setProperty("--width", `${right - left}px`);
  };
  handle.addEventListener("pointerdown", (down) => {
    const { scene } = player;
    const lever = scene && latestValues(scene);
    if (!lever || !isPress(down)) return;
    const start = chart.locate(down);
    const isCrowded = chart.leftOf(1) - chart.leftOf(0) < FINGER && down.pointerType === "touch";
    const step = isCrowded ? 0 : clamp(Math.round(start.row) - scene.known, lever.steps[0], 0);
    const from = lever.values[lever.steps.indexOf(step)];
    // The value moves as the pointer does, so that a finger need not cover it.
    const move = (event: PointerEvent) => {
      const value = (from + chart.locate(event).value - start.value).toFixed(scene.decimals);
      change({ column: lever.column, step, value: String(Number(value)) });
    };
    chart.holdScale(true);
    followPointer(handle, down, move).addEventListener("abort", () => chart.holdScale(false));
  });
}

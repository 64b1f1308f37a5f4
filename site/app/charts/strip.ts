/** One input of "What if" by step: as it was, and as the visitor made it. */

import type { Dial } from "../dial";
import { clamp } from "../numbers";
import { colour, freshCanvas } from "./theme";

const MARGIN = 5;

/** The index of the step, and the value, under a pointer. */
export function locateInStrip(canvas: HTMLElement, dial: Dial, { clientX, clientY }: MouseEvent) {
  const { left, bottom, width, height } = canvas.getBoundingClientRect();
  const [count, [low, high]] = [dial.lever.steps.length, dial.reach];
  const share = clamp((bottom - MARGIN - clientY) / (height - 2 * MARGIN), 0, 1);
  return {
    index: clamp(Math.floor(((clientX - left) / width) * count), 0, count - 1),
    value: low + share * (high - low),
  };
}

/** `chosen` is the index of the step that the controls set, or -1 for all. */
export function paintStrip(canvas: HTMLCanvasElement, dial: Dial, chosen: number): void {
  const { pen, width, height } = freshCanvas(canvas);
  const { original, values } = dial.lever;
  const [cell, [low, high]] = [width / values.length, dial.reach];
  const gap = cell > 6 ? 1 : 0;
  const y = (value: number) =>
    height - MARGIN - clamp((value - low) / (high - low), 0, 1) * (height - 2 * MARGIN);
  const fill = (index: number, top: number, bottom: number, style: string) => {
    pen.fillStyle = style;
    pen.fillRect(index * cell + gap, top, cell - 2 * gap, bottom - top);
  };
  values.forEach((value, i) => {
    const [now, before] = [y(value), y(original[i])];
    const tint = Object.is(value, original[i]) ? "muted" : "guess";
    fill(i, 0, height, i === chosen ? colour("guess", 0.16) : colour("wash"));
    if (dial.kind === "flag") fill(i, now, y(0), colour(tint, 0.55));
    else fill(i, now, before, colour("guess", 0.25));
    if (dial.kind !== "flag") fill(i, before - 1, before + 1, colour("muted"));
    fill(i, now - 1.5, now + 1.5, colour(tint));
  });
}

/** The input window as a heat map: a stripe for each group, time running to the right. */

import type { Group } from "../../forecaster/forecaster";
import { clamp } from "../numbers";
import { colour } from "./theme";

const MOST_COLUMNS = 360;
const FULL_COLOUR = 2.5;
/** Pixels to a stripe, which its inputs share. */
const STRIPE = 24;

export function paintInputs(canvas: HTMLCanvasElement, groups: Group[]): void {
  const longest = Math.max(1, ...groups.map(({ window }) => window[0]?.length ?? 0));
  const columns = Math.min(longest, MOST_COLUMNS);
  const image = new ImageData(columns, Math.max(1, groups.length) * STRIPE);
  const [above, below] = [channels(colour("model")), channels(colour("rival"))];
  groups.forEach(({ window }, group) => {
    for (let line = 0; line < STRIPE && window.length; line++) {
      const values = window[Math.floor((line * window.length) / STRIPE)];
      for (let column = 0; column < columns; column++) {
        const value = values[Math.ceil(((column + 1) * values.length) / columns) - 1];
        const pixel = 4 * ((group * STRIPE + line) * columns + column);
        image.data.set(value > 0 ? above : below, pixel);
        image.data[pixel + 3] = 255 * clamp(Math.abs(value) / FULL_COLOUR, 0, 1);
      }
    }
  });
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

function channels(hex: string): number[] {
  return [1, 3, 5].map((start) => Number.parseInt(hex.slice(start, start + 2), 16));
}

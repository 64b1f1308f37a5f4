/** The input window as a heat map: a stripe for each input, time running to the right. */

import { clamp } from "../numbers";
import { colour } from "./theme";

const MOST_COLUMNS = 360;
const FULL_COLOUR = 2.5;

/** `window` is [row, input]. */
export function paintInputs(canvas: HTMLCanvasElement, window: Float32Array, inputs: number): void {
  const rows = window.length / inputs;
  const columns = Math.min(rows, MOST_COLUMNS);
  const image = new ImageData(columns, inputs);
  const [above, below] = [channels(colour("model")), channels(colour("rival"))];
  for (let column = 0; column < columns; column++) {
    const row = Math.ceil(((column + 1) * rows) / columns) - 1;
    for (let input = 0; input < inputs; input++) {
      const value = window[row * inputs + input];
      const pixel = 4 * (input * columns + column);
      image.data.set(value > 0 ? above : below, pixel);
      image.data[pixel + 3] = 255 * clamp(Math.abs(value) / FULL_COLOUR, 0, 1);
    }
  }
  canvas.width = columns;
  canvas.height = inputs;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

function channels(hex: string): number[] {
  return [1, 3, 5].map((start) => Number.parseInt(hex.slice(start, start + 2), 16));
}

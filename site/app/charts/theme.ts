/** Canvases take their colours from the style sheet, and are redrawn when those or sizes change. */

const colours = new Map<string, string>();
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
darkScheme.addEventListener("change", () => colours.clear());

export const FONT = `12px ${getComputedStyle(document.body).fontFamily}`;

/** A custom property's colour, which must be written as #rrggbb. */
export function colour(name: string, opacity = 1): string {
  const hex = colours.get(name) ?? getComputedStyle(document.body).getPropertyValue(`--${name}`);
  colours.set(name, hex);
  const digits = hex.trim().replace(/^#(.)(.)(.)$/, "#$1$1$2$2$3$3");
  return `${digits}${Math.round(opacity * 255)
    .toString(16)
    .padStart(2, "0")}`;
}

export function onAppearanceChange(box: Element, redraw: () => void): void {
  darkScheme.addEventListener("change", redraw);
  new ResizeObserver(redraw).observe(box);
}

/** Clears a canvas, and sizes it so that one unit is one CSS pixel. */
export function freshCanvas(canvas: HTMLCanvasElement) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

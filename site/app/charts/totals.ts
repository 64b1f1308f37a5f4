/** A bar for each period: the totals so far, and then those expected, each with its 90% band. */

import type { Clock } from "../clock";
import type { Totals } from "../forecast/groups";
import { clamp, formatTick, range, roundStep } from "../numbers";
import { colour, FONT, freshCanvas } from "./theme";

const [TOP, BOTTOM, FEWEST_PAST, LABEL_WIDTH, LABEL_GAP] = [10, 24, 8, 130, 8];

/** `level` is a service level to mark on each bar ahead, and `above` an amount to draw a line at. */
export function paintTotals(
  canvas: HTMLCanvasElement,
  { past, ahead, unedited }: Totals,
  { level, above, clock }: { level: number; above: number | null; clock: Clock },
): void {
  const { pen, width, height } = freshCanvas(canvas);
  const earlier = past.slice(-Math.max(FEWEST_PAST, 2 * ahead.length));
  const marks = ahead.map(({ distribution }) =>
    [0.05, 0.95, level].map((share) => distribution.quantile(share)),
  );
  const values = [0, ...earlier.map(({ value }) => value), ...marks.flat()].filter(Number.isFinite);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const step = roundStep((most - least) / 5);
  const ticks = range(Math.floor(least / step), Math.ceil(most / step) || 1).map((n) => n * step);
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  const y = (value: number) => TOP + ((high - value) / (high - low)) * (height - TOP - BOTTOM);

  pen.font = FONT;
  const labels = ticks.map((value) => formatTick(value, step, false));
  const left = Math.max(...labels.map((text) => pen.measureText(text).width)) + 8;
  const periods = [...earlier, ...ahead];
  const cell = (width - left) / periods.length;
  if (cell <= 0) return; // it is hidden, or has no room
  const middle = (place: number) => left + (place + 0.5) * cell;
  const fill = (place: number, wide: number, [from, to]: number[], style: string) => {
    pen.fillStyle = style;
    pen.fillRect(middle(place) - wide / 2, from, wide, to - from);
  };
  const write = (text: string, x: number, baseline: number, align: CanvasTextAlign) => {
    [pen.fillStyle, pen.textAlign] = [colour("muted"), align];
    pen.fillText(text, x, baseline);
  };
  const rule = (value: number, style: string) => {
    pen.fillStyle = style;
    pen.fillRect(left, y(value) - 0.5, width - left, 1);
  };
  ticks.forEach((value, i) => {
    rule(value, colour("rule"));
    write(labels[i], left - 8, y(value) + 4, "right");
  });
  const bar = Math.min(0.76 * cell, 56);
  for (const [place, { value }] of earlier.entries()) {
    fill(place, bar, [y(value), y(0)], colour("muted", 0.45));
  }
  ahead.forEach(({ expected, isWhole }, i) => {
    const [place, [bottom, top, amount]] = [earlier.length + i, marks[i].map(y)];
    const tint = unedited ? "guess" : "model";
    fill(place, bar, [y(expected), y(0)], colour(tint, isWhole ? 0.5 : 0.2));
    fill(place, Math.min(bar / 3, 5), [top, bottom], colour(tint));
    fill(place, bar, [amount - 1, amount + 1], colour("rival"));
  });
  if (above !== null && above >= low && above <= high) rule(above, colour("ink"));
  const every = Math.ceil(LABEL_WIDTH / cell);
  // A label that is moved in from an edge may reach the one before it, which then gives way.
  let taken = Number.POSITIVE_INFINITY;
  for (const place of range(0, periods.length - 1).reverse()) {
    if ((place - earlier.length) % every) continue;
    const text = clock.label(periods[place].first);
    const half = pen.measureText(text).width / 2;
    const x = clamp(middle(place), half, width - half);
    if (x + half + LABEL_GAP > taken) continue;
    write(text, x, height - 6, "center");
    taken = x - half;
  }
}

/** How one input of "What if" is set: its kind, and the values that its controls reach. */

import { type Bounds, boundsOf, type Ranges } from "./data/ranges";
import { type Change, HOLIDAY, type Lever } from "./forecast/changes";
import { clamp, mean } from "./numbers";
import type { Scene } from "./scene";

const IN_FULL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });

export class Dial {
  readonly kind: "number" | "flag" | "category";
  /** What the model learnt from, roughly. */
  readonly seen: Bounds | null;
  /** Half as wide again on each side, but not across zero. */
  readonly reach: Bounds;
  readonly decimals: number;
  readonly notch: number;

  constructor(
    readonly lever: Lever,
    scene: Scene,
    ranges: Ranges,
  ) {
    const { column, categories, original } = lever;
    const stored = ranges.columns.find(({ name }) => name === column);
    const isFlag = column === HOLIDAY || stored?.is_flag;
    this.kind = categories ? "category" : isFlag ? "flag" : "number";
    const bySeries = stored?.[scene.ahead?.hasLearnt ? "newest" : "tested"] ?? [];
    this.seen = boundsOf(bySeries, ranges.series.indexOf(scene.series.name));
    // A price's latest values may lie far from its earlier ones, and move by far less.
    const { unit } = scene;
    const present = original.filter(Number.isFinite);
    const around = lever.isTarget
      ? present.flatMap((x) => [x - 2 * unit, x + 2 * unit])
      : this.seen;
    const values = [...present, ...(around ?? [])];
    const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
    const width = high - low || Math.abs(high) || 1;
    const power = Math.floor(Math.log10(width / 20));
    this.notch = Number(`1e${power}`);
    this.decimals = clamp(-power, 0, 20);
    const floor = Math.min(...present, this.seen?.[0] ?? 0) >= 0 ? 0 : Number.NEGATIVE_INFINITY;
    const ends: Bounds = [Math.max(low - width / 2, floor), high + width / 2];
    this.reach =
      this.kind === "number"
        ? (ends.map((end) => Number(this.spell(end))) as Bounds)
        : [0, Math.max(1, (categories?.length ?? 0) - 1)];
  }

  /** As a change holds it. */
  spell(value: number): string {
    const rounded = (Math.round(value / this.notch) * this.notch).toFixed(this.decimals);
    return String(Number(rounded));
  }

  /** What a control shows for these steps. */
  valueAt(step: Change["step"], changes: Change[]): number {
    const { column, steps, values, categories } = this.lever;
    if (typeof step === "number") return values[steps.indexOf(step)];
    const made = changes.find((change) => change.column === column && change.step === step);
    if (made) return categories ? categories.indexOf(made.value) : Number(made.value);
    if (step === "shift") return 0;
    if (this.kind === "number") return Number(this.spell(mean(values)));
    return values.every((value) => value === values[0]) ? values[0] : Number.NaN;
  }

  /** Empty unless a changed value is unlike those that the model learnt from. */
  get caution(): string {
    const { column, categories, original, values } = this.lever;
    const changed = values.filter((value, i) => !Object.is(value, original[i]));
    if (categories && changed.includes(-1)) return `The model has never seen that ${column}.`;
    const [low, high] = this.seen ?? [Number.NaN, Number.NaN];
    if (!changed.some((value) => value < low || value > high)) return "";
    const ends = [...new Set([low, high])].map((end) => IN_FULL.format(end).replace("-", "−"));
    return `That ${column} lies outside what the model has seen: about ${ends.join(" to ")}.`;
  }
}

/** What a visitor may change of a forecast's inputs, and what comes of it. */

import type { Forecast } from "../../forecaster/decoding";
import type { Clock } from "../clock";

/** How many of a target's latest values can be changed, at most. */
export const LATEST_VALUES = 7;
/** The holiday flag is no column, but goes by this name. */
export const HOLIDAY = "public holiday";

export interface Change {
  column: string;
  /**
   * From 1 for a step ahead, and from 0 down for a target's latest values. "all" sets every one,
   * and "shift" adds to what the changes before it have left.
   */
  step: number | "all" | "shift";
  /** A number, or a category's name. */
  value: string;
}

/** A change as a view holds it. `@` and a time may stand for the step, and outlast an update. */
export type Edit = Omit<Change, "step"> & { step: Change["step"] | `@${number}` };

/** Something that can be changed, with its values by step. A category's value is its index. */
export interface Lever {
  column: string;
  isTarget: boolean;
  categories: string[] | null;
  steps: number[];
  original: number[];
  values: number[];
}

export interface Answer {
  levers: Lever[];
  /** Null where no value differs. */
  forecast: Forecast | null;
}

/** NaN for an edit that has no date. */
export function timeOf({ step }: Edit): number {
  return Number(/^@(.*)/.exec(String(step))?.[1]);
}

/** One more edit, without those that it overrides. A new shift moves every step by the difference. */
export function withEdit(edits: Edit[], edit: Edit): Edit[] {
  const isOverridden = ({ column, step }: Edit) =>
    column === edit.column && (edit.step === "all" || step === edit.step);
  const earlier = edit.step === "shift" ? edits.findIndex(isOverridden) : -1;
  const unshifted = edits.map((one, i) => {
    if (earlier < 0 || i < earlier || one.column !== edit.column) return one;
    const value = Number(one.value) - Number(edits[earlier].value);
    return { ...one, value: String(Number(value.toPrecision(12))) };
  });
  return [...unshifted.filter((one) => !isOverridden(one)), edit];
}

/** As `column:when:value`, for a link. */
export function spellEdit(edit: Edit, clock: Clock): string {
  const escaped = (text: string) => text.replaceAll("%", "%25").replaceAll(":", "%3A");
  const isDated = !clock.settings.numbered && !Number.isNaN(timeOf(edit));
  const when = isDated ? clock.iso(timeOf(edit)) : edit.step;
  return `${escaped(edit.column)}:${when}:${escaped(edit.value)}`;
}

/** Empty where the text is no edit. */
export function parseEdit(text: string, clock: Clock): Edit[] {
  const [, column, when = "", value] = /^([^:]+):(.+):([^:]*)$/.exec(text) ?? [];
  const time = clock.parse(when.replace(/^@/, ""));
  let step: Edit["step"] = `@${time}`;
  if (when === "all" || when === "shift") step = when;
  else if (/^-?\d+$/.test(when)) step = Number(when);
  else if (Number.isNaN(time)) return [];
  const plain = (part: string) => part.replaceAll("%3A", ":").replaceAll("%25", "%");
  return [{ column: plain(column), step, value: plain(value) }];
}

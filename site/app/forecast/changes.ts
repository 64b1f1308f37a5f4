/** What a visitor may change of a forecast's inputs, and what comes of it. */

import type { Forecast } from "../../forecaster/decoding";

/** How many of a target's latest values can be changed, at most. */
export const LATEST_VALUES = 7;
/** The holiday flag is no column, but goes by this name. */
export const HOLIDAY = "public holiday";

export interface Change {
  column: string;
  /**
   * From 1 for a step ahead, and from 0 down for a target's latest values. "all" sets every one,
   * and "shift" adds to every one.
   */
  step: number | "all" | "shift";
  /** A number, or a category's name. */
  value: string;
}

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

/** One more change, without those that it overrides. */
export function withChange(changes: Change[], change: Change): Change[] {
  const stays = ({ column, step }: Change) =>
    column !== change.column || (typeof change.step === "number" && step !== change.step);
  return [...changes.filter(stays), change];
}

/** As `column:step:value`, for a link. */
export function spellChange({ column, step, value }: Change): string {
  const escaped = (text: string) => text.replaceAll("%", "%25").replaceAll(":", "%3A");
  return `${escaped(column)}:${step}:${escaped(value)}`;
}

/** Empty where the text is no change. */
export function parseChange(text: string): Change[] {
  const [, column, step, value] = /^([^:]+):(all|shift|-?\d+):([^:]*)$/.exec(text) ?? [];
  if (!column) return [];
  const plain = (part: string) => part.replaceAll("%3A", ":").replaceAll("%25", "%");
  const which = step === "all" || step === "shift" ? step : Number(step);
  return [{ column: plain(column), step: which, value: plain(value) }];
}

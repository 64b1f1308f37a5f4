/** Puts the parts of a forecast into words. */

import type { Part } from "../forecaster/parts";
import { decimalsFor, formatNumber, mean } from "./numbers";

/** A part is named from this share of no-change's mean error, and from this share of the largest. */
const [NEGLIGIBLE, MINOR] = [0.02, 0.2];
const MOST_NAMED = 3;
const NAMES: Partial<Record<Part["kind"], string>> = {
  level: "the level",
  seasons: "the seasons",
  date: "the date",
  rest: "the rest",
};

export function nameOf({ kind, name }: Part): string {
  return NAMES[kind] ?? String(name);
}

/** What a column's part is measured from. Empty for any other part. */
export function measuredFrom({ usual }: Part): string {
  if (usual === undefined) return "";
  if (usual === "") return "against none";
  if (usual === 0) return "against 0";
  const value =
    typeof usual === "number"
      ? Number(usual.toPrecision(4)).toLocaleString("en-US", { maximumSignificantDigits: 4 })
      : usual;
  return `against its usual ${value}`;
}

/** Each part but the level, at one step or else where it is largest. The largest comes first. */
export function peaks(parts: Part[], at?: number) {
  return parts
    .filter(({ kind }) => kind !== "level")
    .map((part) => {
      const sizes = part.values.map(Math.abs);
      const step = at ?? sizes.indexOf(Math.max(...sizes));
      return { part, size: sizes[step], step };
    })
    .sort((a, b) => b.size - a.size);
}

interface Wording {
  typicalError: number;
  units: string;
  when: (step: number) => string;
  /** The one step to speak of, if any. */
  at?: number;
}

/** `parts` starts with the level. */
export function explain(parts: Part[], { typicalError, units, when, at }: Wording): string {
  const decimals = Math.max(decimalsFor(typicalError) - 1, 0);
  const written = (size: number) => `${formatNumber(size, decimals)} ${units}`.trim();
  const all = peaks(parts, at);
  const clauses = all
    .filter(({ size }) => size >= Math.max(NEGLIGIBLE * typicalError, MINOR * all[0].size))
    .slice(0, MOST_NAMED)
    .map(({ part, size, step }) => {
      const direction = part.values[step] > 0 ? "higher" : "lower";
      return `${written(size)} ${direction} ${when(step)}, from ${nameOf(part)}`;
    });
  const level = `The level is about ${written(mean(parts[0].values))}`;
  const then = at === undefined ? "" : ` ${when(at)}`;
  if (!clauses.length) return `${level}, and nothing moves the forecast far from it${then}.`;
  return `${level}. The forecast is ${clauses.join("; ")}.`;
}

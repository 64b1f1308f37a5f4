/** The numbers that one view shows. */

import type { Forecast } from "../forecaster/decoding";
import type { NetworkEntry } from "./data/replay";
import type { Series } from "./data/series";
import type { Runner } from "./forecast/ahead";
import type { Answer, Lever } from "./forecast/changes";
import type { View } from "./view";

export interface Line {
  name: string;
  forecast: Forecast;
  /** An earlier origin's forecast, where there is one yet. */
  earlier: (origin: number) => Forecast | undefined;
}

export interface Scene {
  view: View;
  network: NetworkEntry;
  /** In the replay, unless it came after the test. */
  series: Series;
  isTested: boolean;
  /** Set on the forecast ahead: the models that have one, and whether the chosen was refitted. */
  ahead: { models: string[]; hasLearnt: boolean } | null;
  /** Where the view asks for a forecast ahead and there is none. */
  whyNotAhead?: string;
  /** While "What if" is open. Its forecast is no line: it is never scored. */
  whatIf?: Answer;
  /** The first line's model, with rows that can be edited. */
  runner: () => Promise<Runner>;
  /** By row. */
  times: Float64Array;
  /** A row. */
  origin: number;
  windowStart: number;
  target: number;
  position: number;
  /** The rows on the chart, both included. */
  first: number;
  last: number;
  known: number;
  firstForecast: number;
  /** Of the forecasts up to the origin, in percent. */
  skill: number;
  /** The origins of the earlier forecasts on the chart. */
  trail: number[];
  /** The chosen network, then the overlays. */
  lines: Line[];
  /** NaN for a row that was filled, or that lies outside the test period. */
  actual: (row: number) => number;
  /** The no-change forecast: the last known value, however long ago it was observed. */
  lastValue: number;
  /** What the chart subtracts from a value at this row: nothing, or an earlier value. */
  reference: (row: number) => number;
}

export async function withWhatIf(scene: Scene): Promise<Scene> {
  const { view, target } = scene;
  if (!view.changes) return { ...scene, whatIf: undefined };
  const { name, models, at } = await scene.runner();
  return { ...scene, whatIf: await models.whatIf(name, at, target, view.changes) };
}

/** The row of a step of "What if". */
export function rowOfStep({ known, firstForecast }: Scene, step: number): number {
  return step > 0 ? firstForecast + step - 1 : known + step;
}

export function latestValues({ whatIf, view }: Scene): Lever | undefined {
  return whatIf?.levers.find(({ column, isTarget }) => isTarget && column === view.target);
}

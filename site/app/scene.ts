/** The numbers that one view shows. */

import type { Forecast } from "../forecaster/decoding";
import type { Clock } from "./clock";
import { changeLag, type Replay } from "./data/replay";
import type { Series } from "./data/series";
import { type Answer, type Change, type Edit, type Lever, timeOf } from "./forecast/changes";
import type { Runner } from "./forecast/models";
import { clamp, decimalsFor } from "./numbers";
import type { View } from "./view";

/** Earlier forecasts are drawn only for horizons so short that one forecast is no picture. */
export const LONGEST_TRAILED_HORIZON = 7;
const PHONE_WIDTH = 600;

export interface Line {
  name: string;
  forecast: Forecast;
  /** An earlier origin's forecast, where there is one yet. */
  earlier: (origin: number) => Forecast | undefined;
}

export interface Scene {
  view: View;
  /** In the replay, unless it came after the test. */
  series: Series;
  isTested: boolean;
  /** Set on the forecast ahead: the models that have one, and whether the chosen was refitted. */
  ahead: { models: string[]; hasLearnt: boolean } | null;
  /** Where the view asks for a forecast ahead and there is none. */
  whyNotAhead?: string;
  /**
   * Where "What if" is open or has edits, which `changes` has by step. Its forecast is no line: it
   * is never scored.
   */
  whatIf?: Answer & { changes: Change[] };
  /** The first line's model, with rows that can be edited. */
  runner: () => Promise<Runner>;
  /** By row. */
  times: Float64Array;
  /** A row. */
  origin: number;
  windowStart: number;
  target: number;
  /** The mean error of no-change, and the decimals that suit it. */
  unit: number;
  decimals: number;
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

/** Rows of history that leave the forecast room to be read. A wide replay shows the whole window. */
export function usualSpan({ window, horizon }: Replay, isAhead: boolean): number {
  const isNarrow = innerWidth < PHONE_WIDTH;
  if (isAhead || (isNarrow && horizon > LONGEST_TRAILED_HORIZON)) {
    return Math.max(horizon, 12) * (isNarrow ? 1 : 2);
  }
  return fullSpan(window, horizon);
}

function fullSpan(window: number, horizon: number): number {
  return Math.max(72, clamp(Math.ceil(window * 1.15), horizon, 2 * horizon));
}

/** Among the series' test origins. The opening scene lies far enough in that the chart is full. */
export function positionOf({ window, horizon }: Replay, series: Series, { at }: View): number {
  if (at !== null) return series.positionAt(at);
  return Math.min(fullSpan(window, horizon), series.origins.length >> 1);
}

/** The rows that the chart shows around an origin. */
export function arrange(replay: Replay, view: View, origin: number, isAhead: boolean) {
  const { horizon, lookahead } = replay;
  const span = view.span ?? usualSpan(replay, isAhead);
  return {
    view,
    target: replay.targets.indexOf(view.target),
    origin,
    first: Math.max(0, origin - span + 1),
    last: origin + horizon + Math.ceil(span / (horizon > LONGEST_TRAILED_HORIZON ? 30 : 6)),
    known: lookahead === null ? origin : origin - Math.max(1, lookahead),
    firstForecast: lookahead === null ? origin + 1 : origin,
  };
}

/** Each by row. `start` is the first row of its sequence. */
interface Rows {
  value(row: number): number;
  isObserved(row: number): unknown;
  start(row: number): number;
}

/** What a scene reads from a series and its rows, in the replay and ahead alike. */
export function withRows(
  replay: Replay,
  at: ReturnType<typeof arrange>,
  series: Series,
  rows: Rows,
) {
  const [unit, lag] = [series.units[at.target], changeLag(replay)];
  return {
    ...at,
    series,
    unit,
    decimals: decimalsFor(unit),
    windowStart: Math.max(at.origin - replay.window + 1, rows.start(at.origin)),
    actual: (row: number) => (rows.isObserved(row) ? rows.value(row) : Number.NaN),
    lastValue: rows.value(at.known),
    reference(row: number) {
      if (at.view.show === "levels") return 0;
      return row - lag >= rows.start(row) ? rows.value(row - lag) : Number.NaN;
    },
  };
}

/** The step to read unless the visitor points at one: where edits matter most, or what comes next. */
export function stepInFocus({ whatIf, lines, ahead, actual, firstForecast }: Scene): number {
  const { point } = lines[0].forecast;
  const moves = whatIf?.forecast?.point.map((value, i) => Math.abs(value - point[i]));
  if (moves) return Math.max(0, moves.indexOf(Math.max(...moves)));
  // The series may end, or break, before the horizon does.
  const last = point.findLastIndex((_, i) => Number.isFinite(actual(firstForecast + i)));
  return ahead ? 0 : Math.max(0, last);
}

export async function withWhatIf(scene: Scene): Promise<Scene> {
  const { view, target } = scene;
  if (!view.asking && !view.edits.length) return { ...scene, whatIf: undefined };
  const run = await scene.runner();
  const changes = view.edits.map((edit) => ({ ...edit, step: stepOf(scene, edit) }));
  return { ...scene, whatIf: { ...(await run("whatIf", target, changes)), changes } };
}

/** NaN for a date that the scene lacks. */
function stepOf({ times, known, firstForecast }: Scene, edit: Edit): Change["step"] {
  if (Number.isNaN(timeOf(edit))) return edit.step as Change["step"];
  const row = times.indexOf(timeOf(edit));
  if (row >= firstForecast) return row - firstForecast + 1;
  return row >= 0 && row <= known ? row - known : Number.NaN;
}

/** With its time in place of its step, where the scene has one. */
export function dated(scene: Scene, edit: Edit): Edit {
  const time = typeof edit.step === "number" ? scene.times[rowOfStep(scene, edit.step)] : undefined;
  return time === undefined ? edit : { ...edit, step: `@${time}` };
}

/** The row of a step of "What if". */
export function rowOfStep({ known, firstForecast }: Scene, step: number): number {
  return step > 0 ? firstForecast + step - 1 : known + step;
}

export function stepLabel(scene: Scene, step: number, clock: Clock): string {
  const time = scene.times[rowOfStep(scene, step)];
  return time === undefined ? `${step} ahead` : clock.label(time);
}

/** What is forecast, in words. The series is named where the site has others. */
export function subjectOf({ series, view, isTested }: Scene, { seriesCount }: Replay): string {
  return seriesCount > 1 || !isTested ? `${series.name}, ${view.target}` : view.target;
}

export function latestValues({ whatIf, view }: Scene): Lever | undefined {
  return whatIf?.levers.find(({ column, isTarget }) => isTarget && column === view.target);
}

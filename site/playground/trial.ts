/** Forecasts a series from its end, replays its last stretch, and scores that. */

import { clamp, counted, mean, range } from "../app/numbers";
import type { Clock } from "../forecaster/calendar";
import { DAY } from "../forecaster/calendar-clock";
import type { Forecast } from "../forecaster/decoding";
import { Forecaster } from "../forecaster/forecaster";
import { toHistory } from "../forecaster/package/filling";
import type { PortableForecaster } from "../forecaster/records";
import type { Network } from "../runtime/network";
import { Refusal } from "./refusal";
import type { VisitorSeries } from "./series";

const LONGEST_HORIZON = 200;
/** As in a run's test period. */
const REPLAYED_SHARE = 0.15;
const MOST_ORIGINS = 48;

export interface Replayed {
  origin: number;
  forecast: Forecast;
  /** By the first of the baselines. */
  naive: number[];
}

export interface Errors {
  mae: number;
  rmse: number;
}

export interface Baseline extends Errors {
  /** It repeats the value so many rows earlier, and 1 is no change. */
  season: number;
  /** The forecasts in which the network was closer. */
  beaten: number;
}

export interface Trial {
  clock: Clock;
  cycles: number[];
  isZoned: boolean;
  horizon: number;
  longestHorizon: number;
  /** By row, with the rows ahead. */
  times: Float64Array;
  /** By row, up to the last one given. NaN in a gap. */
  actual: number[];
  ahead: Forecast;
  replay: Replayed[];
  network: Errors & { coverage: number };
  /** Seasonal-naive, where there is a season, and no change. */
  baselines: Baseline[];
  notes: string[];
}

export interface Pretrained {
  record: PortableForecaster;
  network: Network;
  cycles: number[];
}

export async function runTrial(
  { clock, times, values, isZoned, notes }: VisitorSeries,
  { record, network, cycles }: Pretrained,
  wanted?: number,
): Promise<Trial> {
  const longestHorizon = Math.min(LONGEST_HORIZON, Math.floor(times.length / 4));
  const horizon = clamp(Math.round(wanted || usualHorizon(clock, cycles)), 1, longestHorizon);
  // The network reads no filled row, so no gap is too long to bridge.
  const layout = { ...record.description.layout, horizon, longest_gap: Number.POSITIVE_INFINITY };
  const forecaster = await Forecaster.load(
    { ...record, description: { ...record.description, layout } },
    { network: async () => network, member: () => Promise.reject() },
  );
  const [target] = layout.targets;
  const history = toHistory(
    { name: target, entries: times.map((time, row) => ({ time, row })), empty: new Map() },
    { series: [], columns: new Map([[target, Float64Array.from(values)]]), sequence: null },
    layout,
    clock,
  );
  const filled = history.columns.get(target) as Float64Array;
  const last = history.time.length - horizon - 1;
  const actual = range(0, last).map((row) => (history.observed[0][row] ? filled[row] : Number.NaN));
  const forecastAt = (origin: number) => forecaster.forecast(history, [origin])[0][0];

  const origins = chooseOrigins(actual, horizon, cycles);
  // Daily data's year would make a poor naive forecast.
  const season = chooseSeason(
    actual.slice(0, origins[0] + 1),
    cycles.slice(0, clock.step < DAY ? 2 : 1),
  );
  const repeating = (origin: number, rows: number) =>
    range(0, horizon - 1).map((step) => filled[origin + 1 - rows + (step % rows)]);
  const replay = origins.map((origin) => ({
    origin,
    forecast: forecastAt(origin),
    naive: repeating(origin, season),
  }));
  const ahead = forecastAt(last);
  if (!ahead.point.every(Number.isFinite))
    throw new Refusal("The values are too large to forecast.");
  const gaps = actual.length - times.length;
  return {
    ...{ clock, cycles, isZoned, horizon, longestHorizon, actual, ahead, replay },
    times: history.time,
    ...score(replay, actual, [...new Set([season, 1])], repeating),
    notes: gaps ? [...notes, `Missing, and never scored: ${counted(gaps, "row")}.`] : notes,
  };
}

function usualHorizon({ step }: Clock, [season = 10]: number[]): number {
  if (step === DAY) return 2 * season;
  return step > DAY && season > 24 ? season / 4 : clamp(season, 4, 96);
}

/** Rows with a value, whose whole horizon lies in the data and holds a value to score. */
function chooseOrigins(actual: number[], horizon: number, cycles: number[]): number[] {
  const stretch = Math.max(Math.round(REPLAYED_SHARE * actual.length), 2 * horizon);
  const [first, last] = [actual.length - stretch - 1, actual.length - horizon - 1];
  // In step with a season, every forecast would start at the same point of it.
  let stride = Math.ceil((last - first + 1) / MOST_ORIGINS);
  while (cycles.some((season) => commonDivisor(stride, season) > 1)) stride++;
  const origins = range(first, last).filter(
    (row) =>
      (last - row) % stride === 0 &&
      !Number.isNaN(actual[row]) &&
      actual.slice(row + 1, row + 1 + horizon).some(Number.isFinite),
  );
  if (!origins.length) throw new Refusal("Too many of the last rows are missing to replay them.");
  return origins;
}

/** Of a day and a week, the one that repeated better just before the replay. */
function chooseSeason(before: number[], seasons: number[]): number {
  const [short = 1, long] = seasons.filter((season) => 2 * season <= before.length);
  if (!long) return short;
  const first = Math.max(long, Math.floor((1 - REPLAYED_SHARE) * before.length));
  const error = (season: number) =>
    mean(
      range(first, before.length - 1).map((row) => Math.abs(before[row] - before[row - season])),
    );
  return error(long) < error(short) ? long : short;
}

function commonDivisor(a: number, b: number): number {
  return b ? commonDivisor(b, a % b) : a;
}

function score(
  replay: Replayed[],
  actual: number[],
  seasons: number[],
  repeating: (origin: number, season: number) => number[],
): Pick<Trial, "network" | "baselines"> {
  const misses = (origin: number, points: number[]) =>
    points.map((point, step) => Math.abs(point - actual[origin + 1 + step]));
  const network = replay.map(({ origin, forecast }) => misses(origin, forecast.point));
  const errors = (all: number[]) => ({
    mae: mean(all),
    rmse: Math.sqrt(mean(all.map((x) => x * x))),
  });
  const held = replay.flatMap(({ origin, forecast }) =>
    forecast.quantiles.map((band, step) => {
      const value = actual[origin + 1 + step];
      return Number.isNaN(value)
        ? value
        : Number(band[0] <= value && value <= band[band.length - 1]);
    }),
  );
  const baselines = seasons.map((season) => {
    const naive = replay.map(({ origin }) => misses(origin, repeating(origin, season)));
    const beaten = network.filter((each, index) => mean(each) < mean(naive[index])).length;
    return { season, beaten, ...errors(naive.flat()) };
  });
  return { network: { ...errors(network.flat()), coverage: mean(held) }, baselines };
}

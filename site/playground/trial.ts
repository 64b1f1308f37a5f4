/** Forecasts a series from its end, replays its last stretch, and scores that. */

import { clamp, counted, mean, range } from "../app/numbers";
import { DAY } from "../forecaster/calendar-clock";
import type { Forecast } from "../forecaster/decoding";
import { Forecaster } from "../forecaster/forecaster";
import { toHistory } from "../forecaster/reading/filling";
import { Refusal } from "../forecaster/reading/sheet";
import type { PortableForecaster } from "../forecaster/records";
import type { Network } from "../runtime/network";
import type { VisitorSeries } from "./series";

const LONGEST_HORIZON = 200;
/** As in a run's test period. */
const REPLAYED_SHARE = 0.15;
const MOST_ORIGINS = 48;

export interface Replayed {
  origin: number;
  forecast: Forecast;
  /** By the best baseline. */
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

export interface Trial extends Omit<VisitorSeries, "table" | "written"> {
  cycles: number[];
  horizon: number;
  longestHorizon: number;
  /** By row, with the rows ahead. */
  times: Float64Array;
  /** The same, as the file would write them. */
  written: Float64Array;
  /** By row, up to the last one given. NaN in a gap. */
  actual: number[];
  ahead: Forecast;
  replay: Replayed[];
  network: Errors & { coverage: number };
  /** Seasonal-naive, for each season that has passed twice, and no change. */
  baselines: Baseline[];
  best: Baseline;
}

export interface Pretrained {
  record: PortableForecaster;
  network: Network;
  cycles: number[];
}

export async function runTrial(
  { table, written, ...about }: VisitorSeries,
  { record, network, cycles }: Pretrained,
  wanted?: number,
): Promise<Trial> {
  const [{ clock, notes }, [series], [values]] = [about, table.series, table.columns.values()];
  const longestHorizon = Math.min(LONGEST_HORIZON, Math.floor(series.entries.length / 4));
  const horizon = clamp(Math.round(wanted || usualHorizon(clock.step, cycles)), 1, longestHorizon);
  // The network reads no filled row, so no gap is too long to bridge.
  const layout = { ...record.description.layout, horizon, longest_gap: Number.POSITIVE_INFINITY };
  const forecaster = await Forecaster.load(
    { ...record, description: { ...record.description, layout } },
    { network: async () => network, member: () => Promise.reject() },
  );
  const [target] = layout.targets;
  const columns = new Map([[target, values]]);
  const history = toHistory(series, { ...table, columns }, layout, clock);
  const filled = history.columns.get(target) as Float64Array;
  const last = history.time.length - horizon - 1;
  const actual = range(0, last).map((row) => (history.observed[0][row] ? filled[row] : Number.NaN));
  const forecastAt = (origin: number) => forecaster.forecast(history, [origin])[0][0];

  const origins = chooseOrigins(actual, horizon, cycles);
  const ahead = forecastAt(last);
  if (!ahead.point.every(Number.isFinite))
    throw new Refusal("The values are too large to forecast.");
  const gaps = actual.length - series.entries.length;
  return {
    ...{ ...about, cycles, horizon, longestHorizon, actual, ahead },
    ...score(origins, origins.map(forecastAt), { actual, filled, cycles }),
    times: history.time,
    written: history.time.map(written),
    notes: gaps ? [...notes, `Missing, and never scored: ${counted(gaps, "row")}.`] : notes,
  };
}

function usualHorizon(step: number, [season = 10]: number[]): number {
  if (step === DAY) return 2 * season;
  return (step > DAY || step === 1) && season > 24 ? season / 4 : clamp(season, 4, 96);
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

function commonDivisor(a: number, b: number): number {
  return b ? commonDivisor(b, a % b) : a;
}

function score(
  origins: number[],
  forecasts: Forecast[],
  { actual, filled, cycles }: { actual: number[]; filled: Float64Array; cycles: number[] },
): Pick<Trial, "replay" | "network" | "baselines" | "best"> {
  const outcome = (i: number, step: number) => actual[origins[i] + 1 + step];
  const misses = (points: number[], i: number) =>
    points.map((x, step) => Math.abs(x - outcome(i, step)));
  const errors = (all: number[]) => ({ mae: mean(all), rmse: mean(all.map((x) => x * x)) ** 0.5 });
  const repeating = (season: number) =>
    forecasts.map(({ point }, i) =>
      point.map((_, step) => filled[origins[i] + 1 - season + (step % season)]),
    );
  const own = forecasts.map(({ point }) => point).map(misses);
  const baselines = [...cycles.filter((rows) => 2 * rows <= origins[0] + 1), 1].map((season) => {
    const naive = repeating(season).map(misses);
    const beaten = own.filter((each, i) => mean(each) < mean(naive[i])).length;
    return { season, beaten, ...errors(naive.flat()) };
  });
  // Seasonal-naive alone would flatter any forecast of a price.
  const [best] = baselines.toSorted((a, b) => a.mae - b.mae);
  const replay = repeating(best.season).map((naive, i) => ({
    origin: origins[i],
    forecast: forecasts[i],
    naive,
  }));
  const held = forecasts.flatMap(({ quantiles }, i) =>
    quantiles.flatMap((band, step) => {
      const value = outcome(i, step);
      return Number.isNaN(value) ? [] : Number(band[0] <= value && value <= band[band.length - 1]);
    }),
  );
  return { replay, baselines, best, network: { ...errors(own.flat()), coverage: mean(held) } };
}

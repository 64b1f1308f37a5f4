/** A question's answers as rows. Mirrors `question.py` and `outlook.py` in `pastcast/forecasting`. */

import { type Clock, spell } from "../calendar";
import type { Forecast } from "../decoding";
import { cellsOf, type Sheet } from "../reading/sheet";
import type { Groups } from "../reading/table";
import type { PackageIndex } from "../records";
import { Distribution, EXPECTED, KNOT_LEVELS, KNOTS, termsOf } from "../totals/distribution";
import { groupOf } from "../totals/paths";
import { CALENDAR_PERIODS } from "../totals/periods";
import { Adder } from "../totals/totals";
import type * as Public from "./types";

const QUANTILES = KNOT_LEVELS.slice(1, -1);

export interface SeriesAhead {
  model: string;
  instrument: string;
  origin: number;
  times: number[];
  /** By target. */
  forecasts: Forecast[];
}

/** The forecasts from some rows, with those rows. */
export interface Outlook {
  series: SeriesAhead[];
  sheet: Sheet;
  rowsOf: Groups;
  index: PackageIndex;
  clock: Clock;
}

export function check({ period, quantiles = [], above }: Public.TotalsOptions): void {
  if (period != null && !CALENDAR_PERIODS.has(`${period}`) && !/^0*[1-9]\d*$/.test(`${period}`)) {
    const choices = [...CALENDAR_PERIODS.keys()].join(", ");
    throw new Error(`The period is ${period}. Give a number of steps, or one of: ${choices}.`);
  }
  for (const level of quantiles) {
    if (typeof level === "number" && level >= 0.01 && level <= 0.99) continue;
    throw new Error(`A quantile lies from 0.01 to 0.99, such as 0.98 for 98%, not at ${level}.`);
  }
  if (above != null && !Number.isFinite(above))
    throw new Error(`above is ${above}. Give a number.`);
}

function answers(distribution: Distribution, { quantiles = [], above }: Public.Options) {
  const name = (level: number) => level.toFixed(8).slice(2).replace(/0+$/, "").padEnd(2, "0");
  const pairs = [...QUANTILES, ...quantiles].map(
    (level) => [`q${name(level)}`, distribution.quantile(level)] as const,
  );
  const chance = above == null ? [] : [["chance_above", distribution.chanceAbove(above)] as const];
  const figures = [...pairs, ...chance].map(([key, x]) => [key, Number.isNaN(x) ? null : x]);
  return Object.fromEntries(figures) as Public.Quantiles;
}

export function stepRows({ series, index, clock }: Outlook, options: Public.Options) {
  return series.flatMap(({ model, instrument, origin, times, forecasts }) => {
    const terms = forecasts.map(termsOf);
    return times.flatMap((time, step) =>
      index.layout.targets.map((target, k): Public.ForecastRow => {
        const distribution = new Distribution(KNOT_LEVELS, terms[k][step].slice(KNOTS));
        return {
          ...{ model, instrument, target, origin: spell(clock, origin), step: step + 1 },
          ...{ time: spell(clock, time), forecast: forecasts[k].point[step] },
          ...answers(distribution, {}),
          expected: terms[k][step][EXPECTED],
          ...answers(distribution, options),
        };
      }),
    );
  });
}

export function totalRows(outlook: Outlook, options: Public.TotalsOptions): Public.TotalRow[] {
  const { series, index, clock } = outlook;
  const { period, onPartial = warn } = options;
  const latest = (times: number[]) => times.reduce((a, b) => Math.max(a, b));
  const start = latest(series.map(({ times }) => times[0]));
  const adders = index.dependence.map((x) => new Adder(x, series[0].times.length));
  const partial = new Set<string>();
  return groupsOf(outlook, options).flatMap(([instrument, members]) => {
    const origin = latest(members.map((member) => member.origin));
    const byTarget = adders.map((adder, k) => {
      const own = members.map(({ times, forecasts }) => ({ times, terms: termsOf(forecasts[k]) }));
      const group = groupOf(own, adder.dependence.correlation);
      return adder.totals(group, { period: period ?? undefined, start, clock }, origin);
    });
    return byTarget[0].flatMap((total, row) => {
      const [first, last] = [total.first, total.last].map((time) => spell(clock, time));
      if (!total.isWhole && !partial.has(`${first} ${last}`)) {
        partial.add(`${first} ${last}`);
        onPartial(first, last);
      }
      return index.layout.targets.map((target, k) => ({
        ...{ model: members[0].model, instrument, target, origin: spell(clock, origin) },
        ...{ first, last, total: byTarget[k][row].expected },
        ...answers(byTarget[k][row].distribution, options),
      }));
    });
  });
}

function warn(first: Public.Time, last: Public.Time): void {
  console.warn(`The total from ${first} to ${last} covers only part of its period.`);
}

function groupsOf(outlook: Outlook, { by = [], overall }: Public.TotalsOptions) {
  const { series } = outlook;
  const columns = [...new Set([by].flat())].map((column) => labelsOf(outlook, column));
  const groups = new Map<string, [string, SeriesAhead[]]>();
  series.forEach((one, place) => {
    const labels = columns.length ? columns.map((column) => column[place]) : [one.instrument];
    const key = JSON.stringify(labels);
    if (!groups.get(key)?.[1].push(one)) groups.set(key, [labels.join(" "), [one]]);
  });
  const all: [string, SeriesAhead[]][] = overall ? [["All", series]] : [];
  return overall && !columns.length ? all : [...groups.values(), ...all];
}

/** By series. One row is enough to state a series' value, and its letter case may vary. */
function labelsOf({ series, sheet, rowsOf }: Outlook, column: string): string[] {
  const texts = cellsOf(sheet, column).map((cell) => String(cell).normalize("NFKC"));
  const keys = texts.map((text) => text.toLowerCase().replace(/\.+$/, ""));
  const spelt = new Map(keys.map((key, row) => [key, texts[row]] as const).reverse());
  return series.map(({ instrument }) => {
    const [key, other] = new Set(
      rowsOf
        .get(instrument)
        ?.map((row) => keys[row])
        .filter(Boolean),
    );
    if (other === undefined) return key ? (spelt.get(key) as string) : "(none)";
    throw new Error(`Series cannot be grouped by ${column}, which changes within ${instrument}.`);
  });
}

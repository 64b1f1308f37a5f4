/** A group's history and its totals ahead, from what `exporter/ahead/groups.py` writes. */

import { columnOf } from "../../forecaster/packing";
import { Recent } from "../../forecaster/recent";
import type { TotalsIndex } from "../../forecaster/records";
import { KNOTS, TERMS, termsOf } from "../../forecaster/totals/distribution";
import { type Group, groupOf, LANES } from "../../forecaster/totals/paths";
import { type Periods, periodsOf } from "../../forecaster/totals/periods";
import { Adder, type Total } from "../../forecaster/totals/totals";
import { shareOf } from "../data/series";
import { range } from "../numbers";
import type { Scene } from "../scene";
import type { View } from "../view";
import type { Ahead } from "./ahead";

/** As a view names them. Any other group is its column and its name, with a colon between. */
export const [ALL, THE_SERIES] = ["all", "series"];

export interface Totals {
  name: string;
  /** Of whole periods. */
  past: { first: number; value: number }[];
  ahead: Total[];
  /** The same without the edits of "What if", where those reach this group. */
  unedited: Total[] | null;
}

interface Members {
  name: string;
  group: Group;
  past: { times: number[]; values: number[] };
  /** Of the series on the chart, if that is one of them. */
  lane?: number;
}

export class Groups {
  private readonly loaded = new Recent<Members>(8);
  private readonly adders: Adder[] = [];

  constructor(
    readonly index: TotalsIndex,
    private readonly ahead: Ahead,
  ) {}

  /** Each grouping's groups, as a view names them. */
  get keys(): string[][] {
    return this.index.groupings.map(({ column, names }) =>
      column === null ? [ALL] : names.map((name) => `${column}:${name}`),
    );
  }

  /** What a view stands for. A link may be older than the site. */
  chosen({ group, period }: View): { group: string; period: string } {
    const keys = [...this.keys.flat(), THE_SERIES];
    return {
      group: keys.includes(group) ? group : keys[0],
      period: ["1", ...this.index.periods].includes(period) ? period : "",
    };
  }

  async totals(view: View, scene: Scene): Promise<Totals> {
    const { group: key, period } = this.chosen(view);
    const { cohorts, origin, clock, closedDays, dependence } = this.index;
    const [{ instrument }, { target }] = [scene.view, scene];
    const members = await this.loaded.get(JSON.stringify([key, instrument, target]), () =>
      key === THE_SERIES ? this.alone(instrument, target) : this.stored(key, scene),
    );
    const periods: Periods = {
      period: period || undefined,
      start: cohorts[cohorts.length - 1][0],
      clock: { ...clock, closed_days: closedDays },
    };
    this.adders[target] ??= new Adder(dependence[target], cohorts[0].length);
    const totalsOf = (group: Group) => this.adders[target].totals(group, periods, origin);
    const [planned, edited] = [totalsOf(members.group), withEdits(members, scene)];
    return {
      name: members.name,
      past: summed(members.past, { ...periods, period: period || cohorts[0].length }),
      ahead: edited ? totalsOf(edited) : planned,
      unedited: edited && planned,
    };
  }

  private async stored(key: string, { view, target }: Scene): Promise<Members> {
    const { library } = this.ahead;
    const { groupings, cohorts, past } = this.index;
    const grouping = this.keys.findIndex((keys) => keys.includes(key));
    const [number, { names, ofSeries, perFile }] = [
      this.keys[grouping].indexOf(key),
      groupings[grouping],
    ];
    const [file, series] = await Promise.all([
      library.tables(`totals/${grouping}-${Math.floor(number / perFile)}`),
      library.numberOf(view.instrument),
    ]);
    const table = shareOf(file, number % perFile);
    const [keys, terms, values] = ["strands", "terms", "past"].map(table);
    const strands = range(0, keys.cells.length / keys.width - 1).map((strand) => {
      const [lane, cohort, size] = keys.cells.subarray(strand * keys.width);
      const times = cohorts[cohort];
      const start = (step: number) => (strand * times.length + step) * terms.width + target * TERMS;
      const own = times.map((_, step) => [
        ...terms.cells.subarray(start(step), start(step) + TERMS),
      ]);
      return { lane, size, times, terms: own };
    });
    const place = ofSeries.slice(0, series).filter((group) => group === number).length;
    return {
      name: names[number],
      group: { strands, narrowing: table("narrowing").cells[target] },
      past: { times: past, values: [...columnOf(values, target)] },
      lane: ofSeries[series] === number ? place % LANES : undefined,
    };
  }

  private async alone(name: string, target: number): Promise<Members> {
    const series = await this.ahead.series(name);
    if (!series) throw new Error(await this.ahead.whyNone(name));
    const run = await this.ahead.runner(this.ahead.issuer(series), series);
    const forecast = await run("forecast", target);
    const last = series.origins[0];
    const first = Math.max(0, last + 1 - this.index.past.length);
    const rows = await series.load(first, last);
    const observed = rows.column("observed", first, last, target);
    const values = rows.column("values", first, last, target);
    const times = [...series.times.slice(-forecast.point.length)];
    const { correlation } = this.index.dependence[target];
    return {
      name,
      group: groupOf([{ times, terms: termsOf(forecast) }], correlation),
      past: {
        times: [...series.times.subarray(first, last + 1)],
        values: [...values].map((value, row) => (observed[row] ? value : Number.NaN)),
      },
      lane: 0,
    };
  }
}

/** The group, with its series on the chart moved as "What if" moves that. */
function withEdits({ group, lane }: Members, scene: Scene): Group | null {
  const edited = scene.whatIf?.forecast;
  if (!scene.ahead || !edited || lane === undefined) return null;
  const [before, after] = [scene.lines[0].forecast, edited].map(termsOf);
  const moved = (terms: number[], step: number) =>
    terms.map((x, term) => {
      const change = after[step][term] - before[step][term];
      // A limit may be infinite before, after or both.
      return term < KNOTS && !Number.isFinite(before[step][term]) ? x : x + change;
    });
  const strands = group.strands.map((strand) =>
    strand.lane === lane && strand.times[0] === scene.times[scene.firstForecast]
      ? { ...strand, terms: strand.terms.map(moved) }
      : strand,
  );
  return { ...group, strands };
}

function summed({ times, values }: Members["past"], periods: Periods): Totals["past"] {
  const sums = new Map<number, Totals["past"][number]>();
  periodsOf(times, periods).forEach(({ key, isWhole }, row) => {
    const { first, value } = sums.get(key) ?? { first: times[row], value: 0 };
    if (isWhole) sums.set(key, { first, value: value + values[row] });
  });
  return [...sums.values()];
}

/** The forecast ahead: which weights and rows make it, for a model and a series. */

import type { History } from "../../forecaster/history";
import { loadJson, Recent } from "../data/files";
import type { AheadIndex, Replay } from "../data/replay";
import { Library, type Origin, type Series } from "../data/series";
import { LATEST_VALUES } from "./changes";
import type { Engine } from "./engine";
import { Models } from "./models";

/** A model, ready to forecast from one origin. */
export interface Runner {
  name: string;
  models: Models;
  at: Origin;
}

export class Ahead {
  readonly library: Library<AheadIndex>;
  private readonly models: Models;
  private readonly reasons = new Recent<[string, string][]>(1);
  private readonly extended = new Recent<Origin>(4);

  constructor(
    readonly index: AheadIndex,
    engine: Engine,
    private readonly tested: { library: Library<Replay>; models: Models },
  ) {
    const source = { ...index, folder: tested.library.source.folder };
    this.library = new Library(source);
    this.models = new Models(engine, source);
  }

  /** Null for one that has no forecast ahead. */
  async series(name: string): Promise<Series | null> {
    const number = await this.library.numberOf(name);
    return number < 0 ? null : this.library.numbered(number);
  }

  /** Each series that has no forecast, with the reason. */
  skipped(): Promise<[string, string][]> {
    const { folder, path } = this.library.source;
    return this.reasons.get("", () => loadJson(folder, `${path}/skipped`));
  }

  async whyNone(name: string): Promise<string> {
    const reason = (await this.skipped()).find(([skipped]) => skipped === name)?.[1];
    return `${name} has no forecast ahead. ${reason ?? "The latest rows hold no such series."}`;
  }

  /** The headline, or its stand-in for a series that is too new. */
  issuer(series: Series): string {
    return this.index.forecasters[series.table("model").cells[0]];
  }

  /** The networks that can forecast a series from its end. */
  async able(series: Series): Promise<string[]> {
    const { networks, headline } = this.tested.library.source;
    if (this.issuer(series) !== headline) return [this.issuer(series)];
    const canBorrow = (await this.testedEnd(series)) !== null;
    return networks.map(({ name }) => name).filter((name) => canBorrow || this.isLive(name));
  }

  /** Whether a model's weights have learnt from rows that those of the replay have not. */
  hasLearnt(model: string): boolean {
    return this.index.learnt.includes(model);
  }

  /** With its newest weights where it has any, and otherwise with the tested ones. */
  async runner(name: string, series: Series): Promise<Runner> {
    const able = await this.able(series);
    if (!able.includes(name)) {
      throw new Error(
        `The site lacks the rows for ${name} to forecast ${series.name} ahead. Choose from: ${able.join(", ")}.`,
      );
    }
    const at = await series.originAt(series.origins[0], LATEST_VALUES);
    if (this.isLive(name)) return { name, models: this.models, at };
    const borrowed = await this.extended.get(series.name, async () => {
      const tested = (await this.testedEnd(series)) as Series;
      const end = await tested.originAt(tested.times.length - 1, LATEST_VALUES);
      return { row: end.row, history: withPlan(end.history, at, this.tested.library.source) };
    });
    return { name, models: this.tested.models, at: borrowed };
  }

  private isLive(name: string): boolean {
    return this.index.forecasters.includes(name);
  }

  /** The replay's series, if it ends where this one does and the plan has all that it reads. */
  private async testedEnd(series: Series): Promise<Series | null> {
    const { library } = this.tested;
    const lacksPlan = library.source.columns.some(
      ({ name, kind }) => kind === "known" && !this.index.columns.some((x) => x.name === name),
    );
    const number = lacksPlan ? -1 : await library.numberOf(series.name);
    const tested = number < 0 ? null : await library.numbered(number);
    return tested?.times.at(-1) === series.times[series.origins[0]] ? tested : null;
  }
}

/** `history` ends at the origin `at`, whose rows ahead it gets. */
function withPlan(history: History, at: Origin, { columns }: Replay): History {
  const ahead = (values: Float64Array) => Array.from(values.subarray(at.row + 1));
  const times = ahead(at.history.time);
  const repeated = (values: ArrayLike<number>, filler = values[values.length - 1]) => [
    ...Array.from(values),
    ...times.map(() => filler),
  ];
  const longer = (name: string, values: Float64Array) => {
    const kind = columns.find((column) => column.name === name)?.kind;
    const plan = kind === "known" && at.history.columns.get(name);
    if (plan) return [...values, ...ahead(plan)];
    return repeated(values, kind === "static" ? undefined : Number.NaN);
  };
  return {
    ...history,
    time: Float64Array.from([...history.time, ...times]),
    start: Int32Array.from(repeated(history.start)),
    columns: new Map([...history.columns].map(([x, y]) => [x, Float64Array.from(longer(x, y))])),
    observed: history.observed.map((flags) => Float64Array.from(repeated(flags, 0))),
    given: new Map([...history.given].map(([x, y]) => [x, Float64Array.from(repeated(y))])),
  };
}

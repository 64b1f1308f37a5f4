/** The forecast ahead: which weights and rows make it, for a model and a series. */

import { type History, withTimes } from "../../forecaster/history";
import { Recent } from "../../forecaster/recent";
import type { AheadIndex, Replay } from "../data/replay";
import { Library, type Origin, type Series } from "../data/series";
import { LATEST_VALUES } from "./changes";
import type { Engine } from "./engine";
import { Models, type Runner } from "./models";

export class Ahead {
  readonly library: Library<AheadIndex>;
  private readonly models: Models;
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
    return this.library.json("skipped");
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
    if (this.isLive(name)) return this.models.runner(name, at);
    const borrowed = await this.extended.get(series.name, async () => {
      const tested = (await this.testedEnd(series)) as Series;
      const end = await tested.originAt(tested.times.length - 1, LATEST_VALUES);
      return { row: end.row, history: withPlan(end.history, at, this.tested.library.source) };
    });
    return this.tested.models.runner(name, borrowed);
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
  const ofKind = (kind: string) => columns.filter((x) => x.kind === kind).map(({ name }) => name);
  const longer = withTimes(history, at.history.time.subarray(at.row + 1), ofKind("static"));
  for (const name of ofKind("known")) {
    const plan = at.history.columns.get(name)?.subarray(at.row + 1) ?? [];
    longer.columns.get(name)?.set(plan, history.time.length);
  }
  return longer;
}

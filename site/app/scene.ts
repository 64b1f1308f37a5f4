/** Gathers the numbers that one view shows. */

import { changeLag, firstRowForecast, lastRowKnown, named, type Replay } from "./data/replay";
import type { Library, Rows, Series } from "./data/series";
import { loadBaseline } from "./forecast/baselines";
import type { Forecast } from "./forecast/decoding";
import type { Forecaster, Question } from "./forecast/forecaster";
import { range } from "./numbers";
import { defaultView, type View } from "./view";

/** Earlier forecasts are drawn only for horizons so short that one forecast is no picture. */
const LONGEST_TRAILED_HORIZON = 7;
const TRAIL_LENGTH = 288;

export interface Line {
  name: string;
  forecast: Forecast;
  /** An earlier origin's forecast, where there is one yet. */
  earlier: (origin: number) => Forecast | undefined;
}

export interface Scene extends Question {
  view: View;
  target: number;
  position: number;
  /** The rows on the chart, both included. */
  first: number;
  last: number;
  known: number;
  firstForecast: number;
  rows: Rows;
  /** The origins of the earlier forecasts on the chart. */
  trail: number[];
  /** The chosen network, then the overlays. */
  lines: Line[];
  /** NaN for a row that was filled, or that lies outside the test period. */
  actual: (row: number) => number;
  /** What the chart subtracts from a value at this row: nothing, or an earlier value. */
  reference: (row: number) => number;
}

export class Composer {
  private readonly replay: Replay;
  /** The forecasts on the chart, by network and then origin, for one instrument and target. */
  private trails = new Map<string, Map<number, Forecast>>();
  private trailsOf = "";

  constructor(
    private readonly library: Library,
    private readonly forecaster: Forecaster,
  ) {
    this.replay = library.replay;
  }

  async compose(view: View, playing: boolean): Promise<Scene> {
    const { replay } = this;
    const network = named(replay.networks, view.model, "network");
    const [series] = await Promise.all([
      this.library.series(view.instrument),
      this.forecaster.carries(network),
    ]);
    const layout = arrange(replay, series, view);
    const { origin, first, last, target } = layout;
    const lag = changeLag(replay);
    const finalRow = series.times.length - 1;
    const earliest = Math.max(0, Math.min(first - lag, series.windowStart(origin)));
    const rows = await series.load(earliest, Math.min(last, finalRow));
    if (playing) prefetch(series, Math.min(last + 2 * view.speed, finalRow));

    const value = (row: number) =>
      row < 0 || row > finalRow ? Number.NaN : rows.cell("values", row, target);
    const scene: Scene = {
      ...layout,
      view,
      network,
      series,
      rows,
      lines: [],
      actual: (row) =>
        row >= 0 && row <= finalRow && rows.cell("observed", row, 0) ? value(row) : Number.NaN,
      reference: (row) => (view.show === "changes" ? value(row - lag) : 0),
    };
    const names = new Set([view.model, ...(view.game ? [] : view.overlays)]);
    scene.lines = await Promise.all([...names].map((name) => this.line(scene, name, playing)));
    return scene;
  }

  /** Computes the scene's missing earlier forecasts, and yields after each. */
  async *fillTrails(scene: Scene): AsyncGenerator<void> {
    for (const network of this.replay.networks) {
      if (!scene.lines.some(({ name }) => name === network.name)) continue;
      // A stream can only go forward. Otherwise the newest forecasts matter most.
      const carry = await this.forecaster.carries(network);
      const trail = this.trail(scene, network.name);
      for (const origin of carry ? scene.trail : scene.trail.toReversed()) {
        if (trail.has(origin)) continue;
        const question = { network, series: scene.series, origin };
        trail.set(origin, await this.forecaster.forecast(question, scene.target, { carry }));
        yield;
      }
    }
  }

  private async line(scene: Scene, name: string, playing: boolean): Promise<Line> {
    const { series, origin, target } = scene;
    const network = this.replay.networks.find((candidate) => candidate.name === name);
    if (!network) {
      const wanted = { name, target, first: scene.trail[0] ?? origin, last: origin };
      const earlier = await loadBaseline(this.replay, series, wanted);
      return { name, forecast: earlier(origin), earlier };
    }
    const trail = this.trail(scene, name);
    const carry = playing && (await this.forecaster.carries(network));
    // In playback the stream passes the skipped origins anyway, so it forecasts from them too.
    for (const row of carry ? scene.trail.filter((row) => !trail.has(row)) : []) {
      const question = { network, series, origin: row };
      trail.set(row, await this.forecaster.forecast(question, target, { carry }));
    }
    const forecast = await this.forecaster.forecast({ network, series, origin }, target, { carry });
    trail.set(origin, forecast);
    return { name, forecast, earlier: (row) => trail.get(row) };
  }

  /** What is kept of a network's forecasts: only those on this scene's chart. */
  private trail(scene: Scene, network: string): Map<number, Forecast> {
    const owner = `${scene.series.number} ${scene.target}`;
    if (owner !== this.trailsOf) this.trails = new Map();
    this.trailsOf = owner;
    const trail = this.trails.get(network) ?? new Map<number, Forecast>();
    this.trails.set(network, trail);
    for (const origin of trail.keys()) {
      if (origin < (scene.trail[0] ?? scene.origin) || origin > scene.origin) trail.delete(origin);
    }
    return trail;
  }
}

function arrange(replay: Replay, series: Series, view: View) {
  // The opening scene lies far enough in that the chart is full.
  const opening = Math.min(defaultView(replay).span, series.origins.length >> 1);
  const position = view.at === null ? opening : series.positionAt(view.at);
  const origin = series.origins[position];
  const first = Math.max(0, origin - view.span + 1);
  const trailLength = replay.horizon <= LONGEST_TRAILED_HORIZON ? TRAIL_LENGTH : 0;
  return {
    target: replay.targets.indexOf(view.target),
    position,
    origin,
    first,
    last: origin + replay.horizon + Math.ceil(view.span / (trailLength ? 6 : 30)),
    known: lastRowKnown(replay, origin),
    firstForecast: firstRowForecast(replay, origin),
    trail: range(Math.max(0, position - trailLength), position - 1)
      .map((earlier) => series.origins[earlier])
      .filter((row) => row >= first),
  };
}

/** A failure shows when the rows are really needed. */
function prefetch(series: Series, row: number): void {
  series.load(row, row).catch(() => {});
}

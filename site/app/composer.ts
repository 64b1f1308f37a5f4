/** Gathers the numbers that one view shows. */

import type { Forecast } from "../forecaster/decoding";
import { changeLag, type Replay } from "./data/replay";
import type { Library } from "./data/series";
import type { Ahead } from "./forecast/ahead";
import { loadBaseline } from "./forecast/baselines";
import { LATEST_VALUES } from "./forecast/changes";
import type { Models } from "./forecast/models";
import {
  arrange,
  type Line,
  LONGEST_TRAILED_HORIZON,
  positionOf,
  type Scene,
  withRows,
} from "./scene";
import { aheadScene } from "./scene-ahead";
import { RAW, type View } from "./view";

const TRAIL_LENGTH = 288;
/** A device that falls further behind in playback leaves gaps, and keeps its frame rate. */
const STREAMED_AT_ONCE = 24;

export class Composer {
  readonly replay: Replay;
  /** The forecasts on the chart, by network and then origin, for one instrument and target. */
  private trails = new Map<string, Map<number, Forecast>>();
  private trailsOf = "";

  constructor(
    private readonly library: Library<Replay>,
    private readonly models: Models,
    private readonly ahead: Ahead | null,
  ) {
    this.replay = library.source;
  }

  /** Loads all that a view needs. A scene of the replay still lacks its networks' lines. */
  async gather(view: View, playing: boolean): Promise<Scene> {
    const { ahead, library } = this;
    const isTested = !ahead || (await library.numberOf(view.instrument)) >= 0;
    if (!ahead || (isTested && !view.ahead)) return this.replayed(view, playing);
    const [latest, tested] = await Promise.all([
      ahead.series(view.instrument),
      isTested ? library.series(view.instrument) : null,
    ]);
    if (latest) return aheadScene(ahead, this.replay, view, { latest, tested });
    const whyNotAhead = await ahead.whyNone(view.instrument);
    if (!tested) throw new Error(whyNotAhead);
    return { ...(await this.replayed(view, playing)), whyNotAhead };
  }

  private async replayed(view: View, playing: boolean): Promise<Scene> {
    const { replay } = this;
    const [series] = await Promise.all([
      this.library.series(view.instrument),
      ...this.networksOf(view).map((network) => this.models.carries(network)),
    ]);
    const position = positionOf(replay, series, view);
    const layout = arrange(replay, view, series.origins[position], false);
    const { origin, first, last, target } = layout;
    const trailLength = replay.horizon <= LONGEST_TRAILED_HORIZON ? TRAIL_LENGTH : 0;
    const earlier = series.origins.subarray(Math.max(0, position - trailLength), position);
    const trail = [...earlier].filter((row) => row >= first);
    const finalRow = series.times.length - 1;
    const earliest = Math.max(0, Math.min(first, layout.known - LATEST_VALUES) - changeLag(replay));
    const baselines = replay.baselines.filter(({ name }) => isOverlaid(view, name));
    const wanted = { target, first: trail[0] ?? origin, last: origin };
    const [rows, , ...lines] = await Promise.all([
      series.load(earliest, Math.min(last, finalRow)),
      // Loaded here, where a newer view need not wait for it.
      series.originAt(origin),
      ...baselines.map(async ({ name }) => {
        const earlier = await loadBaseline(this.library, series, { name, ...wanted });
        return { name, forecast: earlier(origin), earlier };
      }),
    ]);
    // Rows are fetched ahead of playback. A failure shows when they are really needed.
    if (playing) series.originAt(Math.min(last + 2 * view.speed, finalRow)).catch(() => {});

    // The game keeps later outcomes for later rounds.
    const finalOutcome = Math.min(finalRow, view.game ? origin + replay.horizon : last);
    return {
      ...withRows(replay, layout, series, {
        value: (row) => (row < 0 || row > finalRow ? Number.NaN : rows.cell("values", row, target)),
        isObserved: (row) => row >= 0 && row <= finalOutcome && rows.cell("observed", row, target),
        start: (row) => series.sequenceStart(row),
      }),
      trail,
      isTested: true,
      ahead: null,
      runner: async () =>
        this.models.runner(view.model, await series.originAt(origin, LATEST_VALUES)),
      times: series.times,
      skill: rows.cell(`skill/${view.model}`, origin, target) / 100,
      lines,
    };
  }

  async addForecasts(scene: Scene, playing: boolean): Promise<Scene> {
    if (scene.ahead) return scene;
    const lines = this.networksOf(scene.view).map((network) => this.line(scene, network, playing));
    const networks = await Promise.all(lines);
    const raw = isOverlaid(scene.view, RAW) ? [rawLine(networks[0])] : [];
    return { ...scene, lines: [...networks, ...raw, ...scene.lines] };
  }

  /** Computes the scene's missing earlier forecasts, a few at a time. */
  async *fillTrails(scene: Scene): AsyncGenerator<void> {
    for (const network of scene.ahead ? [] : this.networksOf(scene.view)) {
      // A stream can only go forward. Otherwise the newest forecasts matter most.
      const carry = await this.models.carries(network);
      const trail = this.trail(scene, network);
      const missing = scene.trail.filter((origin) => !trail.has(origin));
      while (missing.length) {
        const origins = carry ? missing.splice(0, STREAMED_AT_ONCE) : missing.splice(-1);
        await this.forecastAll(scene, network, origins, carry);
        yield;
      }
    }
  }

  /** The chosen network comes first. */
  private networksOf(view: View): string[] {
    const names = this.replay.networks.map(({ name }) => name);
    return [view.model, ...names.filter((name) => isOverlaid(view, name))];
  }

  private async line(scene: Scene, network: string, playing: boolean): Promise<Line> {
    const trail = this.trail(scene, network);
    const carry = playing && (await this.models.carries(network));
    // In playback the stream passes the skipped origins anyway, so it forecasts from them too.
    const recent = carry ? scene.trail.slice(-STREAMED_AT_ONCE) : [];
    const skipped = recent.filter((origin) => !trail.has(origin));
    const forecasts = await this.forecastAll(scene, network, [...skipped, scene.origin], carry);
    return { name: network, forecast: forecasts[skipped.length], earlier: (at) => trail.get(at) };
  }

  /** Sends ascending origins together, so that the worker need not wait for the page between them. */
  private forecastAll(
    scene: Scene,
    network: string,
    origins: number[],
    carry: boolean,
  ): Promise<Forecast[]> {
    const { series, target } = scene;
    const options = carry ? { carry: series.name } : {};
    const trail = this.trail(scene, network);
    return Promise.all(
      origins.map(async (origin) => {
        const run = this.models.runner(network, await series.originAt(origin));
        const forecast = await run("forecast", target, options);
        trail.set(origin, forecast);
        return forecast;
      }),
    );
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

function rawLine({ forecast, earlier }: Line): Line {
  const unshrunk = ({ point, raw = point }: Forecast) => ({
    point: raw,
    quantiles: raw.map(() => []),
  });
  return {
    name: RAW,
    forecast: unshrunk(forecast),
    earlier(origin) {
      const found = earlier(origin);
      return found && unshrunk(found);
    },
  };
}

function isOverlaid(view: View, name: string): boolean {
  return !view.game && name !== view.model && view.overlays.includes(name);
}

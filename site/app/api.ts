/** `window.pastcast`, for scripts and tests. `docs/site.md` describes it. */

import { named } from "./data/replay";
import type { Ahead } from "./forecast/ahead";
import type { Change } from "./forecast/changes";
import { worstGap } from "./forecast/checking";
import type { Page } from "./page";

interface PredictRequest {
  model?: string;
  instrument?: string | number;
  target?: string;
  origin: string | number;
}

interface AheadRequest extends Omit<PredictRequest, "origin"> {
  /** By column, a value for each step, in place of the plan's. */
  known?: Record<string, (number | string | boolean)[]>;
}

export function createApi({ replay, clock, library, models }: Page, ahead: Ahead | null) {
  const targets = replay.targets.map((name, number) => ({ name, number }));
  return {
    async predict(request: PredictRequest) {
      const network = named(replay.networks, request.model ?? replay.headline, "network");
      const target = named(targets, request.target ?? replay.targets[0], "target").number;
      const series = await library.series(`${request.instrument ?? replay.instruments[0].name}`);
      const time = clock.parse(request.origin);
      const position = series.positionAt(time);
      if (series.timeAt(position) !== time) {
        const [first, last] = [0, series.origins.length].map((end) =>
          clock.iso(series.timeAt(end)),
        );
        throw new Error(
          `${request.origin} is not a test origin of ${series.name}: they run from ${first} to ${last}.`,
        );
      }
      const origin = await series.originAt(series.origins[position]);
      const { point, quantiles } = await models.runner(network.name, origin)("forecast", target);
      return { forecast: point, quantiles };
    },

    async ahead(request: AheadRequest = {}) {
      if (!ahead) throw new Error("This site has no forecast ahead.");
      const target = named(targets, request.target ?? replay.targets[0], "target").number;
      const instrument = `${request.instrument ?? ahead.index.instruments[0].name}`;
      const series = await ahead.series(instrument);
      if (!series) throw new Error(await ahead.whyNone(instrument));
      const { name } = named(replay.networks, request.model ?? ahead.issuer(series), "network");
      const run = await ahead.runner(name, series);
      const changes = asChanges(request.known ?? {}, ahead.index.known, replay.horizon);
      const { levers, forecast } = await run("whatIf", target, changes);
      for (const { column, value } of changes) {
        const isNumeric = levers.some((lever) => lever.column === column && !lever.categories);
        if (isNumeric && !Number.isFinite(Number(value.trim() || Number.NaN))) {
          throw new Error(`${column} holds numbers, and ${JSON.stringify(value)} is none.`);
        }
      }
      const { point, quantiles } = forecast ?? (await run("forecast", target));
      const times = [...series.times.slice(-point.length)].map((time) => clock.spell(time));
      return { times, forecast: point, quantiles };
    },

    async check(): Promise<Record<string, number>> {
      const gaps = replay.networks.map(async (network) => [
        network.name,
        await worstGap(library, models, network),
      ]);
      return Object.fromEntries(await Promise.all(gaps));
    },
  };
}

function asChanges(known: Record<string, unknown>, columns: string[], horizon: number): Change[] {
  return Object.entries(known).flatMap(([column, values]) => {
    if (!columns.includes(column)) {
      const choices = columns.length ? `Choose from: ${columns.join(", ")}.` : "None is.";
      throw new Error(`${column} is not a column that is known ahead. ${choices}`);
    }
    if (!Array.isArray(values) || values.length !== horizon || values.some((x) => x == null)) {
      throw new Error(`known.${column} must be a list with a value for each of ${horizon} steps.`);
    }
    const spelt = values.map((value) => String(typeof value === "boolean" ? Number(value) : value));
    return spelt.map((value, index) => ({ column, step: index + 1, value }));
  });
}

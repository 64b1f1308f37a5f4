/** `bundle/forecaster/index.js`: from a user's rows to those of `pastcast predict`. */

import { loadFromMemory } from "../../runtime/index";
import { type Clock, spell } from "../calendar";
import { expected, type Forecast, QUANTILE_NAMES } from "../decoding";
import { Forecaster } from "../forecaster";
import { fromBase64 } from "../packing";
import { toHistory } from "../reading/filling";
import type { Candidate } from "../records";
import { sharedAcross } from "../rows";
import { timingOf } from "../timing";
import { choose, endOf } from "./choosing";
import { files, index } from "./contents.js";
import { readRows } from "./rows";
import type * as Public from "./types";

const { layout, candidates } = index;
const clock: Clock = { ...layout.clock, closed_days: index.closedDays };
const loaded = new Map<string, Promise<Forecaster>>();

/** The newest weights are loaded now, and any others when a forecast first needs them. */
export const load: typeof Public.load = async () => {
  await forecasterOf(candidates[0]);
  return {
    forecast: (rows, options = {}) =>
      tabulate(rows, options, "forecast", (forecasts, times) => {
        const means = forecasts.map(expected);
        return times.flatMap((time, step) =>
          forecasts.map(({ point, quantiles }, target) => ({
            step: step + 1,
            time,
            forecast: point[step],
            ...named(quantiles[step]),
            expected: means[target][step],
          })),
        );
      }),
    totals: (rows, options = {}) =>
      tabulate(rows, options, "totals", (forecasts, times) =>
        forecasts.map(({ point, quantiles }) => ({
          first: times[0],
          last: times[times.length - 1],
          total: point[0],
          ...named(quantiles[0]),
        })),
      ),
  };
};

/** `figures` gives a series' rows, with the targets taking turns. */
async function tabulate<Figures>(
  rows: readonly object[],
  { instrument, onSkipped = warn }: Public.Options,
  method: "forecast" | "totals",
  figures: (forecasts: Forecast[], times: Public.Time[]) => Figures[],
): Promise<(Public.Subject & Figures)[]> {
  const table = readRows(rows, index, clock, instrument);
  let histories = table.series.map((series) => toHistory(series, table, layout, clock));
  const chosen = choose(histories, index, clock);
  if (chosen.every((reason) => typeof reason === "string")) throw new Error(chosen[0]);
  const forecasters = new Map<Candidate | string, Forecaster>();
  for (const candidate of new Set(chosen)) {
    if (typeof candidate === "string") continue;
    const forecaster = await forecasterOf(candidate);
    forecasters.set(candidate, forecaster);
    for (const { features } of forecaster.parts) histories = sharedAcross(histories, features);
  }
  return chosen.flatMap((candidate, series) => {
    const forecaster = forecasters.get(candidate);
    if (typeof candidate === "string") onSkipped(histories[series].name, candidate);
    if (typeof candidate === "string" || !forecaster) return [];
    // A copy, so that its features are freed before the next series' are computed.
    const history = { ...histories[series] };
    const end = endOf(history, layout);
    const times = Array.from(history.time.slice(end + timingOf(layout).firstLead));
    const [forecasts] = forecaster[method](history, [end]);
    return figures(
      forecasts,
      times.map((time) => spell(clock, time)),
    ).map((row, i) => ({
      model: candidate.name,
      instrument: history.name,
      target: layout.targets[i % layout.targets.length],
      origin: spell(clock, history.time[end]),
      ...row,
    }));
  });
}

function warn(instrument: string, reason: string): void {
  console.warn(`No forecast for ${instrument}. ${reason}`);
}

function named(quantiles: number[]): Public.Quantiles {
  const pairs = QUANTILE_NAMES.map((name, level) => [name, quantiles[level] ?? null]);
  return Object.fromEntries(pairs);
}

/** A failure is not kept, so that asking again tries again. */
function forecasterOf(candidate: Candidate, name = candidate.name): Promise<Forecaster> {
  const key = JSON.stringify([candidates.indexOf(candidate), name]);
  const read = async () => {
    const { forecaster, networks } = (await files[candidate.files[name]]()).default;
    return Forecaster.load(forecaster, {
      member: (member) => forecasterOf(candidate, member),
      network: (part) =>
        loadFromMemory(JSON.parse(networks[part].model), fromBase64(networks[part].weights).buffer),
    });
  };
  const forecaster = loaded.get(key) ?? read();
  loaded.set(key, forecaster);
  forecaster.catch(() => loaded.delete(key));
  return forecaster;
}

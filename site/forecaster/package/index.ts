/** `bundle/forecaster/index.js`: from a user's rows to those of `pastcast predict`. */

import { loadFromMemory } from "../../runtime/index";
import type { Clock } from "../calendar";
import { Forecaster } from "../forecaster";
import { fromBase64 } from "../packing";
import { toHistory } from "../reading/filling";
import { Recent } from "../recent";
import type { Candidate } from "../records";
import { sharedAcross } from "../rows";
import { timingOf } from "../timing";
import { check, type Outlook, stepRows, totalRows } from "./answers";
import { choose, endOf } from "./choosing";
import { files, index } from "./contents.js";
import { readRows } from "./rows";
import type * as Public from "./types";

const { layout, candidates } = index;
const clock: Clock = { ...layout.clock, closed_days: index.closedDays };
const loaded = new Recent<Forecaster>(Number.POSITIVE_INFINITY);

/** The newest weights are loaded now, and any others when a forecast first needs them. */
export const load: typeof Public.load = async () => {
  await forecasterOf(candidates[0]);
  return {
    forecast: async (rows, options = {}) => stepRows(await outlookOf(rows, options), options),
    totals: async (rows, options = {}) => totalRows(await outlookOf(rows, options), options),
  };
};

async function outlookOf(rows: readonly object[], options: Public.TotalsOptions): Promise<Outlook> {
  check(options);
  const { instrument, onSkipped = warn } = options;
  const { table, sheet, groups } = readRows(rows, index, clock, instrument);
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
  const series = chosen.flatMap((candidate, series) => {
    const forecaster = forecasters.get(candidate);
    if (typeof candidate === "string") onSkipped(histories[series].name, candidate);
    if (typeof candidate === "string" || !forecaster) return [];
    // A copy, so that its features are freed before the next series' are computed.
    const history = { ...histories[series] };
    const end = endOf(history, layout);
    return {
      model: candidate.name,
      instrument: history.name,
      origin: history.time[end],
      times: Array.from(history.time.slice(end + timingOf(layout).firstLead)),
      forecasts: forecaster.forecast(history, [end])[0],
    };
  });
  return { series, sheet, rowsOf: groups, index, clock };
}

function warn(instrument: string, reason: string): void {
  console.warn(`No forecast for ${instrument}. ${reason}`);
}

function forecasterOf(candidate: Candidate, name = candidate.name): Promise<Forecaster> {
  return loaded.get(JSON.stringify([candidates.indexOf(candidate), name]), async () => {
    const { forecaster, networks } = (await files[candidate.files[name]]()).default;
    return Forecaster.load(forecaster, {
      member: (member) => forecasterOf(candidate, member),
      network: (part) =>
        loadFromMemory(JSON.parse(networks[part].model), fromBase64(networks[part].weights).buffer),
    });
  });
}

/** Runs the forecasters off the page's thread. `forecast/engine.ts` is the other end. */

import type { Options } from "../forecaster/feed";
import { Forecaster } from "../forecaster/forecaster";
import type { History } from "../forecaster/history";
import { Recent } from "../forecaster/recent";
import type { PortableForecaster } from "../forecaster/records";
import { loadNetwork } from "../runtime/index";
import { loadJson } from "./data/files";
import type { Origin } from "./data/series";
import { answer, explained } from "./forecast/answering";

/** What the page may ask of a forecaster. */
const TASKS = {
  carries: (forecaster: Forecaster) => forecaster.carries,
  forecast: (forecaster: Forecaster, { history, row }: Origin, target: number, options?: Options) =>
    forecaster.forecast(history, [row], options)[0][target],
  outputs: (forecaster: Forecaster, { history, row }: Origin) => forecaster.outputs(history, row),
  whatIf: answer,
  parts: explained,
};

export type Tasks = typeof TASKS;

export interface Task {
  /** Where a source's forecasters lie. `folder` is a whole URL. */
  place: { folder: string; path: string; forecasters: string[] };
  model: string;
  kind: keyof Tasks;
  /** What that kind takes after the origin. */
  given: unknown[];
}

export interface Request extends Task {
  id: number;
  /** A history is sent once, and is then known by its slot. */
  at?: { row: number; slot: number; history?: History };
}

export type Reply = { id: number } & ({ result: unknown } | { error: string });

const forecasters = new Recent<Forecaster>(Number.POSITIVE_INFINITY);
const histories = new Map<number, History>();

function load(place: Task["place"], name: string): Promise<Forecaster> {
  const file = `${place.path}/forecasters/${place.forecasters.indexOf(name)}`;
  return forecasters.get(file, async () =>
    Forecaster.load(await loadJson<PortableForecaster>(place.folder, file), {
      member: (member) => load(place, member),
      network: (path) =>
        loadNetwork(`${place.folder}/${path.split("/").map(encodeURIComponent).join("/")}`),
    }),
  );
}

self.onmessage = async ({ data: { id, place, model, kind, given, at } }: MessageEvent<Request>) => {
  if (at?.history) histories.set(at.slot, at.history);
  const origin = at && { row: at.row, history: histories.get(at.slot) };
  const perform = TASKS[kind] as (...given: unknown[]) => unknown;
  let reply: Reply;
  try {
    reply = { id, result: perform(await load(place, model), origin, ...given) };
  } catch (error) {
    reply = { id, error: (error as Error).message };
  }
  self.postMessage(reply);
};
self.postMessage("started");

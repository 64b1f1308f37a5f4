/** Reads and forecasts off the page's thread. `exporter/bundle/playground.py` writes its files. */

import { Recent } from "../app/data/files";
import { download } from "../runtime/download";
import { loadFromMemory } from "../runtime/index";
import type { Network } from "../runtime/network";
import { cyclesOf } from "./planning";
import { Refusal } from "./refusal";
import { readSeries } from "./series";
import { readSheet } from "./sheet";
import { runTrial, type Trial } from "./trial";

export interface Request {
  id: number;
  text: string;
  /** The names of the descriptions that the site has. */
  calendars: string[];
  column: number;
  horizon?: number;
}

/** `columns` is empty where the file could not be split into any. */
export type Reply = { id: number; columns: string[] } & (
  | { trial: Trial }
  | { error: string; isRefusal: boolean }
);

const NO_SEASON = "none";
const networks = new Recent<Network>(1);

async function load(name: string): Promise<Response> {
  const { body } = await download(`playground/${name}.zlib`);
  return new Response(body?.pipeThrough(new DecompressionStream("deflate")));
}

async function loadNetwork(): Promise<Network> {
  const [model, weights] = await Promise.all([load("model"), load("weights")]);
  return loadFromMemory(await model.json(), await weights.arrayBuffer());
}

async function answer({ id, text, calendars, column, horizon }: Request): Promise<Reply> {
  let columns: string[] = [];
  try {
    const sheet = readSheet(text);
    columns = sheet.values.map(({ name }) => name);
    const series = readSeries(sheet, sheet.values[column]);
    const seasons = cyclesOf(series.clock);
    const cycles = calendars.includes(seasons.join("-")) ? seasons : [];
    if (cycles.length < seasons.length)
      series.notes.push("This page has no seasons for this step.");
    const [network, record] = await Promise.all([
      networks.get("", loadNetwork),
      load(`calendars/${cycles.join("-") || NO_SEASON}`).then((file) => file.json()),
    ]);
    return { id, columns, trial: await runTrial(series, { record, network, cycles }, horizon) };
  } catch (error) {
    return { id, columns, error: (error as Error).message, isRefusal: error instanceof Refusal };
  }
}

self.onmessage = async ({ data }: MessageEvent<Request>) => self.postMessage(await answer(data));

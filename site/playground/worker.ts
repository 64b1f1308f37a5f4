/** Reads and forecasts off the page's thread. `pastcast/api/playground.py` writes its files. */

import { Refusal } from "../forecaster/reading/sheet";
import { Recent } from "../forecaster/recent";
import { download } from "../runtime/download";
import { loadFromMemory } from "../runtime/index";
import type { Network } from "../runtime/network";
import { type Answers, type Asked, readSeries } from "./series";
import { runTrial, type Trial } from "./trial";

export interface Request {
  id: number;
  text: string;
  /** The names of the descriptions that the site has. */
  calendars: string[];
  answers: Answers;
  horizon?: number;
}

export type Reply = { id: number; asked: Asked } & (
  | { trial: Trial }
  | { error: string; isRefusal: boolean }
);

const NO_SEASON = "none";
const networks = new Recent<Network>(1);

function load<Content>(name: string, read: (file: Response) => Promise<Content>) {
  return download(`playground/${name}.zlib`, ({ body }) =>
    read(new Response(body?.pipeThrough(new DecompressionStream("deflate")))),
  );
}

async function loadNetwork(): Promise<Network> {
  const [model, weights] = [
    load("model", (x) => x.json()),
    load("weights", (x) => x.arrayBuffer()),
  ];
  return loadFromMemory(...(await Promise.all([model, weights])));
}

async function answer({ id, text, calendars, answers, horizon }: Request): Promise<Reply> {
  const asked: Asked = {};
  try {
    const series = readSeries(text, answers, asked);
    const cycles = calendars.includes(series.seasons.join("-")) ? series.seasons : [];
    if (series.seasons[0] && !cycles[0])
      series.notes.push("This page has no seasons for this step.");
    const [network, record] = await Promise.all([
      networks.get("", loadNetwork),
      load(`calendars/${cycles.join("-") || NO_SEASON}`, (file) => file.json()),
    ]);
    return { id, asked, trial: await runTrial(series, { record, network, cycles }, horizon) };
  } catch (error) {
    return { id, asked, error: (error as Error).message, isRefusal: error instanceof Refusal };
  }
}

self.onmessage = async ({ data }: MessageEvent<Request>) => self.postMessage(await answer(data));

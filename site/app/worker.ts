/** Runs the forecasters off the page's thread. `forecast/engine.ts` is the other end. */

import { Forecaster } from "../forecaster/forecaster";
import type { History } from "../forecaster/history";
import type { PortableForecaster } from "../forecaster/records";
import { loadNetwork } from "../runtime/index";
import { loadJson, Recent } from "./data/files";
import { answer, explained } from "./forecast/answering";
import type { Place, Reply, Request, Results, Task } from "./forecast/engine";

const forecasters = new Recent<Forecaster>(Number.POSITIVE_INFINITY);
const histories = new Map<number, History>();

function load(place: Place, name: string): Promise<Forecaster> {
  const file = `${place.path}/forecasters/${place.forecasters.indexOf(name)}`;
  return forecasters.get(file, async () =>
    Forecaster.load(await loadJson<PortableForecaster>(place.folder, file), {
      member: (member) => load(place, member),
      network: (path) =>
        loadNetwork(`${place.folder}/${path.split("/").map(encodeURIComponent).join("/")}`),
    }),
  );
}

function perform(task: Task, forecaster: Forecaster, history: History): Results[Task["kind"]] {
  switch (task.kind) {
    case "load":
      return forecaster.carries;
    case "forecast":
      return forecaster.forecast(history, [task.origin], task.options)[0][task.target];
    case "whatIf":
      return answer(forecaster, history, task);
    case "outputs":
      return forecaster.outputs(history, task.origin);
    case "parts":
      return explained(forecaster, history, task);
  }
}

self.onmessage = async ({ data: { id, place, model, task, rows } }: MessageEvent<Request>) => {
  if (rows?.history) histories.set(rows.slot, rows.history);
  const history = (rows && histories.get(rows.slot)) as History;
  let reply: Reply;
  try {
    reply = { id, result: perform(task, await load(place, model), history) };
  } catch (error) {
    reply = { id, error: (error as Error).message };
  }
  self.postMessage(reply);
};
self.postMessage("started");

/** Runs the networks off the page's thread. `forecast/engine.ts` is the other end. */

import { loadNetwork, type Network, type Stream } from "../runtime/index";
import { Recent } from "./data/files";
import type { Reply, Request, Task } from "./forecast/engine";

interface Loaded {
  network: Network;
  stream: Stream | null;
}

const models = new Recent<Loaded>(Number.POSITIVE_INFINITY);

async function load(url: string): Promise<Loaded> {
  const network = await loadNetwork(url);
  return { network, stream: network.stream() };
}

function perform(task: Task, { network, stream }: Loaded): Float32Array {
  if (task.kind === "load") return new Float32Array();
  if (task.kind === "window") return network.predict(task.rows, task.steps);
  if (!stream) throw new Error("This network cannot carry its state.");
  if (task.kind === "restart") stream.reset(task.state);
  return stream.feed(task.rows);
}

self.onmessage = async ({ data: { id, url, task } }: MessageEvent<Request>) => {
  let reply: Reply;
  try {
    const model = await models.get(url, () => load(url));
    reply = { id, result: { outputs: perform(task, model), canStream: model.stream !== null } };
  } catch (error) {
    reply = { id, error: (error as Error).message };
  }
  self.postMessage(reply);
};
self.postMessage("started");

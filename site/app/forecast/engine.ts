/** The page's side of the worker that runs the networks. */

import { download } from "../../runtime/download";
import { STALL_MS, Stalled } from "../../runtime/stall";

export type Task =
  | { kind: "load" }
  | { kind: "window"; rows: Float32Array; steps: number }
  | { kind: "restart"; rows: Float32Array; state?: Float32Array }
  | { kind: "continue"; rows: Float32Array };

export interface Result {
  outputs: Float32Array;
  canStream: boolean;
}

export interface Request {
  id: number;
  url: string;
  task: Task;
}

export type Reply = { id: number } & ({ result: Result } | { error: string });

/** Tasks for one network run in the order that they are sent. */
export class Engine {
  private worker: Promise<Worker> | null = null;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private sent = 0;

  constructor(private readonly folder: string) {}

  async run(network: string, task: Task): Promise<Result> {
    const path = `${this.folder}/models/${encodeURIComponent(network)}/model.json`;
    const request: Request = { id: this.sent++, url: new URL(path, document.baseURI).href, task };
    this.worker ??= this.start();
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(request.id, resolve);
      this.worker?.then(
        (worker) => worker.postMessage(request, "rows" in task ? [task.rows.buffer] : []),
        (error) => this.abandon(error.message),
      );
    });
    this.waiting.delete(request.id);
    if ("result" in reply) return reply.result;
    throw new Error(`Could not run the model ${network}. ${reply.error}`);
  }

  private async start(): Promise<Worker> {
    const worker = await startWorker(`${this.folder}/worker.js`);
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.get(data.id)?.(data);
    worker.onerror = () => {
      worker.terminate();
      this.abandon("Its worker stopped.");
    };
    return worker;
  }

  /** The next task starts a new worker. */
  private abandon(error: string): void {
    this.worker = null;
    for (const [id, settle] of this.waiting) settle({ id, error });
  }
}

/** Resolves at the worker's first message, which only says that it runs. */
async function startWorker(url: string): Promise<Worker> {
  // A worker's own request shows no progress and trusts the cache, so this one fills the cache.
  await download(url);
  const worker = new Worker(url);
  return new Promise((resolve, reject) => {
    const fail = (reason: string) => {
      clearTimeout(timer);
      worker.terminate();
      reject(new Error(`Its worker did not start: ${reason}.`));
    };
    const timer = setTimeout(() => fail(new Stalled().message), STALL_MS);
    worker.onerror = () => fail("its script failed");
    worker.onmessage = () => {
      clearTimeout(timer);
      resolve(worker);
    };
  });
}

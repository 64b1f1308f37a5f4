/** The page's side of the worker that runs the forecasters. */

import type { History } from "../../forecaster/history";
import { download } from "../../runtime/download";
import { STALL_MS, Stalled } from "../../runtime/stall";
import type { Origin } from "../data/series";
import type { Reply, Request, Task } from "../worker";

/** How many histories the worker keeps, with the features that it computed from them. */
const SLOTS = 8;

/** Tasks for one model run in the order that they are sent. */
export class Engine {
  private worker: Promise<Worker> | null = null;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private sent = 0;
  /** The least recently used comes first. */
  private readonly slots = new Map<History, number>();

  constructor(private readonly folder: string) {}

  async run(task: Task, at?: Origin): Promise<unknown> {
    const id = this.sent++;
    const request = (): Request => ({ ...task, id, at: at && this.slotted(at) });
    this.worker ??= this.start();
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(id, resolve);
      this.worker?.then(
        (worker) => worker.postMessage(request()),
        (error) => this.abandon(error.message),
      );
    });
    this.waiting.delete(id);
    if ("result" in reply) return reply.result;
    throw new Error(`Could not run the model ${task.model}. ${reply.error}`);
  }

  private slotted({ history, row }: Origin): Request["at"] {
    const isNew = !this.slots.has(history);
    const [oldest] = this.slots.keys();
    const leaving = isNew && this.slots.size === SLOTS ? oldest : history;
    const slot = this.slots.get(leaving) ?? this.slots.size;
    this.slots.delete(leaving);
    this.slots.set(history, slot);
    return isNew ? { row, slot, history } : { row, slot };
  }

  private async start(): Promise<Worker> {
    // A worker's own request shows no progress and trusts the cache, so this one fills the cache.
    const url = `${this.folder}/worker.js`;
    const worker = await download(url, () => startWorker(url));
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
    this.slots.clear();
    for (const [id, settle] of this.waiting) settle({ id, error });
  }
}

/** Resolves at the worker's first message, which only says that it runs. */
function startWorker(url: string): Promise<Worker> {
  const worker = new Worker(url);
  return new Promise((resolve, reject) => {
    const fail = (reason: unknown) => {
      clearTimeout(timer);
      worker.terminate();
      reject(reason);
    };
    const timer = setTimeout(() => fail(new Stalled()), STALL_MS);
    worker.onerror = fail;
    worker.onmessage = () => {
      clearTimeout(timer);
      resolve(worker);
    };
  });
}

/** The page's side of the worker that runs the networks. */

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
  private worker: Worker | null = null;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private sent = 0;

  constructor(private readonly folder: string) {}

  run(network: string, task: Task): Promise<Result> {
    const path = `${this.folder}/models/${encodeURIComponent(network)}/model.json`;
    const request: Request = { id: this.sent++, url: new URL(path, document.baseURI).href, task };
    this.worker ??= this.start();
    this.worker.postMessage(request, "rows" in task ? [task.rows.buffer] : []);
    return new Promise((resolve, reject) => {
      this.waiting.set(request.id, (reply) => {
        this.waiting.delete(reply.id);
        if ("result" in reply) resolve(reply.result);
        else reject(new Error(`Could not run the model ${network}.`, { cause: reply.error }));
      });
    });
  }

  private start(): Worker {
    const worker = new Worker(`${this.folder}/worker.js`);
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.get(data.id)?.(data);
    worker.onerror = () => {
      worker.terminate();
      this.worker = null;
      for (const [id, settle] of this.waiting) settle({ id, error: "The worker did not start." });
    };
    return worker;
  }
}

import { Recent } from "../../forecaster/recent";
import type { Source } from "../../forecaster/records";
import type { Origin } from "../data/series";
import type { Task, Tasks } from "../worker";
import type { Engine } from "./engine";

/** A model, ready to work from one origin. */
export type Runner = <Kind extends keyof Tasks>(
  kind: Kind,
  ...given: Parameters<Tasks[Kind]> extends [unknown, unknown, ...infer Rest] ? Rest : never
) => Promise<ReturnType<Tasks[Kind]>>;

/** The forecasters of a source, which run in the engine's worker. */
export class Models {
  private readonly loaded = new Recent<boolean>(Number.POSITIVE_INFINITY);
  private readonly place: Task["place"];

  constructor(
    private readonly engine: Engine,
    { folder, path, forecasters }: Source & { folder: string },
  ) {
    this.place = { folder: new URL(folder, document.baseURI).href, path, forecasters };
  }

  /** Loads the model, and says whether consecutive forecasts can share their work. */
  carries(model: string): Promise<boolean> {
    const task: Task = { place: this.place, model, kind: "carries", given: [] };
    return this.loaded.get(model, () => this.engine.run(task) as Promise<boolean>);
  }

  runner(model: string, at: Origin): Runner {
    const { engine, place } = this;
    return (kind, ...given) => engine.run({ place, model, kind, given }, at) as Promise<never>;
  }
}

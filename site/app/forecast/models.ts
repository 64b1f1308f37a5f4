import type { Forecast } from "../../forecaster/decoding";
import type { Options } from "../../forecaster/feed";
import type { Outputs } from "../../forecaster/models";
import type { Source } from "../../forecaster/records";
import { Recent } from "../data/files";
import type { Origin } from "../data/series";
import type { Answer, Change, Explained } from "./changes";
import type { Engine, Place } from "./engine";

/** The forecasters of a source, which run in the engine's worker. */
export class Models {
  private readonly loaded = new Recent<boolean>(Number.POSITIVE_INFINITY);
  private readonly place: Place;

  constructor(
    private readonly engine: Engine,
    { folder, path, forecasters }: Source & { folder: string },
  ) {
    this.place = { folder: new URL(folder, document.baseURI).href, path, forecasters };
  }

  /** Loads the model, and says whether consecutive forecasts can share their work. */
  carries(model: string): Promise<boolean> {
    return this.loaded.get(model, () => this.engine.run(this.place, model, { kind: "load" }));
  }

  forecast(model: string, at: Origin, target: number, options: Options = {}): Promise<Forecast> {
    const task = { kind: "forecast", origin: at.row, target, options } as const;
    return this.engine.run(this.place, model, task, at.history);
  }

  whatIf(model: string, at: Origin, target: number, changes: Change[]): Promise<Answer> {
    const task = { kind: "whatIf", origin: at.row, target, changes } as const;
    return this.engine.run(this.place, model, task, at.history);
  }

  outputs(model: string, { history, row }: Origin): Promise<Outputs> {
    return this.engine.run(this.place, model, { kind: "outputs", origin: row }, history);
  }

  parts(model: string, at: Origin, target: number, changes: Change[]): Promise<Explained> {
    const task = { kind: "parts", origin: at.row, target, changes } as const;
    return this.engine.run(this.place, model, task, at.history);
  }
}

/** The one path to a forecast. Mirrors `pastcast/forecasting/forecaster.py`, from its stored description. */

import type { Network } from "../runtime/network";
import { decode, type Forecast } from "./decoding";
import { Feed, type Options } from "./feed";
import type { Features } from "./graph";
import { type History, remembered, withRowsAhead } from "./history";
import { blend, linear, type Model, type Outputs, stepNetwork, windowNetwork } from "./models";
import { unpack } from "./packing";
import type { Description, PortableForecaster } from "./records";
import { smoothing } from "./smoothing";
import { lastAtMost } from "./sorted";
import { timingOf } from "./timing";

/** Finds what a record refers to. */
export interface Store {
  member(name: string): Promise<Forecaster>;
  network(path: string): Promise<Network>;
}

export class Forecaster {
  readonly description: Description;
  readonly features: Features;

  private constructor(
    record: PortableForecaster,
    private readonly model: Model,
    private readonly members: Forecaster[],
  ) {
    this.description = record.description;
    const { graph, layout } = record.description;
    const clock = { ...layout.clock, closed_days: record.closedDays };
    this.features = { graph, clock, holidays: record.holidays };
  }

  static async load(record: PortableForecaster, store: Store): Promise<Forecaster> {
    const { model, networks, arrays } = record;
    const alone = (made: Model) => new Forecaster(record, made, []);
    switch (model.type) {
      case "linear": {
        const hasBands = arrays.tables.some(({ name }) => name === "offsets");
        return alone(linear(await unpack(arrays), hasBands));
      }
      case "smoothing":
        return alone(
          smoothing(model.season, (await unpack(arrays))("offsets").cells, record.stateKey),
        );
      case "step-network":
        return alone(stepNetwork(await store.network(networks.model)));
      case "window-network": {
        const paths = [networks.model, networks.covariates].filter(Boolean);
        const [main, covariates] = await Promise.all(paths.map((path) => store.network(path)));
        return alone(windowNetwork(model, main, covariates));
      }
      case "blend": {
        const members = await Promise.all(Object.keys(model.weights).map((x) => store.member(x)));
        const weighted = Object.values(model.weights).map((weight, index) => ({
          weight,
          carries: members[index].carries,
          // Only the blend's own bands are calibrated.
          forecast: ({ history, origin, options }: Feed) =>
            members[index].decoded(members[index].feed(history, origin, options)),
        }));
        return new Forecaster(record, blend(weighted), members);
      }
      default:
        throw new Error(`A model of the type ${model.type} does not run in JavaScript.`);
    }
  }

  /** Itself, and all that it is made of. */
  get parts(): Forecaster[] {
    return [this, ...this.members.flatMap((member) => member.parts)];
  }

  get carries(): boolean {
    return this.model.carries ?? false;
  }

  /** By origin and then target. A forecast reads no later row, but for known inputs. */
  forecast(history: History, origins: number[], options?: Options): Forecast[][] {
    const { times, widening } = this.description.calibration;
    return origins.map((origin) => {
      const latest = Math.max(0, lastAtMost(times, history.time[origin]));
      return this.decoded(this.feed(history, origin, options), widening[latest]);
    });
  }

  outputs(history: History, origin: number): Outputs {
    return this.model.outputs(this.feed(history, origin));
  }

  private decoded(feed: Feed, widening?: number[][]): Forecast[] {
    const { shrinkage } = this.description.calibration;
    return this.model.outputs(feed).map((outputs, k) => {
      const framing = feed.framing(k);
      const shrunk = decode(outputs, framing, { shrinkage: shrinkage[k], widening: widening?.[k] });
      return shrinkage[k] < 1 ? { ...shrunk, raw: decode(outputs, framing, {}).point } : shrunk;
    });
  }

  feed(history: History, origin: number, options?: Options): Feed {
    const { layout } = this.description;
    const wanted = { rows: timingOf(layout).rowsAhead, staticColumns: layout.static };
    const rows =
      origin + wanted.rows < history.time.length
        ? history
        : remembered(history, `ahead ${layout.static}`, () =>
            withRowsAhead(history, this.features.clock, wanted),
          );
    return new Feed(rows, origin, this.description, this.features, options);
  }
}

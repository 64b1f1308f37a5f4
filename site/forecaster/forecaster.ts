/** The one path to a forecast. Mirrors `pastcast/forecasting/forecaster.py`, from its stored description. */

import type { Network } from "../runtime/network";
import { decode, type Forecast } from "./decoding";
import { Feed, type Options } from "./feed";
import type { Features } from "./graph";
import { type History, remembered, withRowsAhead } from "./history";
import { blend, linear, type Model, type Outputs, stepNetwork, windowNetwork } from "./models";
import { unpack } from "./packing";
import type { Description, Layout, PortableForecaster } from "./records";
import { smoothing } from "./smoothing";
import { lastAtMost } from "./sorted";
import { timingOf } from "./timing";

/** Finds what a record refers to. */
interface Store {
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
        // Only the blend's own bands are calibrated.
        const forecastAll = ({ history, origin, options }: Feed) =>
          members.map((member) => member.decoded(member.feed(history, origin, options)));
        return new Forecaster(record, blend(Object.values(model.weights), forecastAll), members);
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
    return this.parts.some(({ model }) => model.carries);
  }

  /** Its own, with the columns that any of its parts reads. */
  get layout(): Layout {
    const all = this.parts.map(({ description }) => description.layout);
    return {
      ...all[0],
      known: [...new Set(all.flatMap((layout) => layout.known))],
      static: [...new Set(all.flatMap((layout) => layout.static))],
      categories: Object.assign(Object.create(null), ...all.map((layout) => layout.categories)),
    };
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
    const rows = this.withRowsAhead(history, origin);
    return new Feed(rows, origin, this.description, this.features, options);
  }

  /** The history itself, where it has the rows that a forecast from this origin is about. */
  withRowsAhead(history: History, origin: number): History {
    if (origin + timingOf(this.description.layout).rowsAhead < history.time.length) return history;
    const { layout, features } = this;
    const longer = () => withRowsAhead(history, features.clock, layout);
    return remembered(history, `ahead ${layout.static}`, longer);
  }
}

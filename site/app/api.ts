/** `window.pastcast`, for scripts and tests. `docs/site.md` describes it. */

import type { Clock } from "./clock";
import { named, type Replay } from "./data/replay";
import type { Library } from "./data/series";
import { worstGap } from "./forecast/checking";
import type { Models } from "./forecast/models";

export interface PredictRequest {
  model?: string;
  instrument?: string | number;
  target?: string;
  origin: string | number;
}

export function createApi(library: Library<Replay>, models: Models, clock: Clock) {
  const replay = library.source;
  const targets = replay.targets.map((name, number) => ({ name, number }));
  return {
    async predict(request: PredictRequest) {
      const network = named(replay.networks, request.model ?? replay.headline, "network");
      const target = named(targets, request.target ?? replay.targets[0], "target").number;
      const series = await library.series(`${request.instrument ?? replay.instruments[0].name}`);
      const time = clock.parse(request.origin);
      const position = series.positionAt(time);
      if (series.timeAt(position) !== time) {
        const [first, last] = [0, series.origins.length].map((end) =>
          clock.iso(series.timeAt(end)),
        );
        throw new Error(
          `${request.origin} is not a test origin of ${series.name}: they run from ${first} to ${last}.`,
        );
      }
      const origin = await series.originAt(series.origins[position]);
      const { point, quantiles } = await models.forecast(network.name, origin, target);
      return { forecast: point, quantiles };
    },

    async check(): Promise<Record<string, number>> {
      const gaps = replay.networks.map(async (network) => [
        network.name,
        await worstGap(library, models, network),
      ]);
      return Object.fromEntries(await Promise.all(gaps));
    },
  };
}

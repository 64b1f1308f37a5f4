/** What `main.ts` makes, and every panel is given. */

import type { DetailChart } from "./charts/detail";
import type { Clock } from "./clock";
import type { Replay } from "./data/replay";
import type { Library } from "./data/series";
import type { Models } from "./forecast/models";
import type { Player } from "./player";

export type { Panel } from "./player";

export interface Page {
  replay: Replay;
  clock: Clock;
  library: Library<Replay>;
  models: Models;
  player: Player;
  chart: DetailChart;
}

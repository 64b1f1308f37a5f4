import type { NetworkEntry } from "../../forecaster/records";
import type { Replay } from "../data/replay";
import type { Library } from "../data/series";
import type { Models } from "./models";

export const TOLERANCE = 1e-4;

/** The worst of |browser - Python| / max(1, |Python|), over the first `limit` shipped outputs. */
export async function worstGap(
  library: Library<Replay>,
  models: Models,
  network: NetworkEntry,
  limit = Number.POSITIVE_INFINITY,
): Promise<number> {
  const table = await library.tables(`checks/${library.source.networks.indexOf(network)}`);
  const [origins, { cells }] = [table("row").cells, table("outputs")];
  const width = cells.length / origins.length;
  let worst = 0;
  for (const [check, origin] of origins.slice(0, limit).entries()) {
    const series = await library.numbered(table("series").cells[check]);
    const byTarget = await models.runner(network.name, await series.originAt(origin))("outputs");
    const outputs = byTarget[0].flatMap((_, step) => byTarget.flatMap((steps) => steps[step]));
    if (outputs.length !== width) return Number.POSITIVE_INFINITY;
    cells.subarray(check * width, (check + 1) * width).forEach((python, i) => {
      if (Number.isNaN(python)) return; // past the series' end
      worst = Math.max(worst, Math.abs(outputs[i] - python) / Math.max(1, Math.abs(python)));
    });
  }
  return Number.isNaN(worst) ? Number.POSITIVE_INFINITY : worst;
}

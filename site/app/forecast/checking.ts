import type { NetworkEntry } from "../data/replay";
import type { Library } from "../data/series";
import type { Forecaster } from "./forecaster";

export const TOLERANCE = 1e-4;

/** The worst of |browser - Python| / max(1, |Python|), over the first `limit` shipped outputs. */
export async function worstGap(
  library: Library,
  forecaster: Forecaster,
  network: NetworkEntry,
  limit = Number.POSITIVE_INFINITY,
): Promise<number> {
  const { networks, instruments } = library.replay;
  const table = await library.tables(`checks/${networks.indexOf(network)}`);
  const { cells, width } = table("outputs");
  let worst = 0;
  for (const [check, origin] of table("row").cells.slice(0, limit).entries()) {
    const number = table("instrument").cells[check];
    const [{ name }] = instruments.filter((instrument) => instrument.number === number);
    const series = await library.series(name);
    const outputs = await forecaster.outputs({ network, series, origin });
    if (outputs.length !== width) return Number.POSITIVE_INFINITY;
    cells.subarray(check * width, (check + 1) * width).forEach((python, i) => {
      worst = Math.max(worst, Math.abs(outputs[i] - python) / Math.max(1, Math.abs(python)));
    });
  }
  return Number.isNaN(worst) ? Number.POSITIVE_INFINITY : worst;
}

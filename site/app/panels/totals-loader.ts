/** The totals have a script of their own, so that the first forecast does not wait for it. */

import { download } from "../../runtime/download";
import type { Clock } from "../clock";
import { element, setText } from "../dom";
import type { Ahead } from "../forecast/ahead";
import type { Panel, Player } from "../player";

export function totalsLoader(player: Player, ahead: Ahead, clock: Clock): Panel {
  const box = element("div", "totals");
  const url = new URL(`${ahead.library.source.folder}/totals.js`, document.baseURI).href;
  let isWanted = box.isConnected;

  async function load(): Promise<void> {
    isWanted = false;
    try {
      // A browser remembers a failed import by its address, so each try has its own.
      const script = () => import(`${url}#${performance.now()}`);
      const { totalsPanel } = await download<typeof import("./totals")>(url, script);
      const panel = totalsPanel(player, ahead, clock);
      player.add(panel);
      if (player.scene) panel.draw?.(player.scene);
    } catch (error) {
      isWanted = true;
      box.classList.add("failed");
      setText(element("p", "totals-note"), (error as Error).message);
    }
  }

  return { draw: () => isWanted && load() };
}

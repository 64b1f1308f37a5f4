/** The totals have a script of their own, so that the first forecast does not wait for it. */

import { download } from "../../runtime/download";
import { element, write } from "../dom";
import type { Ahead } from "../forecast/ahead";
import type { Page, Panel } from "../page";

export function totalsLoader(page: Page, ahead: Ahead): Panel {
  const { player } = page;
  const box = element("div", "totals");
  const url = new URL(`${ahead.library.source.folder}/totals.js`, document.baseURI).href;
  let isWanted = box.isConnected;

  async function load(): Promise<void> {
    isWanted = false;
    try {
      // A browser remembers a failed import by its address, so each try has its own.
      const script = () => import(`${url}#${performance.now()}`);
      const { totalsPanel } = await download<typeof import("./totals")>(url, script);
      const panel = totalsPanel(page, ahead);
      player.add(panel);
      if (player.scene) panel.draw?.(player.scene);
    } catch (error) {
      isWanted = true;
      box.classList.add("failed");
      write("totals-note", (error as Error).message);
    }
  }

  return { draw: () => isWanted && load() };
}

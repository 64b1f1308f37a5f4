/** Keeps the view in the URL. */

import type { Panel, Player } from "../player";
import type { View } from "../view";

/** Safari refuses more than 100 changes of history in 30 seconds. */
const PAUSE_MS = 350;
const PAUSE_IN_PLAYBACK_MS = 1000;

export function addressPanel(player: Player, toQuery: (view: View) => string): Panel {
  let written = toQuery(player.view);
  let pausing = false;

  function write(): void {
    const query = toQuery(player.view);
    pausing = query !== written;
    if (!pausing) return;
    written = query;
    const url = new URL(location.href);
    url.search = query;
    history.replaceState(null, "", url);
    setTimeout(write, player.playing ? PAUSE_IN_PLAYBACK_MS : PAUSE_MS);
  }

  return {
    choose() {
      if (!pausing) write();
    },
  };
}

/** Keeps the view in the URL, and follows the browser's Back and Forward. */

import type { Panel, Player } from "../player";
import type { View } from "../view";

/** Safari refuses more than 100 changes of history in 30 seconds. */
const PAUSE_MS = 350;
const PAUSE_IN_PLAYBACK_MS = 1000;
/** A change of one of these is a step that Back undoes. */
const STEPS = ["model", "instrument", "target", "ahead", "game"] as const;

export function addressPanel(
  player: Player,
  toQuery: (view: View) => string,
  fromQuery: (query: string) => View,
): Panel {
  let chosen = player.view;
  let written = toQuery(chosen);
  let pausing = false;

  function write(how: "replaceState" | "pushState"): boolean {
    const query = toQuery(chosen);
    if (query === written) return false;
    written = query;
    const url = new URL(location.href);
    url.search = query;
    history[how](null, "", url);
    return true;
  }

  function writeAndPause(): void {
    pausing = write("replaceState");
    if (pausing) setTimeout(writeAndPause, player.playing ? PAUSE_IN_PLAYBACK_MS : PAUSE_MS);
  }

  addEventListener("popstate", () => {
    const view = fromQuery(location.search);
    if (toQuery(view) === written) return; // only the section changed
    chosen = view;
    written = toQuery(view);
    player.update(view);
  });

  return {
    choose(view) {
      // In a frame, Back belongs to the page around it.
      const isStep = window === top && STEPS.some((key) => view[key] !== chosen[key]);
      if (isStep) write("replaceState");
      chosen = view;
      if (isStep) write("pushState");
      else if (!pausing) writeAndPause();
    },
  };
}

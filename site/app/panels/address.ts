/** Keeps the view in the URL. */

import type { Panel } from "../player";
import type { View } from "../view";

/** Safari refuses more than 100 changes of history in 30 seconds. */
const PAUSE_MS = 350;

export function addressPanel(initial: View, toQuery: (view: View) => string): Panel {
  let latest = initial;
  let written = toQuery(initial);
  let pausing = false;

  function write(): void {
    const query = toQuery(latest);
    pausing = query !== written;
    if (!pausing) return;
    written = query;
    const url = new URL(location.href);
    url.search = query;
    history.replaceState(null, "", url);
    setTimeout(write, PAUSE_MS);
  }

  return {
    choose(view) {
      latest = view;
      if (!pausing) write();
    },
  };
}

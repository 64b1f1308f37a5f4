/** Keeps the view in the URL, and follows the browser's Back and Forward. */

import { element, setText } from "../dom";
import type { Page, Panel } from "../page";
import { type View, viewFromQuery, viewToQuery } from "../view";

/** Safari refuses more than 100 changes of history in 30 seconds. */
const PAUSE_MS = 350;
const PAUSE_IN_PLAYBACK_MS = 1000;
/** A change of one of these is a step that Back undoes. */
const STEPS = ["model", "instrument", "target", "ahead", "game"] as const;

/** Shows the first view. A name that this site lacks gives way to the default, with a word. */
export async function openLinkedView(
  { player, replay }: Page,
  isKnown: (instrument: string) => Promise<boolean>,
): Promise<void> {
  // A failure to find out shows on the chart.
  const known = await isKnown(player.view.instrument).catch(() => true);
  const view = { ...player.view, ...(known ? {} : { instrument: replay.instruments[0].name }) };
  const given = new URLSearchParams(location.search);
  const lacking = (["instrument", "target", "model"] as const)
    .filter((key) => given.has(key) && given.get(key) !== view[key])
    .map((key) => {
      const noun = key === "instrument" ? replay.noun : key;
      return `This site has no ${noun} called “${given.get(key)}”, so it shows ${view[key]}.`;
    });
  const notice = element("p", "unknown-name");
  notice.hidden = !lacking.length;
  setText(notice, lacking.join(" "));
  player.update({ instrument: view.instrument });
}

export function addressPanel({ player, replay, clock }: Page): Panel {
  const toQuery = (view: View) => viewToQuery(view, replay, clock);
  let chosen = player.view;
  let written = toQuery(chosen);
  let pausing = false;
  let isOpening = true;

  function write(how: "replaceState" | "pushState"): boolean {
    const query = toQuery(chosen);
    if (query === written) return false;
    written = query;
    const url = new URL(location.href);
    url.search = query;
    url.hash = "";
    history[how](null, "", url);
    return true;
  }

  function writeAndPause(): void {
    pausing = write("replaceState");
    if (pausing) setTimeout(writeAndPause, player.playing ? PAUSE_IN_PLAYBACK_MS : PAUSE_MS);
  }

  addEventListener("popstate", () => {
    const view = viewFromQuery(location.search, replay, clock);
    if (toQuery(view) === written) return; // only the section changed
    chosen = view;
    written = toQuery(view);
    player.update(view);
  });

  // A link that is copied at the chart must open there, and not at a section read earlier.
  let wasAway = false;
  const onSight = (entries: IntersectionObserverEntry[]) => {
    const isAway = entries[entries.length - 1].intersectionRatio < 0.9;
    if (wasAway && !isAway) history.replaceState(null, "", location.href.split("#")[0]);
    wasAway = isAway;
  };
  new IntersectionObserver(onSight, { threshold: 0.9 }).observe(element("div", "chart"));

  return {
    choose(view) {
      // In a frame, Back belongs to the page around it.
      const hasChanged = !isOpening && STEPS.some((key) => view[key] !== chosen[key]);
      const isStep = hasChanged && window === top;
      if (hasChanged) element("p", "unknown-name").hidden = true;
      isOpening = false;
      if (isStep) write("replaceState");
      chosen = view;
      if (isStep) write("pushState");
      else if (!pausing) writeAndPause();
    },
  };
}

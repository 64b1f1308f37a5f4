import { element, setText } from "../dom";
import type { Page, Panel } from "../page";
import type { Player } from "../player";
import { viewToQuery } from "../view";

/** A link to a folded section opens it. */
export function unfoldLinkedSections(): void {
  const unfold = (hash: string) => {
    const fold = hash && document.getElementById(hash.slice(1))?.querySelector(":scope > .fold");
    if (fold) fold.setAttribute("open", "");
  };
  unfold(location.hash);
  document.addEventListener("click", ({ target }) => {
    unfold((target as Element).closest<HTMLAnchorElement>('a[href^="#"]')?.hash ?? "");
  });
}

/** Links to a view get their address only here, since they lead nowhere without this script. */
export function addViewLinks(player: Player): void {
  for (const link of document.querySelectorAll<HTMLAnchorElement>("a[data-view]")) {
    link.href = `?${link.dataset.view}`;
  }
  document.addEventListener("click", (event) => {
    const link = (event.target as Element).closest<HTMLAnchorElement>("a[data-view]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const query = new URLSearchParams(link.search);
    const instrument = query.get("instrument") ?? player.view.instrument;
    player.update({ instrument, ahead: query.has("ahead"), game: false, resume: null });
    element("section", "replay").scrollIntoView();
  });
}

/** Keeps the snippet's address that of the view on the chart. */
export function snippetPanel({ replay, clock }: Page): Panel {
  const address = element("span", "embed-address");
  const copy = element("button", "copy-snippet");
  const url = new URL(address.textContent || "embed.html", location.href);
  copy.addEventListener("click", async () => {
    const snippet = element("code", "snippet");
    getSelection()?.selectAllChildren(snippet);
    // Only pages on https have a clipboard. Elsewhere the text stays selected.
    await navigator.clipboard?.writeText(snippet.textContent ?? "");
    setText(copy, navigator.clipboard ? "Copied" : "Selected");
  });
  return {
    choose(view) {
      if (view.game) return;
      url.search = viewToQuery(view, replay, clock);
      setText(address, url.href.replaceAll("&", "&amp;"));
      setText(copy, "Copy");
    },
  };
}

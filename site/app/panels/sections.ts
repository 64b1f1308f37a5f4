/** The article around the replay: its folded sections, and the snippet that embeds the chart. */

import { element, setText } from "../dom";
import type { Panel } from "../player";
import type { View } from "../view";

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

/** Keeps the snippet's address that of the view on the chart. */
export function snippetPanel(toQuery: (view: View) => string): Panel {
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
      url.search = toQuery(view);
      setText(address, url.href.replaceAll("&", "&amp;"));
      setText(copy, "Copy");
    },
  };
}

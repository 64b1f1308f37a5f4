/** Runs inline in the page's head, to say why the replay cannot start where its script cannot. */

import { STALL_MS } from "../runtime/stall";

/** A reload waits this long for a fresh copy of the script. */
const REFRESH_MS = 3000;

/** The last features to arrive in Safari 16.4, Firefox 121 and Chrome 111, in that order. */
const modern =
  "DecompressionStream" in window &&
  CSS.supports("selector(:has(a))") &&
  CSS.supports("color", "color-mix(in srgb, red, red)");

const script = () => document.getElementById("replay-script") as HTMLScriptElement | null;

function showNotice(id: string, shown: boolean): void {
  const notice = document.getElementById(id);
  if (notice) notice.hidden = !shown;
}

function report(): void {
  const failed = !("pastcast" in window);
  document.documentElement.classList.toggle("no-script", failed);
  showNotice("outdated", failed && modern);
}

// Some hosts serve a folder's page at an address with no final slash, where relative links miss.
// They may also redirect back to it, so the address is changed without a request.
const given = location.href;
let slashAdded = !/\/(index|embed|.*\.html?)?$/i.test(location.pathname);
if (slashAdded) {
  history.replaceState(null, "", `${location.pathname}/${location.search}${location.hash}`);
}

function onScriptEnd({ target }: Event): void {
  const ended = script();
  if (!ended || target !== ended) return;
  if ("pastcast" in window || !slashAdded) {
    report();
    return;
  }
  // It was no folder, but a renamed page whose host hides ".html".
  slashAdded = false;
  history.replaceState(null, "", given);
  const again = document.createElement("script");
  again.id = ended.id;
  again.src = ended.getAttribute("src") ?? "";
  ended.replaceWith(again);
}

/** Following a link to this page would fetch it from the cache, and so would a reload its script. */
function onReloadLink(event: MouseEvent): void {
  if (!(event.target as Element).closest('.notice a[href=""]')) return;
  event.preventDefault();
  const reload = () => location.reload();
  setTimeout(reload, REFRESH_MS);
  fetch(script()?.src ?? "", { cache: "reload" })
    .then((response) => response.blob())
    .then(reload, reload);
}

document.addEventListener("load", onScriptEnd, true);
document.addEventListener("error", onScriptEnd, true);
document.addEventListener("click", onReloadLink);
document.addEventListener("DOMContentLoaded", () => showNotice("old-browser", !modern));
setTimeout(report, STALL_MS);

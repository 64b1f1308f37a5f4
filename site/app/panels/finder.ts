/** The picker for many series: a search field, with a short list of what matches. */

import { create, element, write } from "../dom";
import { clamp, formatNumber } from "../numbers";
import type { Panel, Player } from "../player";
import { matcher } from "../search";

const MOST_LISTED = 50;

export function finderPanel(player: Player, loadAll: () => Promise<string[]>): Panel {
  const field = element("input", "find-series");
  const popup = element("div", "found-series");
  const list = element("ul", "found-list");
  let listed: string[] = [];
  let active = 0;
  let wanted = "";
  let names: string[] | null = null;

  /** Until the names arrive, the list is empty. */
  function loadNames(): void {
    loadAll().then(
      (loaded) => {
        const isAwaited = !names && !popup.hidden;
        names = loaded;
        if (isAwaited) open(wanted);
      },
      (error) => write("found-note", `${error.message} Try again.`),
    );
  }

  function open(typed: string): void {
    wanted = typed;
    if (!names) {
      write("found-note", "Loading the names…");
      setOpen(true);
      loadNames();
      return;
    }
    const found = typed ? names.filter(matcher(typed)) : names;
    // Enter on "Shop 1" must not choose "Big shop 10".
    const exact = found.find((name) => name.toLowerCase() === typed.trim().toLowerCase());
    listed = [...new Set([exact ?? [], found.slice(0, MOST_LISTED)].flat())];
    list.replaceChildren(...listed.map(option));
    const more = found.length - listed.length;
    const rest = more ? `${formatNumber(more, 0)} more: type to narrow them down.` : "";
    write("found-note", found.length ? rest : "Nothing matches.");
    setOpen(true);
    activate(typed ? 0 : listed.indexOf(player.view.instrument));
  }

  function option(name: string, index: number): HTMLElement {
    const item = create("li", { id: `found-${index}`, textContent: name });
    item.setAttribute("role", "option");
    item.onclick = () => pick(name);
    return item;
  }

  function activate(index: number): void {
    active = clamp(index, 0, listed.length - 1);
    [...list.children].forEach((item, i) => {
      item.setAttribute("aria-selected", String(i === active));
    });
    list.children[active]?.scrollIntoView({ block: "nearest" });
    field.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
  }

  function setOpen(shown: boolean): void {
    popup.hidden = !shown;
    field.setAttribute("aria-expanded", String(shown));
    if (!shown) field.value = player.view.instrument;
  }

  function pick(instrument: string): void {
    player.update({ instrument });
    setOpen(false);
    field.select();
  }

  field.addEventListener("focus", () => {
    field.select();
    loadNames();
  });
  field.addEventListener("click", () => {
    if (!popup.hidden) return;
    field.select();
    open("");
  });
  field.addEventListener("input", () => open(field.value));
  field.addEventListener("blur", () => setOpen(false));
  // Otherwise the field would lose the focus, and the list close, before the click.
  popup.addEventListener("mousedown", (event) => event.preventDefault());
  field.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && popup.hidden) open("");
    else if (move) activate(active + move);
    else if (event.key === "Enter" && !popup.hidden && listed.length) pick(listed[active]);
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  });

  return {
    choose({ instrument }) {
      if (popup.hidden && field.value !== instrument) field.value = instrument;
    },
  };
}

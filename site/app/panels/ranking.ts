/** Sorts and searches the table of series. `exporter/site/breakdown.py` writes its rows. */

import { keptJson } from "../data/files";
import type { Replay } from "../data/replay";
import { element, setText } from "../dom";
import { matcher } from "../search";
import { filler, noteCounts } from "./tables";

/** The name, a caution, the bar's signed size, then the text of each figure. */
type Row = [string, string, number, ...string[]];
const FIRST_FIGURE = 3;

export function addRanking(replay: Replay): void {
  const box = element("div", "ranking");
  const search = element("input", "ranking-search");
  const buttons = [...box.querySelectorAll<HTMLButtonElement>("thead button")];
  let order = { column: 1, descending: true };

  const fill = filler<Row>("ranking", (row, [, caution, size, ...figures]) => {
    const [small, bar] = row.querySelectorAll<HTMLElement>("small, .signed-bar");
    row.className = caution && "doubtful";
    setText(small, caution);
    bar.className = `signed-bar ${size > 0 ? "gain" : "loss"}`;
    bar.style.setProperty("--size", String(Math.abs(size)));
    for (const [i, cell] of row.querySelectorAll("td.figure").entries()) setText(cell, figures[i]);
  });

  async function refresh(): Promise<number[]> {
    const all = await keptJson<Row[]>(replay.folder, "ranking");
    const matches = matcher(search.value);
    const found = all.filter(([name]) => matches(name));
    const shown = fill(sorted(found, order.column, order.descending));
    box.querySelector(".scroller")?.scrollTo({ top: 0 });
    buttons.forEach(({ parentElement: head }, column) => {
      const direction = order.descending ? "descending" : "ascending";
      head?.setAttribute("aria-sort", column === order.column ? direction : "none");
    });
    return [shown, all.length];
  }

  buttons.forEach((button, column) => {
    button.addEventListener("click", () => {
      order = { column, descending: column === order.column ? !order.descending : column > 0 };
      noteCounts("ranking-note", refresh());
    });
  });
  search.addEventListener("input", () => noteCounts("ranking-note", refresh()));
}

/** Column 0 is the name. A row that lacks the figure comes last either way. */
function sorted(rows: Row[], column: number, descending: boolean): Row[] {
  const sign = descending ? -1 : 1;
  if (column === 0) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    return rows.sort(([a], [b]) => sign * compare(a, b));
  }
  const keyed = rows.map((row) => {
    const text = String(row[FIRST_FIGURE + column - 1]);
    const value = sign * Number(text.replaceAll("−", "-").replace(/[,%]/g, ""));
    return { row, value: Number.isNaN(value) ? Number.MAX_VALUE : value };
  });
  return keyed.sort((a, b) => a.value - b.value).map(({ row }) => row);
}

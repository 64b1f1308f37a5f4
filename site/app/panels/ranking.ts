/** Sorts and searches the table of series. `exporter/site/breakdown.py` writes its rows. */

import { loadJson, Recent } from "../data/files";
import type { Replay } from "../data/replay";
import { element, setText } from "../dom";
import { formatNumber } from "../numbers";
import { matcher } from "../search";
import { rowLike } from "./sections";

/** The name, a caution, the bar's signed size, then the text of each figure. */
type Row = [string, string, number, ...string[]];
const FIRST_FIGURE = 3;

export function addRanking(replay: Replay): void {
  const box = element("div", "ranking");
  const body = box.querySelector("tbody");
  if (!body) return;
  const search = element("input", "ranking-search");
  const note = element("p", "ranking-note");
  const buttons = [...box.querySelectorAll<HTMLButtonElement>("thead button")];
  const [pattern, mostShown] = [body.rows[0], body.rows.length];
  const files = new Recent<Row[]>(1);
  let order = { column: 1, descending: true };

  function rowOf([name, caution, size, ...figures]: Row): Node {
    const row = rowLike(pattern, name);
    const [small, bar] = row.querySelectorAll<HTMLElement>("small, .signed-bar");
    row.className = caution && "doubtful";
    setText(small, caution);
    bar.className = `signed-bar ${size > 0 ? "gain" : "loss"}`;
    bar.style.setProperty("--size", String(Math.abs(size)));
    row.querySelectorAll("td.figure").forEach((cell, i) => {
      setText(cell, figures[i]);
    });
    return row;
  }

  async function refresh(): Promise<void> {
    try {
      const all = await files.get("", () => loadJson(replay.folder, "ranking"));
      const matches = matcher(search.value);
      const found = all.filter(([name]) => matches(name));
      const shown = sorted(found, order.column, order.descending).slice(0, mostShown);
      body?.replaceChildren(...shown.map(rowOf));
      box.querySelector(".scroller")?.scrollTo({ top: 0 });
      buttons.forEach(({ parentElement: head }, column) => {
        const direction = order.descending ? "descending" : "ascending";
        head?.setAttribute("aria-sort", column === order.column ? direction : "none");
      });
      const [few, many] = [shown, all].map(({ length }) => formatNumber(length, 0));
      setText(note, few === many ? "" : `Showing ${few} of ${many}.`);
    } catch (error) {
      setText(note, `${(error as Error).message} Try again.`);
    }
  }

  buttons.forEach((button, column) => {
    button.addEventListener("click", () => {
      order = { column, descending: column === order.column ? !order.descending : column > 0 };
      refresh();
    });
  });
  search.addEventListener("input", refresh);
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

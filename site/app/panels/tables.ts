/** The long tables that a visitor searches. The page comes with only their first rows. */

import { element, setText, write } from "../dom";
import { formatNumber } from "../numbers";

/**
 * Fills a table with no more rows than it came with, and gives their number. Each is a copy of its
 * first row under another name, which `complete` finishes.
 */
export function filler<Row extends [string, ...unknown[]]>(
  id: string,
  complete: (row: HTMLTableRowElement, given: Row) => void,
): (rows: Row[]) => number {
  const body = element("div", id).querySelector("tbody");
  if (!body) return () => 0;
  const [pattern, most] = [body.rows[0], body.rows.length];
  const rowOf = (given: Row) => {
    const row = pattern.cloneNode(true) as HTMLTableRowElement;
    const link = row.querySelector("a");
    setText(link ?? row.cells[0], given[0]);
    if (link) {
      const query = new URLSearchParams(link.search);
      query.set("instrument", given[0]);
      link.href = `?${query}`;
    }
    complete(row, given);
    return row;
  };
  return (rows) => {
    body.replaceChildren(...rows.slice(0, most).map(rowOf));
    return body.rows.length;
  };
}

/** Says how many rows a table shows, of how many, or else why they did not come. */
export function noteCounts(id: string, counts: Promise<number[]>): void {
  counts
    .then((both) => both.map((count) => formatNumber(count, 0)))
    .then(([few, many]) => write(id, few === many ? "" : `Showing ${few} of ${many}.`))
    .catch((error) => write(id, `${error.message} Try again.`));
}

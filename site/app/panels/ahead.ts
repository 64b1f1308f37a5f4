/** The way between the forecast ahead and the replay, the words on it, and its section's table. */

import { ago, horizonPassed } from "../age";
import type { Clock } from "../clock";
import { loadJson, Recent } from "../data/files";
import { element, setText } from "../dom";
import type { Ahead } from "../forecast/ahead";
import { formatNumber } from "../numbers";
import type { Panel, Player } from "../player";
import type { Scene } from "../scene";
import { matcher } from "../search";
import { rowLike } from "./sections";

/** A tab may stay open for days. */
const REFRESH_MS = 60_000;

export function aheadPanel(player: Player, ahead: Ahead, clock: Clock): Panel {
  const { index } = ahead;
  const section = element("section", "replay");
  const [toAhead, toReplay] = [element("button", "go-ahead"), element("button", "go-replay")];
  const issued = index.issued && Date.parse(index.issued) * 1000;

  function describe(scene: Scene): void {
    const { view, lines, times, firstForecast } = scene;
    const { name, forecast } = lines[0];
    const weights =
      scene.ahead?.hasLearnt && index.learntUntil !== null
        ? `trained further on the rows up to ${clock.label(index.learntUntil)}`
        : "with the weights that were tested";
    const sentences = [
      name === view.model ? "" : `${view.model} has no forecast ahead here.`,
      `By ${name}, ${weights}.`,
      issued ? `Issued ${ago(issued)}.` : "",
      scene.isTested ? "" : `${view.instrument} was not tested, and so has no replay.`,
    ];
    const last = times[firstForecast + forecast.point.length - 1];
    const warning = scene.ahead ? horizonPassed(clock, last) : (scene.whyNotAhead ?? "");
    setText(element("strong", "ahead-warning"), warning);
    setText(element("span", "ahead-facts"), scene.ahead ? sentences.join(" ").trim() : "");
  }

  function showAge(): void {
    const [passed, notice] = [horizonPassed(clock, index.last), element("p", "ahead-passed")];
    notice.hidden = !passed;
    setText(notice, passed && `This forecast is out of date. ${passed}`);
    setText(element("span", "ahead-age"), issued ? `, ${ago(issued)}` : "");
    if (player.scene) describe(player.scene);
  }

  function showMode(isAhead: boolean): void {
    section.classList.toggle("is-ahead", isAhead);
    toAhead.setAttribute("aria-pressed", String(isAhead));
    toReplay.setAttribute("aria-pressed", String(!isAhead));
  }

  showAge();
  setInterval(showAge, REFRESH_MS);
  addSearch(ahead);
  showMode(player.view.ahead);
  toAhead.addEventListener("click", () => player.update({ ahead: true }));
  toReplay.addEventListener("click", () => player.update({ ahead: false }));

  return {
    draw(scene) {
      showMode(scene.ahead !== null);
      toReplay.disabled = !scene.isTested;
      element("p", "ahead-note").hidden = !scene.ahead && !scene.whyNotAhead;
      if (scene.ahead || scene.whyNotAhead) describe(scene);
    },
  };
}

/** `exporter/ahead/table.py` writes the rows. Series with no forecast are searched too. */
function addSearch(ahead: Ahead): void {
  const { folder, path } = ahead.library.source;
  const [search, note] = [element("input", "ahead-search"), element("span", "ahead-shown")];
  const files = new Recent<string[][]>(1);
  const table = filler("ahead-table");
  const skipped = filler("ahead-skipped");
  search.addEventListener("input", async () => {
    try {
      const [all, reasons] = await Promise.all([
        files.get("", () => loadJson(folder, `${path}/table`)),
        ahead.skipped(),
      ]);
      const matches = matcher(search.value);
      const shown = table(all.filter(([name]) => matches(name)));
      skipped(reasons.filter(([name]) => matches(name)));
      const [few, many] = [shown, all.length].map((count) => formatNumber(count, 0));
      setText(note, few === many ? "" : `Showing ${few} of ${many}.`);
    } catch (error) {
      setText(note, `${(error as Error).message} Try again.`);
    }
  });
}

/** Fills a table with no more rows than it came with, and gives their number. */
function filler(id: string): (rows: string[][]) => number {
  const body = element("div", id).querySelector("tbody");
  if (!body) return () => 0;
  const [pattern, most] = [body.rows[0], body.rows.length];
  const rowOf = ([name, ...texts]: string[]) => {
    const row = rowLike(pattern, name);
    for (const [i, text] of texts.entries()) setText(row.cells[i + 1], text);
    return row;
  };
  return (rows) => {
    body.replaceChildren(...rows.slice(0, most).map(rowOf));
    return body.rows.length;
  };
}

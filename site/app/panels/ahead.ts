/** The way between the forecast ahead and the replay, the words on it, and its section's table. */

import { ago, horizonPassed } from "../age";
import { element, setText, write } from "../dom";
import type { Ahead } from "../forecast/ahead";
import type { Page, Panel } from "../page";
import type { Scene } from "../scene";
import { matcher } from "../search";
import { filler, noteCounts } from "./tables";

/** A tab may stay open for days. */
const REFRESH_MS = 60_000;

export function aheadPanel({ player, clock }: Page, ahead: Ahead): Panel {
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
    write("ahead-warning", warning);
    write("ahead-facts", scene.ahead ? sentences.join(" ").trim() : "");
  }

  function showAge(): void {
    const [passed, notice] = [horizonPassed(clock, index.last), element("p", "ahead-passed")];
    notice.hidden = !passed;
    setText(notice, passed && `This forecast is out of date. ${passed}`);
    write("ahead-age", issued ? `, ${ago(issued)}` : "");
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
  type Row = [string, ...string[]];
  const search = element("input", "ahead-search");
  const [table, skipped] = ["ahead-table", "ahead-skipped"].map((id) =>
    filler<Row>(id, (row, [, ...texts]) => {
      for (const [i, text] of texts.entries()) setText(row.cells[i + 1], text);
    }),
  );
  async function refresh(): Promise<number[]> {
    const [all, reasons] = await Promise.all([ahead.library.json<Row[]>("table"), ahead.skipped()]);
    const matches = matcher(search.value);
    skipped(reasons.filter(([name]) => matches(name)));
    return [table(all.filter(([name]) => matches(name))), all.length];
  }
  search.addEventListener("input", () => noteCounts("ahead-shown", refresh()));
}

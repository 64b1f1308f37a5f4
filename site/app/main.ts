/** Wires the page together. */

import { createApi } from "./api";
import { DetailChart } from "./charts/detail";
import { overviewChart } from "./charts/overview";
import { Clock } from "./clock";
import type { Replay } from "./data/replay";
import { Library } from "./data/series";
import { element } from "./dom";
import { Engine } from "./forecast/engine";
import { Models } from "./forecast/models";
import { addressPanel } from "./panels/address";
import { choicesPanel } from "./panels/choices";
import { driversPanel } from "./panels/drivers";
import { finderPanel } from "./panels/finder";
import { gamePanel } from "./panels/game";
import { addGestures } from "./panels/gestures";
import { failurePanel, selfCheckPanel } from "./panels/notices";
import { addRanking } from "./panels/ranking";
import { legendColour, readoutPanel } from "./panels/readout";
import { snippetPanel, unfoldLinkedSections } from "./panels/sections";
import { transportPanel } from "./panels/transport";
import { Player } from "./player";
import { Composer } from "./scene";
import { SPEEDS, type View, viewFromQuery, viewToQuery } from "./view";

/** What `exporter/site/page.py` adds to the bundle's index. */
interface Wording {
  /** Calendar months in a step, or 0. */
  months: number;
  /** By target. */
  units: string[];
}

const replay: Replay & Wording = JSON.parse(element("script", "replay-index").text);
const clock = new Clock(replay.clock, replay.months);
const library = new Library(replay);
const models = new Models(new Engine(replay.folder), replay);
const toQuery = (view: View) => viewToQuery(view, replay, clock);
const fromQuery = (query: string) => viewFromQuery(query, replay, clock);
const view = fromQuery(location.search);
view.game &&= !document.body.classList.contains("embed");
// Nothing moves until Play is pressed, and then gently for those who ask for that.
if (matchMedia("(prefers-reduced-motion: reduce)").matches) view.speed = SPEEDS[0];
const player = new Player(view, new Composer(library, models));

const pastcast = { ...createApi(library, models, clock), ready: start() };
pastcast.ready.catch(() => {}); // the page shows the failure itself
Object.assign(window, { pastcast });

/** Resolves when the first forecast is on screen. */
function start(): Promise<void> {
  unfoldLinkedSections();
  if (location.protocol === "file:") {
    element("div", "from-disk").hidden = false;
    document.documentElement.classList.add("from-disk");
    return Promise.reject(new Error("This page must be served: run pastcast serve."));
  }
  const chart = element("div", "chart");
  const detail = new DetailChart(chart, clock, legendColour);
  const transport = transportPanel(player, replay, clock);
  addGestures(chart, player, replay, transport.togglePlay);
  addRanking(player, replay);
  return new Promise((resolve, reject) => {
    player.add(
      failurePanel(player),
      addressPanel(player, toQuery, fromQuery),
      snippetPanel(toQuery),
      choicesPanel(player, replay),
      finderPanel(player, library),
      transport,
      gamePanel(player, replay, detail, clock),
      overviewChart(element("canvas", "overview")),
      readoutPanel(player, replay, detail, clock, replay.units),
      selfCheckPanel(library, models),
      driversPanel(player, replay, models, clock, replay.units),
      {
        draw() {
          resolve();
          pastcast.ready = Promise.resolve(); // it may have failed before a retry
        },
        fail: reject,
      },
    );
    // A link may name a series that this site lacks. A failure to find out shows in the replay.
    library.numberOf(view.instrument).then(
      (number) => player.update(number < 0 ? { instrument: replay.instruments[0].name } : {}),
      () => player.update(),
    );
  });
}

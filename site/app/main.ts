/** Wires the page together. */

import { createApi } from "./api";
import { DetailChart } from "./charts/detail";
import { overviewChart } from "./charts/overview";
import { Clock } from "./clock";
import { Composer } from "./composer";
import type { Replay } from "./data/replay";
import { Library } from "./data/series";
import { element } from "./dom";
import { Ahead } from "./forecast/ahead";
import { Engine } from "./forecast/engine";
import { Models } from "./forecast/models";
import { addressPanel, openLinkedView } from "./panels/address";
import { aheadPanel } from "./panels/ahead";
import { choicesPanel } from "./panels/choices";
import { finderPanel } from "./panels/finder";
import { gamePanel } from "./panels/game";
import { addGestures } from "./panels/gestures";
import { failurePanel, selfCheckPanel } from "./panels/notices";
import { addRanking } from "./panels/ranking";
import { legendColour, readoutPanel } from "./panels/readout";
import { addViewLinks, snippetPanel, unfoldLinkedSections } from "./panels/sections";
import { stepsPanel } from "./panels/steps";
import { totalsLoader } from "./panels/totals-loader";
import { transportPanel } from "./panels/transport";
import { whatIfPanel } from "./panels/what-if";
import { whyPanel } from "./panels/why";
import { Player } from "./player";
import { SPEEDS, viewFromQuery } from "./view";

const replay: Replay = JSON.parse(element("script", "replay-index").text);
const clock = new Clock(replay.clock, replay.months, replay.calendar);
const library = new Library(replay);
const engine = new Engine(replay.folder);
const models = new Models(engine, replay);
const ahead = replay.ahead && new Ahead(replay.ahead, engine, { library, models });
const view = viewFromQuery(location.search, replay, clock);
if (document.body.classList.contains("embed")) view.game = view.asking = false;
// Nothing moves until Play is pressed, and then gently for those who ask for that.
if (matchMedia("(prefers-reduced-motion: reduce)").matches) view.speed = SPEEDS[0];
const player = new Player(view, new Composer(library, models, ahead));
const chart = new DetailChart(element("div", "chart"), clock, legendColour);
const page = { replay, clock, library, models, player, chart };

const pastcast = { ...createApi(page, ahead), ready: start() };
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
  const transport = transportPanel(page);
  addGestures(page, transport.togglePlay);
  addRanking(replay);
  addViewLinks(player);
  return new Promise((resolve, reject) => {
    player.add(
      failurePanel(player),
      addressPanel(page),
      snippetPanel(page),
      choicesPanel(page),
      finderPanel(player, allNames),
      ...(ahead ? [aheadPanel(page, ahead), totalsLoader(page, ahead)] : []),
      transport,
      whatIfPanel(page),
      stepsPanel(page),
      gamePanel(page),
      overviewChart(element("canvas", "overview")),
      readoutPanel(page),
      selfCheckPanel(page),
      whyPanel(page),
      {
        draw() {
          resolve();
          pastcast.ready = Promise.resolve(); // it may have failed before a retry
        },
        fail: reject,
      },
    );
    openLinkedView(page, isKnown);
  });
}

/** Those that were tested, and then those that came later. */
async function allNames(): Promise<string[]> {
  const lists = await Promise.all([library.names(), ahead?.library.names() ?? []]);
  return [...new Set(lists.flat())];
}

async function isKnown(name: string): Promise<boolean> {
  return (await library.numberOf(name)) >= 0 || (await allNames()).includes(name);
}

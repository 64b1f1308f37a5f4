/** Says when something failed to load, or when this device's numbers are not Python's. */

import type { NetworkEntry } from "../data/replay";
import { element, setText, write } from "../dom";
import { TOLERANCE, worstGap } from "../forecast/checking";
import type { Page, Panel } from "../page";
import type { Player } from "../player";

/** A shorter wait is not worth a flicker. */
const NOTICEABLE_MS = 400;

/** The style sheet hides what belongs to an earlier view, unless the state is "ready". */
export function failurePanel(player: Player): Panel {
  const { dataset } = element("section", "replay");
  const notice = element("div", "failure");
  let timer = 0;
  const setState = (state: "ready" | "waiting" | "failed") => {
    clearTimeout(timer);
    timer = 0;
    if (dataset.state !== state) dataset.state = state;
    notice.toggleAttribute("hidden", state !== "failed");
  };
  const choose = () => {
    if (dataset.state === "ready") timer ||= setTimeout(setState, NOTICEABLE_MS, "waiting");
    else setState("waiting");
  };
  element("button", "retry").onclick = () => player.update();
  return {
    choose,
    draw({ view }) {
      setState("ready");
      if (view !== player.view) choose(); // a newer one is on its way
    },
    fail(error) {
      setState("failed");
      write("failure-cause", error.message);
    },
  };
}

/** Checks each network once, when it is first shown. `pastcast.check()` is the thorough form. */
export function selfCheckPanel({ library, models }: Page): Panel {
  const begun = new Set<NetworkEntry>();
  const gaps = new Map<NetworkEntry, number>();

  async function check(network: NetworkEntry): Promise<void> {
    begun.add(network);
    try {
      gaps.set(network, await worstGap(library, models, network, 1));
      report(gaps);
    } catch (error) {
      const cause = (error as Error).message;
      write("self-check", `This device's numbers are unchecked. ${cause}`);
    }
  }

  return {
    draw({ lines }) {
      for (const network of library.source.networks) {
        if (!begun.has(network) && lines.some(({ name }) => name === network.name)) check(network);
      }
    },
  };
}

function report(gaps: Map<NetworkEntry, number>): void {
  const wrong = [...gaps].filter(([, gap]) => gap > TOLERANCE).map(([{ name }]) => name);
  const worst = Math.max(...gaps.values()).toExponential(0);
  const warning = element("p", "mismatch");
  warning.hidden = wrong.length === 0;
  if (wrong.length) {
    setText(
      warning,
      `This device's numbers for ${wrong.join(" and ")} differ from Python's, by up to ${worst}. ` +
        "Do not trust this replay. The scores below were computed in Python, and still hold.",
    );
  }
  write("self-check", wrong.length ? "" : "This device's numbers were checked against Python's.");
}

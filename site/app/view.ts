/** Everything that a visitor can choose, and how it is written in the URL. */

import { isCurrent } from "./age";
import type { Clock } from "./clock";
import type { Replay } from "./data/replay";
import { type Edit, parseEdit, spellEdit } from "./forecast/changes";
import { clamp } from "./numbers";

export const SPEEDS = [1, 5, 20, 60, 240];
export const TOTALS_KEYS = ["group", "period", "level", "above"] as const;
const WRITTEN_AS_IS = [
  "model",
  "instrument",
  "target",
  "ahead",
  "span",
  "show",
  "speed",
  "game",
  ...TOTALS_KEYS,
] as const;

/** The overlay of what the chosen network said, before it was shrunk towards no-change. */
export const RAW = "network, raw";

export interface View {
  model: string;
  instrument: string;
  target: string;
  /** The origin is the last one at or before this time. Null stands for the opening scene. */
  at: number | null;
  /** Whether the chart shows the forecast ahead. `at` is then the place to go back to. */
  ahead: boolean;
  /** Whether the controls of "What if" are open. Its edits, for this origin, outlast them. */
  asking: boolean;
  edits: Edit[];
  /** How many rows up to the origin the chart shows. Null leaves it to `usualSpan`. */
  span: number | null;
  show: "levels" | "changes";
  overlays: string[];
  /** In steps a second. */
  speed: number;
  game: boolean;
  /** In the game: the time to go back to. */
  resume: number | null;
  /** Of the totals. Empty for the first group, and for the whole horizon. */
  group: string;
  period: string;
  /** A service level, in percent. */
  level: number;
  /** An amount, for the chance of passing it. */
  above: number | null;
}

function defaultView(replay: Replay): View {
  return {
    model: replay.headline,
    instrument: replay.instruments[0].name,
    target: replay.targets[0],
    at: null,
    ahead: false,
    asking: false,
    edits: [],
    span: null,
    show: "levels",
    overlays: [replay.pointBaseline],
    speed: 5,
    game: false,
    resume: null,
    group: "",
    period: "",
    level: 95,
    above: null,
  };
}

/** An address that names no view opens on the forecast ahead, for as long as that is current. */
function opensAhead({ ahead }: Replay, clock: Clock): boolean {
  return ahead !== null && isCurrent(clock, ahead.last);
}

export function boundedSpan(replay: Replay, span: number): number {
  return clamp(Math.round(span), 9, Math.max(2304, 2 * replay.window, replay.horizon));
}

/** A value that this site does not know falls back to its default. */
export function viewFromQuery(query: string, replay: Replay, clock: Clock): View {
  const given = new URLSearchParams(query);
  const usual = defaultView(replay);
  const names = (entries: { name: string }[]) => entries.map(({ name }) => name);
  if (opensAhead(replay, clock) && !["if", ...Object.keys(usual)].some((key) => given.has(key))) {
    const forecast = names(replay.ahead?.instruments ?? []);
    const instrument = forecast.includes(usual.instrument) ? usual.instrument : forecast[0];
    return { ...usual, instrument, ahead: true };
  }
  const choose = <Key extends keyof View>(key: Key, choices: View[Key][]) =>
    choices.find((choice) => String(choice) === given.get(key)) ?? usual[key];
  const time = (key: string) => {
    const parsed = clock.parse(given.get(key) ?? "");
    return Number.isNaN(parsed) ? null : parsed;
  };
  const number = (key: string) => {
    const parsed = Number(given.get(key) || Number.NaN);
    return Number.isFinite(parsed) ? parsed : null;
  };
  const asking = replay.whatIf && given.has("if") && !choose("game", [true]);
  const overlays = given.has("overlays") ? given.getAll("overlays") : usual.overlays;
  return {
    model: choose("model", names(replay.networks)),
    // The index lists only the first few series. `panels/address.ts` looks it up.
    instrument: given.get("instrument") ?? usual.instrument,
    target: choose("target", replay.targets),
    at: time("at"),
    ahead: replay.ahead !== null && !choose("game", [true]) && choose("ahead", [true]),
    asking,
    edits: asking ? given.getAll("if").flatMap((text) => parseEdit(text, clock)) : [],
    span: Number(given.get("span")) ? boundedSpan(replay, Number(given.get("span"))) : null,
    show: choose("show", ["levels", "changes"]),
    overlays: [...names([...replay.networks, ...replay.baselines]), RAW].filter((name) =>
      overlays.includes(name),
    ),
    speed: choose("speed", SPEEDS),
    game: choose("game", [true]),
    resume: choose("game", [true]) ? time("resume") : null,
    group: given.get("group") ?? usual.group,
    period: given.get("period") ?? usual.period,
    level: clamp(number("level") ?? usual.level, 1, 99),
    above: number("above"),
  };
}

/** Only what differs from the default is written. */
export function viewToQuery(view: View, replay: Replay, clock: Clock): string {
  const usual = defaultView(replay);
  const query = new URLSearchParams();
  for (const key of WRITTEN_AS_IS) {
    if (view[key] !== usual[key]) query.set(key, String(view[key]));
  }
  for (const key of ["at", "resume"] as const) {
    if (view[key] !== null) query.set(key, clock.iso(view[key]));
  }
  if (view.overlays.join("/") !== usual.overlays.join("/")) {
    for (const name of view.overlays.length ? view.overlays : [""]) query.append("overlays", name);
  }
  if (view.asking && !view.edits.length) query.set("if", "");
  for (const edit of view.edits) query.append("if", spellEdit(edit, clock));
  if (!String(query) && opensAhead(replay, clock)) query.set("ahead", "false");
  return query.toString().replaceAll("%3A", ":");
}

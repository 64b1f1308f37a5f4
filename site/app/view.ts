/** Everything that a visitor can choose, and how it is written in the URL. */

import type { Clock } from "./clock";
import type { Replay } from "./data/replay";
import { type Change, parseChange, spellChange } from "./forecast/changes";
import { clamp } from "./numbers";

export const SPEEDS = [1, 5, 20, 60, 240];
const WRITTEN_AS_IS = [
  "model",
  "instrument",
  "target",
  "ahead",
  "span",
  "show",
  "speed",
  "game",
] as const;

export interface View {
  model: string;
  instrument: string;
  target: string;
  /** The origin is the last one at or before this time. Null stands for the opening scene. */
  at: number | null;
  /** Whether the chart shows the forecast ahead. `at` is then the place to go back to. */
  ahead: boolean;
  /** Of "What if", for this origin. Null while it is closed. */
  changes: Change[] | null;
  /** How many rows up to the origin the chart shows. */
  span: number;
  show: "levels" | "changes";
  overlays: string[];
  /** In steps a second. */
  speed: number;
  game: boolean;
  /** In the game: the time to go back to. */
  resume: number | null;
}

export function defaultView(replay: Replay): View {
  const { window, horizon } = replay;
  return {
    model: replay.headline,
    instrument: replay.instruments[0].name,
    target: replay.targets[0],
    at: null,
    ahead: false,
    changes: null,
    span: Math.max(72, clamp(Math.ceil(window * 1.15), horizon, 2 * horizon)),
    show: "levels",
    overlays: [replay.pointBaseline],
    speed: 5,
    game: false,
    resume: null,
  };
}

export function boundedSpan(replay: Replay, span: number): number {
  return clamp(Math.round(span), 9, Math.max(2304, 2 * replay.window, replay.horizon));
}

/** A value that this site does not know falls back to its default. */
export function viewFromQuery(query: string, replay: Replay, clock: Clock): View {
  const given = new URLSearchParams(query);
  const usual = defaultView(replay);
  const names = (entries: { name: string }[]) => entries.map(({ name }) => name);
  const choose = <Key extends keyof View>(key: Key, choices: View[Key][]) =>
    choices.find((choice) => String(choice) === given.get(key)) ?? usual[key];
  const time = (key: string) => {
    const parsed = clock.parse(given.get(key) ?? "");
    return Number.isNaN(parsed) ? null : parsed;
  };
  // The index lists only the first few series. `main.ts` looks the others up.
  const hasMore = replay.ahead || replay.seriesCount > replay.instruments.length;
  const unlisted = hasMore ? given.getAll("instrument") : [];
  const asks = replay.whatIf && given.has("if") && !choose("game", [true]);
  const overlays = given.has("overlays") ? given.getAll("overlays") : usual.overlays;
  return {
    model: choose("model", names(replay.networks)),
    instrument: choose("instrument", [...names(replay.instruments), ...unlisted]),
    target: choose("target", replay.targets),
    at: time("at"),
    ahead: replay.ahead !== null && !choose("game", [true]) && choose("ahead", [true]),
    changes: asks ? given.getAll("if").flatMap(parseChange) : null,
    span: boundedSpan(replay, Number(given.get("span")) || usual.span),
    show: choose("show", ["levels", "changes"]),
    overlays: names([...replay.networks, ...replay.baselines]).filter((name) =>
      overlays.includes(name),
    ),
    speed: choose("speed", SPEEDS),
    game: choose("game", [true]),
    resume: choose("game", [true]) ? time("resume") : null,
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
  if (view.changes?.length === 0) query.set("if", "");
  for (const change of view.changes ?? []) query.append("if", spellChange(change));
  return query.toString().replaceAll("%3A", ":");
}

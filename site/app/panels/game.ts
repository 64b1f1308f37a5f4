/** "Beat the model": the outcome is hidden until the visitor has forecast it. */

import type { DetailChart } from "../charts/detail";
import type { Clock } from "../clock";
import { changeLag, type Replay } from "../data/replay";
import { element, onDrag, setText } from "../dom";
import { counted, decimalsFor, formatNumber, range } from "../numbers";
import type { Panel, Player } from "../player";
import type { Scene } from "../scene";
import { type PlayedRound, Tally } from "../tally";

/** How far the slider reaches, in mean no-change errors. */
const REACH = 4;

/** What a round asks. Its values are levels, and the visitor sees them less `base`. */
class Riddle {
  readonly at: number;
  /** The furthest row forecast that has an outcome. */
  readonly row: number;
  readonly outcome: number;
  readonly modelSays: number;
  readonly ofChange: boolean;
  readonly base: number;
  readonly decimals: number;
  readonly reach: number[];

  constructor(readonly scene: Scene) {
    const { series, firstForecast, actual, lastValue } = scene;
    const { point } = scene.lines[0].forecast;
    const rows = range(firstForecast, firstForecast + point.length - 1);
    const unit = series.units[scene.target];
    this.at = series.times[scene.origin];
    this.row = rows.findLast((row) => Number.isFinite(actual(row))) ?? firstForecast;
    this.outcome = actual(this.row);
    this.modelSays = point[this.row - firstForecast];
    this.ofChange = scene.view.show === "changes" && Number.isFinite(scene.reference(this.row));
    this.base = this.ofChange ? scene.reference(this.row) : 0;
    this.decimals = decimalsFor(unit);
    this.reach = [-1, 1].map((side) => lastValue + side * REACH * unit - this.base);
  }

  toField(level: number): string {
    return (level - this.base).toFixed(this.decimals);
  }

  /** All play with the same digits, so that nobody wins by rounding. */
  play(guess: number): PlayedRound {
    const forecasts = [guess, this.modelSays, this.scene.lastValue];
    const rounded = forecasts.map((level) => Number(this.toField(level)) + this.base);
    return { at: this.at, guess, errors: rounded.map((level) => Math.abs(level - this.outcome)) };
  }

  result({ errors: [yours, models] }: PlayedRound): string {
    const [truth, said] = [this.outcome, this.modelSays].map((level) =>
      formatNumber(level - this.base, this.decimals, this.ofChange),
    );
    const closer =
      yours === models ? "A tie." : yours < models ? "You were closer." : "The model was closer.";
    return `It was ${truth}, and the model said ${said}. ${closer}`;
  }
}

/** This panel draws the detail chart, since it decides what that may reveal. */
export function gamePanel(player: Player, replay: Replay, chart: DetailChart, clock: Clock): Panel {
  const section = element("section", "replay");
  const toggle = element("button", "game-toggle");
  const field = element("input", "guess");
  const slider = element("input", "guess-slider");
  const submit = element("button", "guess-submit");
  const result = element("p", "game-result");
  // Apart from Reveal, so that a double tap on one cannot press the other.
  const next = Object.assign(document.createElement("button"), { type: "button", id: "game-next" });
  next.textContent = "Next round";
  next.className = "primary";
  result.after(next);

  const tallies = new Map<string, Tally>();
  let riddle: Riddle | null = null;
  let posed = "";
  /** A level, or NaN until the visitor has made one. */
  let guess = Number.NaN;
  let played: PlayedRound | undefined;

  const isOver = ({ outcome }: Riddle) => played !== undefined || Number.isNaN(outcome);
  const isLoading = () => player.scene !== null && player.scene.view !== player.view;
  const subjectOf = ({ view }: Scene) =>
    JSON.stringify([replay.folder, view.model, view.instrument, view.target]);

  function tallyOf(scene: Scene): Tally {
    const subject = subjectOf(scene);
    const tally = tallies.get(subject) ?? new Tally(subject);
    tallies.set(subject, tally);
    return tally;
  }

  function show(asked: Riddle): void {
    const { scene, row, reach } = asked;
    const over = isOver(asked);
    const guessed = Number.isFinite(guess);
    const marked = guessed ? guess : scene.lastValue;
    [slider.min, slider.max] = reach.map((end) => end.toFixed(asked.decimals));
    slider.value = asked.toField(marked);
    // What is being typed stays as it is.
    if (guessed && field.valueAsNumber + asked.base !== guess) field.value = asked.toField(guess);
    field.disabled = slider.disabled = over;
    submit.disabled = over || !guessed;
    next.disabled = !over;

    const dateOf = (at: number) => clock.label(scene.series.times[at]);
    const what = asked.ofChange
      ? `the change in ${scene.view.target} from ${dateOf(row - changeLag(replay))} to`
      : `${scene.view.target} for`;
    const hint = over ? "The data has no outcome here." : "Point on the chart, slide, or type.";
    setText(element("label", "guess-label"), `Your forecast of ${what} ${dateOf(row)}`);
    setText(result, played ? asked.result(played) : hint);
    showTally(tallyOf(scene), played?.errors ?? [], asked.decimals);
    chart.draw(scene, { hidden: !over, guess: { row, value: marked }, reach });
  }

  /** `shown` is as the chart and the field have it: a level or a change. */
  function setGuess(shown: number): void {
    if (!riddle || isOver(riddle)) return;
    guess = shown + riddle.base;
    show(riddle);
  }

  /** The outcome on screen has been seen, so each round is somewhere else. */
  function deal(): void {
    const { scene, view } = player;
    if (!scene) return;
    const { series } = scene;
    const [count, here] = [
      series.origins.length,
      Math.min(player.position(), series.origins.length - 1),
    ];
    const position = (here + 1 + Math.floor(Math.random() * (count - 1))) % count;
    const resume = view.resume ?? series.timeAt(here);
    player.update({ game: true, ahead: false, at: series.timeAt(position), resume });
  }

  toggle.addEventListener("click", ({ detail: presses }) => {
    const { game, resume, at } = player.view;
    const changing = game !== (player.scene?.view.game ?? game);
    if (changing || presses > 1) return;
    if (game) player.update({ game: false, at: resume ?? at, resume: null });
    else deal();
  });
  next.addEventListener("click", () => isLoading() || deal());
  field.addEventListener("input", () => setGuess(field.valueAsNumber));
  slider.addEventListener("input", () => setGuess(slider.valueAsNumber));
  element("form", "game").addEventListener("submit", (event) => {
    event.preventDefault();
    if (!riddle || submit.disabled) return;
    played = riddle.play(guess);
    tallyOf(riddle.scene).add(played);
    show(riddle);
    next.focus();
  });
  // A finger guesses by tapping. Its swipes scroll the page.
  const point = (event: MouseEvent) => setGuess(chart.locate(event).value);
  element("div", "chart").addEventListener("click", point);
  onDrag(element("div", "chart"), (down) => (down.pointerType === "mouse" ? point : null));

  return {
    draw(scene) {
      const game = scene.view.game && scene.isTested;
      const wasPlaying = riddle !== null;
      section.classList.toggle("in-game", game);
      setText(toggle, game ? "Back to the replay" : "Beat the model");
      riddle = game ? new Riddle(scene) : null;
      const question = riddle ? `${subjectOf(scene)} ${riddle.at}` : "";
      if (question !== posed) {
        // A reload does not ask again what it has just revealed.
        const last = tallyOf(scene).rounds.at(-1);
        played = last?.at === riddle?.at ? last : undefined;
        guess = played?.guess ?? Number.NaN;
        field.value = "";
      }
      posed = question;
      const hadFocus = document.activeElement === next;
      if (riddle) show(riddle);
      else chart.draw(scene, { hidden: false, guess: null, reach: [] });
      if (hadFocus && next.disabled) slider.focus({ preventScroll: true });
      if (game !== wasPlaying) bringIntoView(section);
    },
    fail: () => chart.clear(),
  };
}

function showTally(tally: Tally, errors: number[], decimals: number): void {
  setText(element("caption", "tally-rounds"), `${counted(tally.rounds.length, "round")} played`);
  element("tbody", "tally")
    .querySelectorAll("tr")
    .forEach(({ cells }, who) => {
      setText(cells[1], formatNumber(errors[who], decimals));
      setText(cells[2], formatNumber(tally.meanError(who), decimals));
      setText(cells[3], String(tally.wins(who)));
    });
}

/** On a phone the game's button lies a screen below the chart. */
function bringIntoView(section: HTMLElement): void {
  section.scrollIntoView({ block: section.offsetHeight > innerHeight * 0.9 ? "start" : "nearest" });
}

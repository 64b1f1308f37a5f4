/** "Beat the model": the outcome is hidden until the visitor has forecast it. */

import { changeLag } from "../data/replay";
import { create, element, onDrag, setText, write } from "../dom";
import { counted, formatNumber } from "../numbers";
import type { Page, Panel } from "../page";
import { type Scene, stepInFocus } from "../scene";
import { type PlayedRound, Shown, Tally } from "../tally";

/** How far the slider reaches, in mean no-change errors. */
const REACH = 4;
/** A round shows the history before it, so rounds come from this share of the earliest left. */
const DEALT_FROM = 0.1;

/** What a round asks. Its values are levels, and the visitor sees them less `base`. */
function riddleOf(scene: Scene) {
  const { series, firstForecast, lastValue, unit, decimals } = scene;
  const at = series.times[scene.origin];
  // The furthest row forecast that has an outcome.
  const row = firstForecast + stepInFocus(scene);
  const outcome = scene.actual(row);
  const modelSays = scene.lines[0].forecast.point[row - firstForecast];
  const ofChange = scene.view.show === "changes" && Number.isFinite(scene.reference(row));
  const base = ofChange ? scene.reference(row) : 0;
  const reach = [-1, 1].map((side) => lastValue + side * REACH * unit - base);
  const toField = (level: number) => (level - base).toFixed(decimals);

  /** All play with the same digits, so that nobody wins by rounding. */
  function play(guess: number): PlayedRound {
    const rounded = [guess, modelSays, lastValue].map((level) => Number(toField(level)) + base);
    return { at, guess, errors: rounded.map((level) => Math.abs(level - outcome)) };
  }

  function result({ errors: [yours, models] }: PlayedRound): string {
    const [truth, said] = [outcome, modelSays].map((x) =>
      formatNumber(x - base, decimals, ofChange),
    );
    const closer =
      yours === models ? "A tie." : yours < models ? "You were closer." : "The model was closer.";
    return `It was ${truth}, and the model said ${said}. ${closer}`;
  }

  return { scene, at, row, outcome, ofChange, base, reach, toField, play, result };
}

type Riddle = ReturnType<typeof riddleOf>;

/** This panel draws the detail chart, since it decides what that may reveal. */
export function gamePanel({ player, replay, chart, clock }: Page): Panel {
  const section = element("section", "replay");
  const toggle = element("button", "game-toggle");
  const field = element("input", "guess");
  const slider = element("input", "guess-slider");
  const submit = element("button", "guess-submit");
  const result = element("p", "game-result");
  // Apart from Reveal, so that a double tap on one cannot press the other.
  const next = create("button", { type: "button", id: "game-next", className: "primary" });
  next.textContent = "Next round";
  result.after(next);

  let riddle: Riddle | null = null;
  let posed = "";
  /** A level, or NaN until the visitor has made one. */
  let guess = Number.NaN;
  let played: PlayedRound | undefined;
  /** Whether an earlier round gave this one's outcome away. */
  let isSpoilt = false;

  const isOver = ({ outcome }: Riddle) => played !== undefined || isSpoilt || Number.isNaN(outcome);
  const isLoading = () => player.scene !== null && player.scene.view !== player.view;
  const seriesOf = ({ view }: Scene) => [replay.folder, view.instrument, view.target];
  const subjectOf = (scene: Scene) => JSON.stringify([...seriesOf(scene), scene.view.model]);
  const tallyOf = (scene: Scene) => new Tally(subjectOf(scene));
  const shownOf = (scene: Scene) => new Shown(JSON.stringify(seriesOf(scene)));

  /** The origins none of whose outcomes have been shown. */
  function unseen(scene: Scene): Float64Array {
    const [shown, lead] = [shownOf(scene), scene.firstForecast - scene.origin];
    const { origins } = scene.series;
    return origins.filter((row) => !shown.hasAnyOf(row + lead, row + lead + replay.horizon - 1));
  }

  function show(asked: Riddle): void {
    const { scene, row, reach } = asked;
    const over = isOver(asked);
    const guessed = Number.isFinite(guess);
    const marked = guessed ? guess : scene.lastValue;
    [slider.min, slider.max] = reach.map((end) => end.toFixed(scene.decimals));
    slider.value = asked.toField(marked);
    // What is being typed stays as it is.
    if (guessed && field.valueAsNumber + asked.base !== guess) field.value = asked.toField(guess);
    field.disabled = slider.disabled = over;
    submit.disabled = over || !guessed;
    shownOf(scene).note(scene.first, over ? scene.origin + replay.horizon : scene.known);
    const isLast = over && !unseen(scene).length;
    next.disabled = !over || isLast;

    const dateOf = (at: number) => clock.label(scene.series.times[at]);
    const what = asked.ofChange
      ? `the change in ${scene.view.target} from ${dateOf(row - changeLag(replay))} to`
      : `${scene.view.target} for`;
    let hint = over ? "The data has no outcome here." : "Point on the chart, slide, or type.";
    if (isSpoilt) hint = "You have seen this outcome, so it is not scored.";
    const end = isLast ? ` No unseen outcome is left for this ${replay.noun}.` : "";
    write("guess-label", `Your forecast of ${what} ${dateOf(row)}`);
    setText(result, (played ? asked.result(played) : hint) + end);
    showTally(tallyOf(scene), played?.errors ?? [], scene.decimals);
    chart.draw(scene, { hidden: !over, guess: { row, value: marked }, reach });
  }

  /** `shown` is as the chart and the field have it: a level or a change. */
  function setGuess(shown: number): void {
    if (!riddle || isOver(riddle)) return;
    guess = shown + riddle.base;
    show(riddle);
  }

  /** With no unseen outcome left, the game opens where the visitor is, and says so. */
  function deal(scene: Scene): void {
    if (!scene.isTested) return;
    if (!scene.view.game && !scene.ahead) shownOf(scene).note(scene.first, scene.last);
    const { series } = scene;
    const [left, here] = [unseen(scene), series.timeAt(player.position())];
    const row = left[Math.floor(Math.random() * DEALT_FROM * left.length)];
    const resume = player.view.resume ?? here;
    player.update({ game: true, ahead: false, at: series.times[row] ?? here, resume });
  }

  toggle.addEventListener("click", ({ detail: presses }) => {
    const { game, resume, at } = player.view;
    const changing = game !== (player.scene?.view.game ?? game);
    if (changing || presses > 1) return;
    if (game) player.update({ game: false, at: resume ?? at, resume: null });
    else player.whenLoaded(deal);
  });
  next.addEventListener("click", () => isLoading() || player.whenLoaded(deal));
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
  const point = (event: MouseEvent) => {
    const { value, isInside } = chart.locate(event);
    if (isInside) setGuess(value);
  };
  element("div", "chart").addEventListener("click", point);
  onDrag(element("div", "chart"), (down) => (down.pointerType === "mouse" ? point : null));

  return {
    draw(scene) {
      const game = scene.view.game && scene.isTested;
      const wasPlaying = riddle !== null;
      section.classList.toggle("in-game", game);
      setText(toggle, game ? "Back to the replay" : "Beat the model");
      riddle = game ? riddleOf(scene) : null;
      const question = riddle ? `${subjectOf(scene)} ${riddle.at}` : "";
      const isNew = question !== posed;
      posed = question;
      if (riddle && isNew) {
        // Neither a reload nor Back asks again what has been revealed.
        played = tallyOf(scene).items.find(({ at }) => at === riddle?.at);
        isSpoilt = !played && shownOf(scene).hasAnyOf(riddle.row, riddle.row);
        guess = played?.guess ?? Number.NaN;
        field.value = "";
      }
      if (riddle) show(riddle);
      else chart.draw(scene, { hidden: false, guess: null, reach: [] });
      // On a phone the field would raise a keyboard over the chart.
      const control = matchMedia("(pointer: coarse)").matches ? slider : field;
      if (riddle && isNew) control.focus({ preventScroll: true });
      if (game !== wasPlaying) bringIntoView(section);
    },
    fail: () => chart.clear(),
  };
}

function showTally(tally: Tally, errors: number[], decimals: number): void {
  write("tally-rounds", `${counted(tally.items.length, "round")} played`);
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

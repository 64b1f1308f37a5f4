/** "Beat the model": the outcome is hidden until the visitor has forecast it. */

import type { Round } from "../charts/annotations";
import type { DetailChart } from "../charts/detail";
import type { Clock } from "../clock";
import { element, onDrag, setText } from "../dom";
import { counted, decimalsFor, formatNumber, range } from "../numbers";
import type { Panel, Player } from "../player";
import type { Scene } from "../scene";
import { Tally } from "../tally";

/** How far the slider reaches, in mean no-change errors. */
const REACH = 4;

/** This panel draws the detail chart, since it decides what that may reveal. */
export function gamePanel(player: Player, chart: DetailChart, clock: Clock): Panel {
  const toggle = element("button", "game-toggle");
  const field = element("input", "guess");
  const slider = element("input", "guess-slider");
  const submit = element("button", "guess-submit");
  const result = element("p", "game-result");
  const tallies = new Map<string, Tally>();
  let posed = "";
  let revealed = false;

  const tallyOf = ({ view }: Scene) => {
    const key = JSON.stringify([view.model, view.instrument, view.target]);
    const tally = tallies.get(key) ?? new Tally();
    tallies.set(key, tally);
    return tally;
  };
  const decimalsOf = ({ series, target }: Scene) => decimalsFor(series.units[target]);

  function drawChart(scene: Scene): void {
    const row = askedRow(scene);
    const reach = [slider.min, slider.max].map((end) => Number(end) - scene.reference(row));
    const round: Round = scene.view.game
      ? { hidden: !revealed, guess: { row, value: field.valueAsNumber }, reach }
      : { hidden: false, guess: null, reach: [] };
    chart.draw(scene, round);
  }

  function setGuess(value: number): void {
    const { scene } = player;
    if (!scene?.view.game || revealed || !Number.isFinite(value)) return;
    if (value !== field.valueAsNumber) field.value = value.toFixed(decimalsOf(scene));
    slider.value = String(value);
    drawChart(scene);
  }

  function setRevealed(now: boolean): void {
    revealed = field.disabled = slider.disabled = now;
    setText(submit, now ? "Next round" : "Reveal");
  }

  function pose(scene: Scene): void {
    const last = lastValue(scene);
    const reach = REACH * scene.series.units[scene.target];
    const when = clock.label(scene.series.times[askedRow(scene)]);
    setRevealed(false);
    setText(element("label", "guess-label"), `Your forecast of ${scene.view.target} for ${when}`);
    setText(result, "Drag on the chart, or type a number.");
    slider.min = (last - reach).toFixed(decimalsOf(scene));
    slider.max = (last + reach).toFixed(decimalsOf(scene));
    field.value = "";
    setGuess(last);
    showTally(scene, []);
    if (Number.isNaN(scene.actual(askedRow(scene)))) {
      setText(result, "The data has no outcome here.");
      setRevealed(true);
    }
  }

  function reveal(scene: Scene): void {
    const row = askedRow(scene);
    const outcome = scene.actual(row);
    const modelSays = scene.lines[0].forecast.point[row - scene.firstForecast];
    // All play with the same digits, so that nobody wins by rounding.
    const forecasts = [field.valueAsNumber, modelSays, lastValue(scene)];
    const rounded = forecasts.map((value) => Number(value.toFixed(decimalsOf(scene))));
    const errors = tallyOf(scene).add(rounded, outcome);
    const [yours, models] = errors;
    const closer =
      yours === models ? "A tie." : yours < models ? "You were closer." : "The model was closer.";
    const [truth, said] = [outcome, modelSays].map((value) =>
      formatNumber(value, decimalsOf(scene)),
    );
    setText(result, `It was ${truth}, and the model said ${said}. ${closer}`);
    setRevealed(true);
    submit.focus();
    showTally(scene, errors);
    drawChart(scene);
  }

  function showTally(scene: Scene, errors: number[]): void {
    const tally = tallyOf(scene);
    const number = (value: number) => formatNumber(value, decimalsOf(scene));
    setText(element("caption", "tally-rounds"), `${counted(tally.rounds, "round")} played`);
    element("tbody", "tally")
      .querySelectorAll("tr")
      .forEach(({ cells }, who) => {
        setText(cells[1], number(errors[who]));
        setText(cells[2], number(tally.meanErrors()[who]));
        setText(cells[3], String(tally.wins[who]));
      });
  }

  /** The outcome on screen has been seen, so each round is somewhere else. */
  function deal(): void {
    const count = player.scene?.series.origins.length ?? 1;
    const position = (player.position() + 1 + Math.floor(Math.random() * (count - 1))) % count;
    player.update({ game: true, at: player.scene?.series.timeAt(position) ?? player.view.at });
  }

  toggle.addEventListener("click", () =>
    player.view.game ? player.update({ game: false }) : deal(),
  );
  field.addEventListener("input", () => setGuess(field.valueAsNumber));
  slider.addEventListener("input", () => setGuess(slider.valueAsNumber));
  element("form", "game").addEventListener("submit", (event) => {
    event.preventDefault();
    if (revealed) deal();
    else if (player.scene?.view.game) reveal(player.scene);
  });
  onDrag(element("div", "chart"), (down) => {
    const point = (event: PointerEvent) => {
      const { scene } = player;
      if (scene) setGuess(chart.locate(event).value + scene.reference(askedRow(scene)));
    };
    point(down);
    return point;
  });

  return {
    draw(scene) {
      const { game } = scene.view;
      element("section", "replay").classList.toggle("in-game", game);
      setText(toggle, game ? "Back to the replay" : "Beat the model");
      const question = JSON.stringify([
        scene.view.model,
        scene.series.number,
        scene.target,
        scene.origin,
      ]);
      if (game && question !== posed) pose(scene);
      posed = game ? question : "";
      drawChart(scene);
    },
    fail: () => chart.clear(),
  };
}

/** The furthest row forecast that has an outcome. */
function askedRow({ firstForecast, lines, actual }: Scene): number {
  const rows = range(firstForecast, firstForecast + lines[0].forecast.point.length - 1);
  return rows.findLast((row) => Number.isFinite(actual(row))) ?? firstForecast;
}

/** The no-change forecast. */
function lastValue({ first, known, actual }: Scene): number {
  return range(first, known).map(actual).findLast(Number.isFinite) ?? 0;
}

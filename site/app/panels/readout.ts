/** The numbers beside the chart, which are also its legend. */

import { expected, type Forecast } from "../../forecaster/decoding";
import type { DetailChart } from "../charts/detail";
import type { Clock } from "../clock";
import { changeLag, type Replay } from "../data/replay";
import { element, setText } from "../dom";
import { counted, decimalsFor, formatNumber, mean } from "../numbers";
import type { Panel, Player } from "../player";
import { type Scene, stepInFocus } from "../scene";

/** More characters than this leave no room for a model's name beside its figures. */
const LONGEST_FIGURE = 7;

export function readoutPanel(
  player: Player,
  replay: Replay,
  chart: DetailChart,
  clock: Clock,
): Panel {
  const { units } = replay;
  const table = element("table", "readout");
  const modelRows = [...table.querySelectorAll<HTMLTableRowElement>("tr[data-model]")];
  const say = (id: string, text: string) => setText(element("span", id), text);

  /** The step that the mouse is over, if any. It is negative over the history. */
  let pointedStep = Number.NaN;
  for (const kind of ["mousemove", "mouseleave"] as const) {
    element("div", "chart").addEventListener(kind, (event) => {
      if (!player.scene) return;
      const row = kind === "mousemove" ? Math.round(chart.locate(event).row) : Number.NaN;
      pointedStep = row - player.scene.firstForecast;
      draw(player.scene);
    });
  }

  function draw(scene: Scene): void {
    const { series, times, view, firstForecast, origin, target } = scene;
    const decimals = decimalsFor(series.units[target]);
    const outcomes = scene.lines[0].forecast.point.map((_, i) => scene.actual(firstForecast + i));
    const readable = outcomes.map((outcome) => scene.ahead !== null || Number.isFinite(outcome));
    const step = readable[pointedStep] ? pointedStep : stepInFocus(scene);
    const row = firstForecast + step;
    const changes = view.show === "changes";
    const shown = (value: number, at = row) =>
      formatNumber(value - scene.reference(at), decimals, changes);

    const subject =
      replay.seriesCount > 1 || !scene.isTested ? `${series.name}, ${view.target}` : view.target;
    const lag = counted(changeLag(replay), "step");
    say("subject", changes ? `${subject}: change over ${lag}` : subject);
    say("units", units[target] && units[target] !== view.target ? `(${units[target]})` : "");
    if (view.game) return;

    say("forecast-time", clock.label(times[row]));
    say("forecast-origin", clock.label(times[origin]));
    say("actual", shown(outcomes[step]));
    table.classList.toggle(
      "long",
      formatNumber(series.units[target], decimals).length > LONGEST_FIGURE,
    );
    for (const modelRow of modelRows) {
      const line = scene.lines.find(({ name }) => name === modelRow.dataset.model);
      const point = line?.forecast.point ?? [];
      const error = mean(point.map((value, i) => Math.abs(value - outcomes[i])));
      modelRow.classList.toggle("chosen", line === scene.lines[0]);
      modelRow.hidden = scene.ahead?.models.includes(modelRow.dataset.model ?? "") === false;
      setText(modelRow.cells[1], line ? shown(point[step]) : "");
      setText(modelRow.cells[2], line ? formatNumber(error, decimals) : "");
    }
    const [{ name, forecast }, edited] = [scene.lines[0], scene.whatIf?.forecast];
    const band = ({ quantiles }: Forecast) =>
      `${shown(quantiles[step][0])} to ${shown(quantiles[step][6])}`;
    say("band", band(forecast));
    say("expected", shown(expected(forecast)[step]));
    say("what-if-figure", edited ? shown(edited.point[step]) : "");
    say("what-if-band", edited ? band(edited) : "");
    say("what-if-expected", edited ? shown(expected(edited)[step]) : "");

    // One line, where these figures have no room beside the chart.
    const pointed = firstForecast + pointedStep;
    const isPast = pointed >= scene.first && pointed <= scene.known;
    const reading = isPast
      ? []
      : [
          `${name} ${shown(forecast.point[step])} (90% band ${band(forecast)})`,
          ...(edited ? [`edited ${shown(edited.point[step])}`] : []),
        ];
    const at = isPast ? pointed : row;
    if (isPast || !scene.ahead) reading.push(`actual ${shown(scene.actual(at), at)}`);
    say("reading", `${clock.label(times[at])}: ${reading.join(", ")}`);
    const { skill } = scene;
    say("running-skill", Number.isFinite(skill) ? `${formatNumber(skill, 2, true)}%` : "–");
  }

  return {
    draw,
    fail() {
      for (const cell of document.querySelectorAll("#replay [data-figure]")) setText(cell, "");
    },
  };
}

/** The custom property that colours a model's line, as its row of the legend names it. */
export function legendColour(model: string): string {
  const rows = [...document.querySelectorAll<HTMLElement>("#readout tr[data-model]")];
  return rows.find((row) => row.dataset.model === model)?.dataset.colour ?? "rival";
}

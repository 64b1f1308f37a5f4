/** The numbers beside the chart, which are also its legend. */

import { expected, type Forecast } from "../../forecaster/decoding";
import { changeLag } from "../data/replay";
import { element, setText, write } from "../dom";
import { counted, formatNumber, mean } from "../numbers";
import type { Page, Panel } from "../page";
import { type Scene, stepInFocus, subjectOf } from "../scene";

/** More characters than this leave no room for a model's name beside its figures. */
const LONGEST_FIGURE = 7;

export function readoutPanel({ player, replay, chart, clock }: Page): Panel {
  const { units } = replay;
  const table = element("table", "readout");
  const modelRows = [...table.querySelectorAll<HTMLTableRowElement>("tr[data-model]")];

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
    const { times, view, firstForecast, origin, target, decimals } = scene;
    const outcomes = scene.lines[0].forecast.point.map((_, i) => scene.actual(firstForecast + i));
    const readable = outcomes.map((outcome) => scene.ahead !== null || Number.isFinite(outcome));
    const step = readable[pointedStep] ? pointedStep : stepInFocus(scene);
    const row = firstForecast + step;
    const changes = view.show === "changes";
    const shown = (value: number, at = row) =>
      formatNumber(value - scene.reference(at), decimals, changes);

    const subject = subjectOf(scene, replay);
    const lag = counted(changeLag(replay), "step");
    write("subject", changes ? `${subject}: change over ${lag}` : subject);
    write("units", units[target] && units[target] !== view.target ? `(${units[target]})` : "");
    if (view.game) return;

    write("forecast-time", clock.label(times[row]));
    write("forecast-origin", clock.label(times[origin]));
    write("actual", shown(outcomes[step]));
    table.classList.toggle("long", formatNumber(scene.unit, decimals).length > LONGEST_FIGURE);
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
    write("band", band(forecast));
    write("expected", shown(expected(forecast)[step]));
    write("what-if-figure", edited ? shown(edited.point[step]) : "");
    write("what-if-band", edited ? band(edited) : "");
    write("what-if-expected", edited ? shown(expected(edited)[step]) : "");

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
    write("reading", `${clock.label(times[at])}: ${reading.join(", ")}`);
    const { skill } = scene;
    write("running-skill", Number.isFinite(skill) ? `${formatNumber(skill, 2, true)}%` : "–");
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

/** The forecast on the chart as a table by step, as planned and as edited, and the edited file. */

import { expected, type Forecast, QUANTILE_NAMES } from "../../forecaster/decoding";
import type { Clock } from "../clock";
import { create, element, setText, write } from "../dom";
import { formatNumber } from "../numbers";
import type { Page, Panel } from "../page";
import { type Scene, stepLabel } from "../scene";

const COLUMNS = `model instrument target origin step time forecast ${QUANTILE_NAMES.join(" ")}
  expected original_forecast original_expected`.split(/\s+/);

export function stepsPanel({ player, clock }: Page): Panel {
  const body = element("tbody", "step-rows");
  element("button", "download-edited").addEventListener("click", () => {
    const { scene } = player;
    if (!scene?.whatIf?.forecast) return;
    const file = new Blob([editedCsv(scene, scene.whatIf.forecast, clock)], { type: "text/csv" });
    create("a", { href: URL.createObjectURL(file), download: "forecast-edited.csv" }).click();
  });

  return {
    draw(scene) {
      const [planned, edited] = [scene.lines[0].forecast, scene.whatIf?.forecast];
      if (!body.rows.length || (!scene.ahead && !edited)) return;
      const shown = (value: number) => formatNumber(value, scene.decimals);
      const both = [planned, edited ?? planned];
      const means = both.map(expected);
      for (const step of planned.point.keys()) {
        const row = body.rows[step] ?? body.appendChild(body.rows[0].cloneNode(true));
        const texts = [
          stepLabel(scene, step + 1, clock),
          ...both.map(({ point }) => shown(point[step])),
          ...both.map(({ quantiles }) => [0, 6].map((i) => shown(quantiles[step][i])).join(" to ")),
          ...means.map((values) => shown(values[step])),
        ];
        for (const [i, text] of texts.entries()) setText(row.cells[i], text);
        row.cells[0].dataset.weekday = clock.weekday(scene.times[scene.firstForecast + step]);
      }
      const totals = means.map((values) => values.reduce((sum, value) => sum + value));
      write("total-planned", shown(totals[0]));
      write("total-edited", shown(totals[1]));
    },
  };
}

/** `predict`'s columns, then the unedited forecast, and the inputs that the edited one assumes. */
function editedCsv(scene: Scene, edited: Forecast, clock: Clock): string {
  const { series, times, view, whatIf } = scene;
  const { name, forecast: original } = scene.lines[0];
  const inputs = whatIf?.levers.filter(({ isTarget }) => !isTarget) ?? [];
  const [means, originalMeans] = [edited, original].map(expected);
  const time = (row: number) => (times[row] === undefined ? "" : clock.spell(times[row]));
  const rows = edited.point.map((point, i) => [
    ...[name, series.name, view.target, time(scene.origin), i + 1, time(scene.firstForecast + i)],
    ...[point, ...edited.quantiles[i], means[i], original.point[i], originalMeans[i]].map((value) =>
      Number(value.toFixed(scene.decimals + 1)),
    ),
    ...inputs.map(({ categories, values }) =>
      categories ? (categories[values[i]] ?? "") : values[i],
    ),
  ]);
  const heads = [...COLUMNS, ...inputs.map(({ column }) => column)];
  const text = [heads, ...rows].map((row) => `${row.map(csvCell).join()}\n`).join("");
  // Excel needs the mark to read other letters.
  return /\P{ASCII}/u.test(text) ? `\ufeff${text}` : text;
}

/** As `pastcast/spreadsheets.py` has it: text that starts as a formula does stays text. */
function csvCell(value: string | number): string {
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(value);
  const text = value.replace(/^[=+\-@\t\r]/, "'$&");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

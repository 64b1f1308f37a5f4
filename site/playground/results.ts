/** Shows a trial. The visitor's text is only ever set as text. */

import { Clock } from "../app/clock";
import { element, fillRows, write } from "../app/dom";
import { counted, decimalsFor, formatNumber } from "../app/numbers";
import { datesOnly, spell } from "../forecaster/calendar";
import { DAY, HOUR, MINUTE, SECOND, WEEK } from "../forecaster/calendar-clock";
import { QUANTILE_NAMES } from "../forecaster/decoding";
import { FanChart } from "./chart";
import type { Baseline, Trial } from "./trial";

const UNITS = { week: WEEK, day: DAY, hour: HOUR, minute: MINUTE, second: SECOND };

const aheadChart = new FanChart(element("div", "ahead-chart"));
const replayChart = new FanChart(element("div", "replay-chart"));
const scrubber = element("input", "origin");

export function showTrial(trial: Trial): void {
  const { kind, months } = trial.clock;
  const settings = {
    ...trial.clock,
    numbered: kind === "steps",
    datesOnly: datesOnly(trial.clock),
  };
  const clock = new Clock(settings, months);
  const label = (row: number) => clock.label(trial.written[row]).replace("step", trial.unit);
  const { actual, ahead, replay, network, baselines, best, cycles } = trial;
  const last = actual.length - 1;
  const decimals = Math.min(decimalsFor(best.mae || Math.abs(actual[last]) || 1), 12);
  const figure = (value: number) => formatNumber(value, decimals);

  const rows = counted(actual.filter(Number.isFinite).length, "row");
  const lengths = cycles.map((cycle) => formatNumber(cycle, 0)).join(" and ");
  const seasons = lengths
    ? `${cycles[1] ? "Seasons" : "A season"} of ${lengths} rows`
    : "No season";
  write("facts", `${rows}, ${pace(trial)}, from ${label(0)} to ${label(last)}. ${seasons}.`);
  write("notes", trial.notes.join(" "));

  aheadChart.draw(trial, clock, { origin: last, forecast: ahead, naive: [] });
  fillRows(
    element("tbody", "ahead-rows"),
    ahead.quantiles.map((band, index) => [
      label(last + 1 + index),
      ...[ahead.point[index], band[0], band[band.length - 1]].map(figure),
    ]),
  );
  offerDownload(trial);

  write("naive-name", nameOf(best));
  write("sentence", sentence(trial));
  fillRows(element("tbody", "score-rows"), [
    ["network", figure(network.mae), figure(network.rmse), percent(network.coverage)],
    ...baselines.map((each) => [
      each.season > 1 ? `${nameOf(each)}, ${counted(each.season, "row")}` : nameOf(each),
      ...[each.mae, each.rmse, Number.NaN].map(figure),
    ]),
  ]);
  scrubber.max = String(replay.length - 1);
  scrubber.value = scrubber.max;
  const showOrigin = () => {
    const shown = replay[scrubber.valueAsNumber];
    write("origin-time", label(shown.origin));
    scrubber.setAttribute("aria-valuetext", label(shown.origin));
    replayChart.draw(trial, clock, shown);
  };
  scrubber.oninput = showOrigin;
  showOrigin();
}

function percent(share: number): string {
  return `${formatNumber(100 * share, 0)}%`;
}

function pace({ clock: { kind, step, months, month_days, weekdays } }: Trial): string {
  if (kind === "steps") return "numbered";
  if (kind === "sessions") return `${weekdays.length} days a week`;
  if (month_days.length > 1) return "twice a month";
  const [unit, size] = months
    ? ["month", step / months]
    : (Object.entries(UNITS).find(([, length]) => step % length === 0) ?? ["millisecond", 1000]);
  if (months === 12) return "one a year";
  return `one every ${step === size ? unit : counted(step / size, unit)}`;
}

function nameOf({ season }: Baseline): string {
  return season > 1 ? "seasonal-naive" : "no change";
}

function sentence({ network, replay, horizon, best }: Trial): string {
  const repeated =
    best.season > 1 ? `the value ${counted(best.season, "row")} earlier` : "the last value";
  const rule = `The best simple rule here is ${nameOf(best)}, which repeats ${repeated}.`;
  if (!best.mae) return `${rule} It made no error.`;
  const skill = 1 - network.mae / best.mae;
  const size = percent(Math.abs(skill));
  const compared = size === "0%" ? "the same" : `${size} ${skill > 0 ? "lower" : "higher"}`;
  const forecasts = `${counted(replay.length, "forecast")} of ${counted(horizon, "step")}`;
  return `${rule} The network's mean error was ${compared}, and it was closer in ${best.beaten} of ${forecasts}.`;
}

function offerDownload({ clock, isZoned, written, actual, ahead }: Trial): void {
  const rows = ahead.point.map((point, step) => [
    spell(clock, written[actual.length + step]),
    ...[point, ...ahead.quantiles[step]].map((value) => Number(value.toPrecision(9))),
  ]);
  // Times that came with no zone must not gain one.
  const text = [["time", "forecast", ...QUANTILE_NAMES], ...rows]
    .join("\n")
    .replaceAll("+00:00", isZoned ? "Z" : "");
  const link = element("a", "download");
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([text, "\n"], { type: "text/csv" }));
}

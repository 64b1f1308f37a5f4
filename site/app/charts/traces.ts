/** A scene as the columns of the detail chart, a value for each row. */

import type { Forecast } from "../../forecaster/decoding";
import { range } from "../numbers";
import { type Line, latestValues, type Scene } from "../scene";

export type Trace = (number | null)[];

export function actualTraces(scene: Scene, outcomeHidden: boolean): [Trace, Trace] {
  const { known, actual } = scene;
  return [
    trace(scene, (row) => (row <= known ? actual(row) : undefined)),
    trace(scene, (row) => (row >= known && !outcomeHidden ? actual(row) : undefined)),
  ];
}

/** The changed latest values, the forecast from all changes, and the ends of its 90% band. */
export function whatIfTraces(scene: Scene): Trace[] {
  const forecast = scene.whatIf?.forecast;
  if (!forecast) return [];
  const { steps = [], values = [], original = [] } = latestValues(scene) ?? {};
  const index = (row: number) => steps.indexOf(row - scene.known);
  const value = (row: number) => values[index(row)] ?? scene.actual(row);
  const isChanged = (row: number) => !Object.is(values[index(row)], original[index(row)]);
  const fan = (pick: (step: number) => number | undefined) =>
    trace(scene, (row) => (row === scene.known ? value(row) : pick(row - scene.firstForecast)));
  return [
    trace(scene, (row) =>
      row <= scene.known && [row - 1, row, row + 1].some(isChanged) ? value(row) : undefined,
    ),
    fan((step) => forecast.point[step]),
    ...[0, -1].map((end) => fan((step) => forecast.quantiles[step]?.at(end))),
  ];
}

/** The point forecast, then the low and high end of each band, widest first. */
export function forecastTraces(scene: Scene, line: Line, forecastHidden: boolean): Trace[] {
  const lead = scene.firstForecast - scene.origin;
  const earlier = new Map(scene.trail.map((origin) => [origin + lead, line.earlier(origin)]));
  const statistic = (pick: (forecast: Forecast, step: number) => number | undefined) =>
    trace(scene, (row) => {
      const step = row - scene.firstForecast;
      if (step >= 0) return forecastHidden ? undefined : pick(line.forecast, step);
      const forecast = earlier.get(row);
      if (forecast) return pick(forecast, 0);
      // With no earlier forecasts to join, the fan opens from the last known value.
      return row === scene.known && !earlier.size ? scene.actual(row) : undefined;
    });
  const bands = range(0, bandCount(scene, line) - 1).flatMap((band) => [band, -1 - band]);
  return [
    statistic(({ point }, step) => point[step]),
    ...bands.map((end) => statistic(({ quantiles }, step) => quantiles[step]?.at(end))),
  ];
}

/** An overlay shows its 90% band only. */
export function bandCount(scene: Scene, line: Line): number {
  const count = line.forecast.quantiles[0].length >> 1;
  return line === scene.lines[0] ? count : Math.min(1, count);
}

function trace(scene: Scene, value: (row: number) => number | undefined): Trace {
  return range(scene.first, scene.last).map((row) => {
    const shown = (value(row) ?? Number.NaN) - scene.reference(row);
    return Number.isFinite(shown) ? shown : null;
  });
}

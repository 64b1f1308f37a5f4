/** Forecasts again from changed inputs. It runs in the worker. */

import { localFields } from "../../forecaster/calendar";
import type { Forecaster } from "../../forecaster/forecaster";
import { edited, type History } from "../../forecaster/history";
import { holidayCounts, holidaySpan, holidaysOf } from "../../forecaster/holidays";
import { partsOf } from "../../forecaster/parts";
import { localTimes, rowValues } from "../../forecaster/rows";
import { timingOf } from "../../forecaster/timing";
import type { Origin } from "../data/series";
import { range } from "../numbers";
import { type Answer, type Change, HOLIDAY, LATEST_VALUES, type Lever } from "./changes";

export function answer(model: Forecaster, at: Origin, target: number, changes: Change[]): Answer {
  const { levers, rows } = withChanges(model, at, changes);
  return { levers, forecast: rows && model.forecast(rows, [at.row])[0][target] };
}

export function explained(model: Forecaster, at: Origin, target: number, changes: Change[]) {
  const { history, rows } = withChanges(model, at, changes);
  const parts = (of: History) => partsOf(model, of, at.row, target);
  return { planned: parts(history), edited: rows && parts(rows) };
}

/** The history with its rows ahead, and those rows as edited, which is null where none differs. */
function withChanges(forecaster: Forecaster, at: Origin, changes: Change[]) {
  const { layout } = forecaster.description;
  const { firstLead, delay } = timingOf(layout);
  const [history, origin] = [forecaster.withRowsAhead(at.history, at.row), at.row];
  const rowOf = (step: number) => origin + step + (step > 0 ? firstLead - 1 : -delay);
  const levers = leversOf(forecaster, history, origin, rowOf).map((lever) => {
    // A holiday lasts all day.
    const isHoliday = !history.columns.has(lever.column);
    const day = (step: number) =>
      localFields(forecaster.features.clock, history.time[rowOf(step)]).daysSince1970;
    return pulled(lever, changes, isHoliday ? day : (step) => step);
  });
  const edits = levers.flatMap(({ column, steps, original, values }) =>
    steps.flatMap((step, i) =>
      Object.is(values[i], original[i]) ? [] : { column, row: rowOf(step), value: values[i] },
    ),
  );
  if (!edits.length) return { levers, history, rows: null };
  const ofColumns = edits.filter(({ column }) => history.columns.has(column));
  const changed = edited(history, layout.targets, ofColumns);
  const holidays = edits.filter((edit) => !ofColumns.includes(edit));
  const flags = holidayNodes(forecaster, history, holidays);
  const rows = { ...changed, given: new Map([...changed.given, ...flags]) };
  return { levers, history, rows };
}

function leversOf(
  forecaster: Forecaster,
  history: History,
  origin: number,
  rowOf: (step: number) => number,
): Lever[] {
  const { layout } = forecaster;
  const ahead = range(1, timingOf(layout).horizon);
  // What lies before the first state is summed up in it, and so cannot change.
  const earliest = Math.max(history.stateRows[0] ?? 0, history.start[origin]);
  const latest = range(1 - LATEST_VALUES, 0).filter((step) => rowOf(step) >= earliest);
  const lever = (column: string, steps: number[], at?: (row: number) => number): Lever => {
    const values = steps.map(rowOf).map(at ?? ((row) => history.columns.get(column)?.[row] ?? 0));
    const isTarget = steps === latest;
    const names = layout.categories[column] ?? null;
    return { column, isTarget, categories: names, steps, original: values, values };
  };
  const levers = layout.known.map((column) => lever(column, ahead));
  const flag = holidayFlag(forecaster);
  if (flag && !history.columns.has(HOLIDAY)) {
    const [counts] = rowValues(history, flag.features, [flag.node]);
    levers.push(lever(HOLIDAY, ahead, (row) => Number(counts[row] > 0)));
  }
  return [...levers, ...(latest.length ? layout.targets : []).map((x) => lever(x, latest))];
}

/** A change that does not fit is left out: a link may be older than the site. */
function pulled(lever: Lever, changes: Change[], slotOf: (step: number) => number): Lever {
  const { categories, steps } = lever;
  const slots = steps.map(slotOf);
  let { values } = lever;
  for (const { column, step, value } of changes) {
    // As in Python, -1 stands for a category that is new.
    const number = categories ? categories.indexOf(value) : Number(value || Number.NaN);
    if (column !== lever.column || !Number.isFinite(number)) continue;
    if (step === "all") values = values.map(() => number);
    else if (step === "shift") values = categories ? values : values.map((x) => x + number);
    else if (steps.includes(step)) {
      const slot = slots[steps.indexOf(step)];
      values = values.map((x, i) => (slots[i] === slot ? number : x));
    }
  }
  return { ...lever, values };
}

/** The values of the nodes that tell of holidays, where some rows' days are made or unmade one. */
function holidayNodes(
  forecaster: Forecaster,
  history: History,
  edits: { row: number; value: number }[],
): [string, Float64Array][] {
  const flag = holidayFlag(forecaster);
  if (!flag || !edits.length) return [];
  const dates = localTimes(history, flag.features, 0);
  const made = edits.filter(({ value }) => value > 0).map(({ row }) => dates[row].daysSince1970);
  const spans = edits.map(({ row }) => holidaySpan(flag.operation, dates[row]));
  const isKept = (day: number) => spans.every(([first, last]) => day < first || day > last);
  return holidayOperations(forecaster).map(({ node, operation, features }) => {
    // A new holiday has no name, and so has the effect that all have in common.
    const days = [
      ...holidaysOf(operation, features).filter(isKept),
      ...(operation.name ? [] : made),
    ];
    const local = localTimes(history, features, operation.steps);
    const ascending = [...new Set(days)].sort((a, b) => a - b);
    return [node, holidayCounts(operation, local, ascending)];
  });
}

/** The node that counts the holidays of a row itself. */
function holidayFlag(forecaster: Forecaster) {
  return holidayOperations(forecaster).find(
    ({ operation: { name, steps, days } }) => !name && !steps && !days?.[0],
  );
}

function holidayOperations(forecaster: Forecaster) {
  return forecaster.parts.flatMap(({ features }) =>
    Object.entries(features.graph).flatMap(([node, operation]) =>
      operation.op === "holiday" ? { node, operation, features } : [],
    ),
  );
}

/** From a visitor's text and choices to one series. It guesses the layout that a run would store. */

import { counted } from "../app/numbers";
import { absentBefore, type Clock, spell } from "../forecaster/calendar";
import { clockOf, DAY } from "../forecaster/calendar-clock";
import { unitOf } from "../forecaster/reading/names";
import { type Question, quoted, Refusal, type Sheet } from "../forecaster/reading/sheet";
import { roundOf, stepOf } from "../forecaster/reading/steps";
import { grouped, readTable, seriesNames, type Table } from "../forecaster/reading/table";
import { hasZone, readTimes, timeTexts } from "../forecaster/reading/times";
import type { Layout } from "../forecaster/records";
import { type Line, readDelimited } from "./delimited";
import { cyclesOf, dailyClock, intradayClock, SHORTEST_DAY, usualGap } from "./planning";
import { FEWEST_ROWS, seriesColumns, timeCandidates, valueColumns } from "./roles";

const MOST_ROWS = 20_000;
const FILE_ORDER = "row number";
const NO_SETTINGS = {
  reading: {},
  roles: {},
  categories: {},
  known: [],
  static: [],
} as unknown as Layout;

export type Answers = Partial<Record<Question["topic"], string>>;
/** `chosen` is -1 while a doubt has no answer. */
export type Asked = Partial<Record<Question["topic"], Question & { chosen: number }>>;

export interface VisitorSeries {
  clock: Clock;
  /** Of one series and one column. */
  table: Table;
  /** Whether the times are instants, and not readings of some unknown clock. */
  isZoned: boolean;
  /** What numbered rows count, such as "week". */
  unit: string;
  /** In rows. */
  seasons: number[];
  /** A time as the file would write it: week numbers start again after 52. */
  written(time: number): number;
  /** What was left out or assumed. */
  notes: string[];
}

/** It adds each question that the visitor has a say in to `asked`, also where it then refuses. */
export function readSeries(text: string, answers: Answers, asked: Asked): VisitorSeries {
  const { names, separator, body, leftOut } = readDelimited(text);
  const lines = leftOut.length > 5 ? `${leftOut.length} lines` : `line ${leftOut.join(", line ")}`;
  const notes = leftOut.length ? [`Left out as a title, a total or a note: ${lines}.`] : [];
  const choose = (question: Question) => {
    const answer = question.options.indexOf(answers[question.topic] ?? "");
    const chosen = question.doubt ? answer : Math.max(answer, 0);
    asked[question.topic] = { ...question, chosen };
    if (chosen < 0) throw new Refusal(`${question.doubt} Choose below.`);
    return chosen;
  };
  const sheetOf = (lines: Line[], more: string[] = []): Sheet => {
    const columns = names.map((_, place) => lines.map(({ cells }) => cells[place] ?? ""));
    return {
      ...{ names: [...names, ...more], separator, choose },
      cells: (name) => columns[names.indexOf(name)] ?? lines.map((_, row) => row + 1),
      where: (row) => `line ${lines[row].number}`,
      tolerate: (_, fault, remedy) => notes.push(`${fault} ${remedy}`),
    };
  };

  const whole = sheetOf(body);
  const times = [...timeCandidates(whole), { names: [FILE_ORDER], isNumbered: true }];
  const time = times[choose({ topic: "time", options: times.map((x) => x.names.join(" and ")) })];
  const isInOrder = time === times.at(-1);
  if (!times[1]) notes.push("No column holds times, so the rows are numbered in their order.");
  const keys = isInOrder ? [] : seriesColumns(whole, time.names);
  const groups = [...grouped(keys.length ? seriesNames(whole, keys) : body.map(() => "The table"))];
  const [name, members] = groups[choose({ topic: "series", options: groups.map(([x]) => x) })];
  const values = valueColumns(whole, [...time.names, ...keys]);
  if (!values.length) throw new Refusal("No column holds numbers to forecast beside the times.");
  const target = values[choose({ topic: "column", options: values })];

  const sheet = sheetOf(
    members.map((row) => body[row]),
    [FILE_ORDER],
  );
  const rows = [...members.keys()];
  const clock = guessClock(time.isNumbered, (clock) =>
    readTimes(sheet, time.names, { clock, groups: [rows] }),
  );
  const layout = { ...NO_SETTINGS, targets: [target], time_columns: time.names };
  const table = readTable(sheet, new Map([[name, rows]]), { layout, clock, names: [target] });
  const [series] = table.series;
  const { length } = series.entries;
  if (length < FEWEST_ROWS) {
    throw new Refusal(
      `A forecast needs ${FEWEST_ROWS} rows with a value, and ${quoted(target)} has ${length}.`,
    );
  }
  if (length > MOST_ROWS) notes.push(`Only the last ${counted(MOST_ROWS, "row")} are used.`);
  series.entries = series.entries.slice(-MOST_ROWS);
  refuseUneven(
    clock,
    series.entries.map((entry) => entry.time),
  );
  const texts = timeTexts(sheet, time.names);
  const isZoned = !time.isNumbered && clock.step < DAY && hasZone(texts[0]);
  if (isZoned) notes.push("Times are shown in UTC.");
  const unit = unitOf(time.names[0]) ?? "step";
  const steps = time.isNumbered ? texts.map(stepOf) : [];
  const round = roundOf(time.names[0], steps);
  const [last, lowest] = [series.entries[series.entries.length - 1], Number(!steps.includes(0))];
  const written = (step: number) =>
    round
      ? lowest + ((((step - last.time + steps[last.row] - lowest) % round) + round) % round)
      : step;
  const rounds = { day: [round, 52 * round], hour: [round, 7 * round] }[unit as "day"] ?? [round];
  const seasons = round && length >= 2 * round ? rounds : cyclesOf(clock);
  return { clock, table, isZoned, unit, seasons, written, notes };
}

function guessClock(isNumbered: boolean, timesOn: (clock: Clock) => Float64Array): Clock {
  const latest = (clock: Partial<Clock>) =>
    [...new Set(timesOn(clockOf(clock)).sort())].slice(-MOST_ROWS);
  const times = latest(isNumbered ? { kind: "steps" } : {});
  if (times.length < 2) throw new Refusal("All the rows have the same time.");
  if (isNumbered) return clockOf({ kind: "steps", step: usualGap(times) });
  return usualGap(times) < SHORTEST_DAY ? intradayClock(times) : dailyClock(latest({ step: DAY }));
}

function refuseUneven(clock: Clock, times: number[]): void {
  const early = times.filter((time, row) => time - times[row - 1] < clock.step / 2);
  if (early.length > 0.01 * times.length) {
    throw new Refusal(`The times are not evenly spaced, as at ${spell(clock, early[0])}.`);
  }
  const absent = absentBefore(clock, times);
  if (absent.reduce((sum, count) => sum + count) > times.length) {
    const row = absent.indexOf(absent.reduce((a, b) => Math.max(a, b)));
    const [from, to] = [row - 1, row].map((end) => spell(clock, times[end]));
    throw new Refusal(
      `More rows are missing than there are, or the times are not evenly spaced. The longest gap is from ${from} to ${to}.`,
    );
  }
}

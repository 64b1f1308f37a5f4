/** Generated from exporter/bundle/records.py by: python -m tests.site.typescript */

/**
 * Names each record that is the whole of a file, for the generator.
 */
export interface Records {
  replay: ReplayIndex;
  source: Source;
  series: SeriesFile;
  forecaster: PortableForecaster;
  package: PackageIndex;
  packaged: PackagedForecaster;
  totals: TotalsIndex;
}
/**
 * What the page knows before it loads anything.
 */
export interface ReplayIndex {
  path: string;
  forecasters: string[];
  reach: Reach;
  targets: string[];
  columns: PublishedColumn[];
  given: string[];
  bySeries: string[];
  states: string[];
  chunkRows: number;
  seriesCount: number;
  seriesPerFile: number;
  instruments: Instrument[];
  clock: ClockSettings;
  window: number;
  horizon: number;
  lookahead: number | null;
  networks: NetworkEntry[];
  baselines: BaselineEntry[];
  headline: string;
  pointBaseline: string;
}
/**
 * `formats.features.Lookback`, for all the forecasters of a source.
 */
export interface Reach {
  rows: number;
  state: number;
  runUp: number;
  ahead: number;
  stateful: boolean;
}
export interface PublishedColumn {
  name: string;
  kind: "past" | "known" | "static";
}
export interface Instrument {
  name: string;
  number: number;
}
export interface ClockSettings {
  numbered: boolean;
  datesOnly: boolean;
  step: number;
  timezone: string;
}
export interface NetworkEntry {
  name: string;
  mode: "window" | "carried" | "stateful" | "steps" | "blend";
}
export interface BaselineEntry {
  name: string;
  hasBand: boolean;
  chunkOrigins: number;
}
/**
 * Finds some forecasters, and the rows that they forecast from. See `source.py`.
 */
export interface Source {
  path: string;
  forecasters: string[];
  reach: Reach;
  targets: string[];
  columns: PublishedColumn[];
  given: string[];
  bySeries: string[];
  states: string[];
  chunkRows: number;
  seriesCount: number;
  seriesPerFile: number;
  instruments: Instrument[];
}
/**
 * Some series. Each table has their rows end to end, and `count/TABLE` how many each has.
 */
export interface SeriesFile {
  names: string[];
  packed: Packed;
}
export interface Packed {
  tables: PackedTable[];
  data: string;
}
export interface PackedTable {
  name: string;
  rows: number;
  codings: string[];
}
/**
 * A saved forecaster, with all that Python would look up.
 */
export interface PortableForecaster {
  description: Description;
  model: LinearRecord | TreesRecord | SmoothingRecord | WindowNetworkRecord | StepNetworkRecord | BlendRecord;
  arrays: Packed;
  stateKey: string;
  networks: {
    [k: string]: string;
  };
  closedDays: number[];
  holidays: {
    [k: string]: number[];
  };
}
/**
 * A forecaster, but for its model.
 */
export interface Description {
  layout: Layout;
  graph: {
    [k: string]:
      | Column
      | Observed
      | Constant
      | BySeries
      | Calendar
      | Holiday
      | Arithmetic
      | Lag
      | Rolling
      | Decay
      | Across
      | Past
      | Ahead
      | Step
      | Join
      | Summary;
  };
  inputs: Inputs;
  frame: Frame;
  calibration: Calibration;
  fewest_rows: number;
  learnt_until: {
    [k: string]: number;
  };
}
/**
 * How a file's rows become a history. Columns are named as the run's file spelt them.
 */
export interface Layout {
  reading: DataConfig;
  clock: Clock;
  targets: string[];
  horizon: number;
  lookahead: number | null;
  longest_gap: number;
  time_columns: string[];
  series_columns: string[];
  sequence_column: string | null;
  roles: {
    [k: string]: string;
  };
  known: string[];
  static: string[];
  categories: {
    [k: string]: string[];
  };
  ignored: number[][];
  season: number;
}
export interface DataConfig {
  path: string | null;
  target: string | string[] | null;
  time: string | string[] | null;
  instrument: string | string[] | null;
  known: string | string[] | null;
  static: string | string[] | null;
  rivals: string | string[] | null;
  step: string | null;
  aggregate: ("sum" | "mean" | "last") | null;
  absent: ("zero" | "last") | null;
  missing: (number | string)[] | null;
  ignore: (number | string)[][] | null;
  timezone: string | null;
  date_format: string | null;
  decimal: ("." | ",") | null;
  sheet: string | null;
  eligible: string | null;
  weight: string | null;
  sequence: string | null;
  lookahead: number | null;
  how_to_get: string | null;
}
export interface Clock {
  kind: "continuous" | "sessions" | "steps";
  step: number;
  months: number;
  timezone: string;
  weekdays: number[];
  calendar: string | null;
  hours: number[][];
  session_zone: string;
  month_days: number[];
  due_weekday: number | null;
  roll: ("preceding" | "following") | null;
  only_orders: boolean | null;
}
/**
 * A column of the history. A category is its index, or -1 for one that is new.
 */
export interface Column {
  inputs: string[];
  op: "column";
  name: string;
  kind: "past" | "known" | "static";
}
/**
 * 1 where a target has a value of its own, and 0 where it was filled.
 */
export interface Observed {
  inputs: string[];
  op: "observed";
  target: number;
}
export interface Constant {
  inputs: string[];
  op: "constant";
  value: number | null;
}
export interface BySeries {
  inputs: string[];
  op: "by-series";
  values: {
    [k: string]: number;
  };
  default: number;
}
/**
 * A part of the local time, so many steps after the row's. Monday is weekday 0.
 */
export interface Calendar {
  inputs: string[];
  op: "calendar";
  field: "share-of-day" | "minute" | "weekday" | "day" | "days-in-month" | "month" | "day-of-year";
  steps: number;
}
/**
 * How many public holidays lie in a span around the local date, so many steps after the row's.
 *
 * With `months`, the span is so many whole months: from the date's own, or up to it where the
 * date lies after the 15th.
 */
export interface Holiday {
  inputs: string[];
  op: "holiday";
  place: string;
  steps: number;
  name: string;
  days: number[];
  months: number;
}
export interface Arithmetic {
  inputs: string[];
  op: "arithmetic";
  function:
    | "add"
    | "subtract"
    | "multiply"
    | "divide"
    | "remainder"
    | "minimum"
    | "maximum"
    | "fmin"
    | "fmax"
    | "less"
    | "equal"
    | "abs"
    | "sign"
    | "sqrt"
    | "log"
    | "log1p"
    | "exp"
    | "asinh"
    | "sin"
    | "cos"
    | "finite"
    | "where"
    | "half"
    | "single";
}
export interface Lag {
  inputs: string[];
  op: "lag";
  rows: number;
}
/**
 * A statistic of the finite values among the latest `rows`.
 */
export interface Rolling {
  inputs: string[];
  op: "rolling";
  rows: number;
  statistic: "mean" | "max" | "quantile";
  level: number;
}
/**
 * total = value + factor * the total before, where a value that is not finite counts as 0.
 *
 * The factor is its second input, and is constant within a series. This is the only operation
 * with no bound on its memory, and so the only one with a state: the total before a row.
 */
export interface Decay {
  inputs: string[];
  op: "decay";
  across_gaps: boolean;
}
/**
 * The mean over the series whose first target is observed at the row's time.
 *
 * NaN counts as 0, and so does the mean of no series.
 */
export interface Across {
  inputs: string[];
  op: "across";
}
/**
 * For each lag, the mean of the finite values in the `span` rows that end so far before
 * the latest row that is at the step's point of the season. With a season of 1, that row is the
 * origin. Only the `within` rows up to the origin count, and only those of its sequence.
 */
export interface Past {
  inputs: string[];
  op: "past";
  lags: number[];
  season: number;
  span: number;
  within: number | null;
}
/**
 * For each lag, a value that is known ahead, so many rows before the row forecast.
 */
export interface Ahead {
  inputs: string[];
  op: "ahead";
  lags: number[];
}
/**
 * The rows from the last known target value to the row forecast.
 */
export interface Step {
  inputs: string[];
  op: "step";
}
/**
 * The values of its inputs side by side.
 */
export interface Join {
  inputs: string[];
  op: "join";
}
/**
 * One statistic of those of a step node's values that are not NaN; NaN if none is left.
 */
export interface Summary {
  inputs: string[];
  op: "summary";
  statistic: "mean" | "median";
}
/**
 * All that a model reads.
 */
export interface Inputs {
  window: number;
  past: Input[];
  origin: Input[][];
  steps: Input[][];
}
export interface Input {
  name: string;
  node: string;
  group: string;
  port: string;
}
/**
 * What a model's outputs stand for: a change from the anchor, over scale times growth.
 */
export interface Frame {
  anchor: string[];
  scale: string[];
  nonnegative: string[];
  limits: string[];
  logarithmic: boolean;
  from_last_value: boolean;
  growth: number[][];
}
/**
 * `pastcast/forecasting/decoding.py` applies it.
 */
export interface Calibration {
  shrinkage: number[];
  times: number[];
  widening: number[][][];
}
/**
 * point = bias + origin inputs @ origin_weights + step inputs @ step_weights
 *
 * Arrays: bias [step, target], origin_weights [target, input, step], step_weights [target, input]
 * and, where it has bands, offsets [step, target, quantile] from the point.
 */
export interface LinearRecord {
  type: "linear";
  strengths: number[];
}
export interface TreesRecord {
  type: "trees";
}
/**
 * ETS or Theta. `pastcast/forecasting/models/smoothing.py` has its arrays and its state.
 */
export interface SmoothingRecord {
  type: "smoothing";
  season: number;
  series: string[];
}
/**
 * The network `model` maps a window [batch, row, input] to [batch, step, target, statistic].
 *
 * With step inputs, `covariates` then maps each step's and target's statistics, at its
 * port `base`, and those inputs to the final [batch, statistic].
 */
export interface WindowNetworkRecord {
  type: "window-network";
  mode: "window" | "carried" | "stateful";
  state_key: string;
}
/**
 * The network `model` maps one step's and target's inputs, by port, to [batch, statistic].
 */
export interface StepNetworkRecord {
  type: "step-network";
}
/**
 * A weighted mean of other forecasters of the run, taken in the target's units.
 *
 * A member without bands counts with those of the others, moved to its own point forecast.
 */
export interface BlendRecord {
  type: "blend";
  weights: {
    [k: string]: number;
  };
}
export interface PackageIndex {
  layout: Layout;
  closedDays: number[];
  columns: string[];
  loneSeries: string | null;
  rowRule: string;
  endedAfter: number | null;
  candidates: Candidate[];
  dependence: Dependence[];
}
/**
 * A forecaster of `bundle/forecaster`, and what a series must have for it to be used.
 */
export interface Candidate {
  name: string;
  files: {
    [k: string]: number;
  };
  fewestRows: number;
  window: number;
  learntUntil: {
    [k: string]: number;
  };
}
export interface Dependence {
  correlation: Correlation;
  sizes: number[];
  spans: number[];
  columns: string[];
  corrections: Correction[];
}
/**
 * Of the errors' normal scores.
 */
export interface Correlation {
  lasting: number;
  fading: number;
  between: number;
}
/**
 * From the sums of paths to a total's distribution. The tables are [size][span].
 */
export interface Correction {
  time: number;
  stretches: number[][];
  leans: number[][];
  evidence: number[][];
  horizons: number;
}
export interface PackagedForecaster {
  forecaster: PortableForecaster;
  networks: {
    [k: string]: EmbeddedNetwork;
  };
}
export interface EmbeddedNetwork {
  model: string;
  weights: string;
}
/**
 * Finds the groups of the forecast ahead. See `exporter/ahead/groups.py`.
 */
export interface TotalsIndex {
  clock: Clock;
  closedDays: number[];
  periods: string[];
  origin: number;
  past: number[];
  cohorts: number[][];
  dependence: Dependence[];
  groupings: Grouping[];
}
export interface Grouping {
  column: string | null;
  names: string[];
  ofSeries: number[];
  perFile: number;
}

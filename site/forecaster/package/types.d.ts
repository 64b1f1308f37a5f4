/** A row of your data, under your file's column names. `null` is an empty cell. */
export type Row = Readonly<Record<string, string | number | boolean | Date | null | undefined>>;

/** ISO 8601, or a step number. */
export type Time = string | number;

/** They are null for a model with no bands. */
export type Quantiles = Record<
  "q05" | "q10" | "q25" | "q50" | "q75" | "q90" | "q95",
  number | null
>;

export interface Subject {
  model: string;
  /** The name of the series. */
  instrument: string;
  target: string;
  /** The time of the last row that the model saw. */
  origin: Time;
}

/** A row of `pastcast predict`. */
export interface ForecastRow extends Subject, Quantiles {
  /** From 1. */
  step: number;
  time: Time;
  forecast: number;
  /** The mean. Unlike `forecast`, it adds up over steps and series. */
  expected: number;
}

/** A row of `pastcast predict --totals`. */
export interface TotalRow extends Subject, Quantiles {
  first: Time;
  last: Time;
  total: number;
}

export interface Options {
  /** The name of the series, for rows that do not hold it. */
  instrument?: string;
  /** Is told of each series that gets no forecast while others do. By default, the console is. */
  onSkipped?(instrument: string, reason: string): void;
}

export interface Forecaster {
  /** From the end of each series. Rows are as `Row`, of any type. A mistake rejects with its cause. */
  forecast(rows: readonly object[], options?: Options): Promise<ForecastRow[]>;
  /** The total over the horizon. */
  totals(rows: readonly object[], options?: Options): Promise<TotalRow[]>;
}

export function load(): Promise<Forecaster>;

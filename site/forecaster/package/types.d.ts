/** A row of your data, under your file's column names. `null` is an empty cell. */
export type Row = Readonly<Record<string, string | number | boolean | Date | null | undefined>>;

/** ISO 8601, or a step number. */
export type Time = string | number;

/** They are null for a model with no bands. */
export interface Quantiles
  extends Record<"q05" | "q10" | "q25" | "q50" | "q75" | "q90" | "q95", number | null> {
  /** Those of the option `quantiles`: q98 for 0.98, and q975 for 0.975. */
  [further: `q${number}`]: number | null;
  /** With the option `above`. */
  chance_above?: number | null;
}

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
  /** Further levels, from 0.01 to 0.99. */
  quantiles?: readonly number[];
  /** An amount, for the chance of passing it. */
  above?: number;
}

export interface TotalsOptions extends Options {
  /** Of the calendar, or a number of steps. By default it is the whole horizon. */
  period?: "1d" | "1w" | "1mo" | "3mo" | "1y" | number;
  /** Columns that have one value for each series. Series that agree in them are added up. */
  by?: string | readonly string[];
  /** Whether to add up all series, under the name All. */
  overall?: boolean;
  /** Is told of each total that covers only part of its period. By default, the console is. */
  onPartial?(first: Time, last: Time): void;
}

export interface Forecaster {
  /** From the end of each series. Rows are as `Row`, of any type. A mistake rejects with its cause. */
  forecast(rows: readonly object[], options?: Options): Promise<ForecastRow[]>;
  /** A row for each series or group, period and target. */
  totals(rows: readonly object[], options?: TotalsOptions): Promise<TotalRow[]>;
}

export function load(): Promise<Forecaster>;

/** Which rows a forecast is about, counted from its origin. Mirrors `pastcast/formats/timing.py`. */

import type { Layout } from "./records";

export interface Timing {
  horizon: number;
  /** Rows from the origin to the first row forecast. */
  firstLead: number;
  /** Rows until a row's target value is known. */
  delay: number;
  rowsAhead: number;
}

export function timingOf({ horizon, lookahead }: Layout): Timing {
  return lookahead
    ? { horizon: 1, firstLead: 0, delay: lookahead, rowsAhead: 0 }
    : { horizon, firstLead: 1, delay: 0, rowsAhead: horizon };
}

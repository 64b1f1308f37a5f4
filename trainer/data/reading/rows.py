"""Puts rows in order, and finds what to leave out: strays, duplicates and codes for no value."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY
from pastcast.trainer.data.table import distinct_times

MOST_STRAYS = 3  # distinct times, at each end
STRAY_STEPS = 100
MISSING_CODES = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)


def in_order(*, instrument: Array, time: Array) -> Array:
    """Row numbers by instrument and then time. Equal rows keep the file's order."""
    changes = np.diff(instrument)
    if ((changes > 0) | ((changes == 0) & (time[1:] >= time[:-1]))).all():
        return np.arange(len(time))
    return np.lexsort((time, instrument))


def stray_mask(time: Array) -> Array:
    """True for the few times, such as a 1970 or a 2999, that lie years away from all the rest."""
    distinct = distinct_times(time)
    reach = min(MOST_STRAYS, (len(distinct) - 1) // 3)
    if not reach:
        return np.zeros(len(time), dtype=bool)
    gaps = np.diff(distinct)
    far = max(366 * DAY, STRAY_STEPS * np.median(gaps[:: max(len(gaps) // 10_000, 1)]))
    early, late = np.flatnonzero(gaps[:reach] > far), np.flatnonzero(gaps[-reach:] > far)
    first = distinct[early[-1] + 1 if len(early) else 0]
    last = distinct[late[0] - reach - 1 if len(late) else -1]
    return np.asarray((time < first) | (time > last))


def empty_missing_codes(columns: pd.DataFrame, *, time: Array) -> dict[str, Array]:
    """Empties the cells where a weather service wrote -999, and gives their rows by column.

    A code is a real value once its column has come half as low. Later rows play no part.
    """
    found = {}
    for name in columns:
        values = columns[name].to_numpy()
        low = np.flatnonzero(values < MISSING_CODES[0] / 2)
        is_code = np.isin(values[low], MISSING_CODES)
        coded, real = low[is_code], low[~is_code]
        for code in np.unique(values[coded]):
            if len(near := real[values[real] < code / 2]):
                coded = coded[(values[coded] != code) | (time[coded] <= time[near].min())]
        if len(coded):
            columns[name] = columns[name].mask(columns.index.isin(coded))
            found[name] = coded
    return found


def find_duplicates(
    *, rows: Array, instrument: Array, time: Array, columns: pd.DataFrame
) -> tuple[Array, Array]:
    """The places in `rows` whose time comes again next, and whether each differs from that row.

    rows: row numbers from `in_order`, into the other arguments.
    """
    repeated = np.flatnonzero((np.diff(time[rows]) == 0) & (np.diff(instrument[rows]) == 0))
    one, other = (columns.iloc[rows[repeated + shift]].to_numpy() for shift in (0, 1))
    same = (one == other) | (np.isnan(one) & np.isnan(other))
    return repeated, ~same.all(axis=1)

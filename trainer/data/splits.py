"""Unadjusted stock splits: jumps of a close at which nobody gained or lost."""

from collections.abc import Mapping

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.data.reading.names import role_columns
from pastcast.trainer.data.reading.prices import shown_by_adjustment

RATIOS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])
# In usual moves: the least jump, and how far the day's own move may take it from its ratio.
JUMP, TOLERANCE = 10, 6
TOLERANCE_LIMITS = 0.02, 0.08
CRASH_VOLUME = 3  # times what the new number of shares explains
ROWS_BEFORE = 20
MOST_JUMPS = 10_000


def split_rows(columns: Mapping[str, Array], roles: dict[str, str], *, series: Array) -> Array:
    """The first row after each split of the close. It looks one row ahead. All: [row]."""
    if roles.get("close") not in columns:
        return np.zeros(0, int)
    close = np.asarray(columns[roles["close"]])
    volume = np.asarray(columns.get(roles.get("volume", ""), np.zeros(len(close))))
    jumps = _round_jumps(close, volume=volume, series=series)
    if not (claims := role_columns(list(columns)).get("adjusted")):
        return jumps
    adjusted = np.asarray(columns[claims[0]])  # which one file of a folder may lack
    shown = shown_by_adjustment(close, adjusted=adjusted, series=series)
    return np.union1d(shown, jumps[np.isnan(adjusted[jumps])])


def _round_jumps(close: Array, *, volume: Array, series: Array) -> Array:
    """Lasting jumps by about a round ratio, far beyond the usual moves, with no rush to trade."""
    moves = np.diff(np.log(np.where(close > 0, close, np.nan)), prepend=np.nan)
    moves[1:][np.diff(series) != 0] = np.nan
    sizes, found = np.abs(moves), []
    for row in np.flatnonzero(sizes > np.log(RATIOS[0]) - TOLERANCE_LIMITS[1])[:MOST_JUMPS]:
        before = np.arange(max(row - ROWS_BEFORE, 0), row)
        before = before[(series[before] == series[row]) & (sizes[before] > 0)]
        # A spike moves as far again, back.
        if not len(before) or (sizes[row - 1 : row + 2] > sizes[row] / 2).sum() > 1:
            continue
        usual, miss = np.median(sizes[before]), np.abs(np.log(RATIOS) - sizes[row]).min()
        expected_volume = np.median(volume[before]) * max(np.exp(-moves[row]), 1)
        is_crash = volume[row] > CRASH_VOLUME * expected_volume
        is_round = miss < np.clip(TOLERANCE * usual, *TOLERANCE_LIMITS)
        if is_round and sizes[row] > JUMP * usual and not is_crash:
            found.append(row)
    return np.array(found, dtype=int)

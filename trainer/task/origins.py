"""Which origins belong to which split. This yields indices and nothing else.

With a window of 3, a horizon of 2, and validation from row 6 of rows 0 to 9:

    origin 2, 3    train        forecasts rows 3-4, 4-5
    origin 4       dropped      rows 5-6 lie in two splits
    origin 5, 6, 7 validation   rows 6-7, 7-8, 8-9
"""

from itertools import chain
from math import gcd

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.history import History
from pastcast.formats.timing import Timing
from pastcast.trainer.data.table import distinct_times


def origins_between(
    start: int, end: int, *, history: History, timing: Timing, window: int, whole: bool = True
) -> Array:
    """Rows with a window behind them, whose outcomes all lie in [start, end).

    Unless `whole`, the first step's outcome is enough.
    """
    time, count = history.time, max(len(history.time) - timing.reach, 0)

    def on(values: Array, rows: int) -> Array:
        return values[rows : rows + count]

    last = timing.reach if whole else timing.first_lead + timing.delay
    usable = on(history.position, 0) >= window - 1
    usable &= on(history.sequence, timing.reach) == on(history.sequence, 0)
    usable &= (on(time, timing.first_lead) >= start) & (on(time, last) < end)
    return np.flatnonzero(usable & ~on(history.ahead, last))


def stride_for(*, least: int, most: int, seasons: list[int]) -> int:
    """The first from `least` that never falls in step with a season, or else the last to `most`."""
    strides = chain(range(max(least, 1), most + 1), range(min(least, most), 0, -1))
    return next((n for n in strides if all(gcd(n, season) == 1 for season in seasons)), 1)


def thinned(origins: Array, *, time: Array, stride: int) -> Array:
    """The origins at every so many of their distinct times. time [row]"""
    return np.asarray(origins[np.isin(time[origins], distinct_times(time[origins])[::stride])])


def runs(rows: Array, *, by: Array) -> list[Array]:
    """Splits ascending rows wherever `by` [row] changes."""
    return np.split(rows, np.flatnonzero(np.diff(by[rows])) + 1)


def evenly(items: Array, at_most: int) -> Array:
    """A fixed sample that spans `items`."""
    if len(items) <= at_most:
        return items
    return np.take(items, np.linspace(0, len(items) - 1, at_most).astype(int))


def at_random(items: Array, at_most: int) -> Array:
    """A fixed sample, in order, that cannot fall in step with a season."""
    if len(items) <= at_most:
        return items
    return np.sort(np.random.default_rng(0).choice(items, at_most, replace=False))

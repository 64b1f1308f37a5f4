"""Which origins belong to which split. This yields indices and nothing else.

With a window of 3, a horizon of 2, and validation from row 6 of rows 0 to 9:

    origin 2, 3    train        forecasts rows 3-4, 4-5
    origin 4       dropped      rows 5-6 lie in two splits
    origin 5, 6, 7 validation   rows 6-7, 7-8, 8-9
"""

from itertools import count
from math import gcd

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.history import History
from pastcast.timing import Timing


def origins_between(
    start: int, end: int, *, history: History, timing: Timing, window: int, whole: bool = True
) -> Array:
    """Rows with a window behind them, whose outcomes all lie in [start, end).

    Unless `whole`, the first step's outcome is enough.
    """
    time, position = history.time, history.position
    rows = np.arange(max(len(time) - timing.reach, 0))
    first, last = rows + timing.first_lead, rows + timing.reach
    usable = (position[rows] >= window - 1) & (position[last] == position[rows] + timing.reach)
    last = last if whole else first + timing.delay
    return np.flatnonzero(
        usable & (time[first] >= start) & (time[last] < end) & ~history.ahead[last]
    )


def stride_for(*, entries: int, most: int, seasons: list[int]) -> int:
    """The least that leaves at most so many entries, and never falls in step with a season."""
    least = max(-(-entries // most), 1)
    return next(n for n in count(least) if all(gcd(n, season) == 1 for season in seasons))


def thinned(origins: Array, *, time: Array, stride: int) -> Array:
    """The origins at every so many of their distinct times. time [row]"""
    moment = np.unique(time[origins], return_inverse=True)[1]
    return np.asarray(origins[moment % stride == 0])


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

"""Which origins belong to which split. This yields indices and nothing else.

With a window of 3, a horizon of 2, and validation from row 6 of rows 0 to 9:

    origin 2, 3    train        labels 3-4, 4-5
    origin 4       dropped      labels 5-6 lie in two splits
    origin 5, 6, 7 validation   labels 6-7, 7-8, 8-9
"""

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.manifest import Plan


def leads(plan: Plan) -> Array:
    """For each step, the rows from the origin to the row forecast."""
    return np.array([0]) if plan.lookahead else np.arange(1, plan.horizon + 1)


def reach(plan: Plan) -> int:
    """The rows from an origin until all its outcomes are known."""
    return plan.lookahead or plan.horizon


def origins_between(start: int, end: int, *, time: Array, position: Array, plan: Plan) -> Array:
    """Rows with a whole window behind them, whose labels all lie in [start, end).

    time and position (within the row's sequence) are [row].
    """
    rows = np.arange(max(len(time) - reach(plan), 0))
    first, last = rows + leads(plan)[0], rows + reach(plan)
    whole = (position[rows] >= plan.window - 1) & (position[last] == position[rows] + reach(plan))
    return np.flatnonzero(whole & (time[first] >= start) & (time[last] < end))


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

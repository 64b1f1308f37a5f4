"""Causal arithmetic on the columns of a grid. Nothing crosses from one sequence to the next."""

from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.decoding import to_change
from pastcast.errors import UserError
from pastcast.formats.manifest import Plan
from pastcast.trainer.data.table import Grid

FAST_HALF_LIFE, SLOW_HALF_LIFE = 20, 500
SMALLEST_SCALE = 1e-9  # as a share of the value


class Series:
    """A grid's targets, and what features, frames and baselines derive from them.

    Arrays are [row, target] unless said.
    """

    def __init__(self, grid: Grid, plan: Plan) -> None:
        self.grid, self.plan = grid, plan
        rows = np.arange(len(grid.time))
        self.position: Array = rows - np.searchsorted(grid.sequence, grid.sequence)  # [row]
        self.values: Array = grid.columns[plan.targets].to_numpy()
        # What a forecaster may know at each row. A label is known only after its look-ahead.
        self.known = self.lagged(self.values, plan.lookahead) if plan.lookahead else self.values

    def column(self, name: str) -> Array:
        """[row, 1]"""
        values: Array = self.grid.columns[[name]].to_numpy()
        return values

    def lagged(self, values: Array, rows: int) -> Array:
        return np.where(self.position[:, None] >= rows, np.roll(values, rows, axis=0), np.nan)

    def smoothed(self, values: Array, half_life: float) -> Array:
        groups = pd.DataFrame(values).groupby(self.grid.sequence)
        return np.asarray(groups.ewm(halflife=half_life).mean())

    def rolling(self, values: Array, rows: int, statistic: str, *arguments: float) -> Array:
        windows = pd.DataFrame(values).groupby(self.grid.sequence).rolling(rows, min_periods=1)
        return np.asarray(getattr(windows, statistic)(*arguments))

    def change(self, values: Array, *, since: Array) -> Array:
        """A log return or a difference, as the plan has it."""
        return to_change(values, anchor=since, logarithmic=self.plan.logarithmic)

    @cached_property
    def changes(self) -> Array:
        return self.change(self.known, since=self.lagged(self.known, 1))

    @cached_property
    def moves(self) -> Array:
        """The size of each change."""
        return self._capped(np.abs(self.changes))

    def true_ranges(self, *, needed_by: str) -> Array:
        """From the low to the high of each bar and the close before it."""
        roles = self.grid.roles
        if not {"high", "low"} <= set(roles) or self.plan.targets != [roles.get("close")]:
            raise UserError(
                f"{needed_by} needs a high and a low, and the close as the only target. Remove it."
            )
        before = self.lagged(self.known, 1)
        high, low = (
            np.fmax(self.column(roles["high"]), before),
            np.fmin(self.column(roles["low"]), before),
        )
        return self._capped(np.abs(self.change(high, since=low)))

    def _capped(self, sizes: Array) -> Array:
        """So that one bad tick does not linger in averages."""
        usual = self.lagged(self.rolling(sizes, 100, "quantile", 0.9), 1)
        return np.where(usual > 0, np.minimum(sizes, 20 * usual), sizes)

    @cached_property
    def volatility(self) -> Array:
        """The size of a recent change. Its slow part keeps it above zero through flat runs."""
        fast, slow = (self.smoothed(self.moves, life) for life in (FAST_HALF_LIFE, SLOW_HALF_LIFE))
        if self.plan.volatility == "range":
            ranges = self.true_ranges(needed_by='forecast.volatility = "range"')
            recent, usual = (
                self.smoothed(ranges, life) for life in (FAST_HALF_LIFE, SLOW_HALF_LIFE)
            )
            fast = slow * recent / self.positive(usual)
        return self.positive(0.9 * fast + 0.1 * slow)

    def positive(self, scale: Array) -> Array:
        """A scale that is safe to divide by."""
        size = 1.0 if self.plan.logarithmic else np.abs(self.known)
        safe: Array = np.fmax(np.fmax(scale, SMALLEST_SCALE * size), 1e-30)
        return safe

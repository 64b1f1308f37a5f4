"""What forecasts are scored on. No model gets this at a forecast's time."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import to_change
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.manifest import Plan
from pastcast.trainer.data.reading.prices import SMALLEST_SPLIT
from pastcast.trainer.data.splits import split_rows
from pastcast.trainer.task.origins import at_random

FLAT_ROWS = 16
SAMPLED_ROWS, FEWEST_SAMPLED_SERIES = 500_000, 500


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What happened after some origins, by series and then time."""

    plan: Plan
    origins: Array  # [origin], rows of a history
    series: Array  # [origin]
    origin_time: Array  # [origin]
    known_at: Array  # [origin]: the time by which its outcomes are all known
    time: Array  # [origin, step]
    actual: Array  # [origin, step, target]
    weights: Array  # [origin, step, target]; 0 where an outcome is not scored
    last: Array  # [origin, 1, target]: the last value known at the origin
    naive_error: Array  # [origin, 1, target]: the mean change in training; 0 where there is none
    flat: Array  # [origin, 1, target]: whether the series has stood still of late
    overlap: int  # over how many successive origin times forecasts share an outcome

    def change(self, values: Array) -> Array:
        """From the last value: a log return or a difference, as the plan has it."""
        since = self.last if values.ndim == 3 else self.last[..., None]
        return to_change(values, anchor=since, logarithmic=self.plan.logarithmic)

    def comparable(self, values: Array) -> Array:
        """What a correlation is taken on."""
        return self.change(values) if self.plan.correlates_changes else values

    def part(self, origins: Any) -> "Outcomes":
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {k: v[origins] for k, v in given.items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @cached_property
    def lively_weights(self) -> Array:
        """For what is pooled over series. One that stands still says nothing about the others."""
        weights: Array = self.weights * ~self.flat
        return np.where(weights.any(axis=(0, 1)), weights, self.weights)

    @cached_property
    def point_weights(self) -> Array:
        """Weights that put each series in units of its own no-change error."""
        return self._evened(np.abs(self.actual - self.last), group=self.series)

    @cached_property
    def quantile_weights(self) -> Array:
        if not self.plan.logarithmic:
            return self.point_weights
        # Log returns already compare across series.
        return self._evened(np.abs(self.change(self.actual)), group=np.zeros_like(self.series))

    def _evened(self, sizes: Array, *, group: Array) -> Array:
        totals = ((sizes * self.weights).sum(axis=1), self.weights.sum(axis=1))
        unit = group_means(*totals, group=group, groups=group.max() + 1)
        # A series that never moved has no such unit, so it borrows the largest.
        evened: Array = self.weights / np.where(unit > 0, unit, unit.max() or 1)[group, None]
        return evened


def group_means(totals: Array, weights: Array, *, group: Array, groups: int) -> Array:
    """From weighted totals and weights [item, target] to [group, target]; 0 with no weight."""
    total, weight = (
        np.column_stack([np.bincount(group, column, groups) for column in table.T])
        for table in (totals, weights)
    )
    return np.asarray(total / np.where(weight > 0, weight, 1))


@dataclass(frozen=True, eq=False)
class Actuals:
    """The targets' values, row by row as in a history, and what each row counts for.

    Methods take origins as [origin] rows, and steps as [origin, step], by default all.
    """

    history: History
    plan: Plan
    row_weights: Array  # [row, target]; 0 where a row is filled, ineligible or a spike
    training: Array  # [row]; whether it lies in the training period of a series to learn from
    splits: Array | None = None  # [row], of a market: how many unadjusted splits lie up to it

    @classmethod
    def of(
        cls, history: History, layout: Layout, plan: Plan, *, weights: Array, training: Array
    ) -> "Actuals":
        """weights: [row, target], of which those of a split's own row become 0."""
        if "close" not in layout.roles:
            return cls(history, plan, weights, training)
        is_split = np.zeros(len(history.time), bool)
        is_split[split_rows(history.columns, layout.roles, series=history.series)] = True
        splits = np.cumsum(is_split, dtype=np.int32)
        return cls(history, plan, weights * ~is_split[:, None], training, splits)

    def part(self, rows: Array) -> "Actuals":
        if (history := self.history.part(rows)) is self.history:
            return self
        splits = None if self.splits is None else self.splits[rows]
        return Actuals(history, self.plan, self.row_weights[rows], self.training[rows], splits)

    def sample(self) -> "Actuals":
        """Of the series that stand for all in learning. Unless they are very many, that is all."""
        if not (history := self.history).is_large:
            return self
        count = SAMPLED_ROWS * len(history.last_rows) // len(history.time)
        series = np.unique(history.series[self.row_weights.any(axis=1)])
        chosen = at_random(series, max(count, FEWEST_SAMPLED_SERIES))
        return self.part(np.flatnonzero(np.isin(history.series, chosen)))

    @cached_property
    def values(self) -> Array:
        """[row, target]"""
        return np.column_stack([self.history.columns[name] for name in self.plan.targets])

    @cached_property
    def end(self) -> int:
        """Just after its last row."""
        return int(self.history.time[self.history.last_rows].max()) + 1

    @cached_property
    def naive_error(self) -> Array:
        """[series, target]: the mean change in training."""
        history, values = self.history, self.values
        rows = np.flatnonzero(self.training & (history.position > 0))
        weights = self.row_weights[rows]
        sizes = np.nan_to_num(np.abs(values[rows] - values[rows - 1])) * weights
        return group_means(sizes, weights, group=history.series[rows], groups=len(history.names))

    def rows_forecast(self, origins: Array, steps: Array | None = None) -> Array:
        leads = self.plan.timing.leads
        return np.asarray(origins[:, None] + (leads if steps is None else leads[steps]))

    def actual(self, origins: Array, steps: Array | None = None) -> Array:
        """[origin, step, target]"""
        return np.nan_to_num(self.values[self.rows_forecast(origins, steps)])

    def weights(self, origins: Array, steps: Array | None = None) -> Array:
        """[origin, step, target]; 0 across a split."""
        rows = self.rows_forecast(origins, steps)
        weights: Array = self.row_weights[rows]
        if self.splits is not None:
            weights[self.splits[rows] != self.splits[origins, None]] = 0
        return weights

    @cached_property
    def last(self) -> Array:
        """[row, target]: the last value known at each row."""
        delay = self.plan.timing.delay
        earlier = np.roll(self.values, delay, axis=0)
        return np.where(self.history.position[:, None] >= delay, earlier, np.nan)

    def after(self, origins: Array, *, stride: int = 1) -> Outcomes:
        history, timing = self.history, self.plan.timing
        earlier = np.maximum(origins - FLAT_ROWS, history.start[origins])
        known = origins + timing.reach
        if self.splits is not None:  # only the row after a jump shows whether it was a split
            now, before = self.values[known], self.values[known - 1]
            known += (np.abs(now - before) > SMALLEST_SPLIT * np.minimum(now, before)).any(axis=1)
            ends = np.searchsorted(history.series, history.series[origins], side="right")
            known = np.minimum(known, ends - 1)
        return Outcomes(
            plan=self.plan,
            origins=origins,
            series=history.series[origins],
            origin_time=history.time[origins],
            known_at=np.minimum(history.time[known], self.end - 1),
            time=history.time[self.rows_forecast(origins)],
            actual=self.actual(origins),
            weights=self.weights(origins),
            last=self.last[origins, None],
            naive_error=self.naive_error[history.series[origins], None],
            flat=(self._moves_so_far[origins] == self._moves_so_far[earlier])[:, None],
            overlap=-(-timing.reach // stride),
        )

    @cached_property
    def _moves_so_far(self) -> Array:
        return np.asarray((np.diff(self.last, axis=0, prepend=np.nan) != 0).cumsum(axis=0))

"""Centres and scales of columns, fitted on training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.rows import row_values
from pastcast.trainer.features.expressions import Expression, by_series, graph_of
from pastcast.trainer.features.transforms import TRANSFORMS
from pastcast.trainer.task.origins import runs
from pastcast.trainer.task.task import Task, training_spikes

POOLED = ""  # serves a series with too few training rows


def scaler_nodes(fitted: Mapping[str, tuple[float, float]]) -> tuple[Expression, Expression]:
    """fitted: the centre and the scale by series."""
    centre, scale = (
        by_series({name: pair[part] for name, pair in fitted.items()}, fitted[POOLED][part])
        for part in (0, 1)
    )
    return centre, scale


def values_of(task: Task, expression: Expression) -> Array:
    """[row]"""
    graph = graph_of([expression])
    return row_values(task.history, task.layout.clock, graph, [expression.id])[0].astype(float)


@dataclass(frozen=True)
class TrainingScaler:
    task: Task

    def __call__(self, name: str, expression: Expression) -> tuple[Expression, Expression]:
        memo, key = self.task.history.memo, ("scaler", self.task, expression.id)
        if key not in memo:
            memo[key] = self._fit(name, expression)
        return scaler_nodes(memo[key])

    def _fit(self, name: str, expression: Expression) -> dict[str, tuple[float, float]]:
        plan = self.task.plan
        values, rows = pooled = _training_values(self.task, name, expression)
        if name in plan.known and np.isin(values[rows], (0, 1)).all():
            return {POOLED: (0.0, 1.0)}  # a flag means the same in every series
        fitted = {POOLED: self._centre_and_scale(values[rows])}
        for task in [] if name in plan.static else self.task.every_series():
            is_pooled = task.actuals is self.task.actuals
            values, rows = pooled if is_pooled else _training_values(task, name, expression)
            for series_rows in runs(rows, by=task.history.series):
                if len(series_rows) >= plan.window:
                    series = task.history.names[task.history.series[series_rows[0]]]
                    fitted[series] = self._centre_and_scale(values[series_rows])
        return fitted

    def _centre_and_scale(self, values: Array) -> tuple[float, float]:
        if not len(values):
            return 0.0, 1.0
        if np.ptp(values) == 0:
            return float(values[0]), float(abs(values[0])) or 1.0
        return TRANSFORMS[self.task.plan.transform].centre_and_scale(values)


def _training_values(task: Task, name: str, expression: Expression) -> tuple[Array, Array]:
    """The values [row], and the rows to fit on."""
    history, values = task.history, values_of(task, expression)
    # A filled row would count twice, and would hide the spike that it repeats.
    training = task.training_rows & history.observed.any(axis=1) & np.isfinite(values)
    if name not in (*task.plan.known, *task.plan.static):
        training &= ~training_spikes(values, series=history.series, training=training)
    return values, np.flatnonzero(training)

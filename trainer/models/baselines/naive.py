"""Baselines that repeat or extend the past. Each is a formula for its frame's anchor."""

from collections.abc import Callable

import numpy as np

from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.describing import Units, describe
from pastcast.trainer.features.expressions import Expression, step
from pastcast.trainer.features.signals import SLOW_HALF_LIFE, Target
from pastcast.trainer.models.linear import Linear
from pastcast.trainer.models.method import Context, Fit, Method


def formula(dataset: Dataset, forecast: Callable[[Target], Expression]) -> Fit:
    units = Units(anchor=[forecast(target) for target in dataset.signals.targets])
    return Fit(Linear.formula(describe(dataset.signals, units)), calibrates=False)


def season_earlier(values: Expression, season: int) -> Expression:
    """The latest value at the step's point of the season, or in a young sequence the last one."""
    return values.past(season=season).or_else(values.past())


class NoChange(Method):
    def fit(self, dataset: Dataset, context: Context) -> Fit:
        return formula(dataset, lambda target: target.last.past())


class SeasonalNaive(Method):
    """Of a day and a week, validation picks the season."""

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        task = dataset.task

        def repeating(season: int) -> Fit:
            return formula(dataset, lambda target: season_earlier(target.last, season))

        def error(fit: Fit) -> float:
            point = fit.forecaster.forecast(task.history, task.validation.origins).point
            return float((np.abs(point - task.validation.actual) * task.validation.weights).sum())

        return min(map(repeating, task.plan.seasons), key=error, default=None)


class Drift(Method):
    """The last value, carried on at the mean change so far.

    Old changes fade slowly. A plain mean of them would give away the series' first value.
    """

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        def forecast(target: Target) -> Expression:
            slope = (target.last - target.last.lag(1)).smoothed(SLOW_HALF_LIFE).or_else(0)
            return target.last.past() + slope.past() * step()

        return formula(dataset, forecast)

"""Baselines that repeat or extend the past. Each is a formula for its frame's anchor."""

from collections.abc import Callable, Iterable

import numpy as np

from pastcast.forecasting.models.linear import Linear
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.describing import Units, describe
from pastcast.trainer.features.expressions import Expression, step
from pastcast.trainer.features.signals import SLOW_HALF_LIFE, Target
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.task.task import Task

MEDIAN_ROWS = (7, 21, 63)  # odd, so that the median of counts is a count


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
        def repeating(season: int) -> Fit:
            return formula(dataset, lambda target: season_earlier(target.last, season))

        return _best(map(repeating, dataset.task.plan.seasons), dataset.task)


class RecentMedian(Method):
    """Of the latest rows; validation picks how many. For a slow seller it is 0."""

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        def median(rows: int) -> Fit:
            return formula(dataset, lambda target: target.last.rolling(rows, "quantile").past())

        return _best(map(median, MEDIAN_ROWS), dataset.task)


class Drift(Method):
    """The last value, carried on at the mean change so far.

    Old changes fade slowly. A plain mean of them would give away the series' first value.
    """

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        def forecast(target: Target) -> Expression:
            slope = (target.last - target.last.lag(1)).smoothed(SLOW_HALF_LIFE).or_else(0)
            return target.last.past() + slope.past() * step()

        return formula(dataset, forecast)


def _best(fits: Iterable[Fit], task: Task) -> Fit | None:
    def error(fit: Fit) -> float:
        outcomes = task.validation
        point = fit.forecaster.forecast(task.history, outcomes.origins).point
        return float((np.abs(point - outcomes.actual) * outcomes.point_weights).sum())

    return min(fits, key=error, default=None)

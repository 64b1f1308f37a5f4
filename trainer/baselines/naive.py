"""Baselines that repeat or extend the past."""

import numpy as np

from pastcast.arrays import Array
from pastcast.decoding import to_units
from pastcast.formats.manifest import Plan, Split
from pastcast.trainer.forecast import Forecast, Forecaster
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import reach


def _steps_from_known(plan: Plan) -> Array:
    """[step]: the rows from the last known value to the one forecast."""
    return np.arange(reach(plan) - plan.horizon, reach(plan)) + 1


def last_value(problem: Problem, origins: Array) -> Array:
    """[origin, step, target]"""
    return np.repeat(problem.inputs.series.known[origins, None], problem.plan.horizon, axis=1)


def season_earlier(problem: Problem, origins: Array, *, season: int) -> Array:
    """[origin, step, target]: the latest known value at the same point of the season.

    Where the sequence is not yet that long, it is the last value.
    """
    series, back = problem.inputs.series, -_steps_from_known(problem.plan) % season
    earlier = series.known[origins[:, None] - back * (back <= series.position[origins, None])]
    return np.where(np.isfinite(earlier), earlier, series.known[origins, None])


def no_change(problem: Problem) -> Forecaster:
    return lambda split: Forecast(last_value(problem, problem.origins[split]))


def seasonal_naive(problem: Problem) -> Forecaster | None:
    """Of a day and a week, validation picks the season."""
    if not problem.plan.seasons:
        return None
    origins = problem.origins["validation"]
    actual, weights = problem.actual(origins), problem.weights(origins)

    def error(season: int) -> float:
        return float(
            (np.abs(season_earlier(problem, origins, season=season) - actual) * weights).sum()
        )

    best = min(problem.plan.seasons, key=error)
    return lambda split: Forecast(season_earlier(problem, problem.origins[split], season=best))


def drift(problem: Problem) -> Forecaster:
    """The last value, carried on at the mean change of its sequence so far."""
    series, plan = problem.inputs.series, problem.plan
    mean_change = series.rolling(series.changes, len(series.position), "mean")
    steps = _steps_from_known(plan)[:, None]

    def forecast(split: Split) -> Forecast:
        origins = problem.origins[split]
        change = np.nan_to_num(mean_change[origins, None]) * steps
        anchor = series.known[origins, None]
        return Forecast(to_units(change, anchor=anchor, logarithmic=plan.logarithmic))

    return forecast

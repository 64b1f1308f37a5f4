"""Baselines for the spread: no-change, with bands that follow recent volatility."""

import warnings

import numpy as np
from scipy.signal import lfilter

from pastcast.arrays import Array
from pastcast.decoding import QUANTILES, to_units
from pastcast.formats.manifest import Split
from pastcast.trainer.baselines.naive import last_value
from pastcast.trainer.data.table import series_slices
from pastcast.trainer.forecast import Forecast, Forecaster
from pastcast.trainer.problem import Problem

GARCH_ROWS = (250, 20_000)  # the fewest to fit on, and the most
RISKMETRICS = (0.0, 0.06, 0.0, 0.94)  # omega, alpha, gamma, beta: for too short a history


def scored_quantiles(values: Array, *, weights: Array) -> Array:
    """From [origin, step, target] to [step, target, quantile], over the scored origins."""
    scored = (weights > 0) | ~(weights > 0).any(axis=0)
    return np.moveaxis(np.nanquantile(np.where(scored, values, np.nan), QUANTILES, axis=0), 0, -1)


def ewma(problem: Problem) -> Forecaster:
    """A weighted mean of absolute changes."""
    series = problem.inputs.series
    return _bands(problem, series.smoothed(np.abs(series.changes), problem.plan.half_life))


def garch(problem: Problem) -> Forecaster:
    """GJR-GARCH(1, 1), fitted on each instrument's latest training rows."""
    series, grid = problem.inputs.series, problem.inputs.grid
    changes = np.nan_to_num(np.sign(series.changes) * series.moves)
    start, end = problem.periods.bounds("train")
    variance = np.zeros(changes.shape)
    for rows in series_slices(grid.instrument):
        training = (grid.time[rows] >= start) & (grid.time[rows] < end)
        for k, own in enumerate(changes[rows].T):
            omega, alpha, gamma, beta = _fit_garch(own[training][-GARCH_ROWS[1] :])
            shock = omega + (alpha + gamma * (own < 0)) * own**2
            variance[rows, k] = lfilter([1], [1, -beta], np.maximum(shock, 0))
    return _bands(problem, np.sqrt(variance))


def _fit_garch(changes: Array) -> tuple[float, float, float, float]:
    from arch import arch_model

    if len(changes) < GARCH_ROWS[0] or not changes.any():
        return RISKMETRICS
    size = np.sqrt(np.mean(changes**2))
    with warnings.catch_warnings(action="ignore"):
        model = arch_model(changes / size, mean="zero", p=1, o=1, q=1, rescale=False)
        fitted = model.fit(disp="off", show_warning=False)
    omega, alpha, gamma, beta = fitted.params
    return RISKMETRICS if fitted.convergence_flag else (omega * size**2, alpha, gamma, beta)


def _bands(problem: Problem, volatility: Array) -> Forecaster:
    """The volatility [row, target], times the training quantiles of changes scaled by it."""
    series, sample = problem.inputs.series, problem.training_sample
    volatility = series.positive(volatility)
    changes = series.change(problem.actual(sample), since=series.known[sample, None])
    # After a long flat run, the first move is any number of times the volatility.
    scaled = (changes / volatility[sample, None]).clip(-1e3, 1e3)
    shape = scored_quantiles(scaled, weights=problem.weights(sample))

    def forecast(split: Split) -> Forecast:
        origins = problem.origins[split]
        last, change = last_value(problem, origins), volatility[origins, None, :, None] * shape
        logarithmic = problem.plan.logarithmic
        return Forecast(last, to_units(change, anchor=last[..., None], logarithmic=logarithmic))

    return forecast

"""Scores. Each is one weighted total over all entries, never a mean of means.

Arguments share one shape, which `quantiles` extends by a last axis. None means undefined.
"""

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import QUANTILES


def weighted_mean(values: Array, *, weights: Array) -> float:
    return float((values * weights).sum() / weights.sum())


def mae(*, actual: Array, forecast: Array, weights: Array) -> float:
    return weighted_mean(np.abs(forecast - actual), weights=weights)


def mse(*, actual: Array, forecast: Array, weights: Array) -> float:
    return weighted_mean((forecast - actual) ** 2, weights=weights)


def rmse(*, actual: Array, forecast: Array, weights: Array) -> float:
    return float(np.sqrt(mse(actual=actual, forecast=forecast, weights=weights)))


def bias(*, actual: Array, forecast: Array, weights: Array) -> float:
    return weighted_mean(forecast - actual, weights=weights)


def mape(*, actual: Array, forecast: Array, weights: Array) -> float | None:
    """In percent. Undefined where a scored outcome is zero."""
    scored = weights > 0
    if (actual[scored] == 0).any():
        return None
    return 100 * weighted_mean(
        np.abs(forecast[scored] / actual[scored] - 1), weights=weights[scored]
    )


def pearson(*, actual: Array, forecast: Array, weights: Array) -> float | None:
    """Undefined where either series is constant."""
    scored = weights > 0
    weights, centred = weights[scored], []
    for values in (actual[scored].astype(float), forecast[scored].astype(float)):
        if not len(values) or np.ptp(values) <= 1e-12 * np.abs(values).max():
            return None
        centred.append(values - weighted_mean(values, weights=weights))
    x, y = centred
    return float(
        (weights * x * y).sum() / np.sqrt((weights * x * x).sum() * (weights * y * y).sum())
    )


def within_series(
    *, actual: Array, forecast: Array, weights: Array, series: Array
) -> tuple[Array, Array]:
    """Both about their own mean in each series, in units of the outcome's spread there.

    Otherwise even a flat forecast correlates with series of different size. The first three are
    [origin, step, target], and series is [origin], ascending.
    """
    starts = np.diff(series, prepend=-1) != 0
    firsts, which = np.flatnonzero(starts), np.cumsum(starts) - 1

    def means(values: Array) -> Array:
        total, weight = (
            np.add.reduceat(x.sum(axis=1), firsts) for x in (values * weights, weights)
        )
        return np.asarray(total / np.where(weight > 0, weight, 1))[which, None]

    def centred(values: Array) -> Array:
        left = values - means(values)
        return np.where(np.abs(left) > 1e-10 * np.abs(values), left, 0)

    actual, forecast = centred(actual), centred(forecast)
    spread = np.sqrt(means(actual**2))
    spread[spread == 0] = np.inf
    return actual / spread, forecast / spread


def pinball_losses(*, actual: Array, quantiles: Array) -> Array:
    """For each entry, the mean over the seven quantiles."""
    total = np.zeros(actual.shape)
    for index, level in enumerate(QUANTILES):
        miss = actual - quantiles[..., index]
        total += np.maximum(level * miss, (level - 1) * miss)
    return total / len(QUANTILES)


POINT_METRICS = {"mae": mae, "mse": mse, "rmse": rmse, "mape": mape, "bias": bias}

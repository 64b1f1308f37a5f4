"""From a model's outputs to the target's own units, in float64. The browser mirrors this."""

import numpy as np

from pastcast.arrays import Array

QUANTILES = np.array([0.05, 0.10, 0.25, 0.50, 0.75, 0.90, 0.95])
QUANTILE_NAMES = ["q05", "q10", "q25", "q50", "q75", "q90", "q95"]
NORMAL_QUANTILES = np.array([-1.6449, -1.2816, -0.6745, 0, 0.6745, 1.2816, 1.6449])
STATISTICS = 1 + len(QUANTILES)  # the point forecast comes first
MEDIAN = 3  # among the quantiles
BANDS = (0.9, 0.8, 0.5)  # band b runs from quantile b to quantile -1 - b
LARGEST_LOG_CHANGE = 10.0
# The mean of a distribution that is linear between the quantiles, with exponential tails.
MEAN_WEIGHTS = np.array([0.147, 0.028, 0.2, 0.25, 0.2, 0.028, 0.147])


def shrunk(outputs: Array, *, shrinkage: Array | float) -> tuple[Array, Array | None]:
    """The point forecast and any quantiles, ordered, with the point and the median pulled to zero.

    outputs [origin, step, target, statistic], with the point alone or all; shrinkage [target]
    """
    point = outputs[..., 0].astype(np.float64) * shrinkage
    if outputs.shape[-1] == 1:
        return point, None
    quantiles = outputs[..., 1:].astype(np.float64)
    quantiles[..., MEDIAN] *= shrinkage
    quantiles.sort(axis=-1)
    return point, quantiles


def widened(quantiles: Array, *, widening: Array) -> Array:
    """Stretches each band about the median. widening [origin, target, band]"""
    factors = widening[:, None, :, [0, 1, 2, 0, 2, 1, 0]]
    median = quantiles[..., MEDIAN, None]
    stretched: Array = quantiles - median
    stretched *= factors
    stretched += median
    stretched.sort(axis=-1)
    return stretched


def to_units(change: Array, *, anchor: Array, logarithmic: bool) -> Array:
    """The value that lies `change` from `anchor`. A log change is finite for any anchor."""
    if logarithmic:
        change = np.abs(anchor) * np.expm1(change.clip(-LARGEST_LOG_CHANGE, LARGEST_LOG_CHANGE))
    value: Array = anchor + change
    return value


def to_change(value: Array, *, anchor: Array, logarithmic: bool) -> Array:
    """The inverse of `to_units`. A fall to zero or below counts as one of 99.99%."""
    change: Array = value - anchor
    if logarithmic:
        relative = change / np.where(anchor == 0, np.inf, np.abs(anchor))
        change = np.log1p(np.maximum(relative, -0.9999))
    return change


def expected_value(*, point: Array, quantiles: Array | None) -> Array:
    """[origin, step, target]. Unlike medians, these add up, also for a slow seller."""
    return point if quantiles is None else np.asarray(quantiles @ MEAN_WEIGHTS)

"""From a network's outputs to the target's own units, in float64. The site mirrors this."""

import numpy as np

from pastcast.arrays import Array

QUANTILES = np.array([0.05, 0.10, 0.25, 0.50, 0.75, 0.90, 0.95])
QUANTILE_NAMES = ["q05", "q10", "q25", "q50", "q75", "q90", "q95"]
STATISTICS = 1 + len(QUANTILES)  # the point forecast comes first
MEDIAN = 3  # among the quantiles
BANDS = (0.9, 0.8, 0.5)  # band b runs from quantile b to quantile -1 - b
LARGEST_LOG_CHANGE = 10.0


def shrunk(outputs: Array, *, shrinkage: Array) -> tuple[Array, Array]:
    """The point forecast and ordered quantiles, with the point and the median pulled to zero.

    outputs [origin, step, target, statistic]; shrinkage [target]
    """
    quantiles = outputs[..., 1:].astype(np.float64)
    quantiles[..., MEDIAN] *= shrinkage
    quantiles.sort(axis=-1)
    return outputs[..., 0].astype(np.float64) * shrinkage, quantiles


def widened(quantiles: Array, *, widening: Array) -> Array:
    """Stretches each band about the median. widening [origin, target, band]"""
    factors = widening[:, None, :, [0, 1, 2, 0, 2, 1, 0]]
    median = quantiles[..., MEDIAN, None]
    stretched: Array = median + factors * (quantiles - median)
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


def decode(
    outputs: Array,
    *,
    anchor: Array,
    scale: Array,
    spread: Array,
    shrinkage: Array,
    widening: Array,
    logarithmic: bool,
) -> tuple[Array, Array]:
    """The point forecast [origin, step, target] and its quantiles [..., quantile].

    outputs [origin, step, target, statistic]; anchor and scale [origin, target];
    spread [step, target]; shrinkage [target]; widening [origin, target, band]
    """
    point, quantiles = shrunk(outputs, shrinkage=shrinkage)
    unit = scale[:, None] * spread
    quantiles = widened(quantiles, widening=widening) * unit[..., None]
    return (
        to_units(point * unit, anchor=anchor[:, None], logarithmic=logarithmic),
        to_units(quantiles, anchor=anchor[:, None, :, None], logarithmic=logarithmic),
    )

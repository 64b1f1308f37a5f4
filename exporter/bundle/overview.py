"""What the page shows of a whole test period, without loading its rows."""

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.records import Moments

SLICES = 360
HEIGHT = 250
MOMENTS = 5


def summarise(by_origin: Array) -> Array:
    """The means of equal slices of [origin, target], as [slice, target]."""
    count = len(by_origin)
    firsts = np.flatnonzero(np.diff(np.arange(count) * min(SLICES, count) // count, prepend=-1))
    present = np.add.reduceat(np.isfinite(by_origin), firsts, dtype=float)
    total = np.add.reduceat(np.nan_to_num(by_origin), firsts, dtype=float)
    return np.asarray(total / np.where(present, present, np.nan))


def outline(by_origin: Array) -> Array:
    """The same, as whole numbers from 0 for a target's lowest to `HEIGHT` for its highest."""
    means = summarise(by_origin)
    low, high = np.fmin.reduce(means), np.fmax.reduce(means)
    return np.asarray(np.round((means - low) / np.where(high > low, high - low, 1) * HEIGHT))


def running_skill(*, error: Array, baseline: Array) -> Array:
    """The skill of the forecasts up to each origin; NaN while the baseline has made no error.

    error and baseline [origin, target]
    """
    so_far = baseline.cumsum(axis=0)
    skill: Array = 1 - error.cumsum(axis=0) / np.where(so_far > 0, so_far, np.nan)
    return skill


def moments(*, gain: Array, movement: Array, apart: int) -> list[Moments]:
    """For each target, the origins worth a visit, most extreme first.

    gain (the baseline's error less the model's) and movement [origin, target]
    """
    return [
        Moments(best=_peaks(won, apart), worst=_peaks(-won, apart), volatile=_peaks(moved, apart))
        for won, moved in zip(gain.T, movement.T, strict=True)
    ]


def _peaks(scores: Array, apart: int) -> list[int]:
    left = scores.astype(np.float64)
    peaks: list[int] = []
    while len(peaks) < MOMENTS and np.isfinite(left).any():
        peak = int(left.argmax())
        peaks.append(peak)
        left[max(0, peak - apart + 1) : peak + apart] = -np.inf
    return peaks

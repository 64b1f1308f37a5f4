"""Scalers, fitted on training rows, and the frame in which a network sees its targets."""

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.manifest import Scalers
from pastcast.trainer.data.spikes import spike_mask
from pastcast.trainer.samples import runs
from pastcast.trainer.series import Series

POOLED = ""


def training_spikes(values: Array, *, instrument: Array, training: Array) -> Array:
    """One-row spikes among the training rows, judged on those rows alone. All are [row]."""
    spikes = np.zeros(len(values), bool)
    rows = np.flatnonzero(training & np.isfinite(values))
    for own in runs(rows, by=instrument):
        spikes[own] = spike_mask(values[own])
    return spikes


class Scaling:
    """Scales columns with stored scalers. Given training rows, it fits those that it lacks."""

    def __init__(self, series: Series, scalers: Scalers, *, training: Array | None = None) -> None:
        self.series, self.scalers, self.training = series, scalers, training

    def of(self, name: str, values: Array) -> tuple[Array, Array]:
        """The centre and the scale for each row of a column. All are [row]."""
        grid = self.series.grid
        if self.training is not None and name not in self.scalers.columns:
            self.scalers.columns[name] = self._fit(values, self.training)
        fitted = self.scalers.columns[name]
        table = np.array([fitted.get(own, fitted[POOLED]) for own in grid.instruments])
        return table[grid.instrument, 0], table[grid.instrument, 1]

    def scaled(self, name: str, values: Array) -> Array:
        """values [row, 1]"""
        centre, scale = self.of(name, values[:, 0])
        result: Array = (values - centre[:, None]) / scale[:, None]
        return result

    def _fit(self, values: Array, training: Array) -> dict[str, tuple[float, float]]:
        grid = self.series.grid
        spikes = training_spikes(values, instrument=grid.instrument, training=training)
        rows = np.flatnonzero(training & np.isfinite(values) & ~spikes)
        fitted = {POOLED: self._centre_and_scale(values[rows])}
        for own in runs(rows, by=grid.instrument):
            if len(own) >= self.series.plan.window:
                name = grid.instruments[grid.instrument[own[0]]]
                fitted[name] = self._centre_and_scale(values[own])
        return fitted

    def _centre_and_scale(self, values: Array) -> tuple[float, float]:
        if not len(values):
            return 0.0, 1.0
        if np.ptp(values) == 0:
            return float(values[0]), float(abs(values[0])) or 1.0
        if self.series.plan.transform == "minmax":
            return float(values.min()), float(np.ptp(values))
        return float(values.mean()), float(values.std())


def frame(series: Series, scaling: Scaling) -> tuple[Array, Array]:
    """The anchor and the scale of a forecast made at each row, as [row, target].

    A network's output is the change from the anchor, divided by the scale.
    """
    plan = series.plan
    if plan.from_last_value:
        anchor, scale = series.known, series.volatility
    elif plan.transform == "seasonal":
        anchor = series.rolling(series.known, plan.window, "mean")
        swing = series.smoothed(np.abs(series.known - anchor), 4 * plan.window)
        scale = series.positive(swing)
    else:
        fitted = [scaling.of(name, series.known[:, k]) for k, name in enumerate(plan.targets)]
        anchor, scale = (np.column_stack(part) for part in zip(*fitted, strict=True))
    # The browser gets the scale as float32.
    return anchor, scale.astype(np.float32).astype(np.float64)

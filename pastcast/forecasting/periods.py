"""Which period each step ahead belongs to. The browser mirrors this."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.errors import UserError
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.question import CALENDAR_PERIODS

MONTHS = {"1mo": 1, "3mo": 3, "1y": 12}


@dataclass(frozen=True)
class Periods:
    number: Array  # [cohort, step], from 0
    is_whole: Array  # [cohort, step]: whether all of its period lies ahead

    @classmethod
    def of(cls, period: str | int | None, times: Array, clock: Clock) -> Self:
        """times [cohort, step]. A number of steps counts from the latest cohort's first."""
        if period is None:
            return cls(np.zeros(times.shape, int), np.ones(times.shape, bool))
        # With a step more at either end, to see whether a period goes on there.
        before, after = (
            later_times(clock, time=times[:, [end]], steps=np.array(way))
            for end, way in ((0, -1), (-1, 1))
        )
        longer = np.hstack([before, times, after])
        if period in CALENDAR_PERIODS:
            keys = _calendar_keys(str(period), longer, clock)
        else:
            passed = (longer < times[:, 0].max()).sum(axis=1, keepdims=True)
            keys = (np.arange(longer.shape[1]) - passed) // int(period)
        own = keys[:, 1:-1]
        number = np.unique(own, return_inverse=True)[1].reshape(times.shape)
        return cls(number, (own != keys[:, :1]) & (own != keys[:, -1:]))


def _calendar_keys(period: str, times: Array, clock: Clock) -> Array:
    """By the data's own wall clock. Weeks start on Monday."""
    if clock.kind == "steps":
        raise UserError(
            f"These rows have step numbers, and so no {CALENDAR_PERIODS[period]}s. "
            "Give the period as a number of steps."
        )
    wall = clock.local(times.ravel()).to_numpy().reshape(times.shape)
    if period in MONTHS:
        return np.asarray(wall.astype("datetime64[M]").astype(int) // MONTHS[period])
    days = wall.astype("datetime64[D]").astype(int)
    return np.asarray(days if period == "1d" else (days + 3) // 7)

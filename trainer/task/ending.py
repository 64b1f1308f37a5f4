"""Whether a period has ended, by the computer's clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, WEEK
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.timetable import weekday
from pastcast.formats.forecaster import Layout


def local_zone() -> str:
    """A zone that keeps this computer's time for the next year. Python does not know its name."""
    days = [(datetime.now(UTC) + timedelta(days=n)).astimezone() for n in range(366)]

    def fits(name: str) -> bool:
        return all(day.astimezone(ZoneInfo(name)).utcoffset() == day.utcoffset() for day in days)

    return next(filter(fits, ["UTC", *sorted(x for x in available_timezones() if "/" in x)]), "UTC")


@dataclass(frozen=True)
class Present:
    """A moment, as a data set tells time."""

    moment: datetime
    layout: Layout
    zone: str | None  # of times that have none

    @cached_property
    def time(self) -> int:
        clock = self.layout.clock
        stamp = pd.Timestamp(self.moment).tz_convert(self.zone or clock.timezone)
        if self.zone or clock.dates_only:
            stamp = stamp.tz_localize(None)
        return int(stamp.as_unit("us").asm8.view("int64"))

    def has_ended(self, times: Array) -> Array:
        """Whether the period of each row is over. Step numbers say nothing about that."""
        clock = self.layout.clock
        if clock.kind == "steps":
            return np.zeros(len(times), bool)
        if not clock.dates_only:
            return np.asarray(times + clock.step <= self.time)
        # A week or a month may be dated by its last day. In doubt it is, so none passes for live.
        if clock.months or clock.month_days:
            starts_period = np.asarray(clock.stamps(times).day <= 4)
        else:
            starts_period = (weekday(times) == 0) & (clock.step >= WEEK)
            starts_period |= bool(self.layout.reading.step) and clock.step > DAY
        following = later_times(clock, time=times, steps=np.array(1))
        return np.asarray(np.where(starts_period, following, times + DAY) <= self.time)

    def is_outrun(self, times: Array) -> bool:
        """Whether rows go on past tomorrow, as a simulation's do. times: distinct, ascending."""
        if self.layout.clock.kind == "steps":
            return True
        later = times[times > self.time]
        return bool(len(later) > 1 and later[-1] >= (self.time // DAY + 2) * DAY)

    def open_from(self, times: Array, *, busy: Array | None = None) -> int:
        """The first of these times that is still open, or else a time just after them all.

        busy: those with about the usual number of orders. A few booked ahead make no simulation.
        """
        times = np.unique(times)
        is_outrun = self.is_outrun(times if busy is None else busy)
        still_open = times[:0] if is_outrun else times[~self.has_ended(times)]
        return int(still_open[0] if len(still_open) else times[-1] + 1)

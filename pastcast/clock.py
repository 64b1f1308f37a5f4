"""How a data set tells time.

A time is an int64 everywhere: microseconds since 1970 in UTC, or a plain step number.
A bar of a day or longer sits at midnight UTC of its local date.
"""

from datetime import date, datetime
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from pastcast.arrays import Array
from pastcast.errors import UserError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
SPANS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}


class Clock(BaseModel, frozen=True):
    kind: Literal["continuous", "sessions", "steps"]
    step: int  # the usual distance between two rows
    months: int = 0  # calendar months per step, for monthly and longer steps
    timezone: str = "UTC"

    @property
    def dates_only(self) -> bool:
        return self.kind != "steps" and self.step >= DAY

    def stamps(self, times: Array) -> pd.Index:
        """Times as users get them in tables: step numbers, dates, or UTC instants."""
        if self.kind == "steps":
            return pd.Index(times)
        naive = pd.DatetimeIndex(np.asarray(times).astype("datetime64[us]"))
        return naive if self.dates_only else naive.tz_localize("UTC")

    def local(self, times: Array) -> pd.DatetimeIndex:
        """What a wall clock in the data's time zone showed."""
        stamps = self.stamps(times)
        return stamps if self.dates_only else stamps.tz_convert(self.timezone).tz_localize(None)

    def spell(self, time: int) -> str | int:
        """One time as ISO 8601, or as its step number."""
        if self.kind == "steps":
            return int(time)
        stamp = self.stamps(np.array([time]))[0]
        return str((stamp.date() if self.dates_only else stamp).isoformat())

    def parse(self, moment: date | datetime | int, *, setting: str) -> int:
        """A time from the config. One with no offset is in the data's time zone."""
        if isinstance(moment, int) != (self.kind == "steps"):
            wanted = "a step number" if self.kind == "steps" else "a date, such as 2024-01-31"
            raise UserError(f"{setting} is {moment}, but this data needs {wanted}.")
        if isinstance(moment, int):
            return moment
        stamp = pd.Timestamp(moment)
        if self.dates_only:
            stamp = stamp.tz_localize(None)
        elif stamp.tzinfo is None:
            stamp = stamp.tz_localize(self.timezone, ambiguous=True, nonexistent="shift_forward")
        return int(stamp.as_unit("us").asm8.view("int64"))

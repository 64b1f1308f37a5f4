"""How a data set tells time.

A time is an int64 everywhere: microseconds since 1970 in UTC, or a plain step number.
A bar of a day or longer sits at midnight UTC of its local date.
"""

import warnings
from datetime import date, datetime
from functools import lru_cache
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
MONTH = 2_629_746 * SECOND  # on average
LAST_DAY = 31  # of any month
_HOLIDAY_YEARS = (1900, 2100)
SPANS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}


class Clock(BaseModel, frozen=True):
    kind: Literal["continuous", "sessions", "steps"]
    step: int  # the usual distance between two rows
    months: int = 0  # calendar months per step, for monthly and longer steps
    timezone: str = "UTC"
    # The open days, for sessions and for dates that roll. 0 is Monday.
    weekdays: tuple[int, ...] = (0, 1, 2, 3, 4)
    # An exchange or a country in the holidays package, such as XNYS or US, whose holidays close.
    calendar: str | None = None
    # Each unbroken run of bars within a day: the weekday, and the time of its first bar and its
    # last, from midnight in `session_zone`. A session that opens the evening before starts below 0.
    hours: tuple[tuple[int, int, int], ...] = ()
    session_zone: str = "UTC"
    # When slow rows are due. With neither, a time keeps its own day of the month or week.
    month_days: tuple[int, ...] = ()
    due_weekday: int | None = None
    # Where a row goes that is due on a closed day. The last business day is LAST_DAY, preceding.
    roll: Literal["preceding", "following"] | None = None
    # Whether step numbers mostly jump, and so only put the rows in order. None leaves it to them.
    only_orders: bool | None = None

    @property
    def dates_only(self) -> bool:
        return self.kind != "steps" and self.step >= DAY

    def rows_per_year(self) -> int | None:
        """The yearly season of rows that are a week or more apart. None for any other clock."""
        if self.months:
            return 12 // self.months or None
        if self.month_days:
            return 12 * len(self.month_days)
        if self.kind == "steps" or self.step < WEEK:
            return None
        return 52 * WEEK // self.step or None

    def closed_days(self, first_year: int, last_year: int) -> list[int]:
        """The calendar's holidays in these years, both included, as ascending days since 1970."""
        if not self.calendar:
            return []
        years = max(first_year, _HOLIDAY_YEARS[0]), min(last_year, _HOLIDAY_YEARS[1])
        return list(_holidays(self.calendar, *years))

    def stamps(self, times: Array) -> pd.Index:
        """Times as users get them in tables: step numbers, dates, or UTC instants."""
        if self.kind == "steps":
            return pd.Index(times)
        naive = pd.DatetimeIndex(np.asarray(times).astype("datetime64[us]"))
        return naive if self.dates_only else naive.tz_localize("UTC")

    def times(self, stamps: pd.Series) -> Array:
        """The inverse of `stamps` and of `spell`."""
        if self.kind != "steps":
            stamps = pd.to_datetime(stamps, utc=True, format="ISO8601").dt.as_unit("us")
        return np.asarray(stamps.astype("int64"))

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


@lru_cache(maxsize=256)
def _holidays(calendar: str, first_year: int, last_year: int) -> tuple[int, ...]:
    import holidays

    find = holidays.country_holidays if len(calendar) == 2 else holidays.financial_holidays
    try:
        # Lunar calendars warn of the years that they lack.
        with warnings.catch_warnings(action="ignore"):
            dates = find(calendar, years=range(first_year, last_year + 1))
    except NotImplementedError:
        raise UserError(
            f"The installed holidays package lacks the calendar {calendar}. "
            "Run: pip install --upgrade holidays"
        ) from None
    return tuple(sorted((day - date(1970, 1, 1)).days for day in dates))

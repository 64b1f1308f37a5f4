"""Inputs that follow from the time alone, and so are known in advance."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY
from pastcast.errors import UserError
from pastcast.trainer.data.calendar import later_times
from pastcast.trainer.series import Series

Columns = dict[str, Array]  # each [row]


def hour(series: Series) -> Columns:
    local = _local(series)
    return _circle("hour", (local - local.normalize()) / pd.Timedelta(days=1))


def weekday(series: Series) -> Columns:
    return _circle("weekday", _local(series).day_of_week / 7)


def year(series: Series) -> Columns:
    return _circle("year", _local(series).day_of_year / 365.25)


def minute(series: Series) -> Columns:
    """Trading bunches where a longer bar opens."""
    coming = _local(series, steps_ahead=1).minute
    return {f"next row opens {n} minutes": np.asarray(coming % n == 0) for n in (5, 15, 60)}


def month(series: Series) -> Columns:
    """Where in its month the next row lies. Releases and rebalancing keep to such days."""
    coming = _local(series, steps_ahead=1)
    return {
        "first Friday next": np.asarray((coming.day <= 7) & (coming.day_of_week == 4)),
        "new month next": np.asarray(coming.month != _local(series).month),
        **_circle("month", (coming.day - 1) / coming.days_in_month),
    }


def days_ahead(series: Series) -> Columns:
    """The kind of day at the origin, and at the last step forecast."""
    columns = {}
    for when, steps in (("now", 0), ("ahead", series.plan.horizon)):
        local = _local(series, steps_ahead=steps)
        for day, name in ((0, "Monday"), (4, "Friday"), (5, "Saturday"), (6, "Sunday")):
            columns[f"{name} {when}"] = np.asarray(local.day_of_week == day)
        if series.plan.holidays:
            columns[f"holiday {when}"] = _holidays(local, series.plan.holidays)
    return columns


def _local(series: Series, *, steps_ahead: int = 0) -> pd.DatetimeIndex:
    clock = series.grid.clock
    if clock.kind == "steps":
        raise UserError("Time is a step number here. Take the calendar out of forecast.features.")
    if clock.kind == "sessions" and clock.step == DAY and steps_ahead:
        return clock.local(series.grid.time) + pd.offsets.BusinessDay(steps_ahead)
    return clock.local(later_times(clock, time=series.grid.time, steps=np.array(steps_ahead)))


def _circle(name: str, turns: pd.Index) -> Columns:
    angle = 2 * np.pi * np.asarray(turns, float)
    return {f"{name} sine": np.sin(angle), f"{name} cosine": np.cos(angle)}


def _holidays(local: pd.DatetimeIndex, place: str) -> Array:
    import holidays

    country, _, region = place.upper().partition("-")
    try:
        days = holidays.country_holidays(country, region or None, years=set(local.year))
    except NotImplementedError:
        raise UserError(
            f"forecast.holidays: {place!r} is not known. Give an ISO code, such as US or AU-VIC."
        ) from None
    return np.asarray(local.normalize().isin(pd.to_datetime(list(days))))

"""Lays out the times at which a clock expects rows. site/forecaster mirrors it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MONTH, WEEK, Clock

# A timetable reaches this far past the times asked for, which is more than any closure.
MARGIN = 70 * DAY
_ZONED_YEARS = np.array(["0001-01-03", "9999-12-29"], dtype="datetime64[us]")


def weekday(time: Array) -> Array:
    """0 for Monday."""
    return np.asarray((time // DAY + 3) % 7)


def month_number(time: Array) -> Array:
    return np.asarray(time).view("datetime64[us]").astype("datetime64[M]").view("int64")


def month_start(month: Array) -> Array:
    return np.asarray(month).view("datetime64[M]").astype("datetime64[us]").view("int64")


def utc_offset(time: Array, zone: str) -> Array:
    """time: [row]."""
    utc = pd.DatetimeIndex(np.clip(time.view("datetime64[us]"), *_ZONED_YEARS))
    return np.asarray(utc.tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8 - utc.asi8)


def _instants(wall: Array, zone: str) -> Array:
    """A time that clocks repeat or skip takes the offset from before the change."""
    if zone == "UTC":
        return wall
    before, after = (utc_offset(wall + shift, zone) for shift in (-DAY, DAY))
    fits_before, fits_after = (utc_offset(wall - east, zone) == east for east in (before, after))
    return np.asarray(wall - np.where(fits_after & ~fits_before, after, before))


def closed_between(clock: Clock, first: int, last: int) -> Array:
    """The holidays of every year from one time to the other, as days since 1970."""
    years = month_number(np.array([first, last])) // 12 + 1970
    return np.array(clock.closed_days(*years.tolist()), dtype=np.int64)


def due_dates(clock: Clock, first: int, last: int) -> Array:
    """A slow clock's dates in every month or week from one time to the other."""
    if clock.month_days:
        ends = month_number(np.array([first, last]))
        months = np.arange(ends[0], ends[1] + 1)[:, None]
        wanted = month_start(months) + (np.array(clock.month_days) - 1) * DAY
        dates = np.minimum(wanted, month_start(months + 1) - DAY).ravel()
    else:
        days = np.arange(first // DAY, last // DAY + 1) * DAY
        dates = days[weekday(days) == clock.due_weekday]
    if not clock.roll:
        return np.asarray(dates)
    rolled = np.busday_offset(
        (dates // DAY).view("datetime64[D]"),
        0,
        roll=clock.roll,
        weekmask=[day in clock.weekdays for day in range(7)],
        holidays=closed_between(clock, first - MARGIN, last + MARGIN).view("datetime64[D]"),
    )
    # A week that is closed throughout has no date of its own.
    return np.unique(rolled.view("int64") * DAY)


def day_runs(clock: Clock) -> Array:
    """[run, 3], as `Clock.hours`. Without hours, an open day has bars from start to end."""
    last = (DAY - 1) // clock.step * clock.step
    runs = clock.hours or [(day, 0, last) for day in clock.weekdays]
    if clock.step > HOUR:
        # Each such bar keeps to the wall clock when that changes.
        runs = [
            (day, at, at) for day, start, end in runs for at in range(start, end + 1, clock.step)
        ]
    return np.array(sorted(runs), dtype=np.int64)


def is_slow(clock: Clock) -> bool:
    return bool(clock.month_days) or clock.due_weekday is not None


def has_timetable(clock: Clock) -> bool:
    in_sessions = clock.kind == "sessions" and clock.step <= DAY
    return in_sessions or bool(clock.hours) or is_slow(clock)


def stride(clock: Clock) -> int:
    """Places in the timetable per step. Series may differ in the months of their quarters."""
    return clock.months or (1 if clock.due_weekday is None else clock.step // WEEK)


@dataclass(frozen=True)
class Timetable:
    """Runs of rows that are one step apart. A place counts the rows from the first run's start."""

    step: int
    leeway: int  # a row that comes so early is still the one that was due
    starts: Array  # [run]
    places: Array  # [run + 1], of each start, and then the count of all rows

    def place_of(self, time: Array) -> Array:
        """That of the last row due by each time, or of the next if that is nearer and close."""
        run = np.searchsorted(self.starts, time, side="right") - 1
        within = self.places[run] + (time - self.starts[run]) // self.step
        place = np.minimum(within, self.places[run + 1] - 1)
        due = self.starts[run] + (place - self.places[run]) * self.step
        ends_run = place + 1 == self.places[run + 1]
        early = np.where(ends_run, self.starts[run + 1], due + self.step) - time
        return np.asarray(place + ((early <= self.leeway) & (early < time - due)))

    def time_at(self, place: Array) -> Array:
        run = np.searchsorted(self.places, place, side="right") - 1
        return np.asarray(self.starts[run] + (place - self.places[run]) * self.step)


def timetable(clock: Clock, first: int, last: int) -> Timetable:
    """It has rows due before the first time and after the last."""
    first, last = first - MARGIN, last + MARGIN
    if is_slow(clock):
        starts = due_dates(clock, first, last)
        counts = np.ones(len(starts), dtype=np.int64)
    else:
        runs = day_runs(clock)
        monday = 4  # of the days since 1970
        mondays = np.arange((first // DAY - monday) // 7, last // WEEK + 1) * 7 + monday
        days = mondays[:, None] + runs[:, 0]
        is_open = ~np.isin(days, closed_between(clock, first, last))
        zone = "UTC" if clock.dates_only else clock.session_zone if clock.hours else clock.timezone
        starts, ends = (_instants((days * DAY + runs[:, at])[is_open], zone) for at in (1, 2))
        counts = np.maximum((ends - starts) // clock.step + 1, 1)
    leeway = min(clock.step // stride(clock), MONTH) // 3
    return Timetable(clock.step, leeway, starts, np.append(0, np.cumsum(counts)))

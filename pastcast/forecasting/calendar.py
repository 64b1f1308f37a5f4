"""Counts steps on a clock: forward from a time, and between two. site/forecaster mirrors it."""

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, WEEK, Clock
from pastcast.forecasting.timetable import (
    day_runs,
    has_timetable,
    month_number,
    month_start,
    stride,
    timetable,
)

# Japan closed for six trading days in 2019, and China does at its New Year.
LONGEST_HOLIDAY = 7
LONGEST_PAUSE = 4 * HOUR  # within a session; a longer one is a night or an early close


def later_times(clock: Clock, *, time: Array, steps: Array) -> Array:
    """Each time, so many rows on. The two broadcast, and 0 steps give the time itself."""
    time, steps = np.asarray(time, dtype=np.int64), np.asarray(steps, dtype=np.int64)
    if not has_timetable(clock) or not (time.size and steps.any()):
        if clock.months:
            return _months_later(time, steps * clock.months)
        return np.asarray(time + steps * clock.step)
    first, last = int(time.min()), int(time.max())
    reach = int(np.abs(steps).max()) * clock.step
    while True:
        due = timetable(clock, first - reach * bool(steps.min() < 0), last + reach)
        place = due.place_of(time) + steps * stride(clock)
        # The outermost runs may lie in a year whose holidays were not looked up.
        lowest, highest = due.places[np.searchsorted(due.starts, [first - reach, last + reach])]
        if place.max() < highest and (steps.min() >= 0 or place.min() >= lowest):
            return np.where(steps == 0, time, due.time_at(place))
        reach = 2 * reach + WEEK


def _months_later(time: Array, months: Array) -> Array:
    """A month's last day stays its last day."""
    now = month_number(time)
    last_day = month_start(now + months + 1) - DAY
    same_day = np.minimum(month_start(now + months) + time - month_start(now), last_day)
    return np.where(time == month_start(now + 1) - DAY, last_day, same_day)


def absent_rows(clock: Clock, *, series: Array, time: Array) -> Array:
    """How many expected rows have no value between each row and the one before it. All: [row]."""
    absent = np.zeros(len(time), dtype=np.int64)
    gaps = np.diff(time)
    rows = np.flatnonzero((gaps > clock.step) & (np.diff(series) == 0))
    mostly_jump = 2 * len(rows) >= len(time) if clock.only_orders is None else clock.only_orders
    if not len(rows) or (clock.kind == "steps" and mostly_jump):
        return absent
    if not has_timetable(clock):
        absent[rows + 1] = np.rint(gaps[rows] / clock.step) - 1
        return absent
    due = timetable(clock, int(time.min()), int(time.max()))
    places = due.place_of(time[rows + 1]) - due.place_of(time[rows])
    between = np.maximum(np.rint(places / stride(clock)) - 1, 0)
    if clock.kind == "sessions":
        # A short closure may be a holiday that no calendar has. A halt or a pause is a gap.
        day, start, end = day_runs(clock).T
        fullest_day = np.bincount(day, weights=(end - start) // clock.step + 1).max()
        is_pause = (gaps[rows] <= LONGEST_PAUSE) & bool(clock.hours)
        between *= is_pause | (between > LONGEST_HOLIDAY * fullest_day)
    absent[rows + 1] = between
    return absent


def longest_bridged_gap(window: int) -> int:
    """In rows. A longer gap starts a new sequence."""
    return window // 4

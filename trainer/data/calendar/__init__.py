"""Infers a data set's clock.

Array arguments are [row], by series and then time. Only times are read, never values.
"""

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, Clock
from pastcast.forecasting.calendar import longest_bridged_gap as longest_bridged_gap
from pastcast.forecasting.timetable import utc_offset
from pastcast.trainer.data.calendar import due_dates, sessions
from pastcast.trainer.data.calendar.sessions import CLOSED
from pastcast.trainer.data.calendar.words import describe as describe
from pastcast.trainer.data.closures import closed_times
from pastcast.trainer.data.table import distinct_times, series_slices

SHORTEST_DAY = 20 * HOUR  # between daily bars, given clock changes and early closes
_ROUND_STEPS = np.array(
    [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12, 24)]
)


def gaps_within(series: Array, time: Array) -> Array:
    gaps = np.diff(time)
    return np.asarray(gaps[(gaps > 0) & (series[1:] == series[:-1])])


def _with_pauses(series: Array, time: Array, *, over: int, markets: bool) -> list[Array]:
    """The times of each series that has such a gap. Only those can have been closed.

    Other series than markets follow seasons, so they count as closed only when all are.
    """
    if not markets:
        time = distinct_times(time)
        series = np.zeros(len(time), int)
    pauses = (np.diff(time) > over) & (series[1:] == series[:-1])
    return [
        time[rows] for rows in series_slices(series) if pauses[rows.start : rows.stop - 1].any()
    ]


def _commonest(gaps: Array) -> tuple[int, float]:
    values, counts = np.unique(gaps, return_counts=True)
    return int(values[counts.argmax()]), float(counts.max() / len(gaps))


def usual_gap(*, series: Array, time: Array) -> int:
    """The commonest distance between two rows, or 0 where no series has two."""
    gaps = gaps_within(series, time)
    if not len(gaps):
        return 0
    gap, share = _commonest(gaps)
    middle = np.median(gaps) if share < 0.5 else gap
    # A logger's clock drifts around a round step.
    nearest = int(_ROUND_STEPS[np.abs(_ROUND_STEPS - middle).argmin()])
    if share < 0.5 and (np.abs(gaps - nearest) < 0.2 * nearest).mean() > 0.6:
        return nearest
    return gap if share > 0.05 else int(middle)


def numbered_clock(*, series: Array, time: Array, step: int) -> Clock:
    step = step or 1
    jumps = int((gaps_within(series, time) > step).sum())
    return Clock(kind="steps", step=step, only_orders=2 * jumps >= len(time))


def daily_clock(*, series: Array, time: Array, markets: bool, zone: str | None = None) -> Clock:
    """The clock of bars that are a day or more apart."""
    clock = Clock(kind="continuous", step=DAY, timezone=zone or "UTC")
    gaps = gaps_within(series, time)
    if not len(gaps):
        return clock
    gap, share = _commonest(gaps)
    is_even = share > 0.9 and len(gaps) > 3
    middle = gap if share > 0.5 else np.median(gaps)
    if middle >= 28 * DAY and not (is_even and gap % WEEK == 0):
        months, _ = _commonest(np.maximum(np.rint(gaps / MONTH), 1))
        clock = clock.model_copy(update={"step": months * MONTH, "months": months})
        return due_dates.in_month(clock, series=series, time=time, count=1) or clock
    if 9 * DAY <= middle <= 18 * DAY and (gaps % gap != 0).mean() > 0.2:
        count = 2 if middle > 12 * DAY else 3
        within = clock.model_copy(update={"step": 30 // count * DAY})
        if found := due_dates.in_month(within, series=series, time=time, count=count):
            return found
    if gap >= 5 * DAY or (gap > DAY and is_even):
        clock = clock.model_copy(update={"step": gap})
        return due_dates.in_week(clock, series=series, time=time) or clock
    resting = list(filter(_has_rest_days, _with_pauses(series, time, over=DAY, markets=markets)))
    if not resting:
        return clock
    shared = sessions.with_open_days(clock, np.concatenate(resting))
    # Sessions step over absent rows, which would put a series with a shorter week out of step.
    closed = (closed_times(clock, time[rows]) for rows in series_slices(series) if not markets)
    return clock if any(count > 7 - len(shared.weekdays) for count in closed) else shared


def intraday_clock(
    *,
    series: Array,
    time: Array,
    step: int,
    markets: bool,
    zone: str | None = None,
    offset: Array | None = None,
) -> Clock:
    """offset: [row], east of UTC as the file gives it."""
    clock = Clock(kind="continuous", step=step or MINUTE, timezone=zone or "UTC")
    zone = zone or (None if offset is None else sessions.zone_of_offsets(time=time, offset=offset))
    # A closed day is a local one, which may lie across two in UTC.
    east = int(utc_offset(time[-1:], zone)[0]) if zone else 0
    resting = [
        times
        for times in _with_pauses(series, time, over=HOUR, markets=markets)
        if _has_rest_days(times + east) or _has_nights(times, clock.step)
    ]
    if resting:
        return sessions.with_hours(clock, np.concatenate(resting), zone)
    return sessions.on_the_wall_clock(clock, time, zone) if zone and step > HOUR else clock


def _occupancy(time: Array, bucket: int, cycle: int) -> tuple[Array, Array]:
    """For each hour of the day, or day of the week: whether it is closed, and how often it came."""
    buckets = time // bucket
    held = buckets[np.append(True, np.diff(buckets) != 0)]
    # The span, with any long outage cut to a whole number of weeks fewer.
    jumps = np.diff(held, prepend=held[0])
    week = max(WEEK // bucket, 1)
    held = held[0] + np.cumsum(np.where(jumps > 2 * week, week + jumps % week, jumps))
    slot = HOUR if cycle == DAY else DAY
    seen, came = (
        np.bincount(numbers * bucket % cycle // slot, minlength=cycle // slot)
        for numbers in (held, np.arange(held[0], held[-1] + 1))
    )
    share = seen / np.maximum(came, 1)
    return (came > 0) & (share < CLOSED * share.max()), came


def _has_rest_days(time: Array) -> bool:
    closed, came = _occupancy(time, DAY, WEEK)
    saturday = 2  # 1970 began on a Thursday
    return bool(closed[saturday] or (closed & (came >= 3)).any())


def _has_nights(time: Array, step: int) -> bool:
    closed, came = _occupancy(time, max(step, HOUR), DAY)
    return bool((closed & (came >= 2)).any() or closed.sum() >= 12)

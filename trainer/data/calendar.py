"""Infers a data set's step and trading hours, and counts the rows that it lacks.

Array arguments are [row], by instrument and then time. Only times are read, never values.
"""

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MINUTE, SECOND, SPANS, WEEK, Clock
from pastcast.trainer.data.table import Table, series_slices

MONTH = 2_629_746 * SECOND  # on average
SHORTEST_DAY = 20 * HOUR  # between daily bars, given clock changes and early closes
# Japan closed for six trading days in 2019, and China does at its New Year.
LONGEST_HOLIDAY = 7
LONGEST_PAUSE = 4 * HOUR  # within a session; a longer one is a night or an early close
# An hour or a weekday with under this share of the busiest one's rows is closed.
CLOSED = 0.25
_ROUND_STEPS = np.array(
    [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12, 24)]
)


def weekday(time: Array) -> Array:
    """0 for Monday."""
    return np.asarray((time // DAY + 3) % 7)


def month_number(time: Array) -> Array:
    return time.view("datetime64[us]").astype("datetime64[M]").view("int64")


def in_words(span: int) -> str:
    for name, unit in SPANS.items():
        if span % unit == 0:
            return f"{span // unit:,} {name}{'s' * (span != unit)}"
    return f"{span / SECOND:g} seconds"


def describe(clock: Clock) -> str:
    if clock.kind == "steps":
        return f"{clock.step:,}, in step numbers"
    if clock.months:
        return f"{clock.months} month{'s' * (clock.months > 1)}"
    if clock.step > DAY:
        return in_words(clock.step)
    pace = "in trading sessions" if clock.kind == "sessions" else "around the clock"
    return f"{in_words(clock.step)}, {pace}"


def _gaps(instrument: Array, time: Array) -> Array:
    gaps = np.diff(time)
    return np.asarray(gaps[(gaps > 0) & (np.diff(instrument) == 0)])


def _commonest(gaps: Array) -> tuple[int, float]:
    values, counts = np.unique(gaps, return_counts=True)
    return int(values[counts.argmax()]), float(counts.max() / len(gaps))


def usual_gap(*, instrument: Array, time: Array) -> int:
    """The commonest distance between two rows, or 0 where no instrument has two."""
    gaps = _gaps(instrument, time)
    if not len(gaps):
        return 0
    gap, share = _commonest(gaps)
    middle = np.median(gaps) if share < 0.5 else gap
    # A logger's clock drifts around a round step.
    nearest = int(_ROUND_STEPS[np.abs(_ROUND_STEPS - middle).argmin()])
    if share < 0.5 and (np.abs(gaps - nearest) < 0.2 * nearest).mean() > 0.6:
        return nearest
    return gap if share > 0.05 else int(middle)


def daily_clock(*, instrument: Array, time: Array) -> Clock:
    """The clock of bars that are a day or more apart."""
    gaps = _gaps(instrument, time)
    if not len(gaps):
        return Clock(kind="continuous", step=DAY)
    gap, share = _commonest(gaps)
    in_weeks = gap % WEEK == 0 and share > 0.9 and len(gaps) > 3
    if np.median(gaps) >= 28 * DAY and not in_weeks:
        months, _ = _commonest(np.maximum(np.rint(gaps / MONTH), 1))
        return Clock(kind="continuous", step=months * MONTH, months=months)
    if gap >= 5 * DAY or (gap > DAY and share > 0.9 and len(gaps) > 3):
        return Clock(kind="continuous", step=gap)
    rests = any(_has_rest_days(time[rows]) for rows in series_slices(instrument))
    return Clock(kind="sessions" if rests else "continuous", step=DAY)


def intraday_clock(*, instrument: Array, time: Array, step: int) -> Clock:
    step = step or MINUTE
    rests = any(
        _has_rest_days(time[rows]) or _has_nights(time[rows], step)
        for rows in series_slices(instrument)
    )
    return Clock(kind="sessions" if rests else "continuous", step=step)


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


def absent_before(table: Table) -> Array:
    """[row], how many expected rows have no value between each row and the one before it."""
    clock, time = table.clock, table.time
    absent = np.zeros(len(time), dtype=np.int64)
    if clock.kind == "sessions":
        for own in series_slices(table.series):
            absent[own] = _absent_in_sessions(time[own], clock.step)
        return absent
    gaps = np.diff(time)
    rows = np.flatnonzero((gaps > clock.step) & (np.diff(table.series) == 0))
    # Step numbers that mostly jump only put the rows in order.
    if clock.kind != "steps" or 2 * len(rows) < len(time):
        absent[rows + 1] = np.rint(gaps[rows] / clock.step) - 1
    return absent


def _absent_in_sessions(time: Array, step: int) -> Array:
    """Nights, weekends and holidays lack nothing. A long halt and a pause in a session do."""
    absent = np.zeros(len(time), dtype=np.int64)
    days = time // DAY
    trading_days, rows_a_day = np.unique(days, return_counts=True)
    by_weekday = np.bincount(weekday(trading_days * DAY), minlength=7)
    rows = np.flatnonzero(np.diff(time) > step) + 1
    first, last = ((days[at]).astype("datetime64[D]") for at in (rows - 1, rows))
    missed = np.busday_count(first + 1, last, weekmask=by_weekday >= CLOSED * by_weekday.max())
    absent[rows] = np.where(missed > LONGEST_HOLIDAY, missed * int(np.median(rows_a_day)), 0)
    # Unlike a lunch break, a pause had rows on each of the two trading days before.
    pauses = rows[time[rows] - time[rows - 1] <= LONGEST_PAUSE]
    today = np.searchsorted(trading_days, days[pauses])
    counts = []
    for back in (1, 2):
        shift = (days[pauses] - trading_days[np.maximum(today - back, 0)]) * DAY
        after = np.searchsorted(time, time[pauses - 1] - shift, side="right")
        counts.append(np.searchsorted(time, time[pauses] - shift) - after)
    absent[pauses] = np.minimum(*counts)
    return absent


def later_times(clock: Clock, *, time: Array, steps: Array) -> Array:
    """Each time, so many steps on. A month's last day stays its last day."""
    if not clock.months:
        return np.asarray(time + steps * clock.step)

    def month_start(months: Array) -> Array:
        return months.view("datetime64[M]").astype("datetime64[us]").view("int64")

    now = month_number(time)
    then = now + steps * clock.months
    last_day = month_start(then + 1) - DAY
    same_day = np.minimum(month_start(then) + time - month_start(now), last_day)
    return np.where(time == month_start(now + 1) - DAY, last_day, same_day)

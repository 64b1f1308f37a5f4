"""Finds when sessions are open: their weekdays, hours, time zone and holidays."""

import zoneinfo
from collections.abc import Iterator

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MINUTE, WEEK, Clock
from pastcast.forecasting.timetable import closed_between, utc_offset, weekday
from pastcast.trainer.data.calendar import places
from pastcast.trainer.data.table import distinct_times

# An hour or a weekday with under this share of the busiest one's rows is closed.
CLOSED = 0.25
LATEST_DAYS = 60  # with rows; these give the hours
LONGEST_LULL = 10 * MINUTE  # with no trade; a longer one on most days is a break
# One zone for each common rule of changing the clocks.
_CHANGING_ZONES = ("America/New_York", "Europe/London", "Australia/Sydney", "Pacific/Auckland")


def zone_of_offsets(*, time: Array, offset: Array) -> str | None:
    """A zone that had these offsets at these times. Both: [row]."""
    given = np.flatnonzero((offset > -DAY) & (offset < DAY))
    sample = given[np.linspace(0, len(given) - 1, min(len(given), 400)).astype(int)]
    if not offset[sample].any():
        return None

    def zones() -> Iterator[str]:
        yield from places.ZONES
        yield from sorted(name for name in zoneinfo.available_timezones() if "/" in name)

    fitting = (zone for zone in zones() if (utc_offset(time[sample], zone) == offset[sample]).all())
    return next(fitting, None)


def with_open_days(clock: Clock, time: Array) -> Clock:
    days = distinct_times(time) // DAY
    update = {"kind": "sessions", "weekdays": _open_weekdays(days[-250:])}
    return _with_calendar(clock.model_copy(update=update), days)


def on_the_wall_clock(clock: Clock, time: Array, zone: str) -> Clock:
    """Bars of several hours, around the clock, may keep their local times when clocks change."""
    time = distinct_times(time)[-10_000:]
    phase = (time + utc_offset(time, zone)) % clock.step
    if DAY % clock.step or (phase != phase[-1]).mean() > 0.01:
        return clock
    hours = tuple((day, int(phase[-1]), int(phase[-1]) + DAY - clock.step) for day in range(7))
    update = {"hours": hours, "session_zone": zone, "weekdays": tuple(range(7))}
    return clock.model_copy(update=update)


def with_hours(clock: Clock, time: Array, zone: str | None) -> Clock:
    time = distinct_times(time)
    time = time[time > time[-1] - places.COMPARED_DAYS * DAY]
    zone = _steadiest_zone(time, clock.step, zone or "UTC")
    # One look-up for each quarter of an hour is enough, and is quicker than one for each row.
    quarters, counts = np.unique(time // (15 * MINUTE), return_counts=True)
    wall = time + np.repeat(utc_offset(quarters * 15 * MINUTE, zone), counts)
    wall = _without_drift(wall, clock.step)
    dates = distinct_times(wall // DAY)
    latest = distinct_times(wall[wall >= dates[-LATEST_DAYS:][0] * DAY])
    day_start = _day_start(latest, clock.step)
    day = (latest - day_start) // DAY
    weekdays = _open_weekdays(distinct_times(day))
    hours = _hours(day=day, since_midnight=latest - day * DAY, weekdays=weekdays, step=clock.step)
    update = {"kind": "sessions", "weekdays": weekdays, "hours": hours, "session_zone": zone}
    return _with_calendar(
        clock.model_copy(update=update), distinct_times((wall - day_start) // DAY)
    )


def _without_drift(wall: Array, step: int) -> Array:
    """A logger's times scatter around its step, and would each count as a bar of their own."""
    gaps = np.diff(wall)
    gaps = gaps[gaps < 3 * step]
    if 4 * ((gaps % step != 0) & (gaps % (15 * MINUTE) != 0)).sum() <= len(gaps):
        return wall
    midnight = (wall + step // 2) // DAY * DAY
    return np.asarray(midnight + (wall + step // 2 - midnight) // step * step)


def _steadiest_zone(time: Array, step: int, zone: str) -> str:
    """The zone in which sessions open at the same time all year. A file in UTC does not name it."""
    gaps = np.diff(time)
    opens = time[1:][gaps > max(step, HOUR) + step // 2][-1000:]
    if len(opens) < 4:
        return zone

    def spread(candidate: str) -> int:
        """How many pairs of sessions open at the same time of day, negated."""
        wall = opens + utc_offset(opens, candidate)
        return -int((np.bincount(wall % DAY // (30 * MINUTE)) ** 2).sum())

    steadiest = min(_CHANGING_ZONES, key=spread)
    return steadiest if spread(steadiest) < 1.05 * spread(zone) else zone


def _day_start(wall: Array, step: int) -> int:
    """0, or where sessions run past midnight, how long before it the week's first one opens."""
    gaps = np.diff(wall)
    crosses = (np.diff(wall // DAY) == 1) & (gaps <= max(step, LONGEST_LULL))
    if 2 * crosses.sum() < len(distinct_times(wall // DAY)) - 1:
        return 0
    slots = distinct_times(wall % WEEK)
    opening = int(slots[np.diff(slots, prepend=slots[-1] - WEEK).argmax()] % DAY)
    return opening - DAY if opening >= 12 * HOUR else opening


def _open_weekdays(days: Array) -> tuple[int, ...]:
    """days: those with rows, ascending."""
    seen, came = (
        np.bincount(weekday(numbers * DAY), minlength=7)
        for numbers in (days, np.arange(days[0], days[-1] + 1))
    )
    share = seen / np.maximum(came, 1)
    is_open = share >= CLOSED * share.max()
    # Christmas and New Year share a weekday, so two absences do not close a working day.
    is_open[:5] |= came[:5] < (1 if is_open[5:].any() else 3)
    return tuple(np.flatnonzero(is_open).tolist())


def _hours(
    *, day: Array, since_midnight: Array, weekdays: tuple[int, ...], step: int
) -> tuple[tuple[int, int, int], ...]:
    """Both arrays: [row], ascending in time."""

    def usual(times: Array, share: float) -> Array:
        distinct, counts = np.unique(times, return_counts=True)
        return np.asarray(distinct[counts >= share * counts.max()])

    on_any_day = usual(since_midnight, CLOSED)
    # The file may start and end in the middle of a session.
    whole_weekday = np.where((day > day[0]) & (day < day[-1]), weekday(day * DAY), -1)
    hours: list[tuple[int, int, int]] = []
    for open_day in weekdays:
        bars, rows = on_any_day, whole_weekday == open_day
        if rows.any():
            today = usual(since_midnight[rows], 0.5)
            is_near = (bars > today[0] - LONGEST_LULL) & (bars < today[-1] + LONGEST_LULL)
            bars = np.union1d(bars[is_near], today)
        gaps = np.diff(bars)
        breaks = np.flatnonzero((gaps % step != 0) | (gaps > max(step, LONGEST_LULL)))
        hours += [(open_day, int(run[0]), int(run[-1])) for run in np.split(bars, breaks + 1)]
    return tuple(hours)


def _with_calendar(clock: Clock, days: Array) -> Clock:
    """Adds the calendar whose holidays best match the closures. days: those with rows."""
    span = np.arange(max(days[0], days[-1] - places.COMPARED_DAYS), days[-1] + 1)
    expected = span[np.isin(weekday(span * DAY), clock.weekdays)]
    lacking = np.setdiff1d(expected, days)
    # Any one day is a holiday somewhere, so one is enough only for the zone's own exchange.
    local = places.local_exchange(clock)
    if len(lacking) < (1 if local else 2):
        return clock
    best, best_score = clock, 0
    for candidate in places.with_each_calendar(clock):
        closed = closed_between(candidate, int(span[0]) * DAY, int(span[-1]) * DAY)
        explained = int(np.isin(closed, lacking).sum())
        wrong = int(np.isin(closed, expected).sum()) - explained
        needed = max(1 if candidate.calendar == local else 2, 4 * wrong, len(lacking) / 3)
        if explained >= needed and explained - wrong > best_score:
            best, best_score = candidate, explained - wrong
        if best_score >= 0.95 * len(lacking):
            break
    return best

"""Finds the rule that weekly and slower rows keep to. Arrays are [row], by series and then time."""

from itertools import combinations

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, LAST_DAY, WEEK, Clock
from pastcast.forecasting.timetable import (
    MARGIN,
    due_dates,
    month_number,
    month_start,
    weekday,
)
from pastcast.trainer.data.calendar import places
from pastcast.trainer.data.table import distinct_times

KEPT = 0.7  # the share of dates that a rule must explain; holidays move the others
LATEST_DATES = 260
_ROLLS = (None, "preceding", "following")


def in_month(clock: Clock, *, series: Array, time: Array, count: int) -> Clock | None:
    """The clock with `count` days of the month, if the rows keep to any."""
    dates = distinct_times(time)[-LATEST_DATES:]
    seen = np.bincount((dates - month_start(month_number(dates))) // DAY + 1)
    commonest = [day for day in np.argsort(-seen, kind="stable")[:5].tolist() if seen[day]]
    rules: list[dict[str, object]] = [
        {"month_days": tuple(sorted(days)), "roll": roll}
        for roll in _ROLLS
        for days in combinations(dict.fromkeys([LAST_DAY, 1, 15, *commonest]), count)
        if (np.diff(sorted(days)) >= 7).all()
    ]
    if count == 1 and len(dates) > 3:
        # Such as the third Friday, or the last.
        only = (int(np.bincount(weekday(dates)).argmax()),)
        rolls = dict.fromkeys([1, 8, 15, 22], "following") | {LAST_DAY: "preceding"}
        rules += [{"month_days": (x,), "roll": roll, "weekdays": only} for x, roll in rolls.items()]
    return _best([clock.model_copy(update=rule) for rule in rules], series, time, dates)


def in_week(clock: Clock, *, series: Array, time: Array) -> Clock | None:
    """The clock with a day of the week, if holidays move some rows off it."""
    dates = distinct_times(time)[-LATEST_DATES:]
    seen = np.bincount(weekday(dates), minlength=7)
    if clock.step % WEEK or seen.max() == len(dates):
        return None
    usual = int(seen.argmax())
    rules = [{"due_weekday": usual, "roll": roll} for roll in _ROLLS]
    return _best([clock.model_copy(update=rule) for rule in rules], series, time, dates)


def _is_due(clock: Clock, time: Array) -> Array:
    due = due_dates(clock, int(time.min()) - MARGIN, int(time.max()) + MARGIN)
    return np.asarray(due[np.searchsorted(due, time)] == time)


def _best(clocks: list[Clock], series: Array, time: Array, dates: Array) -> Clock | None:
    """The first that explains the most dates, unless a series keeps to other ones."""

    def misses(clock: Clock) -> int:
        return int((~_is_due(clock, dates)).sum())

    best = min(clocks, key=misses)
    missed = misses(best)
    if missed > (1 - KEPT) * len(dates):
        return None
    rows, kept = np.bincount(series), np.bincount(series, weights=_is_due(best, time))
    if ((rows > 3) & (kept < rows / 2)).any():
        return None
    # One moved date is a holiday somewhere, and so proves nothing.
    if missed < 2:
        return best
    rolls = [best.roll] if best.roll else _ROLLS[1:]
    for plain in places.with_each_calendar(best):
        for clock in (plain.model_copy(update={"roll": roll}) for roll in rolls):
            count = misses(clock)
            if count <= missed // 3 and count < misses(best):
                best = clock
            if not count:
                return best
    return best

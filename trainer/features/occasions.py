"""What may have an effect: holidays, the days around them, and days of the month or the year.

There are hundreds, so each must first show itself in what a regression without it misses.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, Clock
from pastcast.forecasting.public_holidays import ANY, holidays_around
from pastcast.forecasting.rows import row_values
from pastcast.formats.history import History
from pastcast.trainer.features.calendar import holidays_held
from pastcast.trainer.features.expressions import Expression, calendar, graph_of, holiday
from pastcast.trainer.features.regression import Term

# The log likelihood ratio that an occasion needs. The less likely its kind, the more.
HOLIDAY, BESIDE, NEARBY, DAY_OF_MONTH, DATE, WHOLE_WEEK = 2.0, 5.0, 7.0, 9.0, 10.5, 14.0
HALF_KEPT = 4.0  # with that much evidence, half of an effect is used
FEWEST_MONTHS = 3
MOST_CHOSEN = 24  # at a time
TAILS = 4  # the degrees of freedom of Student's t
FAINT = 0.05  # of the usual weight: a date with less, as in a stock-out, says nothing
NO_SALE = 0.05
SMALLEST_NOISE = 0.003  # as a log, or in scales


@dataclass(frozen=True)
class Occasions:
    """Those of some rows. All rows of one date count as one, since they miss together."""

    clock: Clock
    history: History
    rows: Array
    points: Array  # [row]: a number for its point of the season
    place: str | None
    monthly: bool  # whether to try days of the month and of the year

    def chosen(self, misses: Array, weights: Array, *, relative: bool) -> list[Term]:
        """The strongest first. misses and weights are [row]."""
        totals = np.bincount(self._date, weights)
        seen = np.flatnonzero(totals > FAINT * np.average(totals, weights=totals))
        by_date = pd.Series(np.bincount(self._date, misses * weights)[seen] / totals[seen])
        if relative:  # as a log, but for a date with no sale
            by_date = np.log((1 + by_date + NO_SALE) / (1 + NO_SALE))
        around = 31 if self.clock.step <= DAY else 7
        left = (by_date - by_date.rolling(around, center=True, min_periods=1).median()).to_numpy()
        noise = max(1.2 * float(np.quantile(np.abs(left), 0.6)), SMALLEST_NOISE)
        falls = {node: values[seen] for node, values in self._falls.items()}
        chosen: list[Term] = []
        while len(chosen) < MOST_CHOSEN:
            surprise = _Surprise(np.sort(np.abs(left)), noise)
            found = {node: surprise.evidence(left, values) for node, values in falls.items()}
            falls = {node: falls[node] for node in found if found[node][0] > self._needs[node]}
            if not falls:
                break
            best = max(falls, key=lambda node: found[node][0] - self._needs[node])
            effect, at = found[best][1], falls[best] != 0
            before, left = left, left - effect * falls.pop(best)
            # What was seen once may have been the weather.
            evidence = max(surprise.by_t(before[at]).sum() - surprise.by_t(left[at]).sum(), 0)
            chosen.append(Term(best, abs(effect), evidence**3 / (evidence**3 + HALF_KEPT**3)))
        return chosen

    @cached_property
    def _local(self) -> pd.DatetimeIndex:
        return self.clock.local(self.history.time[self.rows])

    @cached_property
    def _date(self) -> Array:
        """[row], numbered in order."""
        return np.unique(self._local.normalize().asi8, return_inverse=True)[1]

    @cached_property
    def _needs(self) -> dict[Expression, float]:
        """Each candidate, with the evidence that it needs."""
        needs: dict[Expression, float] = {}
        for name in holidays_around(self.place, self._local) if self.place else ():
            needs |= _around_holiday(self.clock, str(self.place), name)
        months = (self._local.max() - self._local.min()).days / 30
        if self.monthly and months >= FEWEST_MONTHS:
            needs |= _in_weeks() if self.clock.step > DAY else _in_the_month()
        if self.monthly and self.clock.step <= DAY and months > 12:
            needs |= _in_the_year()
        return needs

    @cached_property
    def _falls(self) -> dict[Expression, Array]:
        """Each candidate at each date, less what is usual at that point of the season.

        The season has taken Easter for April's own, so it shows when it falls in March.
        """
        firsts = np.unique(self._date, return_index=True)[1]
        order, nodes = np.argsort(firsts), [node.id for node in self._needs]
        dates, points = self.history.take(self.rows[firsts[order]]), self.points[firsts]
        found = row_values(dates, self.clock, graph_of(self._needs), nodes)
        table, counts = np.array(found, float)[:, np.argsort(order)], np.bincount(points).clip(1)
        falls = (x - np.round(np.bincount(points, x) / counts)[points] for x in table)
        return dict(zip(self._needs, falls, strict=True))

    def __bool__(self) -> bool:
        return bool(self._needs)


@dataclass(frozen=True)
class _Surprise:
    """How unlikely a miss is: by Student's t, but no more so than the misses themselves show."""

    sizes: Array  # of all misses, ascending
    noise: float

    def by_t(self, misses: Array) -> Array:
        return np.asarray((TAILS + 1) / 2 * np.log1p((misses / self.noise) ** 2 / TAILS))

    def of(self, misses: Array) -> float:
        as_large = len(self.sizes) - np.searchsorted(self.sizes, np.abs(misses))
        by_rank = np.log(len(self.sizes) / as_large.clip(1))
        return float(np.minimum(self.by_t(misses), by_rank).sum())

    def evidence(self, misses: Array, falls: Array) -> tuple[float, float]:
        """The log likelihood ratio for an occasion's effect, and that effect. Both are [date]."""
        if not len(at := np.flatnonzero(falls)):
            return 0, 0
        misses, falls = misses[at], falls[at]
        ordered = np.sort(misses / falls)
        effect = float(ordered[len(at) // 2] + ordered[(len(at) - 1) // 2]) / 2
        return self.of(misses) - self.of(misses - effect * falls), effect


def _around_holiday(clock: Clock, place: str, name: str) -> Iterator[tuple[Expression, float]]:
    if "observed" in name and clock.step > DAY:  # the row holds the holiday itself too
        return
    yield from ((held, HOLIDAY) for held in holidays_held(clock, place, name))
    if name == ANY and clock.step <= DAY:
        # One changes little at a weekend, and people take the day between it and a weekend off.
        weekday = calendar("weekday")
        for day, offset in ((5, 0), (6, 0), (0, 1), (4, -1)):
            yield weekday.equals(day) * holiday(place, days=(offset, offset)), HOLIDAY
    if clock.months or "observed" in name:
        return
    days = max(clock.step // DAY, 1)
    if days > 1:
        spans = {(days, 2 * days - 1): NEARBY, (1 - 2 * days, -days): NEARBY}
    else:
        spans = {(n, n): BESIDE if abs(n) == 1 else NEARBY for n in (1, -1, 2, -2, 3, -3)}
        spans |= {(1, 7): WHOLE_WEEK, (-7, -1): WHOLE_WEEK}
    yield from ((holiday(place, name=name, days=span), need) for span, need in spans.items())


@cache
def _in_the_month() -> dict[Expression, float]:
    day, weekday = calendar("day"), calendar("weekday")
    left = calendar("days-in-month") - day
    plain = [day.equals(n) for n in range(1, 32)] + [left.equals(n) for n in range(3)]
    # What is due at a weekend is paid on the Friday before, or on the Monday after.
    works, early, late = weekday < 5, 2 * weekday.equals(4), 2 * weekday.equals(0)
    rolled = [works * (left - early < 1)]
    rolled += [works * (day < n + 1) * (day + early > n - 1) for n in range(3, 29)]
    rolled += [works * (day > n - 1) * (day - late < n + 1) for n in range(1, 27)]
    # The first Monday, the last Friday and so on.
    first, last = (weekday + n - n % 7 for n in (day - 1, left))
    rolled += [first.equals(n) for n in range(28)] + [last.equals(n) for n in range(7)]
    needs = dict.fromkeys(plain, DAY_OF_MONTH) | dict.fromkeys(rolled, DAY_OF_MONTH + 1)
    return needs | dict.fromkeys([day < 6, day < 11, left < 5, day > 24, day > 25], 2 * WHOLE_WEEK)


@cache
def _in_the_year() -> dict[Expression, float]:
    date = calendar("month") * 100 + calendar("day")
    codes = (100 * day.month + day.day for day in pd.date_range("2024", periods=366))
    return dict.fromkeys(map(date.equals, codes), DATE)


def _in_weeks() -> dict[Expression, float]:
    """The weeks that start up to six days before a day of the month."""
    day, length = calendar("day"), calendar("days-in-month")
    due = [*range(28), length - 1, length - 2]
    return dict.fromkeys(((n - day) % length < 7 for n in due), DAY_OF_MONTH)

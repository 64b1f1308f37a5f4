"""When orders usually come, which tells a quiet time from one that no file has reached."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, WEEK
from pastcast.formats.history import History
from pastcast.formats.intake import COUNT, FIRST, LAST, TIME
from pastcast.trainer.data.reading.resampling import PERIODS_COMPARED
from pastcast.trainer.task.orders.cells import Cells

WEEKS_COMPARED, MOST_SLOTS = 8, 5000
NEARLY_ALWAYS, FEWEST_ALIKE = 0.9, 4
# A series that nearly always has orders, and has had none for longer, is not just reporting late.
LATEST_REPORT = 10  # periods
# The usual count of rows from which having none is no chance: for whole periods, and for a part of
# one, as there is between any two files.
MANY_IN_PERIODS, MANY_IN_A_PART = 3, 8
LONG_PART = 0.4  # of a period, where nothing is known of when orders come

Hole = tuple[int, int]  # the times just before a stretch that no file has reached, and just after


def with_traffic(traffic: pd.DataFrame | None, times: Array, *, step: int) -> pd.DataFrame:
    """`Tallies.traffic` after rows at these times. The same rows again change nothing."""
    width = DAY if step > DAY else min(step, HOUR)
    slots = pd.Series(times).groupby(times // width).agg(["min", "max", "size"])
    slots = pd.concat([traffic, slots.set_axis([FIRST, LAST, COUNT], axis=1)], ignore_index=True)
    rules = {FIRST: "min", LAST: "max", COUNT: "max"}
    slots = slots.groupby(slots[FIRST].to_numpy() // width).agg(rules)
    since = slots[LAST].max() - max((WEEKS_COMPARED + 1) * WEEK, (PERIODS_COMPARED + 1) * step)
    return slots[slots[LAST] > since][-MOST_SLOTS:].reset_index(drop=True)


def without(holes: list[Hole], first: int, last: int) -> list[Hole]:
    """What is left of some holes once a file has reached from one time to another."""
    before = [(start, min(end, first)) for start, end in holes if start < first]
    return sorted([*before, *((max(start, last), end) for start, end in holes if end > last)])


@dataclass(frozen=True, eq=False)
class Traffic:
    """The orders of all series together."""

    cells: Cells
    stored: pd.DataFrame  # cells
    slots: pd.DataFrame | None  # `Tallies.traffic`

    def missing_in(self, after: int, before: int) -> list[int]:
        """The periods that lack orders, if those between two times have not arrived."""
        cells, step = self.cells, self.cells.layout.clock.step
        opening, closing = cells.period_of(np.array([after, before])).tolist()
        end, periods = int(cells.end_of(np.array([opening]))[0]), cells.between(opening, closing)
        is_missed = len(periods) and self._are_expected(
            end, closing, many=MANY_IN_PERIODS, unknown=True
        )
        found: list[int] = periods.tolist() if is_missed else []
        parts = {opening: (after, min(before, end + 1)), closing: (max(after, closing - 1), before)}
        for period, (start, stop) in parts.items() if cells.layout.reading.step else ():
            is_long = self.slots is None and stop - start > LONG_PART * step
            if is_long or self._are_expected(start, stop, many=MANY_IN_A_PART, unknown=False):
                found.append(period)
        return found

    def _are_expected(self, after: int, before: int, *, many: int, unknown: bool) -> bool:
        """Whether the same stretch of earlier weeks, or else days, had many rows or steady ones.

        `unknown` is the answer where too few of those are stored.
        """
        first, last, counts = (self._all[name].to_numpy() for name in (FIRST, LAST, COUNT))
        so_far = np.append(0, counts.cumsum())
        for cycle in (WEEK, DAY) if len(first) else ():
            shifts = cycle * (np.arange(WEEKS_COMPARED) + max(-((after + 1 - before) // cycle), 1))
            shifts = shifts[(after + 1 - shifts >= first[0]) & (after - shifts < last[-1])]
            if len(shifts) >= 3:
                low = np.searchsorted(first, after - shifts, side="right")
                usual = np.maximum(so_far[np.searchsorted(last, before - shifts)] - so_far[low], 0)
                return bool(np.median(usual) >= many or usual.mean() > 4 * usual.std())
        return unknown

    @cached_property
    def _all(self) -> pd.DataFrame:
        """The slots, and before them whole periods."""
        counts = self.stored.groupby(TIME)[COUNT].sum()
        starts = counts.index.to_numpy()
        periods = pd.DataFrame(
            {FIRST: starts, LAST: self.cells.end_of(starts), COUNT: counts.to_numpy()}
        )
        if self.slots is None:
            return periods
        return pd.concat([periods[periods[LAST] < self.slots[FIRST].min()], self.slots])


@dataclass(frozen=True)
class Habits:
    """When each series had a value other than 0, by the day of the week or the hour of the day."""

    history: History
    targets: list[str]
    step: int

    def expect_orders(self, series: Array, time: Array) -> Array:
        """Whether a series nearly always has some, but for times like this one if it shuts then."""
        rows, sold = self._counts
        is_shut = (sold == 0) & (rows >= FEWEST_ALIKE)
        is_busy = sold.sum(axis=1) >= NEARLY_ALWAYS * np.maximum((rows * ~is_shut).sum(axis=1), 1)
        is_known = series < len(rows)
        series = np.where(is_known, series, 0)
        return np.asarray(is_known & is_busy[series] & ~is_shut[series, self._phase(time)])

    def late_from(self) -> dict[str, int]:
        """By series that may only be reporting late, the first of its latest zeros."""
        history, ends = self.history, self.history.last_rows
        rows = np.maximum(ends[:, None] - np.arange(LATEST_REPORT + 1), history.start[ends, None])
        zeros = np.all([history.columns[x][rows] == 0 for x in self.targets], axis=0).argmin(axis=1)
        series, first = history.series[ends], history.time[ends - np.maximum(zeros - 1, 0)]
        is_late = (zeros > 0) & self.expect_orders(series, first)
        return {
            history.names[n]: int(x) for n, x in zip(series[is_late], first[is_late], strict=True)
        }

    def _phase(self, time: Array) -> Array:
        if self.step > DAY:
            return np.zeros(len(time), int)
        return np.asarray(time // DAY % 7 if self.step == DAY else time // HOUR % 24)

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        """[series, phase]: the rows, and those with a value other than 0."""
        history, size = self.history, len(self.history.names) * 24
        rows = np.flatnonzero(history.observed.any(axis=1))
        sold = np.any([history.columns[name][rows] != 0 for name in self.targets], axis=0)
        place = history.series[rows] * 24 + self._phase(history.time[rows])
        everyone, sellers = (np.bincount(x, minlength=size) for x in (place, place[sold]))
        return everyone.reshape(-1, 24), sellers.reshape(-1, 24)

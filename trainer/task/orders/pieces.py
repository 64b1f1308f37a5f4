"""The rows that a file of orders makes, together with the orders of earlier files."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.intake import BREAK, COUNT, FIRST, LAST, SERIES, TIME, Intake, Tallies
from pastcast.trainer.data.reading.absent import with_zeros
from pastcast.trainer.data.reading.resampling import unfinished
from pastcast.trainer.data.reading.rows import are_bars
from pastcast.trainer.data.table import RowsAhead, Table
from pastcast.trainer.task.ending import Present
from pastcast.trainer.task.orders import traffic
from pastcast.trainer.task.orders.cells import KEY, Cells, among
from pastcast.trainer.task.orders.overlap import Overlap

# What becomes of a file's orders. It is doubtful where they could be added or replace others.
Action = Literal["add", "replace", "skip", "doubtful"]
Wish = Literal["add", "replace"] | None  # of the user, for a doubtful file


@dataclass(frozen=True, eq=False)
class Pieces:
    """A file's orders, and those of earlier files. Without a `history`, the file stands alone."""

    entries: Table
    layout: Layout
    history: History | None = None
    stored: Tallies | None = None
    intake: Intake = field(default_factory=Intake)
    present: Present | None = None
    given_before: bool = False
    wish: Wish = None

    @cached_property
    def names(self) -> list[str]:
        """The history's series first, so that they keep their numbers."""
        waiting = self.stored.cells[SERIES].unique() if self.stored else ()
        known = self.history.names if self.history else []
        return list(dict.fromkeys([*known, *waiting, *self.entries.series_names]))

    @cached_property
    def action(self) -> Action:
        overlap = self.overlap
        if not len(overlap.stored):
            return "replace"
        if self.given_before and self.wish != "replace":
            mine = overlap.stored[SERIES].isin(overlap.orders[SERIES])
            is_behind = (overlap.lacking & mine & (overlap.stored[LAST] >= overlap.span[0])).any()
            return "skip" if is_behind else "replace"
        if overlap.repeats:
            return "replace"
        if overlap.follows and not self.too_early.any():
            return "add"
        if self.wish or overlap.covers:
            return self.wish or "replace"
        if not self.too_early.any() and (overlap.within < 0).all():
            return "add"
        # Where a row is its period's value, only the rows that a file leaves out are in doubt.
        is_clear = not self.layout.is_aggregated and not (overlap.lacking & overlap.spanned).any()
        return "replace" if is_clear and not self.too_early.any() else "doubtful"

    @cached_property
    def overlap(self) -> Overlap:
        orders = self._file[self._file[self.layout.targets].notna().any(axis=1)]
        rows = self._rows
        if self.layout.absent_is_zero:
            rows = rows[rows[self.layout.targets].fillna(0).any(axis=1)]
        if self.stored:
            cells = self.stored.cells
            cells = cells.assign(**{SERIES: pd.Index(self.names).get_indexer(cells[SERIES])})
            rows = pd.concat([cells[list(rows)], rows[~among(rows, cells)]])
        return Overlap(self._cells, orders, rows.reset_index(drop=True))

    @cached_property
    def too_early(self) -> Array:
        """[order]: whether its period is one of those that are no longer stored."""
        orders, first = self.overlap.orders, self._rows.groupby(SERIES)[TIME].min()
        if self.history and len(self.history.began):
            first = first[first > self.history.began[first.index]]
        return np.asarray(orders[TIME] < orders[SERIES].map(first))

    @property
    def is_older(self) -> bool:
        """Whether it ends before the stored orders do, and adds none to them."""
        overlap = self.overlap
        adds = (overlap.within < 0) & (overlap.orders[TIME] >= self._first_kept)
        return self.action == "replace" and overlap.ends_early and not adds.any()

    @cached_property
    def totals(self) -> Table:
        """The periods in which the file has orders, open ones too, with all their orders."""
        return self._as_table(self._totals[among(self._totals, self.overlap.orders)])

    @property
    def table(self) -> Table:
        """All the rows of every series, as they now stand."""
        return self._as_table(*self._rows_and_plan)

    @property
    def own_table(self) -> Table:
        """Those of the file's series."""
        rows, plan = (x[x[SERIES].isin(self._file[SERIES])] for x in self._rows_and_plan)
        return self._as_table(rows, plan)

    @cached_property
    def _rows_and_plan(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        rows, totals = self._rows, self._totals
        changed = pd.concat([self._orders[KEY], self._erased[KEY]])
        totals = totals[among(totals, changed) | ~among(totals, rows)]
        known = pd.concat([rows[~among(rows, changed)], totals]).sort_values(KEY)
        if self.layout.absent_is_zero:
            known = self._with_zeros(known)
        is_held = self._is_held(known) & ~among(known, rows)
        is_held &= not is_held.all()
        plan = pd.concat(
            [totals[among(totals, known[is_held])], self._cells.combined(self._empty, [*KEY])]
        )
        known = known[~is_held]
        plan = plan[plan[TIME] > plan[SERIES].map(known.groupby(SERIES)[TIME].max())]
        return known, plan.groupby(KEY, as_index=False).last()

    @cached_property
    def tallies(self) -> Tallies | None:
        """None where each row is a period's value, since the history then has all there is."""
        if not self.layout.is_aggregated:
            return None
        cells = self._cells.compacted(self._all_cells)
        names = pd.Index(self.names).take(cells[SERIES])
        return Tallies(cells.assign(**{SERIES: names}), self._traffic)

    @cached_property
    def holes(self) -> list[traffic.Hole]:
        """The stretches in which orders are to be expected, and that no file has reached."""
        stored, (first, last) = self.overlap.stored, self.overlap.span
        if self.action == "skip" or not len(stored) or are_bars(self.entries):
            return self.intake.holes
        holes = [*self.intake.holes, (int(stored[LAST].max()), first)]
        holes = [hole for hole in holes if max(hole[0], self._first_kept) < hole[1]]
        return [hole for hole in traffic.without(holes, first, last) if self._missing([hole])]

    @cached_property
    def open_from(self) -> dict[str, int]:
        """By series, the first period that may get more orders."""
        before = self.intake.open_from
        if self.given_before:  # it says no more for being read later
            return before
        cells, last = self._all_cells, self.overlap.orders[TIME].max()
        start = int(last) + 1
        if self.present:
            counts = cells[cells[TIME] <= last].groupby(TIME)[COUNT].sum()
            periods = np.append(counts.index, self._cells.between(counts.index[0], last))
            busy = counts.index[counts >= counts.median() / 2].to_numpy()
            start = self.present.open_from(periods, busy=busy)
        start = min(start, self._unfinished.get("last", start))
        numbers = np.arange(len(self.names))
        is_reached = ~self._expect_orders(numbers, np.full(len(numbers), last))
        is_reached[self.overlap.orders[SERIES].unique()] = True
        is_reached[cells[SERIES][cells[TIME] == last].unique()] = True
        # Only a file that reaches the latest period can show that one to be open after all.
        starts = np.fmax(self._was_open, start) if last < cells[TIME].max() else start
        starts = np.broadcast_to(starts, len(numbers))
        return before | {self.names[n]: int(starts[n]) for n in numbers[is_reached]}

    @cached_property
    def _was_open(self) -> Array:
        """[series]: `open_from` before this file. NaN for a new one."""
        ends = self.history.last_times if self.history else {}
        starts = {name: time + 1 for name, time in ends.items()} | self.intake.open_from
        return np.array([starts.get(name, np.nan) for name in self.names], float)

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.entries, self.layout)

    @cached_property
    def _file(self) -> pd.DataFrame:
        return self._cells.of_file(pd.Index(self.names).get_indexer(self.entries.series_names))

    @cached_property
    def _empty(self) -> pd.DataFrame:
        """The file's rows with no target value, such as its plan."""
        empty = self._file[self._file[self.layout.targets].isna().all(axis=1)]
        return empty[:0] if self.action == "skip" else empty

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """The history's."""
        return self._cells.of_history(self.history) if self.history else self._file[:0]

    @property
    def _first_kept(self) -> float:
        return float(self._rows[TIME].min())

    @cached_property
    def _orders(self) -> pd.DataFrame:
        """Those of the file that are taken."""
        overlap, orders = self.overlap, self.overlap.orders
        if self.action == "add":
            return orders
        if self.action == "skip":
            return orders[:0]
        return orders[~np.append(overlap.cut, False)[overlap.within]]

    @cached_property
    def _erased(self) -> pd.DataFrame:
        """The stored cells that they replace."""
        overlap, stored = self.overlap, self.overlap.stored
        if self.action in ("add", "skip") or not len(stored):
            return stored[:0]
        own_end = stored[SERIES].map(overlap.orders.groupby(SERIES)[TIME].max())
        is_spanned = overlap.spanned
        if overlap.covers:
            is_pending = ~among(stored, self._rows)
            is_spanned = own_end.notna() & ((stored[FIRST] <= overlap.span[1]) | is_pending)
            is_spanned &= stored[LAST] >= overlap.span[0]
        is_expected = self._expect_orders(stored[SERIES].to_numpy(), stored[TIME].to_numpy())
        may_be_late = is_expected & (stored[TIME] > own_end) & (stored[FIRST] <= overlap.span[1])
        return stored[is_spanned & ~overlap.cut & ~may_be_late]

    @cached_property
    def _all_cells(self) -> pd.DataFrame:
        return pd.concat([self.overlap.stored.drop(self._erased.index), self._orders])

    @cached_property
    def _totals(self) -> pd.DataFrame:
        beside = self._empty[among(self._empty, self._orders)]
        return self._cells.combined(pd.concat([self._all_cells, beside]), [*KEY])

    @cached_property
    def _traffic(self) -> pd.DataFrame:
        before = self.stored.traffic if self.stored else None
        times = self.overlap.orders[FIRST].to_numpy()
        if before is not None and self.action == "replace" and self.overlap.covers:
            before = before[before[LAST] < times.min()]
        return traffic.with_traffic(before, times, step=self.layout.clock.step)

    @cached_property
    def _unfinished(self) -> dict[str, int]:
        """The file's `first` period, if it starts unusually late, and its `last` likewise."""
        if not self.layout.reading.step:
            return {}
        times = self.overlap.orders[FIRST].to_numpy()
        known = self._traffic[[FIRST, LAST]].to_numpy().ravel() if self.history else times[:0]
        known = known[known <= self._cells.end_of(self._cells.period_of(times.max(keepdims=True)))]
        return unfinished(self.layout.clock, np.append(known, times))

    @cached_property
    def _usual(self) -> traffic.Traffic:
        slots = self.stored.traffic if self.stored else None
        return traffic.Traffic(self._cells, self.overlap.stored, slots)

    def _missing(self, holes: list[traffic.Hole]) -> list[int]:
        return [period for hole in holes for period in self._usual.missing_in(*hole)]

    def _is_held(self, rows: pd.DataFrame) -> Array:
        """Whether each is only a part of its period's orders."""
        is_held = rows[TIME].isin(self._missing(self.holes))
        is_summed = self._cells.rules[self.layout.targets[0]] == "sum"
        if is_summed:
            starts = pd.Series(self.open_from).reindex(self.names).to_numpy()
            is_held |= rows[TIME] >= starts[rows[SERIES]]
        start = self.overlap.orders[TIME].min()
        if self.too_early.any() and self.history and start > self.history.began.min():
            is_held |= rows[TIME] == start
        elif is_summed and not start >= self._first_kept:
            is_held |= rows[TIME] == self._unfinished.get("first")
        return np.asarray(is_held)

    def _with_zeros(self, known: pd.DataFrame) -> pd.DataFrame:
        """A 0 for each period that a file has reached, and in which a series has no orders."""
        count, empty = len(known), self._empty[~among(self._empty, known)]
        cells = pd.concat([known, empty], ignore_index=True)
        table = replace(
            self.entries,
            series=cells[SERIES].to_numpy(),
            time=cells[TIME].to_numpy(),
            columns=cells[list(self._cells.rules)],
            sequence=None,
            entries=self.entries,
        )
        table, order = with_zeros(table, np.arange(count), empty=np.arange(count, len(cells)))
        rows = table.columns.assign(**{SERIES: table.series, TIME: table.time}).take(order)
        is_zero = order >= count
        if BREAK in rows:
            rows[BREAK] *= ~is_zero
        is_kept = ~is_zero
        is_kept[is_zero] = self._is_reached(rows[is_zero]) | among(rows[is_zero], self._erased)
        return rows[is_kept]

    def _is_reached(self, absent: pd.DataFrame) -> Array:
        if self.action == "skip":
            return np.zeros(len(absent), bool)
        orders, series, time = self.overlap.orders, absent[SERIES].to_numpy(), absent[TIME]
        start, end = orders[TIME].min(), orders[TIME].max()
        since = np.fmin(self._was_open, start)[series]
        is_spanned = (time >= since) | time.isin(self._missing(self.intake.holes))
        own_end = absent[SERIES].map(orders.groupby(SERIES)[TIME].max())
        has_stopped = end - own_end > traffic.LATEST_REPORT * self.layout.clock.step
        is_own = (time >= start) & ((time < own_end) | has_stopped)
        waits = self._expect_orders(series, time.to_numpy()) & ~is_own
        return np.asarray(is_spanned & (time <= end) & ~waits)

    @cached_property
    def _habits(self) -> traffic.Habits | None:
        targets, step = self.layout.targets, self.layout.clock.step
        return traffic.Habits(self.history, targets, step) if self.history else None

    def _expect_orders(self, series: Array, time: Array) -> Array:
        if self._habits:
            return self._habits.expect_orders(series, time)
        return np.zeros(len(series), bool)

    def _as_table(self, rows: pd.DataFrame, plan: pd.DataFrame | None = None) -> Table:
        numbers, columns = np.unique(rows[SERIES]), list(self.entries.columns)

        def parts(cells: pd.DataFrame) -> tuple[Array, Array, pd.DataFrame]:
            series = np.searchsorted(numbers, cells[SERIES])
            return series, cells[TIME].to_numpy(), cells[columns].reset_index(drop=True)

        series, time, values = parts(rows)
        return replace(
            self.entries,
            series_names=list(pd.Index(self.names).take(numbers)),
            series=series,
            time=time,
            columns=values,
            sequence=rows[BREAK].to_numpy(int).cumsum() if BREAK in rows else None,
            ahead=RowsAhead(*parts(plan)) if plan is not None and len(plan) else None,
        )

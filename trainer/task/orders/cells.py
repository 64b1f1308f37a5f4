"""Rows and their aggregates in one form, so that either can be added to the other.

A cell stands for some rows of one series and period. `formats/intake.py` names its columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY
from pastcast.forecasting.calendar import later_times
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.intake import BREAK, COUNT, FIRST, LAST, SERIES, TIME
from pastcast.trainer.data.reading import resampling
from pastcast.trainer.data.table import Table

KEY = [SERIES, TIME]


@dataclass(frozen=True)
class Cells:
    """Makes and combines the cells of files like one."""

    entries: Table
    layout: Layout

    def period_of(self, time: Array) -> Array:
        has_step = self.layout.reading.step
        return resampling.period_starts(self.layout.clock, time) if has_step else time

    def end_of(self, periods: Array) -> Array:
        """The last time that a row of each can have."""
        clock = self.layout.clock
        if not self.layout.reading.step:
            return periods
        if clock.months:
            return later_times(clock, time=periods, steps=np.array(1)) - 1
        return np.asarray(periods + clock.step - 1)

    def between(self, first: int, last: int) -> Array:
        """The periods after one and before another."""
        steps = np.arange(1, (last - first) // self.layout.clock.step + 2)
        periods = later_times(self.layout.clock, time=np.array(first), steps=steps)
        return np.asarray(periods[periods < last])

    def are_untallied(self, cells: pd.DataFrame) -> Array:
        """Whether nothing is known of where in its period each one's rows lie."""
        ends = self.end_of(cells[TIME].to_numpy())
        return np.asarray((cells[LAST] == ends) & (cells[TIME] < ends))

    def of_file(self, numbers: Array) -> pd.DataFrame:
        """A cell for each row. numbers: [series of the file], what each is to be numbered."""
        entries, time = self.entries, self.entries.time
        places = {SERIES: numbers[entries.series], TIME: self.period_of(time)}
        cells = entries.columns.assign(**places, **{FIRST: time, LAST: time, COUNT: 1})
        return self._with_breaks(cells, entries.sequence)

    def of_history(self, history: History) -> pd.DataFrame:
        """A cell for each row with a value. Its rows may have lain anywhere in the period."""
        rows = np.flatnonzero(history.observed.any(axis=1))
        time = history.time[rows]
        cells = pd.DataFrame({name: history.columns[name][rows] for name in self.entries.columns})
        cells[self.layout.targets] = cells[self.layout.targets].where(history.observed[rows])
        places = {SERIES: history.series[rows].astype(np.int64), TIME: time}
        cells = cells.assign(**places, **{FIRST: time, LAST: self.end_of(time), COUNT: 1})
        return self._with_breaks(cells, history.sequence[rows])

    def combined(self, cells: pd.DataFrame, by: list[str | pd.Series]) -> pd.DataFrame:
        """A cell for each group, in order."""
        group = cells.groupby(by).ngroup().to_numpy()
        order = np.lexsort((cells[LAST], group))
        cells, group = cells.take(order).reset_index(drop=True), group[order]
        if not len(cells) or group[-1] == len(cells) - 1:
            return cells
        places = dict.fromkeys([*KEY, FIRST], "min") | {LAST: "max", COUNT: "sum"}
        values = resampling.aggregated(
            cells, group, self.rules, categories=self.layout.categories, counts=cells[COUNT]
        )
        return values.join(cells.groupby(group).agg(places))

    def compacted(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A cell for each period, but for each day of the latest, which a file may start within."""
        cells = cells[~among(cells, cells[self.are_untallied(cells)])].reset_index(drop=True)
        is_latest = (cells[TIME] == cells[TIME].max()) & (self.layout.clock.step > DAY)
        return self.combined(cells, [*KEY, cells[FIRST] // DAY * is_latest])

    @cached_property
    def rules(self) -> dict[str, str]:
        rules = resampling.column_rules(self.entries, self.layout.reading.aggregate or "last")
        breaks = {} if self.entries.sequence is None else {BREAK: "max"}
        return {name: rules[name] for name in self.entries.columns} | breaks

    def _with_breaks(self, cells: pd.DataFrame, sequence: Array | None) -> pd.DataFrame:
        if self.entries.sequence is None or sequence is None:
            return cells
        changes = np.diff(sequence, prepend=sequence[:1]) != 0
        return cells.assign(**{BREAK: 1.0 * (changes & (cells[SERIES].diff() == 0))})


def among(cells: pd.DataFrame, others: pd.DataFrame) -> Array:
    """[cell]: whether any of the others has its series and period."""
    found = cells[KEY].merge(others[KEY].drop_duplicates(), how="left", indicator=True)
    return np.asarray(found["_merge"] == "both")

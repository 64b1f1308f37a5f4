"""A user's data as it was read."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.forecasting.calendar import absent_rows
from pastcast.formats.audit import Finding
from pastcast.formats.dependence import Labels
from pastcast.formats.file_layout import FileLayout

# As NumPy's NaT: a time that could not be read, or an offset that the file does not give.
NONE = np.iinfo(np.int64).min
NO_OFFSET = np.broadcast_to(np.int64(NONE), 1)


class BadCells(NamedTuple):
    """The cells of a column that count as empty, though they hold something."""

    column: str
    cells: int
    row: int  # the first
    example: str = ""  # of text that is no number, with its place in the file; none for a code


@dataclass(frozen=True)
class RowsAhead:
    """The file's rows after each series' last target value, by series and then time."""

    series: Array  # [row]
    time: Array  # [row]
    columns: pd.DataFrame  # as the table's


@dataclass(frozen=True)
class Table:
    """A row for each series and distinct time at which a target has a value, in that order.

    Label columns (`data.lookahead`) are the exception: a row whose label is empty stays.
    """

    clock: Clock
    series_names: list[str]
    series: Array  # [row], an index into series_names
    time: Array  # [row]
    # Every numeric column, in float64, with NaN where empty.
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    targets: list[str] = field(default_factory=list)
    # From open, high, low, close and volume to a column. Prices match the close's adjustment.
    roles: dict[str, str] = field(default_factory=dict)
    weight: Array | None = None  # [row]; 0 where ineligible
    sequence: Array | None = None  # [row]; changes where the user's sequence column does
    choices: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # By index into series_names, the times of rows with no target value, up to its last value.
    empty_times: dict[int, Array] = field(default_factory=dict)
    # The columns that could be the target, where it was only a guess.
    candidates: list[str] = field(default_factory=list)
    # The columns whose cells, joined by a space, name the series. Empty where files name them.
    series_columns: list[str] = field(default_factory=list)
    labels: Labels = field(default_factory=dict)  # of each column that has one value a series
    # The columns that hold the time, and data.sequence, data.weight and data.eligible by setting.
    time_columns: list[str] = field(default_factory=list)
    setting_columns: dict[str, str] = field(default_factory=dict)
    # The columns of data.known and data.static, as the file spells them.
    known: list[str] = field(default_factory=list)
    static: list[str] = field(default_factory=list)
    # The columns of data.rivals, each of which holds someone's forecast of its row.
    rivals: list[str] = field(default_factory=list)
    # For each known or static column that holds text, its sorted values, which `columns` indexes.
    categories: dict[str, list[str]] = field(default_factory=dict)
    text_columns: list[str] = field(default_factory=list)  # the others, which are not read
    ahead: RowsAhead | None = None  # None where the file has no such row
    # Where rows were aggregated or zeros added: the file's own rows before that, empty ones too,
    # in order. A later file may add to them.
    entries: "Table | None" = None
    has_zone: bool = True  # False where neither the times nor the settings give a zone or offset
    file_layout: FileLayout | None = None  # None where the files of a folder differ in it
    are_labels: bool = False  # whether the targets are, by data.lookahead
    # Until the rows are regularised: each time's offset from UTC, and what is yet to be reported.
    offset: Array = field(default_factory=lambda: NO_OFFSET)  # [row], or one for all
    bad_cells: list[BadCells] = field(default_factory=list)
    blank_columns: list[str] = field(default_factory=list)

    @cached_property
    def has_value(self) -> Array:
        """[row]: whether it holds a target, or beside labels, anything."""
        needed = self.columns if self.are_labels else self.columns[self.targets]
        return np.asarray(needed.notna().any(axis=1))

    def noting(self, *choices: str) -> Self:
        return replace(self, choices=[*self.choices, *choices])

    def finding(self, findings: list[Finding]) -> Self:
        return replace(self, findings=self.findings + findings)

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first time and the last."""
        return int(self.time.min()), int(self.time.max())

    @property
    def absent_before(self) -> Array:
        """[row]: how many expected rows have no value between each row and the one before it."""
        return absent_rows(self.clock, series=self.series, time=self.time)

    @property
    def declared_labels(self) -> Labels:
        """Of the columns that name the series or are static. No others are stored or published."""
        return {x: self.labels[x] for x in (*self.series_columns, *self.static) if x in self.labels}

    @property
    def is_market(self) -> bool:
        return "close" in self.roles

    def take(self, rows: Array) -> Self:
        if len(rows) == len(self.time) and (rows[1:] > rows[:-1]).all():
            return replace(self, columns=self.columns.copy(deep=False))  # a tidy file needs no copy
        return replace(
            self,
            series=self.series[rows],
            time=self.time[rows],
            offset=taken(self.offset, rows),
            columns=self.columns.iloc[rows].reset_index(drop=True),
            weight=None if self.weight is None else self.weight[rows],
            sequence=None if self.sequence is None else self.sequence[rows],
        )

    def before(self, end: int) -> "Table":
        """The table as it stood before the time `end`. Later rows give only their plan."""
        kept = self.time < end
        if kept.all():
            return self
        return replace(
            self.take(np.flatnonzero(kept)),
            empty_times={index: times[times < end] for index, times in self.empty_times.items()},
            findings=[],
            ahead=RowsAhead(self.series[~kept], self.time[~kept], self.columns[~kept][self.known]),
        )


Rows = Table


def taken(values: Array, rows: Array) -> Array:
    """`values[rows]`, at no cost where one value is broadcast over all rows."""
    return np.broadcast_to(values[:1], len(rows)) if values.strides == (0,) else values[rows]


def distinct_times(time: Array) -> Array:
    """As `np.unique`, whose hashing is fifty times slower on times that are nearly in order."""
    ordered = np.sort(time, kind="stable")
    is_new = np.ones(len(ordered), dtype=bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered if is_new.all() else ordered[is_new]


def quantiles(values: Array, shares: list[float]) -> Array:
    """As `np.quantile`, which takes ten times as long on one short series. values: no NaN."""
    places = np.multiply(shares, len(values) - 1)
    return np.asarray(np.interp(places, np.arange(len(values)), np.sort(values)))


def series_slices(series: Array) -> list[slice]:
    """The rows of each series. series: [row], ascending."""
    edges = [0, *(np.flatnonzero(series[1:] != series[:-1]) + 1).tolist(), len(series)]
    return [slice(start, stop) for start, stop in pairwise(edges)]

"""Evenly spaced rows of some series, with the states that stand for the rows before them."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.files import TRAIN_AGAIN, load_arrays, save_arrays
from pastcast.memory import release_memory

_BY_ROW = ("series", "time", "sequence", "observed", "filled", "ahead")
_OTHERS = ("began", "state_rows")
_BY_NAME = ("columns", "given", "states")
# Features take up to a kilobyte a row. Past both limits, they are computed for a part at a time.
MANY_SERIES, MANY_ROWS = 1000, 1_500_000
ROWS_IN_A_PART, MOST_THREADS = 100_000, 4

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class History:
    """What forecasts are made from, by series and then time.

    A model reads it only through the causal operations of `formats/features.py`.
    """

    names: list[str]
    series: Array  # [row], an index into names
    time: Array  # [row]
    # [row], ascending. Rows are one step apart while it stays the same: a new series, a long gap
    # or a boundary of the user's starts another.
    sequence: Array
    # Each [row], filled forward within a sequence, so NaN only before its first value there.
    columns: dict[str, Array]
    observed: Array  # [row, target]; False where the value was filled or is NaN
    filled: Array  # [row]; True where the file has no such row
    # [row]; True for the horizon's rows after a series' end. Only known and static columns have
    # values there, and a known one is NaN where the file's plan has none.
    ahead: Array
    # [name]: the time at which each series began, where earlier rows have been left out.
    began: Array = field(default_factory=lambda: np.empty(0, np.int64))
    given: dict[str, Array] = field(default_factory=dict)  # row nodes that need no computing
    state_rows: Array = field(default_factory=lambda: np.empty(0, np.int64))  # ascending
    # The state before each of those rows: [state] by decay node, [state, unit] by state key.
    states: dict[str, Array] = field(default_factory=dict)
    # For some series of a larger history: that, and their rows in it. It is never stored.
    whole: "tuple[History, Array] | None" = None

    @cached_property
    def start(self) -> Array:
        """[row]: the first row of its sequence."""
        is_first = np.diff(self.sequence, prepend=-1) != 0
        return np.maximum.accumulate(np.arange(len(is_first), dtype=np.int32) * is_first)

    @cached_property
    def position(self) -> Array:
        """[row]: how many rows of its sequence precede it."""
        return np.asarray(np.arange(len(self.time), dtype=np.int32) - self.start)

    @cached_property
    def last_rows(self) -> Array:
        """The last row of each series that has any, the rows ahead aside."""
        ends = np.append((self.series[1:] != self.series[:-1]) | self.ahead[1:], True)
        return np.flatnonzero(ends[: len(self.ahead)] & ~self.ahead)

    @property
    def last_times(self) -> dict[str, int]:
        return {self.names[self.series[row]]: int(self.time[row]) for row in self.last_rows}

    def by_name(self, values: Mapping[str, float], default: float, series: Array) -> Array:
        """For each of some ascending series. A part has every name, so it looks up only its own."""
        first, last = series[[0, -1]] if len(series) else (0, 0)
        table = [values.get(name, default) for name in self.names[first : last + 1]]
        return np.asarray(np.array(table)[series - first])

    def rows_at(self, series: Array, time: Array) -> Array:
        """-1 where a series has no row at that time. A bisection, which copies no column."""
        numbers = np.arange(len(self.names) + 1, dtype=self.series.dtype)
        edges = np.searchsorted(self.series, numbers)
        low, end = edges[series.clip(0)], edges[series + 1]
        high = end
        while (is_open := low < high).any():
            middle = (low + high) // 2
            is_later = is_open & (self.time.take(middle, mode="clip") < time)
            low, high = np.where(is_later, middle + 1, low), np.where(is_later, high, middle)
        return np.where((low < end) & (self.time.take(low, mode="clip") == time), low, -1)

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What was computed from these rows, so that models share the work."""
        return {}

    def take(self, rows: Array) -> Self:
        """Some ascending rows, with the states that lie among them."""
        kept = np.isin(self.state_rows, rows)
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in _BY_ROW},
            columns={name: values[rows] for name, values in self.columns.items()},
            given={node: values[rows] for node, values in self.given.items()},
            state_rows=np.searchsorted(rows, self.state_rows[kept]),
            states={key: values[kept] for key, values in self.states.items()},
            whole=None,
        )

    def part(self, rows: Array) -> Self:
        """All the rows of some series. What is taken across series still sees the others."""
        return self if len(rows) == len(self.time) else replace(self.take(rows), whole=(self, rows))

    @property
    def is_large(self) -> bool:
        """Whether its features would not fit in memory at once."""
        return not self.whole and len(self.last_rows) > MANY_SERIES and len(self.time) > MANY_ROWS

    @cached_property
    def parts(self) -> list[range]:
        """The rows of as many whole series as can be worked on at once. A few are one part."""
        firsts = self.series[:: ROWS_IN_A_PART if self.is_large else len(self.time)]
        edges = [*np.unique(np.searchsorted(self.series, firsts)).tolist(), len(self.time)]
        return list(starmap(range, pairwise(edges)))

    def by_parts(self, compute: Callable[[Self, Array], Result], rows: Array) -> list[Result]:
        """For each part that has some of these ascending rows, a function of it and of them."""

        def on_part(part: range) -> Result:
            inside = rows[slice(*np.searchsorted(rows, [part.start, part.stop]))]
            return compute(self.part(np.arange(part.start, part.stop)), inside - part.start)

        which = np.searchsorted([part.stop for part in self.parts], rows, side="right")
        due = [self.parts[number] for number in np.unique(which)] or self.parts[:1]
        if len(due) == 1:
            return [on_part(due[0])]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            results = list(pool.map(on_part, due))
        release_memory()
        return results

    def save(self, path: Path) -> None:
        arrays = {name: np.asarray(getattr(self, name)) for name in (*_BY_ROW, *_OTHERS, "names")}
        for part in _BY_NAME:
            # Names are the user's text, so arrays go by position.
            arrays[part] = np.array(list(getattr(self, part)), str)
            arrays |= {f"{part}-{n}": table for n, table in enumerate(getattr(self, part).values())}
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path, *, fix: str = TRAIN_AGAIN) -> Self:
        arrays = load_arrays(path, fix=fix)
        parts: dict[str, Any] = {name: arrays[name] for name in (*_BY_ROW, *_OTHERS)}
        for part in _BY_NAME:
            parts[part] = {
                name: arrays[f"{part}-{n}"] for n, name in enumerate(arrays[part].tolist())
            }
        return cls(names=arrays["names"].tolist(), **parts)

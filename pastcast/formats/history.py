"""Evenly spaced rows of some series, with the states that stand for the rows before them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.files import TRAIN_AGAIN, load_arrays, save_arrays

_BY_ROW = ("series", "time", "sequence", "observed", "filled", "ahead")
_OTHERS = ("began", "state_rows")
_BY_NAME = ("columns", "given", "states")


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

    @cached_property
    def start(self) -> Array:
        """[row]: the first row of its sequence."""
        return np.asarray(np.searchsorted(self.sequence, self.sequence))

    @cached_property
    def position(self) -> Array:
        """[row]: how many rows of its sequence precede it."""
        return np.asarray(np.arange(len(self.time)) - self.start)

    @cached_property
    def last_rows(self) -> Array:
        """The last row of each series that has any, the rows ahead aside."""
        rows = np.flatnonzero(~self.ahead)
        return np.asarray(rows[np.diff(self.series[rows], append=-1) != 0])

    @property
    def last_times(self) -> dict[str, int]:
        return {self.names[self.series[row]]: int(self.time[row]) for row in self.last_rows}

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
        )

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

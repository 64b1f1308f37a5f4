"""A table's cells before they are read, and ways to look at a column of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa

from pastcast.arrays import Array
from pastcast.config.loading import DATA_SUFFIXES

# Named in full, since what `str` means depends on the version of pandas. No text is ever NA.
TEXT = pd.StringDtype("pyarrow")
SUFFIXES = DATA_SUFFIXES | {".pq", ".xlsm", ".xls"}
MANY_ROWS = 20_000
LONGEST_VALUE = 200  # in characters; a longer cell is prose
_MARKS = r"""
    . .. ... .... … : - -- --- – — − · / ? * ** *** () x na n/a n.a. n.a <na> nan -nan nat null
    none nil nd n/d n.d. k.a. n/e n.v. n.b. missing \n (x) (d) (s) (na) [c] [x] [z] #n/a #na #nv
    #n/d #n/b #div/0! #value! #wert! #ref! #num! #name?
"""
MISSING = frozenset(["", "#n/a n/a", ". . .", *_MARKS.split()])


@dataclass(frozen=True)
class Sheet:
    file: str  # its name, with no folder
    cells: pd.DataFrame  # text, or typed where the format has types; indexed by line number
    separator: str = ""
    one_of_many: bool = False
    advice: str = ""  # what a refusal adds, where the file may have been taken for what it is not
    choices: list[str] = field(default_factory=list)
    # The columns of the time and of the series, where the table's shape settles them.
    time: list[str] | None = None
    series: list[str] | None = None

    @property
    def name(self) -> str:
        """`BRK.B` for `BRK.B.csv.gz`."""
        name = PurePath(self.file)
        while name.suffix.lower() in SUFFIXES:
            name = PurePath(name.stem)
        return name.name


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def as_text(column: pd.Series) -> pd.Series:
    """Stripped, with "" for an empty cell and `2024` for the number 2024.0."""
    text = column.astype(TEXT).fillna("").str.strip()
    return text if is_text(column) else text.str.removesuffix(".0")


def joined_text(cells: pd.DataFrame, separator: str = " ") -> pd.Series:
    texts = (as_text(column).str.removesuffix(".0") for _, column in cells.items())
    return reduce(lambda one, other: one + separator + other, texts).str.strip()


def without_mark(number: float) -> str:
    """`1023e-3` for 1.023, which reads the same whatever the decimal mark of the text around it."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def matches(cells: pd.DataFrame, pattern: str) -> Array:
    """[row, column]: whether a cell's text has the pattern in it."""
    found = [as_text(column).str.contains(pattern).to_numpy(bool) for _, column in cells.items()]
    return np.array(found, dtype=bool).reshape(cells.shape[::-1]).T


def rows_matching(cells: pd.DataFrame, pattern: str) -> Array:
    """[row]. The first column settles most rows, which spares a look at hundreds more."""
    found = np.asarray(matches(cells.iloc[:, :1], pattern).any(axis=1))
    if not found.all():
        found[~found] = matches(cells.iloc[~found, 1:], pattern).any(axis=1)
    return found


def spread(column: pd.Series, size: int) -> pd.Series:
    """So many cells from all over a column, in order. Every column gives the same rows."""
    if len(column) <= size:
        return column
    # Not at a fixed stride, which could meet only one series of a long table.
    rows = np.sort(np.random.default_rng(0).choice(len(column), size, replace=False))
    if not is_text(column) or len(column) < MANY_ROWS:
        return column.iloc[rows]
    # One by one, since Arrow's `take` first joins all of a column's chunks.
    text = pa.array(column)
    cells = [text[row].as_py() for row in rows.tolist()]
    return pd.Series(cells, column.index[rows], TEXT, column.name)


def sample_of(column: pd.Series, size: int = 300) -> list[str]:
    """The text of cells from all over a column, with none that marks a missing value."""
    some = spread(column, size)
    texts = map(str.strip, pa.array(some if is_text(some) else as_text(some)).to_pylist())
    cells = [cell for cell in texts if cell.lower() not in MISSING]
    if 4 * len(cells) < size < len(column):  # a sparse column
        cells = spread((text := as_text(column))[~text.str.lower().isin(MISSING)], size).tolist()
    return [cell[:LONGEST_VALUE] for cell in cells]


def mostly(column: pd.Series, test: Callable[[str], object], share: float = 0.5) -> bool:
    return share_of(sample_of(column, 30), test) > share


def share_of(cells: list[str], test: Callable[[str], object]) -> float:
    return len(list(filter(test, cells))) / max(len(cells), 1)


def is_too_many(count: int, total: int) -> bool:
    """A few bad cells are named and left out. More suggest that the reading is wrong."""
    return count > max(3, total // 50) or count == total

"""Finds the table among the first rows of a file: its header, its tickers, its first row."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.cells import (
    LONGEST_VALUE,
    MISSING,
    TEXT,
    Sheet,
    as_text,
    is_text,
)
from pastcast.trainer.data.reading.dates import looks_like_date
from pastcast.trainer.data.reading.limits import check_width
from pastcast.trainer.data.reading.numbers import looks_like_number
from pastcast.trainer.data.reading.reshaping.shapes import header_run

HEAD_ROWS = 200
LONG_TABLE = 10  # rows; a shorter one beside it is a summary
Row = list[str]


class NoTableError(UserError):
    def __init__(self) -> None:
        super().__init__(
            "It has no rows of data that hold both a time and a number. A table needs those two "
            "columns, separated by commas, semicolons, tabs or spaces."
        )


@dataclass(frozen=True)
class Place:
    start: int  # the index of the first row of data
    header: Row  # blank where the file names no column
    tickers: Row | None = None  # for each column, under a header of several rows


def cell_kind(cell: str) -> str:
    if len(cell) > LONGEST_VALUE:
        return "text"
    if cell.strip().casefold() in MISSING:
        return "empty"
    if looks_like_number(cell):
        return "number"
    return "date" if looks_like_date(cell) else "text"


def find_header(rows: list[Row]) -> Place:
    """Reads the first rows of a file, with their cells stripped."""
    check_width(max(map(len, rows), default=0))
    kinds = [[cell_kind(cell) for cell in row] for row in rows]
    if (across := _header_of_times(rows, kinds)) is not None:
        return Place(across + 1, rows[across])
    table = _main_table(rows, kinds)
    place = _within(rows[table], kinds[table])
    return replace(place, start=table.start + place.start)


def _has_values(kinds: Row) -> bool:
    return len(kinds) > 1 and ("number" in kinds or "date" in kinds)


def _heads(kinds: Row, below: Row) -> bool:
    """Whether a row is all words, and has them above the values of the row below."""
    over = [kind for kind, under in zip(kinds, below, strict=False) if under in ("number", "date")]
    return not _has_values(kinds) and kinds.count("text") > 1 and over[-1:] == ["text"]


def _main_table(rows: list[Row], kinds: list[Row]) -> slice:
    """Dates of the export, totals or other tables may stand above it."""

    def goes_on(above: int, below: int) -> bool:
        """A note or the same header again may stand between two rows of one table."""
        between = (at for at in range(above + 1, below) if rows[at] not in rows[:at])
        is_alike = kinds[above] == kinds[below] and "number" in kinds[above]
        return is_alike or not any(_heads(kinds[at], kinds[below]) for at in between)

    valued = [index for index, row in enumerate(kinds) if _has_values(row)]
    starts = [above + 1 for above, below in pairwise(valued) if not goes_on(above, below)]

    def claim(table: slice) -> tuple[float, ...]:
        """The first long table that is over time. Of short ones, the longest, and then the last."""
        values = list(filter(_has_values, kinds[table]))
        is_dated = 2 * sum("date" in row and "number" in row for row in values) >= len(values)
        is_named = any(map(_names_time, rows[table]))
        if len(values) >= LONG_TABLE:
            return True, is_named or is_dated, any(_heads(row, values[0]) for row in kinds[table])
        return False, is_named and is_dated, is_dated, len(values), table.start

    return max((slice(*ends) for ends in pairwise([0, *starts, len(rows)])), key=claim)


def _names_time(row: Row) -> bool:
    return any(names.key_of(cell) in names.WHEN | names.STEP for cell in row)


def _within(rows: list[Row], kinds: list[Row]) -> Place:
    first = _first_dated_row(kinds)
    filled = max(len(row) - row.count("empty") for row in kinds[first : first + 5])
    headers = [
        index for index in range(first) if _could_be_header(rows[index], kinds[index], filled)
    ]
    if not headers:
        lengths = Counter(len(row) for row in rows[first:] if len(row) > 1)
        return Place(first, [""] * lengths.most_common(1)[0][0])
    known = {index: names.count_known(rows[index]) for index in headers}
    best = max(headers, key=lambda index: (known[index], kinds[index].count("text"), index))
    header = rows[best]
    tickers = _ticker_row(rows[max(best - 1, 0) : min(best + 2, first)], header)
    if tickers:
        header = _spread(header)
        # Under the tickers, pandas writes the name of the time column in a row of its own.
        below = rows[first - 1]
        header[0] = below[0] if below and not any(below[1:]) else ""
    # A row of numbers whose time is mistyped still belongs to the table.
    start = first
    while start - 1 > best and "number" in kinds[start - 1] and not tickers:
        start -= 1
    return Place(start, header, tickers)


def _header_of_times(rows: list[Row], kinds: list[Row]) -> int | None:
    """A header of years or dates looks like the first row of data."""
    width = max(map(len, rows), default=0)
    for index, row in enumerate(rows):
        if _heads_numbers(row, kinds[index], below=kinds[index + 1 : index + 8]):
            return index
        is_header = names.count_known(row) and 2 * sum(map(bool, row)) > width
        if is_header or kinds[index].count("number") > 2:
            break
    return None


def _heads_numbers(row: Row, kinds: Row, *, below: list[Row]) -> bool:
    if not (run := header_run(row)) or run.kind not in ("date", "number"):
        return False
    others = {kind for at, kind in enumerate(kinds) if at not in run.labels}
    under = {one[at] for one in below for at in run.labels if at < len(one)}
    labels = list(run.labels.values())
    is_ordered = run.kind == "number" or "date" in kinds or sorted(labels) in (labels, labels[::-1])
    return is_ordered and others <= {"text", "empty"} and "number" in under and "date" not in under


def _first_dated_row(kinds: list[Row]) -> int:
    """The first row with a time in the column where most rows have one."""
    rows = list(filter(_has_values, kinds))
    if not rows:
        raise NoTableError
    counts = Counter(cell for row in rows for cell in enumerate(row) if cell[1] != "text")
    dated = [cell for cell in counts if cell[1] == "date" and 2 * counts[cell] >= len(rows)]
    numbered = [cell for cell in counts if cell[1] == "number"]
    column, kind = max(dated or numbered or counts, key=lambda cell: (counts[cell], -cell[0]))
    return next(
        at for at, row in enumerate(kinds) if row[1:] and row[column : column + 1] == [kind]
    )


def _could_be_header(row: Row, kinds: Row, filled: int) -> bool:
    named = len(kinds) - kinds.count("empty")
    if len(row) < 2 or 2 * named < filled:
        return False
    # Futures may be named `Mar 2024`.
    return names.key_of(row[0]) in names.WHEN or not ("date" in kinds or kinds[0] == "number")


def _spread(row: Row) -> Row:
    """Repeats each name over the blanks that a spreadsheet's merged cell leaves."""
    spread = row[:2]
    for cell in row[2:]:
        spread.append(cell or spread[-1])
    return spread


def _ticker_row(neighbours: list[Row], header: Row) -> Row | None:
    """The row beside the header that says whose close, high and low each column is."""
    for row in ((row + [""] * len(header))[: len(header)] for row in neighbours):
        tickers = _spread(["", *row[1:]])
        pairs = [pair for pair in zip(_spread(header), tickers, strict=True) if pair[1]]
        if row == header or not pairs or len(set(pairs)) < len(pairs):
            continue
        is_labelled = names.key_of(row[0]) in names.INSTRUMENT and len(set(tickers)) == 2
        if is_labelled or min(Counter(field for field, _ in pairs).values()) > 1:
            return tickers
    return None


def under_header(file: str, cells: pd.DataFrame, place: Place) -> Sheet:
    """Names the columns, ends the table where another starts, and gives each ticker its rows."""
    choices = []
    if others := _other_tables(cells, place.header):
        cells = cells[cells.index < others[0]]
        choices = [f"The file has several tables. Those from line {others[0]} on are not read."]
    if place.tickers:
        cells = stack_tickers(cells, fields=place.header, tickers=place.tickers)
    else:
        cells = cells.set_axis(names.unique_names(place.header), axis="columns")
    return Sheet(file, cells, advice="".join(f" {x}" for x in choices), choices=choices)


def _other_tables(cells: pd.DataFrame, header: Row) -> list[int]:
    """The lines of the headers further down. One may repeat the first, as in two downloads."""

    def row_at(row: int) -> tuple[Row, Row]:
        text = list(as_text(cells.iloc[row]))
        return text, list(map(cell_kind, text))

    # Only the few rows that have no digit in a column of dates or numbers are looked at.
    first, usual = row_at(0) if len(cells) else ([], [])
    if not (numbered := [at for at, cell in enumerate(first) if re.match(r"-?\d", cell)]):
        return []
    column = cells.iloc[:, numbered[0]]
    is_odd = ~column.between("-", ":") if is_text(column) else column.isna()
    own, lines = list(map(names.key_of, header)), []
    for row in np.flatnonzero(is_odd.to_numpy(bool)[:-1])[:HEAD_ROWS]:
        (above, _), (text, kinds), (_, below) = map(row_at, (row - 1, row, row + 1))
        is_apart = cells.index[row - 1] < cells.index[row] - 1 or not any(above[1:])
        is_same = all(names.key_of(cell) in ("", key) for cell, key in zip(text, own, strict=False))
        is_note = not _names_time(text) and (below == usual or not is_apart)
        if is_same or is_note or not _heads(kinds, below):
            continue
        is_long = len(cells) - row > LONG_TABLE
        if below[0] == "date" or (is_long and ("date" in below or _names_time(text))):
            raise UserError(
                f"Line {cells.index[row]} starts a table with other columns. Of several tables "
                "over time, keep one in the file."
            )
        lines.append(cells.index[row])
    return lines


def stack_tickers(cells: pd.DataFrame, *, fields: Row, tickers: Row) -> pd.DataFrame:
    """From a column for each field and ticker to a long table. Times have no ticker."""
    blocks = []
    for ticker in filter(None, dict.fromkeys(tickers)):
        places = [index for index, name in enumerate(tickers) if name in ("", ticker)]
        block = cells.iloc[:, places].set_axis(
            names.unique_names(fields[i] for i in places), axis=1
        )
        blocks.append(block.assign(Ticker=ticker).astype({"Ticker": TEXT}))
    return pd.concat(blocks)

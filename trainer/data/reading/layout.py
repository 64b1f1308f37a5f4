"""Finds the table among the first rows of a file: its header, its tickers, its first row."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.dates import looks_like_date
from pastcast.trainer.data.reading.limits import check_width
from pastcast.trainer.data.reading.numbers import LONGEST_VALUE, MISSING, looks_like_number
from pastcast.trainer.data.reading.time_headers import header_run

HEAD_ROWS = 200
TICKER = "Ticker"
Row = list[str]


class NoTableError(UserError):
    def __init__(self) -> None:
        super().__init__(
            "It has no rows of data that hold both a time and a number. A table needs those two "
            "columns, separated by commas, semicolons, tabs or spaces."
        )


@dataclass(frozen=True)
class Layout:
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


def count_known(row: Row) -> int:
    return sum(map(names.is_known, row))


def find_layout(rows: list[Row]) -> Layout:
    """Reads the first rows of a file, with their cells stripped."""
    check_width(max(map(len, rows), default=0))
    kinds = [[cell_kind(cell) for cell in row] for row in rows]
    if (across := _header_of_times(rows, kinds)) is not None:
        return Layout(across + 1, rows[across])
    first = _first_dated_row(kinds)
    filled = max(len(row) - row.count("empty") for row in kinds[first : first + 5])
    headers = [
        index for index in range(first) if _could_be_header(rows[index], kinds[index], filled)
    ]
    if not headers:
        lengths = Counter(len(row) for row in rows[first:] if len(row) > 1)
        return Layout(first, [""] * lengths.most_common(1)[0][0])
    known = {index: count_known(rows[index]) for index in headers}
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
    return Layout(start, header, tickers)


def _header_of_times(rows: list[Row], kinds: list[Row]) -> int | None:
    """A header of years or dates looks like the first row of data."""
    width = max(map(len, rows), default=0)
    for index, row in enumerate(rows):
        if _heads_numbers(row, kinds[index], below=kinds[index + 1 : index + 8]):
            return index
        is_header = count_known(row) and 2 * sum(map(bool, row)) > width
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
    rows = [row for row in kinds if len(row) > 1 and ("number" in row or "date" in row)]
    if not rows:
        raise NoTableError
    counts = Counter(cell for row in rows for cell in enumerate(row) if cell[1] != "text")
    dated = [cell for cell in counts if cell[1] == "date" and 2 * counts[cell] >= len(rows)]
    numbered = [cell for cell in counts if cell[1] == "number"]
    column, kind = max(dated or numbered or counts, key=lambda cell: (counts[cell], -cell[0]))
    matches = [
        index
        for index, row in enumerate(kinds)
        if len(row) > max(column, 1) and row[column] == kind
    ]
    # `Exported, 2024-01-31` in a title has no number, and words follow it.
    for index in matches:
        following = next((row for row in kinds[index + 1 :] if set(row) - {"empty"}), None)
        if following is None or {"number", "date"} & set(following):
            return index
        if kind == "date" and "number" in kinds[index] and following.count("text") < 2:
            return index
    return matches[0]


def _could_be_header(row: Row, kinds: Row, filled: int) -> bool:
    named = len(kinds) - kinds.count("empty")
    if len(row) < 2 or 2 * named < filled:
        return False
    # Futures may be named `Mar 2024`.
    return names.key_of(row[0]) in names.WHEN or not ("date" in kinds or kinds[0] == "number")


def _padded(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))


def _spread(row: Row) -> Row:
    """Repeats each name over the blanks that a spreadsheet's merged cell leaves."""
    spread = row[:2]
    for cell in row[2:]:
        spread.append(cell or spread[-1])
    return spread


def _ticker_row(neighbours: list[Row], header: Row) -> Row | None:
    """The row beside the header that says whose close, high and low each column is."""
    for row in (_padded(row, len(header))[: len(header)] for row in neighbours):
        tickers = _spread(["", *row[1:]])
        pairs = [pair for pair in zip(_spread(header), tickers, strict=True) if pair[1]]
        if row == header or not pairs or len(set(pairs)) < len(pairs):
            continue
        is_labelled = names.key_of(row[0]) in names.INSTRUMENT and len(set(tickers)) == 2
        if is_labelled or min(Counter(field for field, _ in pairs).values()) > 1:
            return tickers
    return None


def named_cells(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Names the columns of the rows of data, and gives each ticker its own rows."""
    if layout.tickers:
        return stack_tickers(cells, fields=layout.header, tickers=layout.tickers)
    return cells.set_axis(names.unique_names(layout.header), axis="columns")


def stack_tickers(cells: pd.DataFrame, *, fields: Row, tickers: Row) -> pd.DataFrame:
    """From a column for each field and ticker to a long table. Times have no ticker."""
    blocks = []
    for ticker in filter(None, dict.fromkeys(tickers)):
        places = [index for index, name in enumerate(tickers) if name in ("", ticker)]
        block = cells.iloc[:, places].set_axis(
            names.unique_names(fields[i] for i in places), axis=1
        )
        blocks.append(block.assign(**{TICKER: ticker}))
    return pd.concat(blocks)

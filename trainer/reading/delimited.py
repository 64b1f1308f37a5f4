"""Splits delimited text into cells, which stay text."""

import csv
import io
import re
from collections.abc import Callable
from itertools import islice
from typing import IO

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from pastcast.errors import UserError
from pastcast.trainer.reading.layout import HEAD_ROWS, cell_kind, find_layout, named_cells
from pastcast.trainer.reading.limits import Budget
from pastcast.trainer.reading.numbers import looks_like_number

Opener = Callable[[], IO[bytes]]
SEPARATORS = "\t;|,"
HEAD_CHARACTERS = 1_000_000
BLOCK_BYTES = 1_000_000
SPARE_COLUMNS = 6


def read_delimited(opener: Opener, budget: Budget) -> tuple[pd.DataFrame, str]:
    """The cells, indexed by line number, and the separator."""
    with _as_text(opener) as text:
        head = text.read(HEAD_CHARACTERS)
    if "\0" in head.rstrip("\0"):
        raise UserError("It holds NUL bytes, so it is not plain text. Save it again as UTF-8 CSV.")
    _measure(opener, budget)
    lines = list(islice(io.StringIO(head), HEAD_ROWS))
    separator = max(SEPARATORS, key=lambda separator: _share_of_values(lines, separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    layout = find_layout(rows)
    skip, width = ends[layout.start], len(layout.header)
    cells = None if f'{separator} "' in head else _read_regular(opener, separator, skip, width)
    if cells is None:
        cells = _read_ragged(opener, separator, skip, width)
    cells.index += skip + 1
    return named_cells(cells, layout), separator


def _as_text(opener: Opener) -> IO[str]:
    return io.TextIOWrapper(opener(), encoding="utf-8-sig")


def _measure(opener: Opener, budget: Budget) -> None:
    """Counts before anything is kept, since a small archive can unpack to any size."""
    with opener() as stream:
        while block := stream.read(BLOCK_BYTES):
            lines = block.count(b"\n") or block.count(b"\r")
            if not lines and len(block) == BLOCK_BYTES:
                raise UserError(f"A line is over the limit of {BLOCK_BYTES // 10**6} MB in length.")
            budget.spend(rows=lines, size=len(block))


def _share_of_values(lines: list[str], separator: str) -> float:
    """How much of the last lines this separator turns into times and numbers."""
    filled = [line for line in lines if re.search(r"\d", line)][-20:]
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in filled]
    shares = [
        sum(cell_kind(cell) != "text" for cell in row[:50]) / len(row[:50])
        for row in rows
        if len(row) > 1
    ]
    return sum(shares)


def _read_regular(opener: Opener, separator: str, skip: int, width: int) -> pd.DataFrame | None:
    """Arrow is several times quicker than pandas, and takes only rows of equal length."""
    columns = [str(position) for position in range(width)]
    with opener() as stream:
        try:
            table = arrow_csv.read_csv(
                stream,
                arrow_csv.ReadOptions(skip_rows=skip, column_names=columns, use_threads=False),
                arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
    cells = table.to_pandas()
    # Arrow lets a quote that is never closed swallow the rows after it.
    return None if cells.iloc[:, -1].str.contains("\n", regex=False).any() else cells


def _read_ragged(opener: Opener, separator: str, skip: int, width: int) -> pd.DataFrame:
    with _as_text(opener) as text:
        for _ in range(skip):
            text.readline()
        chunks = pd.read_csv(
            text,
            sep=separator,
            names=range(width + SPARE_COLUMNS),
            dtype="str",
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            chunksize=100_000,
        )
        try:
            cells = pd.concat(chunks)
        except pd.errors.ParserError as error:
            place = re.search(r"(line|row) (\d+)", str(error))
            line = skip + (int(place[2]) + (place[1] == "row") if place else 1)
            if "inside string" in str(error):
                raise UserError(f"Line {line} opens a quote and never closes it.") from None
            raise _too_many_cells(line) from None
    if not isinstance(cells.index, pd.RangeIndex):  # pandas took surplus cells for an index
        raise _too_many_cells(skip + 1)
    # A note under the table may hold separators. Digits past the last column mean a shifted row.
    spare = cells.iloc[:, width:]
    spare = spare[(spare != "").any(axis=1)]
    for row, *surplus in spare.itertuples():
        if any(map(looks_like_number, surplus)):
            raise _too_many_cells(skip + 1 + row)
    return cells.iloc[:, :width]


def _too_many_cells(line: int) -> UserError:
    return UserError(
        f"Line {line} has more cells than the table has columns. Name every column in the header. "
        "If numbers hold commas, put them in quotes, or separate the columns with semicolons."
    )

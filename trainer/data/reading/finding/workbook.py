"""Finds the table in an Excel workbook, and keeps what its typed cells say."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.data.reading.cells import TEXT, Sheet, without_mark
from pastcast.trainer.data.reading.finding import header
from pastcast.trainer.data.reading.limits import MAX_COLUMNS, Budget, check_density
from pastcast.trainer.data.reading.names import unique_names

_DAY_AND_MONTH = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d\d")
# What lies beyond so many empty columns is a note, and no part of the table.
WIDEST_GAP = 100


def read_workbook(path: Path, wanted: str | None, budget: Budget) -> Sheet:
    with _worksheets(path, budget) as sheets:
        if wanted is not None and wanted not in sheets:
            raise UserError(f"data.sheet is {wanted}. {did_you_mean(wanted, sheets)}")
        places, long = {}, []
        for name in [wanted] if wanted else sheets:
            with suppress(header.NoTableError):
                places[name] = header.find_header(head := _head(sheets[name]))
                # A sheet of notes may hold a date or a number too.
                long += [name] * (len(head) - places[name].start >= header.LONG_TABLE)
        if len(choices := long or list(places)) > 1:
            raise UserError(
                f"Several sheets hold a table. Set data.sheet to one of: {', '.join(choices)}."
            )
        if not choices:
            raise header.NoTableError
        place = places[choices[0]]
        cells = _cells(sheets[choices[0]], place, budget)
    for _, column in cells.items():
        _refuse_swapped_dates(column)
    return header.under_header(path.name, cells.apply(typed_column), place)


def read_titled_sheets(path: Path, titles: list[str]) -> dict[str, Sheet]:
    """Those that a workbook has of these, each with its header in the first row."""
    budget, found = Budget(size_on_disk=path.stat().st_size), {}
    with _worksheets(path, budget) as sheets:
        for title in filter(sheets.__contains__, titles):
            for first_row in _head(sheets[title])[:1]:
                cells = _cells(sheets[title], header.Place(1, first_row), budget)
                cells = cells.apply(typed_column).set_axis(unique_names(first_row), axis=1)
                found[title] = Sheet(path.name, cells)
    return found


@contextmanager
def _worksheets(path: Path, budget: Budget) -> Iterator[dict[str, Any]]:
    """Only the cells are loaded: `load_workbook` fails on a broken print area or defined name."""
    from openpyxl.reader.excel import ExcelReader, apply_stylesheet

    with path.open("rb") as stream:
        book = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
        budget.spend(size=sum(member.file_size for member in book.archive.infolist()))
        try:
            book.read_manifest()
            book.read_strings()
            book.read_workbook()
            apply_stylesheet(book.archive, book.wb)
            book.read_worksheets()
            with closing(book.archive):
                yield {sheet.title: sheet for sheet in book.wb.worksheets}
        except (ValueError, TypeError, LookupError, OSError) as error:
            raise UserError(f"The workbook cannot be opened. Save it as CSV. ({error})") from None


def _head(sheet: Any) -> list[header.Row]:
    """The first rows as text, without the empty ones at the end."""
    sheet.reset_dimensions()  # the size that a sheet states may be wrong, or vast
    rows = sheet.iter_rows(max_row=header.HEAD_ROWS, max_col=MAX_COLUMNS + 1, values_only=True)
    cells = pd.DataFrame(np.array(list(rows), dtype=object, ndmin=2), dtype=object)
    lines, places = np.nonzero(cells.notna().to_numpy())
    used = np.unique(places)
    last = used[np.diff(used, append=np.inf) > WIDEST_GAP][:1]
    return head_text(cells.iloc[: lines.max(initial=-1) + 1, : last.sum() + 1])


def _cells(sheet: Any, place: header.Place, budget: Budget) -> pd.DataFrame:
    """The rows that hold something, by line number. Empty cells cost nothing until the end."""
    width, filled = len(place.header), {}
    rows = sheet.iter_rows(min_row=place.start + 1, max_col=width, values_only=True)
    for line, row in enumerate(rows, place.start + 1):
        budget.spend(rows=1, size=width)
        if row.count(None) < len(row):
            filled[line] = {at: cell for at, cell in enumerate(row) if cell is not None}
            budget.spend(size=sum(len(cell) for cell in row if isinstance(cell, str)))
    check_density(cells=len(filled) * width, values=sum(map(len, filled.values())))
    return pd.DataFrame(list(filled.values()), list(filled), range(width), dtype=object)


def _refuse_swapped_dates(column: pd.Series) -> None:
    """Given dates in the other order, Excel swaps day and month where it can, and leaves text."""
    stored = [cell for cell in column if isinstance(cell, datetime)]
    if any(cell.day != cell.month for cell in stored) and all(cell.day <= 12 for cell in stored):
        for line, cell in column.items():
            if isinstance(cell, str) and _DAY_AND_MONTH.match(cell):
                raise UserError(
                    f"{cell} on line {line} is text, and the dates up to the 12th are not. Excel "
                    "may have swapped their days and months. Use the file that Excel was given."
                )


def cell_text(cell: object) -> str:
    if isinstance(cell, datetime):  # a spreadsheet keeps times as fractions of a day
        return str(pd.Timestamp(cell).round("10ms")).removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):  # as 24:00 is
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if pd.isna(cell) else str(cell).strip()


def head_text(cells: pd.DataFrame) -> list[header.Row]:
    return [list(map(cell_text, row)) for row in cells.iloc[: header.HEAD_ROWS].to_numpy().tolist()]


def typed_column(column: pd.Series) -> pd.Series:
    """Floats where every filled cell is a number, and otherwise text. column: of objects."""
    is_filled = column.notna() & (column != "")
    if is_filled.any() and column[is_filled].map(type).isin([int, float]).all():
        return column.where(is_filled).astype("float64")
    cells = column.where(is_filled, "")
    return cells.map(lambda x: without_mark(x) if type(x) is float else cell_text(x)).astype(TEXT)

"""Finds the table in an Excel workbook, and keeps what its typed cells say."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import pandas as pd

from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.data.reading import layout

_DAY_AND_MONTH = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d\d")


def read_workbook(path: Path, wanted: str | None) -> pd.DataFrame:
    with path.open("rb") as stream, pd.ExcelFile(stream, engine="openpyxl") as book:
        if wanted is not None and wanted not in book.sheet_names:
            raise UserError(f"data.sheet is {wanted}. {did_you_mean(wanted, book.sheet_names)}")
        read = partial(pd.read_excel, book, header=None, dtype=object, na_filter=False)
        layouts = {}
        for name in [wanted] if wanted else book.sheet_names:
            head = read(name, nrows=layout.HEAD_ROWS).map(_cell_text)
            with suppress(layout.NoTableError):
                layouts[name] = layout.find_layout(head.to_numpy().tolist()), len(head)
        # A sheet of notes may hold a date or a number too.
        long = [name for name, (found, rows) in layouts.items() if rows - found.start >= 10]
        if len(choices := long or list(layouts)) > 1:
            raise UserError(
                f"Several sheets hold a table. Set data.sheet to one of: {', '.join(choices)}."
            )
        if not choices:
            raise layout.NoTableError
        found = layouts[choices[0]][0]
        cells = read(choices[0]).iloc[found.start :, : len(found.header)]
    cells.index += 1
    return layout.named_cells(cells.apply(_typed_column), found)


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime):  # a spreadsheet keeps times as fractions of a day
        return str(pd.Timestamp(cell).round("10ms")).removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):  # as 24:00 is
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).strip()


def _without_mark(number: float) -> str:
    """`1023e-3` for 1.023, which reads the same whatever the decimal mark of the text around it."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _typed_column(column: pd.Series) -> pd.Series:
    filled = column[column != ""]
    if len(filled) and filled.map(type).isin([int, float]).all():
        return filled.astype("float64").reindex(column.index)
    _refuse_swapped_dates(filled)
    return column.map(
        lambda cell: _without_mark(cell) if isinstance(cell, float) else _cell_text(cell),
        na_action="ignore",  # an error such as #N/A
    ).astype("str")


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

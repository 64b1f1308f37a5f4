"""Finds the table in an Excel workbook, and keeps what its typed cells say."""

import re
from collections import defaultdict
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.data.reading import layout
from pastcast.trainer.data.reading.limits import MAX_COLUMNS, Budget, check_density
from pastcast.trainer.data.reading.typed_cells import cell_text, typed_column

_DAY_AND_MONTH = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d\d")
# What lies beyond so many empty columns is a note, and no part of the table.
WIDEST_GAP = 100


def read_workbook(path: Path, wanted: str | None, budget: Budget) -> pd.DataFrame:
    from openpyxl import load_workbook

    with (
        path.open("rb") as stream,
        closing(load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if wanted is not None and wanted not in sheets:
            raise UserError(f"data.sheet is {wanted}. {did_you_mean(wanted, sheets)}")
        layouts = {}
        for name in [wanted] if wanted else sheets:
            sheets[name].reset_dimensions()  # the size that a sheet states may be wrong, or vast
            head = _head(sheets[name])
            with suppress(layout.NoTableError):
                layouts[name] = layout.find_layout(head), len(head)
        # A sheet of notes may hold a date or a number too.
        long = [name for name, (found, rows) in layouts.items() if rows - found.start >= 10]
        if len(choices := long or list(layouts)) > 1:
            raise UserError(
                f"Several sheets hold a table. Set data.sheet to one of: {', '.join(choices)}."
            )
        if not choices:
            raise layout.NoTableError
        found = layouts[choices[0]][0]
        cells = _cells(sheets[choices[0]], found, budget)
    for _, column in cells.items():
        _refuse_swapped_dates(column)
    return layout.named_cells(cells.apply(typed_column), found)


def _head(sheet: Any) -> list[layout.Row]:
    """The first rows as text, without the empty ones at the end."""
    rows = list(
        sheet.iter_rows(max_row=layout.HEAD_ROWS, max_col=MAX_COLUMNS + 1, values_only=True)
    )
    used = {
        (line, at)
        for line, row in enumerate(rows)
        for at, cell in enumerate(row)
        if cell is not None
    }
    width = 0
    for position in sorted({at for _, at in used}):
        if not width or position < width + WIDEST_GAP:
            width = position + 1
    height = max((line + 1 for line, _ in used), default=0)
    return [[cell_text(cell) for cell in row[:width]] for row in rows[:height]]


def _cells(sheet: Any, found: layout.Layout, budget: Budget) -> pd.DataFrame:
    """The rows that hold something, by line number. Empty cells cost nothing until the end."""
    width = len(found.header)
    columns: dict[int, dict[int, object]] = defaultdict(dict)
    lines = []
    rows = sheet.iter_rows(min_row=found.start + 1, max_col=width, values_only=True)
    for line, row in enumerate(rows, found.start + 1):
        budget.spend(rows=1, size=width)
        if row.count(None) < len(row):
            lines.append(line)
            for position, cell in enumerate(row):
                if cell is not None:
                    columns[position][line] = cell
                    budget.spend(size=len(cell) if isinstance(cell, str) else 0)
    check_density(cells=len(lines) * width, values=sum(map(len, columns.values())))
    return pd.DataFrame(columns, index=lines, columns=range(width), dtype=object)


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

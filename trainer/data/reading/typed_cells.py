"""Columns from formats in which each cell has a type of its own: workbooks and JSON."""

from datetime import datetime, timedelta
from decimal import Decimal

import pandas as pd


def cell_text(cell: object) -> str:
    if isinstance(cell, datetime):  # a spreadsheet keeps times as fractions of a day
        return str(pd.Timestamp(cell).round("10ms")).removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):  # as 24:00 is
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell).strip()


def without_mark(number: float) -> str:
    """`1023e-3` for 1.023, which reads the same whatever the decimal mark of the text around it."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def typed_column(column: pd.Series) -> pd.Series:
    """Floats where every filled cell is a number, and otherwise text. column: of objects."""
    is_filled = column.notna() & (column != "")
    if is_filled.any() and column[is_filled].map(type).isin([int, float]).all():
        return column.where(is_filled).astype("float64")
    return column.map(
        lambda cell: without_mark(cell) if isinstance(cell, float) else cell_text(cell),
        na_action="ignore",
    ).astype("str")

"""Finds the rows in JSON: one on each line, or a list of them, which an API may wrap."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from pastcast.errors import UserError
from pastcast.trainer.data.reading.cells import Sheet
from pastcast.trainer.data.reading.dates import looks_like_date
from pastcast.trainer.data.reading.finding.header import find_header, under_header
from pastcast.trainer.data.reading.finding.workbook import head_text, typed_column
from pastcast.trainer.data.reading.limits import check_density, check_rows, check_width
from pastcast.trainer.data.reading.names import unique_names

_NEXT_DOCUMENT = re.compile(r"[^\s\ufeff]")


def read_json(file: str, text: str) -> Sheet:
    try:
        rows = max(_lists_of_rows(list(_documents(text))), key=len, default=[])
        rows = [dict(_fields(row)) for row in rows]
    except (ValueError, RecursionError) as error:
        raise UserError(f"It is not valid JSON, or was cut short. ({error})") from None
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if not columns:
        raise UserError('It holds no list of rows, such as [{"date": "2024-01-31", "sales": 5}].')
    check_rows(len(rows))
    check_width(len(columns))
    check_density(cells=len(rows) * len(columns), values=sum(map(len, rows)))
    cells = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), columns, dtype=object)
    if all(isinstance(name, str) for name in columns):
        return Sheet(file, cells.apply(typed_column).set_axis(unique_names(columns), axis=1))
    # Rows that are lists are like a sheet's: the first may be a header.
    place = find_header(head_text(cells))
    return under_header(file, cells.iloc[place.start :].apply(typed_column), place)


def _documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(parse_constant=lambda _: None), 0
    while start := _NEXT_DOCUMENT.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _lists_of_rows(value: Any) -> Iterator[list[Any]]:
    """Innermost first, so that a list of one row wins over what wraps it."""
    children = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(children, list):
        return
    nested = [child for child in children if isinstance(child, dict | list)]
    for child in nested[: None if isinstance(value, dict) else 10]:
        yield from _lists_of_rows(child)
    if isinstance(value, list):
        if nested and len(nested) == len(value) and len(set(map(type, value))) == 1:
            yield value
        return
    if len(nested) == len(value) > 1 and all(
        isinstance(child, dict) and looks_like_date(key) for key, child in value.items()
    ):
        yield [{"date": key, **child} for key, child in value.items()]
    lengths = [len(child) for child in children if isinstance(child, list)]
    if len(lengths) == len(value) > 1 and len(set(lengths)) == 1:  # a list for each column
        yield [dict(zip(value, row, strict=True)) for row in zip(*children, strict=True)]


def _fields(row: Any, prefix: str = "") -> Iterator[tuple[str | int, object]]:
    """`main.temp` for a field within a field. A list within a row is not read."""
    for name, cell in row.items() if isinstance(row, dict) else enumerate(row):
        if isinstance(cell, dict):
            yield from _fields(cell, f"{prefix}{name}.")
        elif not isinstance(cell, list):
            yield f"{prefix}{name}" if prefix else name, cell

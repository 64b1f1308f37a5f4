"""Splits delimited text into cells, which stay text."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.cells import TEXT, Sheet, joined_text, rows_matching
from pastcast.trainer.data.reading.dates import looks_like_date
from pastcast.trainer.data.reading.finding.header import (
    HEAD_ROWS,
    Row,
    cell_kind,
    find_header,
    under_header,
)
from pastcast.trainer.data.reading.limits import LONGEST_LINE, Opener, check_density
from pastcast.trainer.data.reading.numbers import looks_like_number

SEPARATORS = "\t;|,"


def read_delimited(file: str, opener: Opener, encoding: str, line_count: int) -> Sheet:
    with io.TextIOWrapper(opener(), encoding=encoding) as text:
        head = text.read(LONGEST_LINE).removeprefix("\ufeff")
    if not head.strip():
        raise UserError("It is empty, with no rows of data.")
    if "\0" in head.rstrip("\0"):
        raise UserError("It holds NUL bytes, so it is not plain text. Save it as UTF-8 CSV.")
    if re.match(r"(?i)\s*(<(!doctype|html|table|\?xml)|%pdf)", head):
        raise UserError("It is a web page, XML or a PDF, and no table. Save its table as CSV.")
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE + 1))
    lines = list(islice(io.StringIO(head), HEAD_ROWS))
    separator = _separator(lines)
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    place = find_header(rows)
    if cut := _cut_date(place.header, rows[place.start], separator):
        width = len(rows[place.start])
    else:
        place = replace(place, header=_widened(place.header, rows[place.start :], separator))
        width = len(place.header)
    cells = _read_rows(opener, encoding, separator, skip=ends[place.start], width=width)
    if cells.index[-1] < line_count:  # some cell has several lines
        _refuse_swallowed_rows(cells, separator)
    if f'{separator} "' in head:  # Arrow takes a quote after a space for a letter
        cells = cells.apply(lambda column: column.str.strip(' "'))
    if cut:
        first, *others = cells.columns[cut]
        cells[first] = joined_text(cells[[first, *others]], ", ")
        cells = cells.drop(columns=others)
    return replace(under_header(file, cells, place), separator=separator)


def _cut_date(header: Row, first: Row, separator: str) -> slice | None:
    """The cells that an unquoted `Mar 26, 2018` was split into."""
    pieces = len(first) - len(header) + 1
    if separator != "," or pieces not in (2, 3):
        return None
    for start in range(len(header)):
        *days, year = first[start : start + pieces]
        is_cut = all(re.search(r"[^\W\d]", day) for day in days) and re.match(r"\d{4}( |$)", year)
        if is_cut and looks_like_date(", ".join([*days, year])):
            return slice(start, start + pieces)
    return None


def _split(line: str, separator: str) -> Row:
    line = line[: csv.field_size_limit()].strip(" \n")  # a quote left open may make it longer
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _separator(lines: list[str]) -> str:
    """The one that finds two values in most of the last lines, and then leaves the least text."""
    filled = [line for line in lines if re.search(r"\d", line)][-20:]

    def score(separator: str) -> tuple[int, float]:
        rows = [_split(line, separator)[:50] for line in filled]
        kinds = [[cell_kind(cell) for cell in row] for row in rows if len(row) > 1]
        found = sum(min(row.count("date") + row.count("number"), 2) for row in kinds)
        return found, -sum(row.count("text") / len(row) for row in kinds)

    best = max(SEPARATORS, key=score)
    return best if 2 * score(best)[0] >= len(filled) else " "


def _widened(header: Row, rows: list[Row], separator: str) -> Row:
    """The header, with a blank for each column that the rows have and it leaves out."""
    first, surplus = rows[0], len(rows[0]) - len(header)
    if surplus <= 0 or 2 * sum(len(row) == len(first) for row in rows) <= len(rows):
        return header
    # R gives its row names no place in the header.
    if surplus == 1 and any(
        names.key_of(name) in names.WHEN and cell_kind(below) != cell_kind(beside) == "date"
        for name, below, beside in zip(header, first, first[1:], strict=False)
    ):
        return ["", *header]
    # A comma or a space may as well have cut a number or a time in two.
    is_doubtful = separator in ", " and any(first[len(header) :])
    return header if is_doubtful else header + [""] * surplus


def _read_rows(
    opener: Opener, encoding: str, separator: str, *, skip: int, width: int
) -> pd.DataFrame:
    """Arrow splits the rows that have `width` cells, and hands over the others."""
    columns = [str(position) for position in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    with opener() as stream:
        try:
            table = arrow_csv.read_csv(
                stream,
                arrow_csv.ReadOptions(
                    skip_rows=skip, column_names=columns, use_threads=False, encoding=encoding
                ),
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    ignore_empty_lines=False,
                    newlines_in_values=True,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
            )
        except pa.ArrowInvalid:  # it found no end to a row
            raise UserError("A line opens a quote and never closes it.") from None
    cells = table.to_pandas(types_mapper=lambda _: TEXT)
    lines = pd.RangeIndex(skip + 1, skip + 1 + len(cells) + len(uneven))
    if not uneven:
        return cells.set_axis(lines)
    cells.index = lines.delete(np.array(list(uneven)) - lines.start)
    values = table.num_rows * width + sum(text.count(separator) + 1 for text in uneven.values())
    check_density(cells=len(lines) * width, values=values)
    rows = {line: _split(text, separator) for line, text in uneven.items()}
    _refuse_shifted_rows(rows, separator, width)
    fitted = [row[:width] + [""] * (width - len(row)) for row in rows.values()]
    return pd.concat([cells, pd.DataFrame(fitted, list(uneven), columns, TEXT)]).sort_index()


def _refuse_shifted_rows(rows: dict[int, Row], separator: str, width: int) -> None:
    """A row may be short, or end in a note that holds separators, or belong to another table."""
    for line, row in rows.items():
        if len(row) > width and line + 1 in rows and not re.search(r"\d", "".join(row)):
            return  # the header of a wider table
        if separator == " " and row and len(row) != width and cell_kind(row[0]) != "text":
            raise UserError(
                f"Spaces split line {line} into {len(row)} cells, and the table has {width} "
                "columns. Separate the columns with commas or tabs."
            )
        if separator != " " and any(map(looks_like_number, row[width:])):
            raise UserError(
                f"Line {line} has more cells than the table has columns. Name every column in the "
                "header. If numbers hold commas, put them in quotes, or separate with semicolons."
            )


def _refuse_swallowed_rows(cells: pd.DataFrame, separator: str) -> None:
    """After a stray quote, whole rows become part of one cell."""
    whole_row = rf"[\r\n](?:[^\r\n]*[{separator}]){{{min(cells.shape[1] - 1, 100)}}}"
    swallows = rows_matching(cells, whole_row)
    if swallows.any():
        raise UserError(f"Line {cells.index[swallows][0]} opens a quote and never closes it.")

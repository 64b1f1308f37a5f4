"""The forecast ahead and the record, as files that a visitor can take away."""

import io
import math
import zipfile
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.exporter.bundle.downloads import LARGEST_FILE, MOST_CSV_ROWS, write_zip
from pastcast.exporter.bundle.folder import Download
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.forecasting.tables import TIMES
from pastcast.spreadsheets import to_safe_csv

COLUMNS = [
    *("model", "instrument", "target", "origin", "step", "time"),
    *("forecast", *QUANTILE_NAMES, "expected"),
]
SAMPLE_ROWS = 1000
MOST_SHEET_ROWS = 30_000  # more would take most of an update's time
RECORD_PART_ROWS = 150_000  # at most 130 bytes each, so under LARGEST_FILE
MOST_RECORD_PARTS = 10


class Grid(NamedTuple):
    """Expected totals, for a planner."""

    rows: pd.DataFrame  # some columns of text, and then one for each period
    times: Array  # [period]: its first time ahead
    is_whole: Array  # [period]


def write_csv(steps: pd.DataFrame, folder: Path) -> list[Download]:
    """`forecast.csv`, and where that would be too large, `forecast-2.csv` and so on."""
    parts = _csv_parts(steps)
    paths = [folder / f"forecast{f'-{n + 1}' if n else ''}.csv" for n in range(len(parts))]
    for path, content in zip(paths, parts, strict=True):
        path.write_bytes(content)
    return _listed(paths, "Each step, as CSV")


def _csv_parts(rows: pd.DataFrame) -> list[bytes]:
    # A sample tells the size, so that many rows are seldom spelt twice.
    every = len(rows) // SAMPLE_ROWS + 1
    length = len(_as_csv(rows[::every])) * every
    if length <= LARGEST_FILE or len(rows) < 2:
        content = _as_csv(rows)
        if (length := len(content)) <= LARGEST_FILE or len(rows) < 2:
            return [content]
    size = math.ceil(len(rows) / math.ceil(1.05 * length / LARGEST_FILE))
    return [
        x for start in range(0, len(rows), size) for x in _csv_parts(rows[start : start + size])
    ]


def _as_csv(rows: pd.DataFrame) -> bytes:
    text = to_safe_csv(rows)
    # Excel needs the mark to read other letters, and some scripts trip over it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def write_workbook(
    steps: pd.DataFrame, totals: pd.DataFrame, grids: dict[str, Grid], clock: Clock, folder: Path
) -> Download:
    sheets = {"Forecast": steps, "Totals": totals}
    if len(steps) > MOST_SHEET_ROWS:
        sheets = {"Totals": totals}
    book, dated = Workbook(write_only=True), io.BytesIO()
    for title, table in sheets.items():
        _fill(book.create_sheet(title), _with_dates(table, clock))
    for title, grid in grids.items():
        _fill_grid(book.create_sheet(title), grid, clock)
    # With no date of saving, here or in the archive, so that a forecast always gives the same file.
    book.properties.created = book.properties.modified = datetime(1980, 1, 1)
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    path = folder / "forecast.xlsx"
    with zipfile.ZipFile(dated) as saved:
        write_zip(path, {name: saved.read(name) for name in saved.namelist()})
    what = "Each step and the totals" if len(sheets) > 1 else "The totals"
    what += ", with a grid by period" * bool(grids)
    return _listed([path], f"{what}, for Excel")[0]


def _with_dates(table: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    """A spreadsheet knows no time zone, so the heading names it."""
    if clock.kind == "steps":
        return table
    zone = "UTC" if clock.dates_only else clock.timezone
    times = {
        name: pd.to_datetime(table[name], format="ISO8601", utc=True).dt.tz_convert(zone)
        for name in TIMES
        if name in table
    }
    if clock.dates_only:
        return table.assign(**{name: values.dt.date for name, values in times.items()})
    table = table.assign(**{name: values.dt.tz_localize(None) for name, values in times.items()})
    return table.rename(columns={name: f"{name} ({zone})" for name in times})


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    sheet.freeze_panes = "A2"
    for number, name in enumerate(table, 1):
        longest = max(len(str(value)) for value in [name, *table[name][:200]])
        sheet.column_dimensions[get_column_letter(number)].width = min(longest + 3, 40)
    for row in chain([table.columns], table.itertuples(index=False)):
        sheet.append([_cell(sheet, value) for value in row])


def _fill_grid(sheet: Any, grid: Grid, clock: Clock) -> None:
    """A partial period's heading says so by its format, and so stays a date."""
    keys = list(grid.rows)[: -len(grid.times)]
    times, form = grid.times.tolist(), "0"
    if clock.kind != "steps":
        times, form = clock.local(grid.times), "yyyy-mm-dd" + " hh:mm" * (not clock.dates_only)
    heads = [WriteOnlyCell(sheet, time) for time in times]
    for head, is_whole in zip(heads, grid.is_whole, strict=True):
        head.number_format = form + '" (part)"' * (not is_whole)
    sheet.freeze_panes = f"{get_column_letter(len(keys) + 1)}2"
    sheet.sheet_format.defaultColWidth = len(form) + 8
    sheet.append([*keys, *heads])
    for row in grid.rows.itertuples(index=False):
        sheet.append([_cell(sheet, value) for value in row])


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
    text.data_type = "s"  # whatever it starts with, it is no formula
    return text


def write_record(entries: pd.DataFrame, folder: Path) -> tuple[list[Download], int]:
    """One CSV file where that is small, or else Parquet files. Also gives their number of rows."""
    about = "Each forecast that counts, as issued, with its outcome"
    if len(entries) <= MOST_CSV_ROWS and len(parts := _csv_parts(entries)) == 1:
        (folder / "record.csv").write_bytes(parts[0])
        return _listed([folder / "record.csv"], about), len(entries)
    entries = entries[-MOST_RECORD_PARTS * RECORD_PART_ROWS :]
    starts = range(0, len(entries), RECORD_PART_ROWS)
    paths = [folder / f"record-{n + 1}.parquet" for n in range(len(starts))]
    for path, start in zip(paths, starts, strict=True):
        entries[start : start + RECORD_PART_ROWS].to_parquet(path, index=False, compression="zstd")
    return _listed(paths, about), len(entries)


def _listed(paths: list[Path], about: str) -> list[Download]:
    return [
        Download(
            file=path.name,
            about=f"{about}, part {number} of {len(paths)}" if len(paths) > 1 else about,
            size=path.stat().st_size,
        )
        for number, path in enumerate(paths, 1)
    ]

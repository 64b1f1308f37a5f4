"""Gives a table with time across its columns a row for each cell."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.cells import (
    TEXT,
    Sheet,
    as_text,
    is_text,
    joined_text,
    matches,
    mostly,
    rows_matching,
    without_mark,
)
from pastcast.trainer.data.reading.layout.time_columns import time_columns
from pastcast.trainer.data.reading.layout.time_format import kind_of_times, time_format
from pastcast.trainer.data.reading.limits import check_rows
from pastcast.trainer.data.reading.numbers import looks_like_number, number_formats
from pastcast.trainer.data.reading.reshaping import shapes
from pastcast.trainer.data.reading.reshaping.clock_changes import NO_TIME, DayGrid, place_hours
from pastcast.trainer.data.reading.reshaping.totals import SAYS_TOTAL, total_rows
from pastcast.trainer.data.reading.times import read_times

_MOST_LABELS = 8
_MADE_UP = {"date", "step", "value"}


def lengthen(sheet: Sheet, data: DataConfig) -> Sheet:
    """A table that is long already stays as it is."""
    cells = sheet.cells
    named = names.named_by(data, "target", "known") - {"value"} | {"y", "target", "close"}
    run = shapes.header_run(list(cells))
    if not run or any(name.casefold() in named for name in cells):
        return sheet
    if _holds_words(cells.iloc[:, min(run.labels)]):  # as the series' names do, under `V1`
        run = replace(run, labels=dict(list(run.labels.items())[1:]))
    across = cells.columns[list(run.labels)]
    if _holds_words(cells[across[0]]):
        return sheet
    cells = cells[rows_matching(cells[across], r"\d")]  # unlike notes and units
    labels = cells.drop(columns=across)
    when = _time_columns(labels, data)
    keys = [name for name in labels if name not in when and _is_label(labels[name])]
    is_total = _are_totals(labels, cells[across], when, keys, data)
    totals, cells = cells.index[is_total], cells[~is_total]
    if when:
        rows = joined_text(cells[when], "-").rename(when[0])
        shape = next(filter(None, (grid(run, rows, cells) for grid in shapes.GRIDS)), None)
    else:
        shape = shapes.series_by_times(run) if keys or run.kind == "date" else None
    if not shape or cells.empty:
        return sheet
    spare = [name for name in labels if name not in when and not _holds_words(labels[name])]
    grid = _day_grid(cells, shape, spare, data)
    # A total over a row holds its future, so of numbers only labels are kept.
    wanted = names.named_by(data, "static", "instrument")
    kept = [x for x in labels if x in keys or (x not in when and x.casefold() in wanted)]
    labels, series = (cells[kept], None) if when else _named_rows(cells[kept], keys, data)
    long = _melted(cells, labels, shape, grid)
    if any("\\TIME" in name.upper() for name in kept):  # Eurostat flags a value with letters
        long["value"] = as_text(long["value"]).str.replace(r" [a-z]+$", "", regex=True)
    if data.absent == "zero" or (run.kind == "number" and when):  # such as February 30
        long = long[long["value"].notna() & (long["value"] != "")]
    choice = f"Time comes from {' and '.join([*when, 'the header'])}, {across[0]} to {across[-1]}."
    choice += grid.remark if grid else "" if when else " Each row is a series."
    if len(totals):
        choice += f" Rows of totals are left out: {len(totals):,}, from line {totals[0]} on."
    return replace(
        sheet, cells=long, time=list(shape.time), series=series, choices=[choice, *sheet.choices]
    )


def _holds_words(column: pd.Series) -> bool:
    return mostly(column, lambda cell: not looks_like_number(cell.split()[0]))


def _is_label(column: pd.Series) -> bool:
    is_named = names.mentions(str(column.name), names.IDENTIFIER)
    return is_named or mostly(column, lambda cell: not looks_like_number(cell))


def _time_columns(labels: pd.DataFrame, data: DataConfig) -> list[str]:
    """The columns that say when each row is, if any do."""
    has_year = any(names.key_of(name) in names.YEAR for name in labels)
    for at, (name, column) in enumerate(labels.items()):
        are_years = at == 0 and column.is_unique and mostly(column, shapes.is_year, 0.9)
        if are_years or (mostly(column, shapes.part_of_year, 0.7) and not has_year):
            return [name]
    try:
        numbers = number_formats(labels, separator=",", given=data.decimal)
        first, *others = time_columns(labels, numbers, data)
    except UserError:
        return []
    is_aside = names.mentions(first, names.LATER_TIME | names.ROW_NUMBER | {"start", "launch"})
    is_aside |= names.is_id(first) or names.key_of(first) in names.IDENTIFIER
    # Eurostat writes `time` above the codes of its series.
    fits_format = data.date_format and matches(labels[[first]], r"^\d").any()
    is_timed = fits_format or kind_of_times(labels[first], numbers)
    return [first, *others] if is_timed and not is_aside else []


def _are_totals(
    labels: pd.DataFrame, cells: pd.DataFrame, when: list[str], keys: list[str], data: DataConfig
) -> Array:
    says_total = matches(labels, SAYS_TOTAL).any(axis=0)
    naming = labels.loc[:, says_total | labels.columns.isin(when + keys)]
    is_total = total_rows(naming.apply(as_text), cells, decimal=data.decimal)
    if when:  # a row that has words for its time is one whatever it holds
        is_word = rows_matching(labels[when], ".") & ~rows_matching(labels[when], r"\d")
        is_total |= is_word & [not shapes.part_of_year(cell) for cell in as_text(labels[when[0]])]
        is_total |= rows_matching(labels[when], SAYS_TOTAL)
    return is_total


def _day_grid(
    cells: pd.DataFrame, shape: shapes.Shape, spare: list[str], data: DataConfig
) -> DayGrid | None:
    if shape.by_row is None or "time" not in shape.time:
        return None
    dates = shape.by_row.to_frame("date")
    numbers = number_formats(dates, separator=",", given=data.decimal)
    form = time_format(dates, numbers, given=data.date_format, have_hours=True)
    days, places = read_times(dates, form, numbers).wall, list(cells.columns.get_indexer(spare))
    return place_hours(cells, shape.by_column, spare=places, days=days, zone=data.timezone)


def _named_rows(
    labels: pd.DataFrame, keys: list[str], data: DataConfig
) -> tuple[pd.DataFrame, list[str]]:
    """The labels that are needed, where each row is a series, and those that name it."""
    given = data.listed("instrument")
    if data.instrument is None or (given == ["series"] and "series" not in labels):
        naming, _ = _telling_apart(labels[keys])
        # A run keeps the names of the columns, and so their order, to read later files by.
        are_unfit = any(names.is_unnamed(name) or name in _MADE_UP for name in naming)
        if given or not naming or are_unfit or not matches(labels[naming], ".").all():
            _, joined = _telling_apart(labels[sorted(keys, key=str.casefold)])
            labels, naming = labels.assign(series=joined), ["series"] * (len(labels) > 1)
    else:
        naming = names.columns_of(data, "instrument", labels)
    kept = labels[[name for name in labels if name.casefold() in names.named_by(data, "static")]]
    return kept.assign(**{x: joined_text(labels[[x]]).astype("category") for x in naming}), naming


def _telling_apart(labels: pd.DataFrame) -> tuple[list[str], pd.Series]:
    """The fewest columns that tell the rows apart, and their joined text, or else line numbers."""
    varying = [name for name in labels if labels[name].nunique(dropna=False) > 1][:_MOST_LABELS]
    keys: list[str] = []
    joined = as_text(labels.index.to_series())
    for size in range(1, len(varying) + 1):
        for keys in map(list, combinations(varying, size)):
            joined = joined_text(labels[keys])
            if joined.is_unique and (joined != "").all():
                return keys, joined
    return keys, joined


def _melted(
    cells: pd.DataFrame, labels: pd.DataFrame, shape: shapes.Shape, grid: DayGrid | None
) -> pd.DataFrame:
    """A row for each cell, under its line number. `melt` would lose the order of reading."""
    columns = [cells.iloc[:, at] for at in (grid.places if grid else shape.by_column)]
    check_rows(len(cells) * len(columns))
    if any(map(is_text, columns)):
        columns = [x if is_text(x) else as_text(x.map(without_mark, "ignore")) for x in columns]
    if grid:
        row, column = np.nonzero(grid.minutes != NO_TIME)
        clocks = pd.array(list(map(shapes.clock_text, range(grid.minutes.max() + 1))), dtype=TEXT)
        heads = clocks[grid.minutes[row, column]]
    else:
        row, column = np.divmod(np.arange(len(cells) * len(columns)), len(columns))
        heads = pd.array(list(shape.by_column.values()), dtype=TEXT)[column]
    when = [heads] if shape.by_row is None else [shape.by_row.array[row], heads]
    when = [when[0] + heads] if len(when) > len(shape.time) else when
    value = pd.concat(columns, ignore_index=True).array[column * len(cells) + row]
    return labels.iloc[row].assign(**dict(zip(shape.time, when, strict=True)), value=value)

"""Applies a layout to one file's cells, which gives its times, series and numbers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.formats.file_layout import FileLayout, NumberFormat
from pastcast.trainer.data.reading import names, zones
from pastcast.trainer.data.reading.cells import (
    MISSING,
    Sheet,
    as_text,
    is_text,
    is_too_many,
    joined_text,
    mostly,
    rows_matching,
)
from pastcast.trainer.data.reading.cycles import counted_on
from pastcast.trainer.data.reading.grouping import labels_by_series
from pastcast.trainer.data.reading.labels import factorized, joined_labels, read_labels
from pastcast.trainer.data.reading.numbers import BELOW_A_BOUND, read_numbers
from pastcast.trainer.data.reading.stacked_periods import finest_periods
from pastcast.trainer.data.reading.times import Stamps, read_times
from pastcast.trainer.data.table import NONE, BadCells, Rows, taken


def apply_layout(sheet: Sheet, layout: FileLayout, data: DataConfig) -> Rows:
    """The rows that have a time, in the file's order, with times as the wall clock showed them."""
    sheet, stamps, findings = timed_rows(sheet, layout)
    series, naming = _series(sheet, layout, stamps.wall)
    are_steps = layout.time_format == "steps"
    choices = [f"Time comes from {' and '.join(layout.time)}."] * (not sheet.time) + sheet.choices
    if naming and sheet.series != ["series"]:
        choices.append(f"{' and '.join(naming)} name{'s' * (len(naming) == 1)} the series.")
    rows = Rows(
        clock=Clock(kind="steps", step=1) if are_steps else Clock(kind="continuous", step=DAY),
        series_names=list(series.categories),
        series=series.codes,
        time=stamps.wall,
        offset=stamps.offset,
        are_labels=bool(data.lookahead),
        choices=choices,
        findings=findings,
        file_layout=layout,
        time_columns=layout.time,
        series_columns=naming,
        labels=labels_by_series(sheet.cells.drop(columns=layout.time), series, naming),
    )
    rows = _with_columns(rows, sheet, layout, data)
    return _counted_on(rows, sheet, data) if are_steps else _in_the_columns_zone(rows, sheet, data)


def timed_rows(sheet: Sheet, layout: FileLayout) -> tuple[Sheet, Stamps, list[Finding]]:
    """Blank rows pass. Totals, notes and mistyped times are named."""
    finest, remarks = finest_periods(sheet.cells[layout.time])
    cells = sheet.cells[finest]
    stamps = read_times(cells[layout.time], layout.time_format, layout.numbers)
    sheet = replace(sheet, cells=cells, choices=sheet.choices + remarks)
    if (is_timed := stamps.wall != NONE).all():
        return sheet, stamps, []
    untimed = cells[~is_timed]
    text = joined_text(untimed[layout.time]).str[:40]
    with_values = text[rows_matching(untimed.drop(columns=layout.time), r"\d")]
    if not is_timed.any() or is_too_many(len(with_values), len(cells)):
        shown = with_values if len(with_values) else text
        raise UserError(
            f'"{shown.iloc[0]}" on line {shown.index[0]} is not a time, nor are '
            f"{len(shown) - 1:,} more cells of {layout.time[0]}. Correct them, set "
            'data.date_format to their pattern, such as "%d/%m/%Y", or set data.time.'
        )
    findings = []
    if len(lost := text[rows_matching(untimed, r"\d")]):
        message = (
            f"Rows with no readable time were left out: {len(lost):,} in {sheet.file}. "
            f'The first has "{lost.iloc[0]}" on line {lost.index[0]}.'
        )
        findings.append(Finding(kind="unreadable-time", time=None, message=message))
    stamps = Stamps(stamps.wall[is_timed], taken(stamps.offset, np.flatnonzero(is_timed)))
    return replace(sheet, cells=cells[is_timed]), stamps, findings


def _series(sheet: Sheet, layout: FileLayout, time: Array) -> tuple[pd.Categorical, list[str]]:
    """Each row's series, and the columns that name it."""
    labels = {name: read_labels(sheet.cells[layout.series], name, time) for name in layout.series}
    labels = {name: one for name, one in labels.items() if len(one.categories)}
    series = joined_labels(list(labels.values())) if labels else None
    if series is None or (sheet.one_of_many and len(series.categories) == 1):
        return pd.Categorical.from_codes(np.zeros(len(time), np.int8), [sheet.name]), []
    return series, list(labels)


def _in_the_columns_zone(rows: Rows, sheet: Sheet, data: DataConfig) -> Rows:
    header = " ".join(rows.time_columns)
    east = zones.offset_in_header(header)
    if east == 0 or (east and not data.timezone):
        return replace(rows, offset=np.where(rows.offset == NONE, east, rows.offset))
    typed = str(sheet.cells.dtypes[rows.time_columns[0]])  # as datetime64[ns, Europe/Paris]
    if data.timezone or not (zone := zones.zone_in_header(f"{typed} {header}")):
        return rows
    rows = rows.noting(f"The time column gives the time zone, {zone}.")
    return replace(rows, clock=rows.clock.model_copy(update={"timezone": zone}))


def _counted_on(rows: Rows, sheet: Sheet, data: DataConfig) -> Rows:
    [name], sequence = rows.time_columns, names.columns_of(data, "sequence", sheet.cells)
    labels = [x for x in sheet.cells if x in rows.text_columns + sequence or names.is_id(x)]
    time = counted_on(rows.time, name=name, series=rows.series, labels=sheet.cells[labels])
    if time is rows.time:
        return rows
    return replace(rows.noting(f"Where {name} starts again, the step numbers count on."), time=time)


def _with_columns(rows: Rows, sheet: Sheet, layout: FileLayout, data: DataConfig) -> Rows:
    """Reads every other column: as numbers, or as categories where a setting names its text."""
    cells = sheet.cells.drop(columns=layout.time)
    settings = ("known", "static", "rivals", "sequence")
    known, static, rivals, sequence = (names.columns_of(data, x, cells) for x in settings)
    # A close that is empty or garbled must be refused, and not passed over for another column.
    needed = rivals + names.role_columns(list(cells)).get("close", [])
    formats, covariates = dict.fromkeys(needed, NumberFormat()) | layout.numbers, known + static
    columns, categories, unreadable, unread = {}, {}, [], []
    for name in (x for x in cells if x in covariates or x not in layout.series):
        column, called = cells[name], layout.names.get(name, name)
        if name in sequence:
            labels = read_labels(cells[[name]], name, rows.time)
            columns[name], categories[name] = labels.codes.astype(float), list(labels.categories)
            continue
        values = None if name in layout.series else read_numbers(column, formats.get(name))
        bad = None if values is None else _unreadable(column, values, called, sheet.file)
        # Among words, `0` may stand for no event.
        is_words = bad and (is_too_many(bad.cells, len(cells)) or pd.Series(values).nunique() < 2)
        if name in covariates and (values is None or is_words):
            columns[name], found = as_categories(column)
            categories |= {name: found} if found else {}
        elif values is None:
            unread += [name] * (not names.is_unnamed(name))
        else:
            is_flag = name in known and set(pd.Series(values).dropna().unique()) == {1}
            columns[called] = np.nan_to_num(values) if is_flag else values  # blank for no
            unreadable += [bad] if bad else []
            bounds = column[column.str.startswith("<")] if is_text(column) else []
            if any(re.match(BELOW_A_BOUND, cell) for cell in bounds):
                rows = rows.noting(f"In {name}, a cell below a bound counts as half of it.")
    if unread:
        rows = rows.noting(f"Not used, with no numbers: {', '.join(unread[:10])}.")
    if layout.names:
        said = ", ".join(f"{name} is the {role}" for name, role in layout.names.items())
        rows = rows.noting(f"The file has no header. By their values, {said}.")
    return replace(
        rows,
        columns=pd.DataFrame(columns, index=pd.RangeIndex(len(cells)), copy=False),
        categories=categories,
        bad_cells=unreadable,
        text_columns=unread,
        blank_columns=[name for name in unread if not mostly(cells[name], bool)],
    )


def as_categories(column: pd.Series) -> tuple[Array, list[str]]:
    """Each row's place among the sorted texts, and those. A blank column is NaN, with none."""
    codes, found = factorized(column)
    places, texts = pd.factorize(as_text(found), sort=True)
    if not any(texts):
        return np.full(len(column), np.nan), []
    return places.astype(float)[codes], list(texts)


def _unreadable(column: pd.Series, values: Array, name: str, file: str) -> BadCells | None:
    if not len(empty := np.flatnonzero(np.isnan(values))):
        return None
    text = as_text(column.iloc[empty])
    if not len(bad := np.flatnonzero(~text.str.lower().isin(MISSING))):
        return None
    example = f'"{text.iloc[bad[0]][:40]}" on line {text.index[bad[0]]} of {file}'
    return BadCells(name, len(bad), int(empty[bad[0]]), example)

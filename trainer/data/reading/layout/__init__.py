"""Decides a table's layout: which columns hold the time and the series, and how cells are spelt."""

import hashlib
from dataclasses import replace

from pastcast.config import DataConfig
from pastcast.formats.file_layout import FileLayout
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.applying import apply_layout
from pastcast.trainer.data.reading.cells import Sheet
from pastcast.trainer.data.reading.layout.series_columns import series_columns
from pastcast.trainer.data.reading.layout.time_columns import time_columns
from pastcast.trainer.data.reading.layout.time_format import time_format
from pastcast.trainer.data.reading.numbers import number_formats
from pastcast.trainer.data.reading.prices import name_bare_prices

BARS_JUDGED = 500


def decide_layout(sheet: Sheet, data: DataConfig, stored: FileLayout | None) -> FileLayout:
    """Under the same header, a `stored` layout settles all that the cells leave open."""
    cells = sheet.cells
    header = hashlib.sha256("\n".join(cells).casefold().encode()).hexdigest()[:16]
    if not stored or stored.header != header or not {*stored.time, *stored.series} <= set(cells):
        stored = FileLayout(header=header)
    numbers = number_formats(
        cells, separator=sheet.separator, given=data.decimal, earlier=stored.numbers
    )
    time = sheet.time or stored.time or time_columns(cells, numbers, data)
    form = time_format(cells[time], numbers, data.date_format, stored.time_format)
    layout = stored.model_copy(update={"time": time, "time_format": form, "numbers": numbers})
    series = sheet.series
    if series is None:
        series = stored.series or series_columns(sheet, layout, data)
    layout = layout.model_copy(update={"series": series})
    if layout.names or not all(map(names.is_unnamed, cells.columns.difference(series))):
        return layout
    first = apply_layout(replace(sheet, cells=cells.iloc[:BARS_JUDGED]), layout, data)
    return layout.model_copy(update={"names": name_bare_prices(first.columns, time=first.time)})

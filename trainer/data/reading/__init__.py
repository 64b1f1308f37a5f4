"""From a user's file, folder or DataFrame to a `Table`. `docs/your-own-data.md` has the rules.

finding       the cells of each table, under their names                Sheet
reshaping     a row for each time, where time runs across the columns   Sheet
layout        which column is what, and how its cells are spelt         FileLayout
applying      each file's times, series and numbers; `merging` joins    Rows
regularising  the target, the clock, and one row for each step          Table
"""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.formats.file_layout import FileLayout
from pastcast.trainer.data.reading.applying import apply_layout
from pastcast.trainer.data.reading.cells import Sheet, is_text
from pastcast.trainer.data.reading.finding import find_tables, naming
from pastcast.trainer.data.reading.finding.frames import frame_cells
from pastcast.trainer.data.reading.layout import decide_layout
from pastcast.trainer.data.reading.merging import check_shared_columns, merged
from pastcast.trainer.data.reading.names import find_column
from pastcast.trainer.data.reading.regularising import regularise
from pastcast.trainer.data.reading.reshaping import lengthen
from pastcast.trainer.data.table import Rows, Table

__all__ = ["find_column", "read_table", "series_columns_of"]


def read_table(
    data: DataConfig,
    *,
    frame: pd.DataFrame | None = None,
    clock: Clock | None = None,
    layout: FileLayout | None = None,
    guess_target: bool = False,
) -> Table:
    """Reads `frame`, or else `data.path`.

    With a run's `clock`, rows at another step are refused. Its `layout` settles how a file with
    the same header is read. Where several columns could be the target, `guess_target` takes the
    first and says so.
    """
    if clock and clock.kind == "steps":
        data = data.model_copy(update={"date_format": "steps"})
    rows, advice = _read_rows(data, frame, layout)
    pa.default_memory_pool().release_unused()
    with naming(None, advice):
        table = regularise(rows, data, clock)
        if not table.candidates:
            return table
        request = (
            f"Several columns could be the target: {', '.join(table.candidates[:30])}. Set "
            f'data.target to one or to a list, as in --set "data.target={table.targets[0]}".'
        )
        if not guess_target:
            raise UserError(request)
    message = f"{request} This audit describes {table.targets[0]}."
    unclear = Finding(kind="unclear-target", time=None, message=message)
    return replace(table, findings=[unclear, *table.findings])


def series_columns_of(frame: pd.DataFrame, data: DataConfig) -> list[str]:
    """Of a long table. A sample of its rows is enough."""
    return decide_layout(Sheet("data", frame_cells(frame)), data, None).series


def _read_rows(
    data: DataConfig, frame: pd.DataFrame | None, stored: FileLayout | None
) -> tuple[Rows, str]:
    """All files' rows, and the advice that a refusal of them would need."""
    files, advice = [], ""
    for sheet in find_tables(data) if frame is None else [Sheet("data", frame_cells(frame))]:
        with naming(sheet.file if frame is None else "The DataFrame", sheet.advice):
            long = lengthen(_without_named_codes(sheet, data), data)
            files.append(apply_layout(long, decide_layout(long, data, stored), data))
        advice = advice or sheet.advice
        if len(files).bit_count() == 1:  # at each doubling, so that a refusal comes early
            check_shared_columns(files)
    return merged(files), advice


def _without_named_codes(sheet: Sheet, data: DataConfig) -> Sheet:
    """The words in `data.missing` are empty cells to every later stage."""
    if sheet.cells.empty:
        raise UserError("It has no rows of data.")
    codes = [code for code in data.missing or [] if isinstance(code, str)]
    texts = {name: x for name, x in sheet.cells.items() if codes and is_text(x)}
    emptied = {name: x.mask(x.str.strip().isin(codes), "") for name, x in texts.items()}
    return replace(sheet, cells=sheet.cells.assign(**emptied))

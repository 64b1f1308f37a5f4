"""From the rows that a file has to the evenly spaced rows that a model gets."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.data.calendar import absent_before, later_times
from pastcast.trainer.data.reading.limits import MAX_ROWS
from pastcast.trainer.data.table import Grid, Table


def longest_bridged_gap(window: int) -> int:
    return window // 4


def to_grid(table: Table, *, window: int, fill: bool = True) -> Grid:
    """Fills short gaps forward, and starts a new sequence after each long one.

    Sessions and step numbers keep their own rows, so there a short gap is only stepped over.
    So do labels, with `fill` off: their look-ahead counts the file's rows.
    """
    absent = absent_before(table)
    starts = (np.diff(table.series, prepend=-1) != 0) | (absent > longest_bridged_gap(window))
    if table.sequence is not None:
        starts[1:] |= np.diff(table.sequence) != 0
    filled = np.where(starts, 0, absent) * (fill and table.clock.kind == "continuous")
    copies = np.append(filled[1:], 0) + 1
    if copies.sum() > 2 * MAX_ROWS:
        raise UserError(
            f"Filling the gaps would make {copies.sum():,} rows, over the limit of "
            f"{2 * MAX_ROWS:,}. Resample the data to a longer step, or shorten forecast.window."
        )
    source = np.repeat(np.arange(len(copies)), copies)
    steps_on = np.arange(len(source)) - (np.cumsum(copies) - copies)[source]
    is_filled = steps_on > 0
    columns = {
        name: _filled_forward(values=table.columns[name].to_numpy(), starts=starts)[source]
        for name in table.columns
    }
    for role, name in table.roles.items():
        if role != "close" and name not in table.targets:
            quiet = 0 if role == "volume" else columns[table.roles["close"]][is_filled]
            columns[name][is_filled] = quiet
    return Grid(
        clock=table.clock,
        instruments=table.series_names,
        instrument=table.series[source],
        time=later_times(table.clock, time=table.time[source], steps=steps_on),
        sequence=(np.cumsum(starts) - 1)[source],
        columns=pd.DataFrame(columns, copy=False),
        targets=table.targets,
        roles=table.roles,
        observed=table.columns[table.targets].notna().to_numpy()[source] & ~is_filled[:, None],
        weight=np.ones(len(source)) if table.weight is None else table.weight[source] * ~is_filled,
    )


def _filled_forward(*, values: Array, starts: Array) -> Array:
    """values, starts: [row]. Nothing is carried into a row that starts a sequence."""
    empty = np.isnan(values)
    if not empty.any():
        return values
    latest = np.maximum.accumulate(np.where(~empty | starts, np.arange(len(values)), 0))
    return np.asarray(values[latest])

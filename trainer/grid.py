"""From the rows that a file has to the evenly spaced rows that a model gets."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.trainer.table import Grid, Table


def to_grid(table: Table, *, window: int) -> Grid:
    """Fills short gaps forward, and starts a new sequence after each long one."""
    step = table.clock.step
    starts = np.diff(table.instrument, prepend=-1) != 0
    absent = np.zeros(len(table.time), dtype=np.int64)
    if table.clock.kind == "continuous":
        absent[1:] = np.diff(table.time) // step - 1
    starts |= absent > window // 4
    absent[starts] = 0
    counts = np.append(absent[1:], 0) + 1
    source = np.repeat(np.arange(len(counts)), counts)
    since = np.arange(len(source)) - np.repeat(np.cumsum(counts) - counts, counts)
    sequence = (np.cumsum(starts) - 1)[source]
    columns = table.columns.iloc[source].reset_index(drop=True)
    observed: Array = columns[table.targets].notna().to_numpy() & (since == 0)[:, None]
    return Grid(
        table.clock,
        table.instruments,
        table.instrument[source],
        table.time[source] + since * step,
        sequence,
        pd.DataFrame(columns.groupby(sequence).ffill()),
        table.targets,
        table.roles,
        observed,
        np.ones(len(source)),
    )

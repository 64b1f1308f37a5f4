"""Empties the cells that hold a code for no value, such as -999."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import WEEK
from pastcast.config import DataConfig
from pastcast.trainer.data.spikes import is_regular
from pastcast.trainer.data.table import BadCells, Rows

USUAL_CODES = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)
# These are ordinary amounts too, and need more evidence.
POSSIBLE_CODES = (-99, -888, -8888, -32768, -999999, *range(-1000, 0, 100))
POSSIBLE_CODES += (999.9, 9999, 9999.9, 99999, 999999)
FEWEST_REPEATS = 3
EARLY_ROWS = 100


def without_missing_codes(rows: Rows, data: DataConfig) -> Rows:
    """The layout learns each code that was never a real value, for files too short to show it."""
    layout = rows.file_layout
    learnt, emptied, bad_cells = dict(layout.missing if layout else {}), {}, list(rows.bad_cells)
    named = [code for code in data.missing or [] if not isinstance(code, str)]
    for name in (name for name in rows.columns if name not in rows.categories):
        values = rows.columns[name].to_numpy()
        is_code = np.isin(values, [*named, *learnt.get(name, [])])
        if data.missing != []:
            is_code[_usual_codes(_without(values, is_code), rows.time)] = True
            if data.aggregate != "sum":  # among orders, -200 is a refund
                is_code[_possible_codes(_without(values, is_code), rows)] = True
        if is_code.any():
            emptied[name] = _without(values, is_code)
            learnt[name] = np.setdiff1d(values[is_code], emptied[name]).tolist()
            bad_cells.append(BadCells(name, int(is_code.sum()), int(is_code.argmax())))
    return replace(
        rows,
        columns=rows.columns.assign(**emptied) if emptied else rows.columns,
        bad_cells=bad_cells,
        file_layout=layout and layout.model_copy(update={"missing": learnt}),
    )


def _without(values: Array, is_code: Array) -> Array:
    return np.where(is_code, np.nan, values) if is_code.any() else values


def _usual_codes(values: Array, time: Array) -> Array:
    """A code is a real value once its column has come half as low. Later rows play no part."""
    low = np.flatnonzero(values < USUAL_CODES[0] / 2)
    is_code = np.isin(values[low], USUAL_CODES)
    coded, real = low[is_code], low[~is_code]
    for code in np.unique(values[coded]):
        if len(near := real[values[real] < code / 2]):
            coded = coded[(values[coded] != code) | (time[coded] <= time[near].min())]
    return coded


def _possible_codes(values: Array, rows: Rows) -> Array:
    """A round number that recurs before any other value has come a quarter as far from 0."""
    found, time = [np.zeros(0, dtype=int)], rows.time
    extremes = {np.fmin.reduce(values), np.fmax.reduce(values)}
    for code in extremes.intersection(POSSIBLE_CODES):
        is_code = values == code
        others = np.flatnonzero(~is_code & ~np.isnan(values))
        if len(near := others[values[others] / code > 0.25]):
            is_code &= time < time[near].min()
            others = others[time[others] < time[near].min()]
        is_shown = len(others) >= (EARLY_ROWS if len(near) else 1)
        # Beside 0 alone, any number stands far away.
        is_shown &= is_code.sum() >= FEWEST_REPEATS and len(np.unique(values[others])) > 2
        if is_shown and not (code % 100 == 0 and _keeps_a_calendar(rows, is_code)):
            found.append(np.flatnonzero(is_code))
    return np.concatenate(found)


def _keeps_a_calendar(rows: Rows, is_code: Array) -> bool:
    """Whether cells come each week, month or longer, as rent does, and not row upon row."""
    times = pd.Series(rows.time[is_code], rows.series[is_code]).sort_values()
    step = np.median(np.diff(np.unique(rows.time)))
    return is_regular(times.groupby(level=0).diff().dropna(), shortest=max(WEEK, 2 * step))

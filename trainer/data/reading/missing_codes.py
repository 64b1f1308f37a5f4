"""Empties the cells that hold a code for no value, such as -999."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig

USUAL_CODES = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)
# These are ordinary amounts too, and need more evidence.
POSSIBLE_CODES = (-99, -888, -8888, -32768, -999999, *range(-1000, 0, 100))
POSSIBLE_CODES += (999.9, 9999, 9999.9, 99999, 999999)
FEWEST_REPEATS = 3
EARLY_ROWS = 100


def empty_missing_codes(
    columns: pd.DataFrame, *, time: Array, data: DataConfig
) -> dict[str, Array]:
    """Gives the rows that it emptied, by column."""
    named = [code for code in data.missing or [] if not isinstance(code, str)]
    found = {}
    for name in columns:
        values = columns[name].to_numpy()
        is_code = np.isin(values, named)
        if data.missing != []:
            real = np.where(is_code, np.nan, values) if named else values
            is_code[_usual_codes(real, time)] = True
            if data.aggregate != "sum":  # among orders, -200 is a refund
                real = np.where(is_code, np.nan, real) if is_code.any() else real
                is_code[_possible_codes(real, time)] = True
        if is_code.any():
            columns[name] = columns[name].mask(is_code)
            found[name] = np.flatnonzero(is_code)
    return found


def _usual_codes(values: Array, time: Array) -> Array:
    """A code is a real value once its column has come half as low. Later rows play no part."""
    low = np.flatnonzero(values < USUAL_CODES[0] / 2)
    is_code = np.isin(values[low], USUAL_CODES)
    coded, real = low[is_code], low[~is_code]
    for code in np.unique(values[coded]):
        if len(near := real[values[real] < code / 2]):
            coded = coded[(values[coded] != code) | (time[coded] <= time[near].min())]
    return coded


def _possible_codes(values: Array, time: Array) -> Array:
    """A round number that recurs before any other value has come a quarter as far from 0."""
    found = [np.zeros(0, dtype=int)]
    extremes = {np.fmin.reduce(values), np.fmax.reduce(values)}
    for code in extremes.intersection(POSSIBLE_CODES):
        is_code = values == code
        others = np.flatnonzero(~is_code & ~np.isnan(values))
        if len(near := others[values[others] / code > 0.25]):
            is_code &= time < time[near].min()
            others = others[time[others] < time[near].min()]
        is_shown = len(others) >= (EARLY_ROWS if len(near) else 1)
        # Beside 0 alone, any number stands far away.
        if is_shown and is_code.sum() >= FEWEST_REPEATS and len(np.unique(values[others])) > 2:
            found.append(np.flatnonzero(is_code))
    return np.concatenate(found)

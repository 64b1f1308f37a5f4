"""One-row spikes: a bad tick or a typo, as opposed to a large move that lasts."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array

NEIGHBOURS = 51
TYPICAL_MOVES = 25
SMALLEST_PRICE_SPIKE = np.log(1.25)


def spike_mask(values: Array) -> Array:
    """True where one row lies far from both neighbours, which agree. It looks ahead.

    values: [row], one instrument's series. NaN is skipped.
    """
    mask = np.zeros(len(values), dtype=bool)
    rows = np.flatnonzero(np.isfinite(values))
    if len(rows) < 8:
        return mask
    series = values[rows].astype("float64")
    # A few zeros among prices are themselves spikes, and do not make it another kind of series.
    is_price = np.count_nonzero(series <= 0) <= max(1, len(series) // 200)
    if is_price and (typical := np.median(series)) > 0:
        series = np.log(np.maximum(series, typical * 1e-9))
        floor = SMALLEST_PRICE_SPIKE
    else:
        low, high = np.quantile(series, [0.05, 0.95])
        floor = 3 * (high - low)
    # The first and the last row have one neighbour, which stands for both.
    padded = np.pad(series, 1, mode="reflect")
    before, after = series - padded[:-2], series - padded[2:]
    size = np.minimum(np.abs(before), np.abs(after))
    suspects = np.flatnonzero((size > floor) & (np.abs(before - after) < size / 2))
    if len(suspects):
        moves = pd.Series(np.abs(before)).where(before != 0)
        usual = _usual_move(moves, suspects)
        mask[rows[suspects[size[suspects] > TYPICAL_MOVES * usual]]] = True
    return mask


def _usual_move(moves: pd.Series, rows: Array) -> Array:
    """The median move near each of `rows`, so that a turbulent stretch is judged as one."""
    blocks = moves.groupby(np.arange(len(moves)) // NEIGHBOURS)
    near = blocks.median().where(blocks.count() >= 8).fillna(moves.median())
    return np.asarray(near)[rows // NEIGHBOURS]

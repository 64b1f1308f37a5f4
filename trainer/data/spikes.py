"""One-row spikes: a bad tick or a typo, as opposed to a large move that lasts."""

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.data.table import quantiles

# A spike is this many times the median move of the rows around it.
USUAL_MOVES = 25
NEIGHBOURS = 25  # on each side
# And it is large in itself: in a price, a quarter of its level, or else, so many times the
# range that holds nine values in ten.
SMALLEST_IN_PRICES = np.log(1.25)
RANGES = 5


def spike_mask(values: Array) -> Array:
    """True where one row lies far from both neighbours, which agree. It looks ahead.

    values: [row], of one series. NaN is skipped.
    """
    mask = np.zeros(len(values), dtype=bool)
    known = np.isfinite(values)
    rows = slice(None) if known.all() else known
    series = values[rows].astype("float64", copy=False)
    if len(series) < 8:
        return mask
    low, middle, high = quantiles(series[:: max(len(series) // 50_000, 1)], [0.05, 0.5, 0.95])
    found = _outliers(series, smallest=RANGES * (high - low)) if high > low else mask[rows]
    # A few zeros among prices are themselves spikes, and do not make it another kind of series.
    if np.count_nonzero(series <= 0) <= max(2, len(series) // 200) and middle > 0:
        found |= _outliers(np.log(np.maximum(series, middle * 1e-9)), smallest=SMALLEST_IN_PRICES)
    for value in np.unique(series[found]):
        # Rent is far from the other days' amounts, and comes each month.
        if is_regular(np.diff(np.flatnonzero(values == value)), shortest=5):
            found &= series != value
    mask[rows] = found
    return mask


def is_regular(gaps: Array, *, shortest: float) -> bool:
    """Whether gaps are about equal. A month has 28 to 31 days, and payments wait for Monday."""
    if len(gaps) < 2 or (usual := np.median(gaps)) < shortest:
        return False
    return bool((np.abs(gaps - usual) <= usual / 6).mean() > 0.7)


def _outliers(series: Array, *, smallest: float) -> Array:
    mask = np.zeros(len(series), dtype=bool)
    # The first and the last row have one neighbour, which stands for both.
    moves = np.diff(np.concatenate([series[1:2], series, series[-2:-1]]))
    large = np.abs(moves) > smallest
    if not len(rows := np.flatnonzero(large[:-1] & large[1:])):
        return mask
    size = np.minimum(np.abs(moves[rows]), np.abs(moves[rows + 1]))
    comes_back = np.abs(moves[rows] + moves[rows + 1]) < size / 2
    # Beside a spike in the second row, the first is not one too.
    for end, beside in ((0, 1), (len(series) - 1, len(series) - 2)):
        if end in (rows[0], rows[-1]) and beside in rows[comes_back]:
            comes_back &= rows != end
    rows, size = rows[comes_back], size[comes_back]
    mask[rows[size > USUAL_MOVES * _usual_move(moves, rows)]] = True
    return mask


def _usual_move(moves: Array, rows: Array) -> Array:
    """The median move near each of `rows`, so that a turbulent stretch is judged as one."""
    changed = np.flatnonzero(moves)  # a thin market stands still on most rows
    width = min(2 * NEIGHBOURS, len(changed))
    if width < 8:
        return np.zeros(len(rows))
    first = np.clip(np.searchsorted(changed, rows) - NEIGHBOURS, 0, len(changed) - width)
    starts, start_of = np.unique(first // NEIGHBOURS * NEIGHBOURS, return_inverse=True)
    windows = np.sort(np.abs(moves[changed[starts[:, None] + np.arange(width)]]))
    return np.asarray((windows[:, (width - 1) // 2] + windows[:, width // 2])[start_of] / 2)

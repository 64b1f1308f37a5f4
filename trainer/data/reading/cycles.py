"""Step numbers that start again, as weeks and months do in a file that gives no year."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.trainer.data.reading import names

_CYCLES = {names.SHORT_WEEK: 52, names.MONTH: 12, names.QUARTER: 4, names.HOUR: 24}
# Under any other name, the numbers that a calendar counts to, and its shortest round.
_BY_LAST = {4: 4, 7: 7, 12: 12, 13: 13, 30: 28, 31: 28, 52: 52, 53: 52, 365: 365, 366: 365}


def counted_on(time: Array, *, name: str, series: Array, labels: pd.DataFrame) -> Array:
    """Weeks 51, 52, 1 and 2 as the steps 51 to 54. Other numbers come back as they are.

    All but the column's name are [row], in the file's order. labels: what could name series.
    """
    cycle = next((n for part, n in _CYCLES.items() if names.mentions(name, part)), None)
    if not cycle and not names.mentions(name, names.STEP | names.ROW_NUMBER | names.TIME):
        cycle = _BY_LAST.get(time.max())
    if not cycle or time.max() > cycle + 3:
        return time
    # Series that take turns share one count, so that one may start in a later year.
    if ((np.diff(series) != 0) & (np.diff(time) == 0)).sum() > series.max():
        series = np.zeros_like(series)
    moves = pd.Series(time).groupby(series).diff().fillna(0).to_numpy()
    forward = 1 if (moves > 0).sum() >= (moves < 0).sum() else -1
    back = np.maximum(-forward * moves, 0)
    if not back.any() or back[back > 0].min() < 0.75 * cycle:
        return time
    lengths = pd.Series(np.where(back, np.maximum(back + 1, cycle), 0)).groupby(series)
    earlier = lengths.cumsum() if forward > 0 else lengths.transform("sum") - lengths.cumsum()
    # Where a label changes only as the numbers start again, that may be the next series.
    in_all, in_a_round = (
        labels.groupby(keys).nunique().max() for keys in ([series], [series, earlier.to_numpy()])
    )
    repeats = pd.MultiIndex.from_arrays([series, time]).has_duplicates
    if repeats and ((in_all > 1) & (in_a_round == 1)).any():
        return time
    return np.asarray(time + earlier.to_numpy(np.int64))

"""What is particular to bars of prices: which column is which, and splits."""

from itertools import permutations

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.trainer.data.reading.numbers import counts_rows

# In log returns. A 6-for-5 split is over this, and a dividend rarely is.
SMALLEST_SPLIT = np.log(1.18)


def name_bare_prices(numbers: pd.DataFrame, *, time: Array) -> dict[str, str]:
    """Names for the columns of a file with no header, where its first four are a bar's prices."""
    early = np.argsort(time, kind="stable")
    columns = {x: numbers[x].to_numpy()[early] for x in numbers if not counts_rows(numbers[x])}
    four, rest = list(columns)[:4], list(columns)[4:]
    if len(four) < 4:
        return {}
    bars = np.array([columns[name] for name in four])
    bars = bars[:, ~np.isnan(bars).any(axis=0)]
    if not bars.size:
        return {}
    fitting = [
        (opening, high, low, close)
        for opening, high, low, close in permutations(range(4))
        if ((bars[high] == bars.max(axis=0)) & (bars[low] == bars.min(axis=0))).mean() > 0.9
    ]
    if not fitting or not _move_together(bars):
        return {}
    # A bar opens near the last close. The usual order holds unless another is far better.
    jumps = [np.abs(bars[order[0], 1:] - bars[order[3], :-1]).sum() for order in fitting]
    order = fitting[int(np.argmin(jumps)) if 2 * min(jumps) < jumps[0] else 0]
    roles = dict(zip((four[at] for at in order), ("open", "high", "low", "close"), strict=True))
    if rest and _is_in_proportion(columns[rest[0]], columns[four[order[3]]]):
        roles[rest.pop(0)] = "adj close"
    return roles | dict.fromkeys(rest[:1], "volume")


def _move_together(bars: Array) -> bool:
    """Four unrelated measurements also have a highest and a lowest. bars: [column, row]."""
    spread = np.ptp(bars, axis=0).mean()
    is_narrow = spread < 0.05 * np.abs(bars).mean()
    return bool(is_narrow or bars.shape[1] * spread < 5 * np.abs(np.diff(bars)).sum(axis=1).min())


def _is_in_proportion(one: Array, other: Array) -> bool:
    with np.errstate(all="ignore"):
        return bool((np.abs(np.diff(np.log(one / other))) < 1e-3).mean() > 0.8)


def shown_by_adjustment(close: Array, *, adjusted: Array, series: Array) -> Array:
    """The rows at which the close jumps for good and the adjusted close does not. All: [row]."""
    rows = np.flatnonzero((close > 0) & (adjusted > 0))
    if len(rows) < 2:
        return rows[:0]
    log_close, log_adjusted = np.log(close[rows]), np.log(adjusted[rows])
    ratio = np.pad(log_adjusted - log_close, 1, mode="edge")
    is_split = (
        (np.abs(ratio[2:-1] - ratio[1:-2]) > SMALLEST_SPLIT)
        & (np.abs(ratio[3:] - ratio[:-3]) > SMALLEST_SPLIT)  # a bad tick comes back
        & (np.abs(np.diff(log_close)) > np.abs(np.diff(log_adjusted)))
        & (np.diff(series[rows]) == 0)
    )
    return np.asarray(rows[1:][is_split])

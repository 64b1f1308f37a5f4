"""Whether some rows are the same data as those known so far, and in the same unit."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.formats.history import History

SERIES = ["instrument", "target"]
LAGS = (1, 7, 12, 24)  # one of which takes most seasons out
FEWEST_COMPARED = 8  # values, to call a history unrelated
FEWEST_RESCALED = 20  # values that change alike. Fewer are a revision, unless they are prices.
ROWS_OF_A_NAME = 30  # by which a series is known under another name


def values_of(history: History, targets: list[str], *, since: float = -np.inf) -> pd.DataFrame:
    """instrument, target, time and value of each observed one. targets: all the history's."""
    row, target = np.nonzero(history.observed & (history.time >= since)[:, None])
    values = np.column_stack([history.columns[name][row] for name in targets])
    return pd.DataFrame(
        {
            "instrument": pd.Index(history.names).take(history.series[row]),
            "target": pd.Index(targets).take(target),
            "time": history.time[row],
            "value": values[np.arange(len(row)), target],
        }
    )


def by_name(rows: pd.DataFrame, times: "dict[str, int] | pd.Series") -> Array:
    """[row]: the time of its `instrument`, or NaN."""
    return np.asarray(pd.Series(times, dtype=float).reindex(rows["instrument"]))


def values_at(history: History, targets: list[str], wanted: pd.DataFrame) -> pd.Series:
    """At each `wanted` instrument, target and time. NaN where the history has none."""
    series = pd.Index(history.names).get_indexer(wanted["instrument"])
    rows = history.rows_at(series, wanted["time"].to_numpy())
    target = pd.Index(targets).get_indexer(wanted["target"])
    values = np.column_stack([history.columns[name][rows] for name in targets])
    is_there = (rows >= 0) & (target >= 0) & history.observed[rows, target]
    return pd.Series(values[np.arange(len(rows)), target], wanted.index).where(is_there)


@dataclass(frozen=True, eq=False)
class Kinship:
    known: pd.DataFrame  # as from `values_of`
    history: History
    targets: list[str]
    are_prices: bool

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The known values that the history has too, with its own as `new`."""
        return self.known.assign(new=values_at(self.history, self.targets, self.known)).dropna()

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """By series and target: the `count` of values compared, the `factor` by which they were
        rescaled or else 1, and whether they are the `same` data.
        """
        # Zeros agree by chance, and a late report leaves false ones.
        pairs = self.pairs[self.pairs["value"] != 0]
        groups = pairs.groupby(SERIES)
        group, old, new = groups.ngroup(), pairs["value"], pairs["new"]

        def mean(values: pd.Series) -> pd.Series:
            return values.groupby(group).mean()

        count, ratio = group.groupby(group).size(), new / old
        is_equal = mean(pd.Series(np.isclose(ratio, 1, rtol=1e-6, atol=0), group.index)) >= 0.5
        factor = ratio.groupby(group).median()
        usual = group.map(factor)
        # Adjusted prices are rounded again, so each has a ratio of its own.
        fits = (ratio - usual).abs() < np.minimum((usual - 1).abs() / 2, usual / 100)
        all_known = self.known[self.known["value"] != 0].groupby(SERIES).size()
        fewest = np.minimum(all_known[groups.size().index].to_numpy(), FEWEST_RESCALED)
        is_rescaled = ~is_equal & (mean(fits) >= 0.5) & fits.groupby(group).first()
        is_rescaled &= count >= (3 if self.are_prices else np.maximum(fewest, 3))
        # A revision moves with the values that it revises. Another series has noise of its own.
        follows = factor.between(0.9, 1.1) & (count > 1)
        for lag in LAGS:
            moves, apart = (mean(x.groupby(group).diff(lag).abs()) for x in (old, new - old))
            follows &= (apart < moves / 2) | (count <= lag)
        verdicts = {
            "count": count,
            "factor": factor[is_rescaled].map(_rounded).reindex(count.index, fill_value=1.0),
            "same": is_equal | is_rescaled | follows,
        }
        return pd.DataFrame(verdicts).set_axis(groups.size().index)

    @property
    def factors(self) -> pd.Series:
        """By series and target, for those that were rescaled."""
        return self.verdicts["factor"][self.verdicts["factor"] != 1]

    @property
    def unrelated(self) -> list[str]:
        found = self.verdicts[~self.verdicts["same"] & (self.verdicts["count"] >= FEWEST_COMPARED)]
        return list(found.index.unique("instrument"))

    @property
    def revised(self) -> pd.DataFrame:
        pairs = self.pairs
        return pairs[~np.isclose(pairs["value"], pairs["new"], rtol=1e-6, atol=0)]

    @cached_property
    def renamed(self) -> dict[str, str]:
        """By each series that has vanished, a new one with its values or all but its spelling."""
        before, now = pd.Index(self.known["instrument"].unique()), pd.Index(self.history.names)
        gone, come = before.difference(now), now.difference(before)
        if gone.empty or come.empty:
            return {}
        was, keys = (x.str.casefold().str.replace(r"[\s_-]", "", regex=True) for x in (gone, come))
        alike = was.map(dict(zip(keys, come, strict=True)))
        old = self.known[self.known["instrument"].isin(gone)]
        new = values_of(self.history, self.targets, since=old["time"].min())
        new = new[new["instrument"].isin(come)]
        # The latest values are the likeliest to have been revised.
        times = np.intersect1d(old["time"], new["time"])[-ROWS_OF_A_NAME - 2 : -2]
        marks = [_marks(values[values["time"].isin(times)]) for values in (old, new)]
        same = marks[0].map(dict(zip(marks[1], marks[1].index, strict=True))).dropna()
        found = pd.concat([same, pd.Series(alike, gone).dropna()]).drop_duplicates()
        return dict(found.items())


def _marks(values: pd.DataFrame) -> pd.Series:
    """By series, a hash of its values. One with too few to be known by has none."""
    values = values[values["value"] != 0]
    hashes = pd.util.hash_pandas_object(values[["target", "time", "value"]], index=False)
    by_series = hashes.groupby(values["instrument"])
    return by_series.sum()[by_series.size() >= 3]


def _rounded(factor: float) -> float:
    """A split of 3 for 2 is exactly that, whatever rounding did to the prices."""
    size = max(factor, 1 / factor)
    simple = float(Fraction(size).limit_denominator(10))
    if simple == 1 or abs(simple / size - 1) > 5e-4:
        return factor
    return simple if factor > 1 else 1 / simple

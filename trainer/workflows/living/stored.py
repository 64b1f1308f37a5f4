"""The data of a living forecast: its rows, and what it remembers of the files that brought them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.intake import FIRST, SERIES, Intake, Tallies
from pastcast.trainer.workflows.living.kinship import values_of


@dataclass(frozen=True, eq=False)
class Stored:
    layout: Layout
    history: History
    tallies: Tallies | None
    intake: Intake
    earlier: dict[str, int]  # by series, the checksum of the rows that the history has left out

    @cached_property
    def values(self) -> pd.DataFrame:
        return values_of(self.history, self.layout.targets)

    @property
    def whole(self) -> list[str]:
        """The series of which the history has every row."""
        history = self.history
        firsts = np.flatnonzero(np.diff(history.series, prepend=-1))
        series = history.series[firsts]
        return [history.names[n] for n in series[history.time[firsts] <= history.began[series]]]

    @property
    def checksums(self) -> dict[str, int]:
        sums = checksums(self.history, self.layout.targets)
        return {name: total + self.earlier.get(name, 0) for name, total in sums.items()}

    def followed_by(self, history: History, tallies: Tallies | None, intake: Intake) -> Self:
        after = replace(self, history=history, tallies=tallies, intake=intake)
        whole = set(after.whole)
        return replace(after, earlier={x: n for x, n in self.earlier.items() if x not in whole})

    def until(self, end: int, names: list[str]) -> Self:
        """Without the later rows of these series."""
        history, tallies = self.history, self.tallies
        is_later = (history.time > end) & pd.Index(history.names).isin(names)[history.series]
        if tallies:
            cells = tallies.cells
            cells = cells[(cells[FIRST] <= end) | ~cells[SERIES].isin(names)]
            tallies = Tallies(cells, tallies.traffic[tallies.traffic[FIRST] <= end])
        return replace(self, history=history.take(np.flatnonzero(~is_later)), tallies=tallies)

    def renamed(self, names: dict[str, str]) -> Self:
        history, tallies = self.history, self.tallies
        if tallies:
            cells = tallies.cells.assign(**{SERIES: tallies.cells[SERIES].replace(names)})
            tallies = replace(tallies, cells=cells)
        history = replace(history, names=[names.get(name, name) for name in history.names])
        return replace(self, history=history, tallies=tallies, intake=self.intake.with_names(names))

    def rescaled(self, factors: pd.Series) -> Self:
        """factors: by series and target. A bar's other prices go with its close."""
        history, roles = self.history, self.layout.roles
        columns = dict(history.columns)
        for target, own in factors.groupby("target"):
            by_row = own.droplevel("target").reindex(history.names, fill_value=1).to_numpy()
            prices = [x for role, x in roles.items() if role != "volume"] * (
                target == roles.get("close")
            )
            for name in {target, *set(prices) - set(self.layout.targets)} & columns.keys():
                columns[name] = columns[name] * by_row[history.series]
        names = set(factors.index.unique("instrument"))
        return replace(
            self,
            history=replace(history, columns=columns),
            intake=self.intake.with_factors(factors),
            earlier={name: total for name, total in self.earlier.items() if name not in names},
        )


def checksums(
    history: History, targets: list[str], *, before: History | None = None
) -> dict[str, int]:
    """By series, a sum to which rows can be added: of all, or of those `before` another history."""
    is_summed = history.observed.any(axis=1)
    if before:
        series = pd.Index(before.names).get_indexer(history.names)
        is_summed &= (
            history.time < before.time[np.searchsorted(before.series, series)][history.series]
        )
    values = np.column_stack([history.columns[name] for name in targets])
    # Single precision, since a file that is saved again may differ in its last digits.
    values = np.where(history.observed, values, np.nan)[is_summed].astype(np.float32) + 0
    cells = pd.DataFrame(values).assign(time=history.time[is_summed])
    hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy() >> np.uint64(40)
    sums = np.bincount(history.series[is_summed], hashes, len(history.names))
    return dict(zip(history.names, map(int, sums), strict=True))

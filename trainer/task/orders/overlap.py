"""Whether a file of orders adds to the stored ones, or replaces some."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY
from pastcast.formats.intake import COUNT, FIRST, LAST, SERIES, TIME
from pastcast.trainer.task.orders.cells import Cells, among

FEWEST_REPEATED, FEWEST_COVERED = 5, 10  # orders, and periods


@dataclass(frozen=True, eq=False)
class Overlap:
    """A file's orders beside the stored cells."""

    cells: Cells
    orders: pd.DataFrame
    stored: pd.DataFrame  # numbered from 0

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.orders[FIRST].min()), int(self.orders[LAST].max())

    @cached_property
    def within(self) -> Array:
        """[order]: the stored cell between whose first and last rows it lies, or -1."""
        orders, stored = (
            x[[SERIES, FIRST, LAST]].reset_index(drop=True).reset_index().sort_values(FIRST)
            for x in (self.orders, self.stored)
        )
        found = pd.merge_asof(orders, stored, on=FIRST, by=SERIES, suffixes=("", "'"))
        cell = found["index'"].where(found[FIRST] <= found[f"{LAST}'"], -1)
        return np.asarray(cell, int)[np.argsort(found["index"].to_numpy())]

    @cached_property
    def again(self) -> pd.DataFrame:
        """For each stored cell, the file's orders within it as a cell. NaN where it has none."""
        inside = self.orders.assign(**{TIME: self.within})[self.within >= 0]
        return self.cells.combined(inside, [TIME]).set_index(TIME).reindex(self.stored.index)

    @cached_property
    def spanned(self) -> Array:
        """[stored cell]: whether it lies between its series' first period and the file's end."""
        stored, (first, last) = self.stored, self.span
        start = stored[SERIES].map(self.orders.groupby(SERIES)[TIME].min())
        return np.asarray(
            (stored[TIME] >= start) & (stored[LAST] >= first) & (stored[FIRST] <= last)
        )

    @cached_property
    def cut(self) -> Array:
        """[stored cell]: whether the file starts part of the way through its rows."""
        stored, first = self.stored, self.span[0]
        is_untallied = self.cells.are_untallied(stored)
        goes_on = (self.again[LAST] == stored[LAST]) | (is_untallied & ~self._agrees)
        return np.asarray(self.spanned & (stored[FIRST] < first) & goes_on)

    @cached_property
    def lacking(self) -> Array:
        """[stored cell]: whether it has more rows than the file has there."""
        return np.asarray(self.again[COUNT].fillna(0) < self.stored[COUNT])

    @cached_property
    def repeats(self) -> bool:
        """Whether the file gives stored orders again, beyond chance, and leaves none out."""
        compared = self.spanned & ~self.cut
        stored, again = self.stored[compared], self.again[compared]
        agrees = self._agrees[compared]
        # A late order would come first, and pass for all the orders of its period.
        if (
            self.lacking[compared].any()
            or not agrees[stored[TIME] == self.orders[TIME].min()].all()
        ):
            return False
        # The latest period may have grown, and its second half may match its first by chance.
        is_earlier = stored[TIME] < self.stored[TIME].max()
        if 2 * agrees[is_earlier].sum() < is_earlier.sum():
            return False
        same_times = (again[[FIRST, LAST]] == stored[[FIRST, LAST]]).all(axis=1)
        is_timed = same_times & (stored[FIRST] < stored[LAST]) & (stored[FIRST] % DAY != 0)
        are_many = again[COUNT][agrees & is_earlier].sum() >= FEWEST_REPEATED
        return bool(are_many or is_timed[agrees].any())

    @cached_property
    def covers(self) -> bool:
        """Whether it reaches back to its series' first stored period, and has orders in most."""
        stored = self.stored[self.stored[SERIES].isin(self.orders[SERIES])]
        stored = stored[stored[FIRST] <= self.span[1]]
        return bool(
            len(stored) >= FEWEST_COVERED
            and self.orders[TIME].min() <= stored[TIME].min()
            and among(stored, self.orders).mean() >= 0.5
        )

    @property
    def follows(self) -> bool:
        """Whether each order comes after all that are stored of its series."""
        latest = self.orders[SERIES].map(self.stored.groupby(SERIES)[LAST].max())
        return not (self.orders[FIRST] <= latest).any()

    @property
    def ends_early(self) -> bool:
        """Whether a stored order of its series is later than all of its own."""
        stored = self.stored[self.stored[SERIES].isin(self.orders[SERIES])]
        ends = stored[LAST].mask(self.cells.are_untallied(stored), stored[FIRST])
        return bool(self.span[1] < ends.max())

    @cached_property
    def _agrees(self) -> Array:
        targets = self.cells.layout.targets
        same = np.isclose(self.again[targets], self.stored[targets], rtol=1e-6, equal_nan=True)
        return np.asarray(same.all(axis=1))

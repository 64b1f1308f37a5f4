"""How a target's errors move together, and how wide that leaves the bands of its totals."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from pastcast.arrays import Array

# By column, and then by series: the series' value there, as text.
Labels = dict[str, dict[str, str]]

# The prior was chosen on the rows before the everyday tasks' test periods.
PRIOR_STRETCH = 1.2  # for adding up steps, and again for adding up series
PRIOR_EVIDENCE = 5.0
LONG_AGO = -(2**62)


def merged_labels(*parts: Labels) -> Labels:
    """Where they differ, the last that states a value counts."""
    labels: Labels = {}
    for part in parts:
        for column, values in part.items():
            labels.setdefault(column, {}).update({k: x for k, x in values.items() if x})
    return labels


class Correlation(BaseModel, frozen=True):
    """Of the errors' normal scores."""

    # Two steps of a series, d apart, correlate by lasting + fading * 0.8^d.
    lasting: float
    fading: float
    between: float  # two series, at one step

    @classmethod
    def prior(cls, series: int) -> Self:
        """A few series tend to be parts of one thing, and many to go their own ways."""
        return cls(lasting=0.2, fading=0.55, between=0.03 + 1 / max(series, 2))


class Correction(BaseModel, frozen=True):
    """From the sums of paths to a total's distribution. The tables are [size][span]."""

    time: int  # by which the outcomes that it rests on were known
    stretches: list[list[float]]  # about the median
    # In standard deviations. A small bias that many series share is a large one in their sum.
    leans: list[list[float]]
    evidence: list[list[float]]  # how many independent totals each stretch rests on
    horizons: float = 0  # and how long a time the leans do


class Dependence(BaseModel, frozen=True):
    correlation: Correlation
    # The kinds of total, by how many series and how many steps they add. Both ascend from 1. The
    # sizes are those of one series, of a usual group of each of `columns`, and of all.
    sizes: list[float]
    spans: list[int]
    columns: list[str]
    # An origin takes the last whose time is not after its own, or else the first.
    corrections: list[Correction]

    @classmethod
    def prior(cls, *, series: int, horizon: int, groups: dict[str, int] | None = None) -> Self:
        """groups: how many each column makes of the series."""
        by_size = {series / count: x for x, count in (groups or {}).items() if 1 < count < series}
        sizes = sorted({1, *by_size, series})
        spans = sorted({1, round(horizon**0.5), horizon})
        stretches = [
            [PRIOR_STRETCH ** ((size > 1) + (span > 1)) for span in spans] for size in sizes
        ]
        leans, evidence = ([[x] * len(spans)] * len(sizes) for x in (0.0, PRIOR_EVIDENCE))
        first = Correction(time=LONG_AGO, stretches=stretches, leans=leans, evidence=evidence)
        return cls(
            correlation=Correlation.prior(series),
            sizes=sizes,
            spans=spans,
            columns=[by_size[size] for size in sizes[1:-1]],
            corrections=[first],
        )

    def without_lean(self) -> Self:
        level = {"leans": [[0.0] * len(self.spans)] * len(self.sizes)}
        corrections = [x.model_copy(update=level) for x in self.corrections]
        return self.model_copy(update={"corrections": corrections})

    def correction(self, *, size: Array, span: Array, origin: Array) -> Array:
        """The stretch and the lean, between those of the nearest kinds, as [2, ...]."""
        latest = np.searchsorted([x.time for x in self.corrections[1:]], origin, side="right")
        tables = np.array([(x.stretches, x.leans) for x in self.corrections])[latest]
        by_size, by_span = (
            np.stack([np.interp(np.log(x), np.log(kinds), one) for one in np.eye(len(kinds))], -1)
            for x, kinds in ((size, self.sizes), (span, self.spans))
        )
        return np.asarray(np.einsum("...i,...kij,...j->k...", by_size, tables, by_span))

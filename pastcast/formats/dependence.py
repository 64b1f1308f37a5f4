"""How a target's errors move together, and how wide that leaves the bands of its totals."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from pastcast.arrays import Array

# By column, and then by series: the series' value there, as text.
Labels = dict[str, dict[str, str]]

# The prior was chosen on the rows before the everyday tasks' test periods.
PRIOR_STRETCH = 1.2  # for adding up steps, and again for adding up series
PRIOR_EVIDENCE = 8.0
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


class Stretch(BaseModel, frozen=True):
    """How much wider than the sums of paths a total's bands must be. Both are [size][span]."""

    time: int  # by which the outcomes that it rests on were known
    factors: list[list[float]]
    evidence: list[list[float]]  # how many independent totals each factor rests on


class Dependence(BaseModel, frozen=True):
    correlation: Correlation
    # The kinds of total, by how many series and how many steps they add. Both ascend from 1. The
    # sizes are those of one series, of a usual group of each of `columns`, and of all.
    sizes: list[float]
    spans: list[int]
    columns: list[str]
    # An origin takes the last whose time is not after its own, or else the first.
    stretches: list[Stretch]

    @classmethod
    def prior(cls, *, series: int, horizon: int, groups: dict[str, int] | None = None) -> Self:
        """groups: how many each column makes of the series."""
        by_size = {series / count: x for x, count in (groups or {}).items() if 1 < count < series}
        sizes = sorted({1, *by_size, series})
        spans = sorted({1, round(horizon**0.5), horizon})
        factors = [[PRIOR_STRETCH ** ((size > 1) + (span > 1)) for span in spans] for size in sizes]
        evidence = [[PRIOR_EVIDENCE] * len(spans)] * len(sizes)
        return cls(
            correlation=Correlation.prior(series),
            sizes=sizes,
            spans=spans,
            columns=[by_size[size] for size in sizes[1:-1]],
            stretches=[Stretch(time=LONG_AGO, factors=factors, evidence=evidence)],
        )

    def stretch(self, *, size: Array, span: Array, origin: Array) -> Array:
        """For totals of any size and span, between those of the nearest kinds. All broadcast."""
        latest = np.searchsorted([x.time for x in self.stretches[1:]], origin, side="right")
        factors = np.array([x.factors for x in self.stretches])[latest]
        by_size, by_span = (
            np.stack([np.interp(np.log(x), np.log(kinds), one) for one in np.eye(len(kinds))], -1)
            for x, kinds in ((size, self.sizes), (span, self.spans))
        )
        return np.asarray(np.einsum("...i,...ij,...j->...", by_size, factors, by_span))

"""A regression that the level and the seasons cannot sway.

Each stretch of a series has a level of its own, and each point of the season too. So only what
differs between neighbouring rows counts, and a price that rises with the trend explains nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.history import History
from pastcast.trainer.features.expressions import Expression

STRETCHES_WITH_ONE_SEASON = 13
OUTLIER = 1.0  # in mean errors; a row that is missed by more counts less
ROUNDS, SWEEPS = 8, 3


class Term(NamedTuple):
    values: Expression  # a row node
    size: float  # of its weight, before any evidence
    kept: float = 1.0  # the share of its weight that is used


@dataclass(frozen=True)
class Regression:
    """A robust ridge regression with a fixed effect for each group: Poisson if it multiplies."""

    actual: Array  # [row], about 1 in size
    groups: list[Array]  # each [row]: the stretch, and the point of the season
    multiplies: bool

    @classmethod
    def of(
        cls,
        actual: Array,
        history: History,
        *,
        rows: Array,
        season: int,
        width: int,
        multiplies: bool,
    ) -> "Regression":
        """width: the rows that count as one point of the season."""
        length = season * math.ceil(24 / season)
        start, position = history.start[rows].astype(int), history.position[rows]
        era = length * STRETCHES_WITH_ONE_SEASON
        # Each group goes by its first row.
        firsts = (position // length * length, position // era * era + position % season // width)
        groups = [np.unique(start + first, return_inverse=True)[1] for first in firsts]
        return cls(actual, groups, multiplies)

    def fit(self, terms: Array, *, sizes: Array) -> tuple[Array, Array]:
        """The weights [term], and the expected values [row].

        terms [term, row]. sizes [term]: how large each weight may be, before any evidence.
        """
        actual, multiplies = self.actual, self.multiplies
        expected, trust = (actual + 1) / 2, np.ones(len(actual))
        freedom = len(actual) - sum(group.max() + 1 for group in self.groups) - len(terms)
        for done in range(ROUNDS):
            response, weight = actual, trust
            if multiplies:
                response, weight = np.log(expected) + actual / expected - 1, expected * trust
            table = self._within_groups(np.vstack([response, terms]), weight)
            weighted = table * np.sqrt(weight)
            y, x = weighted[0], weighted[1:]
            squares, products = x @ x.T + 1e-6 * np.eye(len(x)), x @ y
            noise = _noise(y - np.linalg.solve(squares, products) @ x, freedom=freedom)
            weights = np.linalg.solve(squares + np.diag(noise / sizes**2), products)
            fitted = response - table[0] + weights @ table[1:]
            expected = np.exp(fitted.clip(-7, 7)) if multiplies else fitted
            if done > 1:
                misses = np.abs(actual - expected) / (np.sqrt(expected) if multiplies else 1)
                usual = OUTLIER * np.average(misses, weights=trust)
                trust = 1 / np.maximum(misses / (usual or 1), 1)
        return weights, expected

    def _within_groups(self, table: Array, weight: Array) -> Array:
        totals = [np.bincount(group, weight) for group in self.groups]
        for values in table:
            for group, total in list(zip(self.groups, totals, strict=True)) * SWEEPS:
                values -= (np.bincount(group, values * weight) / total)[group]
        return table


def _noise(errors: Array, *, freedom: int) -> float:
    """Their variance, raised where one is much like the next and so adds little evidence."""
    total = errors @ errors
    alike = np.clip(errors[1:] @ errors[:-1] / (total or 1), 0, 0.98)
    return float(total / max(freedom, 1) * (1 + alike) / (1 - alike))

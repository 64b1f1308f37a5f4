"""A forecast as a whole distribution, which gives any quantile or chance. The browser mirrors this.

It is linear between the quantiles, with exponential tails, and so its mean is `expected`.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.forecaster import Forecast
from pastcast.forecasting.question import quantile_name

TAIL = QUANTILES[0]
KNOT_LEVELS = np.array([0.001, *QUANTILES, 0.999])
# A step's terms, each of which adds up: its mean, its limits, and its values at those levels.
EXPECTED, FLOOR, CEILING, KNOTS = 0, 1, 2, slice(3, None)


def straightened(levels: Array) -> Array:
    """Levels on a scale along which the tails are straight lines too."""
    nearer = np.minimum(levels, 1 - levels)
    place = np.where(nearer < TAIL, TAIL * (1 + np.log2(nearer / TAIL)), nearer)
    return np.asarray(np.where(levels < 0.5, place, 1 - place))


def _levels_at(places: Array) -> Array:
    nearer = np.minimum(places, 1 - places)
    level = np.where(nearer < TAIL, TAIL * np.exp2(nearer / TAIL - 1), nearer)
    return np.asarray(np.where(places < 0.5, level, 1 - level))


def terms_of(forecast: Forecast, *, floor: Array, ceiling: Array) -> Array:
    """[origin, step, target, term]. The limits broadcast to [origin, step, target]."""
    terms = np.empty((*forecast.point.shape, KNOTS.start + len(KNOT_LEVELS)))
    terms[..., EXPECTED], terms[..., FLOOR], terms[..., CEILING] = forecast.expected, floor, ceiling
    knots, reach = terms[..., KNOTS], np.log2(TAIL / KNOT_LEVELS[0])
    knots[..., 1:-1] = np.nan if forecast.quantiles is None else forecast.quantiles
    for end, inward in ((0, 1), (-1, -1)):
        outer, inner = knots[..., end + inward], knots[..., end + 2 * inward]
        knots[..., end] = (outer + reach * (outer - inner)).clip(floor, ceiling)
    return terms


def knot_weights(levels: Array) -> Array:
    """[knot, level]: the knots, so weighted, add up to the values at these levels."""
    places, known = straightened(levels), straightened(KNOT_LEVELS)
    return np.array([np.interp(places, known, one) for one in np.eye(len(known))])


@dataclass(frozen=True)
class Distribution:
    levels: Array  # [knot], ascending
    values: Array  # [row, knot]

    def quantile(self, level: float) -> Array:
        places = straightened(self.levels)
        where = np.interp(straightened(np.array(level)), places, np.arange(len(places)))
        low, high = self.values[:, int(where)], self.values[:, int(np.ceil(where))]
        return np.asarray(low + where % 1 * (high - low))

    def chance_above(self, amount: float) -> Array:
        """[row]. It is 0 or 1 beyond the outer knots."""
        passed = (self.values <= amount).sum(axis=1)
        before = (passed - 1).clip(0, len(self.levels) - 2)
        low, high = (self.values[np.arange(len(before)), before + n] for n in (0, 1))
        share = ((amount - low) / np.where(high > low, high - low, 1)).clip(0, 1)
        places = straightened(self.levels)
        level = _levels_at(places[before] + share * np.diff(places)[before])
        beyond = [np.isnan(low), passed == 0, passed == len(places)]
        return np.select(beyond, [np.nan, 1, 0], 1 - level)

    def answers(self, levels: Iterable[float], above: float | None) -> pd.DataFrame:
        """The columns that users get for these quantiles, and for the chance."""
        columns = {quantile_name(level): self.quantile(level) for level in levels}
        chance = {} if above is None else {"chance_above": self.chance_above(above)}
        return pd.DataFrame(columns | chance, index=pd.RangeIndex(len(self.values)))

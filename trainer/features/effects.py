"""What known covariates do to a target, by a regression that the level and seasons cannot sway.

Each stretch of a series has a level of its own, and each point of the season too. So only what
differs between neighbouring rows counts, and a price that rises with the trend explains nothing.
"""

import math
from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.features.covariates import holiday_rows
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.expressions import Expression, apply, constant, where
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.features.signals import Target

MOST_VALUES = 1_000_000  # rows times terms
BENDS = (-1.0, 0.0, 1.0, 2.0)  # in standard deviations: both heat and cold raise demand for power
STRETCHES_WITH_ONE_SEASON = 13
USUAL_FACTOR, USUAL_SHIFT = 0.3, 1.0  # a term's effect before any evidence: as a log, and in scales
LARGEST_LOG_FACTOR = 4.0
CLOSED = 0.15  # below this factor, a row says nothing about the others
# What holds between neighbouring rows holds less for a quantity that drifts over months.
KEPT_OF_A_QUANTITY = 0.8
OUTLIER = 1.0  # in mean errors; a row that is missed by more counts less
ROUNDS, SWEEPS = 8, 3


@dataclass(frozen=True)
class Effect:
    values: Expression  # a row node that is known ahead
    multiplies: bool

    def removed(self, target: Expression) -> Expression:
        if self.multiplies:
            return where(self.values > CLOSED, target / self.values, math.nan)
        return target - self.values

    def restored(self, *, anchor: Expression, scale: Expression) -> tuple[Expression, Expression]:
        """The frame of a forecast of the target, from that of the target without the effect."""
        ahead = self.values.ahead().or_else(self.multiplies)
        return (anchor * ahead, scale * ahead) if self.multiplies else (anchor + ahead, scale)


def fit_effect(dataset: Dataset, target: Target, *, multiplies: bool) -> Effect | None:
    """From training rows. None with nothing to fit, or for a factor on negative values."""
    task, history = dataset.task, dataset.task.history
    rows = np.flatnonzero(task.training_rows & (task.actuals.row_weights[:, target.number] > 0))
    if not len(rows) or not (terms := _terms(dataset, rows)):
        return None
    latest = np.argsort(history.time[rows], kind="stable")[-MOST_VALUES // len(terms) :]
    rows = np.sort(rows[latest])
    actual, series = task.actuals.values[rows, target.number], history.series[rows]
    scale = dataset.signals.scaler(target.name, target.last)[1]
    if not multiplies:
        actual = actual / values_of(task, scale)[rows]
    elif actual.min() < 0:
        return None
    else:
        means = np.bincount(series, actual)[series] / np.bincount(series)[series]
        actual = actual / np.where(means > 0, means, 1)
    table = np.column_stack([values_of(task, term)[rows] for term in terms])
    weights = _regression(actual, table, _groups(dataset, rows), multiplies=multiplies)
    weights *= np.where(list(terms.values()), KEPT_OF_A_QUANTITY, 1)
    total = constant(-float(np.median(table @ weights)))  # a usual row stays as it is
    for term, weight in zip(terms, weights.tolist(), strict=True):
        total = total + term * weight
    if multiplies:
        return Effect(apply("exp", total.clip(-LARGEST_LOG_FACTOR, LARGEST_LOG_FACTOR)), True)
    return Effect(total * scale, False)


def _terms(dataset: Dataset, rows: Array) -> dict[Expression, bool]:
    """Row nodes, each with whether it is a quantity, and not a flag or one of a few settings."""
    terms: dict[Expression, bool] = {}
    for reading in [*dataset.known, *holiday_rows(dataset.signals)]:
        values = reading.values.or_else(0)
        seen = np.unique(values_of(dataset.task, values)[rows])
        if len(seen) > 2 * len(BENDS):
            inside = (bend for bend in BENDS if seen[1] < bend < seen[-2])
            bent = [apply("maximum", values - bend, 0) * 0.5 for bend in inside]
            terms |= dict.fromkeys([values, *bent], True)
        elif len(seen) > 1:
            terms[values] = False
    return terms


def _groups(dataset: Dataset, rows: Array) -> list[Array]:
    """For each row, its stretch and its point of the season."""
    history, season = dataset.task.history, max(dataset.task.plan.seasons, default=1)
    length = season * math.ceil(24 / season)
    sequence, position = history.sequence[rows], history.position[rows]
    era = position // (length * STRETCHES_WITH_ONE_SEASON)
    keys = ([sequence, position // length], [sequence, era, position % season])
    return [np.unique(np.column_stack(key), axis=0, return_inverse=True)[1].ravel() for key in keys]


def _regression(actual: Array, terms: Array, groups: list[Array], *, multiplies: bool) -> Array:
    """A robust ridge regression with a fixed effect for each group: Poisson if it multiplies."""
    from scipy import sparse

    members = [sparse.csr_array((np.ones(len(x)), (x, np.arange(len(x))))) for x in groups]
    expected, trust = (actual + 1) / 2, np.ones(len(actual))
    for done in range(ROUNDS):
        response, weight = actual, trust
        if multiplies:
            response, weight = np.log(expected) + actual / expected - 1, expected * trust
        table = np.column_stack([response, terms])
        for member, group in list(zip(members, groups, strict=True)) * SWEEPS:
            table -= ((member @ (table * weight[:, None])) / (member @ weight)[:, None])[group]
        y, x = np.hsplit(table * np.sqrt(weight)[:, None], [1])
        squares, products, identity = x.T @ x, x.T @ y[:, 0], np.eye(x.shape[1])
        errors = y[:, 0] - x @ np.linalg.solve(squares + 1e-6 * identity, products)
        freedom = len(actual) - sum(member.shape[0] for member in members) - x.shape[1]
        doubt = _noise(errors, freedom=freedom) / (USUAL_FACTOR if multiplies else USUAL_SHIFT) ** 2
        weights = np.linalg.solve(squares + (doubt + 1e-6) * identity, products)
        fitted = response - table[:, 0] + table[:, 1:] @ weights
        expected = np.exp(fitted.clip(-7, 7)) if multiplies else fitted
        if done > 1:
            misses = np.abs(actual - expected) / (np.sqrt(expected) if multiplies else 1)
            trust = 1 / np.maximum(misses / (OUTLIER * np.average(misses, weights=trust) or 1), 1)
    return np.asarray(weights)


def _noise(errors: Array, *, freedom: int) -> float:
    """Their variance, raised where one is much like the next and so adds little evidence."""
    total = errors @ errors
    alike = np.clip(errors[1:] @ errors[:-1] / (total or 1), 0, 0.98)
    return float(total / max(freedom, 1) * (1 + alike) / (1 - alike))

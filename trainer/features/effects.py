"""What known covariates, holidays and days of the month do to a target."""

import math
from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, WEEK
from pastcast.trainer.features.covariates import holiday_rows, time_of_day
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.expressions import Expression, apply, by_series, constant, where
from pastcast.trainer.features.occasions import Occasions
from pastcast.trainer.features.regression import Regression, Term
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.features.signals import Target
from pastcast.trainer.task.task import Task

MOST_VALUES, FEWEST_TERMS = 1_000_000, 10  # rows times terms
BENDS = (-1.0, 0.0, 1.0, 2.0)  # in standard deviations: both heat and cold raise demand for power
USUAL_FACTOR, USUAL_SHIFT = 0.3, 1.0  # a term's effect before any evidence: as a log, and in scales
LARGEST_LOG_FACTOR = 4.0
CLOSED = 0.15  # below this factor, a row says nothing about the others
# What holds between neighbouring rows holds less for a quantity that drifts over months.
KEPT_OF_A_QUANTITY = 0.8
FLAGS_BY_THE_HOUR, WEEKS_AS_ONE = 3, 4
MOST_SERIES_APART = 12  # with more, all share the same occasions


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
    task, history, plan = dataset.task, dataset.task.history, dataset.task.plan
    clock = task.layout.clock
    monthly = clock.kind != "steps" and clock.step <= WEEK and not plan.prices
    has_dates = monthly or plan.holidays
    usual = USUAL_FACTOR if multiplies else USUAL_SHIFT
    rows = _rows(task, target)
    terms = _terms(dataset, rows, size=usual)
    most = MOST_VALUES // max(len(terms), FEWEST_TERMS)
    rows = np.sort(rows[np.argsort(history.time[rows], kind="stable")[-most:]])
    actual, series = task.actuals.values[rows, target.number], history.series[rows]
    if not len(rows) or not (terms or has_dates) or (multiplies and actual.min() < 0):
        return None
    scale = constant(1) if multiplies else dataset.signals.scaler(target.name, target.last)[1]
    unit = values_of(task, scale)[rows]
    if multiplies:
        unit = np.bincount(series, actual)[series] / np.bincount(series)[series]
    actual, season = actual / np.where(unit > 0, unit, 1), max(plan.seasons, default=1)
    # A holiday keeps to its week for years, and would be taken for that week's season.
    width = WEEKS_AS_ONE if plan.holidays and clock.step == WEEK else 1
    regression = Regression.of(
        actual, history, rows=rows, season=season, width=width, multiplies=multiplies
    )
    occasions = Occasions(clock, history, rows, regression.groups[1], plan.holidays, monthly)
    if not (terms or occasions):
        return None

    def fitted() -> tuple[Array, Array, Array]:
        table = np.reshape([values_of(task, term.values)[rows] for term in terms], (-1, len(rows)))
        return table, *regression.fit(table, sizes=np.array([term.size for term in terms]))

    table, weights, expected = fitted()
    for who in _shared_and_apart(task, series) if occasions else ():
        misses, counts = actual - expected, values_of(task, who)[rows]
        if multiplies:
            misses, counts = misses / expected, counts * expected
        if chosen := occasions.chosen(misses, counts, relative=multiplies):
            terms += [Term(x.values * who, max(usual, x.size), x.kept) for x in chosen]
            table, weights, expected = fitted()
    if not terms:
        return None
    weights *= [term.kept for term in terms]
    total = constant(-float(np.median(weights @ table)))  # a usual row stays as it is
    for term, weight in zip(terms, weights.tolist(), strict=True):
        total = total + term.values * weight
    if multiplies:
        return Effect(apply("exp", total.clip(-LARGEST_LOG_FACTOR, LARGEST_LOG_FACTOR)), True)
    return Effect(total * scale, False)


def _rows(task: Task, target: Target) -> Array:
    """Those of training. Spikes count here, since a holiday or a payday may have caused them."""
    history, (start, end) = task.history, task.periods.bounds("train")
    counts = task.actuals.row_weights[:, target.number] > 0
    if not (task.layout.reading.eligible or task.layout.reading.weight):
        has_any = np.bincount(history.series, counts) > 0
        counts = history.observed[:, target.number] & has_any[history.series]
    return np.flatnonzero(counts & (history.time >= start) & (history.time < end))


def _terms(dataset: Dataset, rows: Array, *, size: float) -> list[Term]:
    """Those that are always fitted. A quantity may bend, unlike a flag or a few settings."""
    terms, flags = [], []
    # In a longer row, a count of all holidays mostly blurs the one that matters.
    holidays = holiday_rows(dataset.signals) if dataset.task.layout.clock.step <= DAY else []
    for reading in [*holidays, *dataset.known]:
        values = reading.values.or_else(0)
        seen = np.unique(values_of(dataset.task, values)[rows])
        if len(seen) > 2 * len(BENDS):
            inside = (bend for bend in BENDS if seen[1] < bend < seen[-2])
            bent = [apply("maximum", values - bend, 0) * 0.5 for bend in inside]
            terms += [Term(x, size, KEPT_OF_A_QUANTITY) for x in (values, *bent)]
        elif len(seen) > 1:
            terms.append(Term(values, size))
            flags += [values] * (len(seen) == 2)
    # A holiday changes the shape of a day, and not only its level.
    hours = [x.values for x in time_of_day(dataset.signals)]
    return terms + [Term(flag * x, size) for flag in flags[:FLAGS_BY_THE_HOUR] for x in hours]


def _shared_and_apart(task: Task, series: Array) -> list[Expression]:
    """Row nodes that are 1 for all series, and then, where they are few, for each alone."""
    names = [task.history.names[number] for number in np.unique(series).tolist()]
    apart = names if 1 < len(names) <= MOST_SERIES_APART else []
    return [constant(1), *(by_series({name: 1.0}, 0) for name in apart)]

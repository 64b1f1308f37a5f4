"""Learns from forecasts out of sample how errors add up, and scores the totals."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.distribution import EXPECTED, KNOTS, terms_of
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.outlook import Groups
from pastcast.forecasting.paths import BAND, BAND_WIDTH, DECAY, Strands
from pastcast.formats.dependence import LONG_AGO, Correction, Correlation, Dependence, Labels
from pastcast.formats.history import History
from pastcast.formats.manifest import TotalScores
from pastcast.trainer.data.table import distinct_times
from pastcast.trainer.task.origins import at_random, evenly
from pastcast.trainer.task.outcomes import Outcomes

# What learning may cost. Further targets keep the prior.
MOST_TARGETS, MOST_TIMES, MOST_STEPS, MOST_TOTALS = 8, 120, 1_000_000, 3000
MOST_CORRECTIONS = 24
HALF_LIFE = 30  # of the evidence, in horizons
LARGEST_SCORE = 4  # in standard deviations, so that one wild outcome is not remembered for long
SCORED_SHARE = 0.75  # of a total's values, for it to count
# The horizons for which one series' lean would count half. A sum that evens out needs fewer.
LEAN_DOUBT = 25


@dataclass(frozen=True)
class Errors:
    """One target's forecasts and outcomes at some origins. What is not scored is 0."""

    outcomes: Outcomes
    names: list[str]  # of the series
    terms: Array  # [origin, step, term]
    actual: Array  # [origin, step], as are the others
    baseline: Array
    is_scored: Array

    @classmethod
    def each(
        cls, model: Forecaster, history: History, outcomes: Outcomes, baseline: Array | None = None
    ) -> Iterator[tuple[str, "Errors"]]:
        """By target, at as many times as is affordable. baseline [origin, step, target]"""
        times = distinct_times(outcomes.origin_time)
        affordable = MOST_STEPS * len(times) // outcomes.actual.size
        times = evenly(times, int(np.clip(affordable, 2, MOST_TIMES)))
        rows = np.flatnonzero(np.isin(outcomes.origin_time, times))
        limits, some = model.outputs(history, outcomes.origins).limits, outcomes.part(rows)
        floor, ceiling, _ = (np.broadcast_to(x, outcomes.actual.shape)[rows] for x in limits)
        forecast = model.forecast(history, outcomes.origins).part(rows)
        terms = terms_of(forecast, floor=floor, ceiling=ceiling)
        is_scored = some.weights > 0
        terms[~is_scored] = 0
        tables = [x * is_scored for x in (some.actual, 0 if baseline is None else baseline[rows])]
        for k, target in enumerate(outcomes.plan.targets[:MOST_TARGETS]):
            yield (
                target,
                cls(some, history.names, *(x[:, :, k] for x in (terms, *tables, is_scored))),
            )

    def horizons(self, since: int = LONG_AGO) -> pd.Series:
        """By each later time at which outcomes were known: the share of a horizon that was new."""
        known_at = self.outcomes.known_at
        lead = pd.Series(known_at - self.outcomes.origin_time).groupby(known_at).max().clip(lower=1)
        lead = lead[lead.index > since]
        return (np.diff(lead.index, prepend=since) / lead).clip(upper=1)

    def correlation(self, prior: Correlation) -> Correlation:
        """Not centred, since a lean adds up too. Few errors leave it near the prior."""
        knots, horizon = self.terms[..., KNOTS], self.actual.shape[1]
        deviation = (knots[..., -2] - knots[..., 1]) / BAND_WIDTH
        counted = (deviation > 0) * 1.0
        scores = (self.actual - self.terms[..., EXPECTED]) / np.where(counted, deviation, np.inf)
        scores = scores.clip(-3, 3)
        if not (squares := (scores**2).sum()):
            return prior
        variance, horizons = squares / counted.sum(), self.horizons().sum()

        def pulled(products: Array, pairs: Array, *, to: Array | float, trust: float) -> Array:
            seen = np.where(pairs > 0, products / np.maximum(pairs, 1) / variance, to)
            return np.asarray(to + trust / (trust + 1) * (seen - to))

        sums, counts = (
            pd.DataFrame(x).groupby(self.outcomes.origin_time).sum().to_numpy()
            for x in (scores, counted)
        )
        pairs, trust = (counts * (counts - 1)).sum(), horizons * horizon**0.5 / 3
        between = pulled((sums**2).sum() - squares, pairs, to=prior.between, trust=trust)
        distances = np.r_[0, evenly(np.arange(1, horizon), 64)][horizon > 1 :]
        products, pairs = (
            np.array([np.einsum("ij,ij", x[:, d:], x[:, : horizon - d]) for d in distances])
            for x in (scores, counted)
        )
        usual, trust = prior.lasting + prior.fading * DECAY**distances, horizons * counts.max() / 8
        seen = pulled(products, pairs, to=usual, trust=trust)
        shares = np.array([x for x in product(range(21), repeat=2) if sum(x) <= 20]) / 20
        misfit = (shares[:, :1] + shares[:, 1:] * DECAY**distances - seen) ** 2
        lasting, fading = shares[(misfit @ (horizon - distances)).argmin()]
        return Correlation(lasting=lasting, fading=fading, between=between.clip(0, 1).round(4))

    def totals(self, correlation: Correlation, *, group: Array, span: int) -> pd.DataFrame:
        """A sample of those of one kind, with the band of their paths. group [series]"""
        outcomes, period = self.outcomes, np.arange(self.actual.shape[1])[None] // span
        moment = np.unique(outcomes.origin_time, return_inverse=True)[1]
        keys = moment * len(group) + group[outcomes.series]
        wanted = max(MOST_TOTALS // (period.max() + 1), MOST_TIMES)
        rows = np.flatnonzero(np.isin(keys, at_random(np.unique(keys), wanted)))
        _, firsts, number = np.unique(keys[rows], return_index=True, return_inverse=True)
        strands = Strands.of(self.terms[rows], correlation, group=number, cohort=number * 0)
        band = np.concatenate([sums[..., BAND] for _, sums in strands.sums(period)])
        low, median, high = band.reshape(-1, 3).T

        def added(values: Array) -> Array:
            cells = number[:, None] * band.shape[1] + period
            return np.bincount(cells.ravel(), values[rows].ravel())

        actual = added(self.actual)
        columns = {
            "origin": outcomes.origin_time[rows[firsts]].repeat(band.shape[1]),
            "known_at": outcomes.known_at[rows[firsts]].repeat(band.shape[1]),
            "error": np.abs(added(self.terms[..., EXPECTED]) - actual),
            "baseline_error": np.abs(added(self.baseline) - actual),
            "miss": actual - median,
            "below": median - low,
            "above": high - median,
        }
        whole = np.bincount(number).repeat(band.shape[1]) * span
        return pd.DataFrame(columns)[added(self.is_scored) >= SCORED_SHARE * whole]

    def of_each_kind(self, dependence: Dependence, labels: Labels) -> "Kinds":
        groups = [np.arange(len(self.names))]
        groups += [Groups.by([x], self.names, labels).number for x in dependence.columns]
        groups += [np.zeros(len(self.names), int)] * (len(dependence.sizes) > 1)
        return {
            (i, j): self.totals(dependence.correlation, group=group, span=span)
            for (i, group), (j, span) in product(enumerate(groups), enumerate(dependence.spans))
            if i or j
        }


Kinds = dict[tuple[int, int], pd.DataFrame]  # totals, by the place of their size and their span


def _corrections(dependence: Dependence, kinds: Kinds, errors: Errors) -> list[Correction]:
    """After each later time's outcomes. A stretch is the root mean square of its kind's scores,
    and a lean their mean. One series has no lean, since those seldom last.
    """
    last, between = dependence.corrections[-1], dependence.correlation.between
    squares = np.square(last.stretches)
    leans, evidence = np.array(last.leans), np.array(last.evidence)
    doubt = [
        LEAN_DOUBT * (between + (1 - between) / x) if x > 1 else np.inf for x in dependence.sizes
    ]
    scores, horizons, found = {kind: _scores(x) for kind, x in kinds.items()}, last.horizons, []
    for time, share in errors.horizons(since=last.time).items():
        kept = 0.5 ** (share / HALF_LIFE)
        horizons = horizons * kept + share
        for kind in (x for x in scores if time in scores[x]):
            largest = LARGEST_SCORE * squares[kind] ** 0.5
            seen = scores[kind][time].clip(-largest, largest)
            new = share * len(seen) ** 0.5  # totals of one time miss together
            evidence[kind] = evidence[kind] * kept + new
            squares[kind] += new / evidence[kind] * ((seen**2).mean() - squares[kind])
            leans[kind] += share / (horizons + doubt[kind[0]]) * (seen.mean() - leans[kind])
        tables = {"stretches": np.sqrt(squares).clip(0.01), "leans": leans, "evidence": evidence}
        rounded = {name: x.round(4).tolist() for name, x in tables.items()}
        found.append(Correction(time=time, horizons=round(horizons, 4), **rounded))
    return found


def _scores(totals: pd.DataFrame) -> dict[int, Array]:
    """The misses as normal scores, by the time that they were known."""
    # One that rests on its floor cannot miss below, and so says little of the width.
    totals = totals[(totals["below"] > 0) & (totals["above"] > 0)]
    room = totals["above"].where(totals["miss"] > 0, totals["below"])
    scores = BAND_WIDTH / 2 * totals["miss"] / room
    return {time: x.to_numpy() for time, x in scores.groupby(totals["known_at"])}


def learnt(
    model: Forecaster, history: History, outcomes: Outcomes, labels: Labels
) -> dict[str, Dependence]:
    """By target. `labels` are those of the columns to calibrate groups for."""
    names, found = history.names, {}
    groups = {column: len(Groups.by([column], names, labels).names) for column in labels}
    prior = Dependence.prior(series=len(names), horizon=outcomes.plan.horizon, groups=groups)
    for target, errors in Errors.each(model, history, outcomes):
        own = prior.model_copy(update={"correlation": errors.correlation(prior.correlation)})
        corrections = _corrections(own, errors.of_each_kind(own, labels), errors)
        found[target] = own.model_copy(update={"corrections": corrections[-1:]})
    return found


def refreshed(
    before: dict[str, Dependence],
    model: Forecaster,
    history: History,
    outcomes: Outcomes,
    labels: Labels,
    baseline: Forecaster | None = None,
) -> tuple[dict[str, Dependence], dict[str, list[TotalScores]]]:
    """By target: with the corrections that later outcomes give, and how the totals of those did."""
    after, scores = dict(before), {}
    theirs = baseline.forecast(history, outcomes.origins).expected if baseline else None
    for target, errors in Errors.each(model, history, outcomes, theirs):
        own = before[target]
        later = _corrections(own, kinds := errors.of_each_kind(own, labels), errors)
        kept = [later[n] for n in evenly(np.arange(len(later))[::-1], MOST_CORRECTIONS)[::-1]]
        after[target] = own.model_copy(update={"corrections": [*own.corrections, *kept]})
        if kinds := {kind: totals for kind, totals in kinds.items() if len(totals)}:
            scores[target] = [_judged(after[target], *kind, kinds[kind]) for kind in kinds]
    return after, scores


def _judged(dependence: Dependence, size: int, span: int, totals: pd.DataFrame) -> TotalScores:
    """Each total has the correction that was known at its origin. size and span are places."""
    column = [None, *dependence.columns, None][size]
    stretch, lean = dependence.correction(
        size=np.array(dependence.sizes[size]),
        span=np.array(dependence.spans[span]),
        origin=totals["origin"].to_numpy(),
    )
    miss = totals["miss"] - lean * (totals["below"] + totals["above"]) / BAND_WIDTH
    return TotalScores(
        level="group" if column else "all" if size else "series",
        column=column,
        steps=dependence.spans[span],
        count=len(totals),
        mae=totals["error"].mean(),
        baseline_mae=totals["baseline_error"].mean(),
        coverage=miss.between(-stretch * totals["below"], stretch * totals["above"]).mean(),
    )

"""ETS and Theta. They are fitted once, and their states then run forward with the data.

statsmodels estimates the weights on a few series. Each series then takes, from those and some
textbook ones, the weights that forecast its training rows best over the horizon.
"""

import warnings
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.smoothing import (
    SEASON,
    Pass,
    Settings,
    Smoothing,
    compressed,
    expanded,
)
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.describing import Reading, Units, describe
from pastcast.trainer.features.expressions import observed
from pastcast.trainer.features.signals import SLOW_HALF_LIFE
from pastcast.trainer.models.baselines.intervals import band_sample, scored_quantiles
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.task.origins import evenly, runs
from pastcast.trainer.task.task import Task

ESTIMATED_SERIES, FITTED_ROWS, FEWEST_ROWS = 4, 1000, 10
MOST_TRIED = 1_500_000  # rows times candidates
TRIED_STEPS = 4
KNEE = 0.1  # as a share of a series' mean size
# In choosing for one series, what suits them all counts as much as so many of its own horizons.
POOLED_EVIDENCE = 20


class Weights(NamedTuple):
    alpha: float
    beta: float = 0
    gamma: float = 0
    phi: float = 1


class Choice(NamedTuple):
    """Of a form, which is a row of settings whose knee only says whether there is one."""

    tried: dict[int, Array]  # by series
    usual: Array
    for_new_series: Array

    def form(self, series: int) -> Array:
        """[1, setting]"""
        return np.asarray(self.tried.get(series, self.usual)[None])


class SmoothingMethod(Method):
    def candidates(self, samples: list[Array], season: int) -> list[Weights]:
        raise NotImplementedError

    def drift(self, values: Array) -> float:
        return 0

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        task, targets = dataset.task, dataset.signals.targets
        stretches = _training_stretches(task)
        if task.plan.lookahead or not task.can_train or not stretches:
            return None
        season = min(task.plan.seasons, default=1)
        choices = [self._choose(task, stretches, x.number, season) for x in targets]
        settings = {
            part.history.names[series]: [
                self._fitted(part.actuals.values[rows, target], choice.form(series))[0]
                for target, choice in enumerate(choices)
            ]
            for part in task.every_series()
            for rows in _training_stretches(part)
            for series in [int(part.history.series[rows[0]])]
        }
        model = Smoothing(
            season,
            list(settings),
            np.array([*settings.values(), [choice.for_new_series for choice in choices]]),
            np.zeros((task.plan.horizon, len(targets), len(QUANTILES))),
        )
        moves = [abs(x.last - x.last.lag(1)).smoothed(SLOW_HALF_LIFE) for x in targets]
        units = Units(
            anchor=[x.last.past() for x in targets],
            scale=[x.safe(size).past() for x, size in zip(targets, moves, strict=True)],
        )
        inputs = [Reading(x.name, x.last, x.name) for x in targets]
        inputs += [Reading(f"{x.name} observed", observed(x.number), x.name) for x in targets]
        description = describe(dataset.signals, units, past=inputs, fewest_rows=season + 2)
        offsets = _offsets(model, Feed(task.history, description), task)
        return Fit(Forecaster(description, replace(model, offsets=offsets)))

    def _choose(self, task: Task, stretches: list[Array], target: int, season: int) -> Choice:
        values = [task.actuals.values[rows, target] for rows in stretches]
        sampled = [values[n] for n in evenly(np.arange(len(values)), ESTIMATED_SERIES)]
        samples = [(x - x.mean()) / x.std() for x in sampled if np.ptp(x) > 0]
        weights = np.unique(np.round(self.candidates(samples, season), 3), axis=0)
        # Each with a season and without, and additive and multiplicative.
        forms = product(weights, {0, int(season > 1)}, (0, 1))
        forms_table = np.unique([[*x * [1, 1, on, 1], on, 0, log] for x, on, log in forms], axis=0)
        room = MOST_TRIED // (len(forms_table) * (max(map(len, values)) + season))
        tried = evenly(np.arange(len(values)), max(room, 1))
        candidates = [self._fitted(values[n], forms_table) for n in tried]
        errors = _errors(task, [stretches[n] for n in tried], target, candidates)
        pooled = errors.mean(axis=0)
        evidence = np.array([len(values[n]) / task.plan.horizon for n in tried])[:, None]
        best = (evidence * errors + POOLED_EVIDENCE * pooled).argmin(axis=1)
        series = [int(task.history.series[stretches[n][0]]) for n in tried]
        return Choice(
            dict(zip(series, forms_table[best], strict=True)),
            usual=forms_table[pooled.argmin()],
            for_new_series=forms_table[np.where(forms_table[:, -1], np.inf, pooled).argmin()],
        )

    def _fitted(self, values: Array, forms: Array) -> Array:
        """Forms [form, setting], with the drift and the knee of a series' values."""
        made, knee = forms.copy(), KNEE * np.abs(values).mean()
        for log in set(forms[:, -1]):
            made[forms[:, -1] == log, -2:] = self.drift(compressed(values, log * knee)), log * knee
        return made


class Ets(SmoothingMethod):
    def candidates(self, samples: list[Array], season: int) -> list[Weights]:
        from statsmodels.tsa.exponential_smoothing.ets import ETSModel

        found = [Weights(alpha, gamma=gamma) for alpha in (0.02, 0.1, 0.3) for gamma in (0.02, 0.2)]
        found += [Weights(0.3, 0.03, 0.1, 0.98), Weights(0.95)]
        for values, damped in product(samples, (False, True)):
            seasonal = season > 1 and len(values) >= max(2 * season, season + FEWEST_ROWS)
            model = ETSModel(
                values,
                trend="add" if damped else None,
                damped_trend=damped,
                seasonal="add" if seasonal else None,
                seasonal_periods=season if seasonal else None,
                initialization_method="heuristic",
            )
            with warnings.catch_warnings(action="ignore"):
                fitted = model.fit(disp=False, maxiter=30, return_params=True)
            named = dict(zip(model.param_names, fitted, strict=False))
            gains = (named.get(f"smoothing_{x}", 0) for x in ("level", "trend", "seasonal"))
            found.append(Weights._make([*gains, named.get("damping_trend", 1)]))
        return [weights for weights in found if np.isfinite(weights).all()]


class Theta(SmoothingMethod):
    """Simple smoothing of the seasonally adjusted series, which drifts at half its linear trend."""

    def candidates(self, samples: list[Array], season: int) -> list[Weights]:
        from statsmodels.tsa.forecasting.theta import ThetaModel

        alphas = [0.02, 0.1, 0.3, 0.95]
        for values in samples:
            seasonal = season > 1 and len(values) >= 2 * season
            model = ThetaModel(values, period=season, deseasonalize=seasonal, method="additive")
            with warnings.catch_warnings(action="ignore"):
                alphas.append(model.fit().params["alpha"])
        return [Weights(min(alpha, 1)) for alpha in alphas if alpha > 0]

    def drift(self, values: Array) -> float:
        time = np.arange(len(values)) - (len(values) - 1) / 2
        return float(time @ (values - values[0]) / (time @ time) / 2)


def _training_stretches(task: Task) -> list[Array]:
    """For each series that has enough, the latest rows of its longest run in training."""
    history, longest = task.history, dict[int, Array]()
    usable = task.training_rows & np.isfinite(task.actuals.values).all(axis=1)
    for rows in sorted(runs(np.flatnonzero(usable), by=history.sequence), key=len):
        if len(rows) >= FEWEST_ROWS:
            longest[history.series[rows[0]]] = rows
    most = max(FITTED_ROWS, 6 * min(task.plan.seasons, default=1))
    return [longest[series][-most:] for series in sorted(longest)]


def _errors(task: Task, stretches: list[Array], target: int, candidates: list[Array]) -> Array:
    """[series, candidate]: the absolute error over the horizon, over that of the series' best."""
    season, count = min(task.plan.seasons, default=1), len(candidates[0])
    lengths = np.repeat(list(map(len, stretches)), count)
    rows = np.concatenate([np.tile(stretch, count) for stretch in stretches])
    values, weights = task.actuals.values[rows, target], task.actuals.row_weights[rows, target]
    done = Pass(
        values,
        task.history.observed[rows, target],
        lengths,
        Settings(*np.vstack(candidates).T),
        np.zeros((len(lengths), SEASON + season)),
    )
    length = lengths[done.run]
    left = np.cumsum(lengths)[done.run] - np.arange(len(rows)) - 1
    settled = length - left > np.minimum(2 * season + 2, length // 2)
    errors = np.zeros(len(lengths))
    for lead in evenly(np.arange(1, task.plan.horizon + 1), TRIED_STEPS).tolist():
        origins = np.flatnonzero(settled & (left >= lead))
        run = done.run[origins]
        forecast = expanded(done.centre(origins, np.array([lead]))[:, 0], done.settings.knee[run])
        misses = np.abs(forecast - values[origins + lead]) * weights[origins + lead]
        errors += np.bincount(run, np.nan_to_num(misses, nan=np.inf), len(lengths))
    table = errors.reshape(-1, count)
    best = table.min(axis=1, keepdims=True)
    return np.asarray(np.divide(table, best, out=1.0 + (table > 0), where=best > 0).clip(max=10))


def _offsets(model: Smoothing, feed: Feed, task: Task) -> Array:
    """The quantiles of its errors in training, in units of their expected size."""
    sample, horizon, scaled, usable = band_sample(task), task.plan.horizon, [], []
    for target, done in enumerate(model.passes(feed)):
        knee = done.settings.knee[done.run[sample.origins], None]
        miss = compressed(sample.actual[..., target], knee)
        miss -= done.centre(sample.origins, np.arange(1, horizon + 1))
        spread = done.spread(sample.origins, horizon)
        scaled.append(np.divide(miss, spread, out=np.zeros_like(miss), where=spread > 0))
        usable.append(spread > 0)
    weights = sample.lively_weights * np.stack(usable, axis=-1)
    return scored_quantiles(np.stack(scaled, axis=-1).clip(-50, 50), weights=weights)

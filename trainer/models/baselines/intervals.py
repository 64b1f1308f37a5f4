"""Baselines for the bands: no-change, with bands that follow recent volatility."""

import warnings
from collections.abc import Callable

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.models.linear import Linear
from pastcast.trainer.data.table import series_slices
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.describing import Units, describe
from pastcast.trainer.features.expressions import Expression, apply, by_series
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.features.signals import Target
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.trainer.task.task import Task

BAND_ENTRIES = 200_000
GARCH_ROWS = (250, 20_000)  # the fewest to fit on, and the most
RISKMETRICS = (0.0, 0.06, 0.0, 0.94)  # omega, alpha, gamma, beta: for too short a history


def scored_quantiles(values: Array, *, weights: Array) -> Array:
    """From [origin, step, target] to [step, target, quantile], over the scored origins."""
    scored = (weights > 0) | ~(weights > 0).any(axis=0)
    return np.moveaxis(np.nanquantile(np.where(scored, values, np.nan), QUANTILES, axis=0), 0, -1)


def band_sample(task: Task) -> Outcomes:
    """Training outcomes enough to take the quantiles of a baseline's errors from."""
    entries = task.plan.horizon * len(task.plan.targets)
    return task.actuals.after(at_random(task.training_sample, max(BAND_ENTRIES // entries, 300)))


class Ewma(Method):
    """A weighted mean of absolute changes."""

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        half_life = dataset.task.plan.half_life
        return _bands(dataset, lambda target: abs(target.changes).smoothed(half_life))


class Garch(Method):
    """GJR-GARCH(1, 1), fitted on each series' latest training rows."""

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        def volatility(target: Target) -> Expression:
            changes, fitted = (apply("sign", target.changes) * target.moves).or_else(0), {}
            for task in dataset.task.every_series():
                history, values = task.history, values_of(task, changes)
                for rows in series_slices(history.series):
                    latest = values[rows][task.training_rows[rows]][-GARCH_ROWS[1] :]
                    fitted[history.names[history.series[rows.start]]] = _fit_garch(latest)
            omega, alpha, gamma, beta = (
                by_series({name: four[part] for name, four in fitted.items()}, RISKMETRICS[part])
                for part in range(4)
            )
            shock = omega + (alpha + gamma * (changes < 0)) * changes * changes
            return apply("sqrt", apply("maximum", shock, 0).decay(beta, across_gaps=True))

        return _bands(dataset, volatility)


def _fit_garch(changes: Array) -> tuple[float, float, float, float]:
    from arch import arch_model

    if len(changes) < GARCH_ROWS[0] or not changes.any():
        return RISKMETRICS
    size = np.sqrt(np.mean(changes**2))
    with warnings.catch_warnings(action="ignore"):
        model = arch_model(changes / size, mean="zero", p=1, o=1, q=1, rescale=False)
        fitted = model.fit(disp="off", show_warning=False)
    omega, alpha, gamma, beta = fitted.params
    return RISKMETRICS if fitted.convergence_flag else (omega * size**2, alpha, gamma, beta)


def _bands(dataset: Dataset, volatility: Callable[[Target], Expression]) -> Fit | None:
    """The volatility, times the training quantiles of changes scaled by it."""
    task, targets = dataset.task, dataset.signals.targets
    if not task.can_train:
        return None
    units = Units(
        anchor=[target.values.past() for target in targets],
        scale=[target.safe(volatility(target)).past() for target in targets],
        logarithmic=task.plan.logarithmic,
    )
    description = describe(dataset.signals, units, fewest_rows=dataset.fewest_rows)
    sample = task.actuals.after(task.training_sample)
    scaled = Feed(task.history, description).framing(sample.origins).to_outputs(sample.actual)
    # After a long flat run, the first move is any number of times the volatility.
    offsets = scored_quantiles(scaled.clip(-1e3, 1e3), weights=sample.lively_weights)
    return Fit(Linear.formula(description, offsets), calibrates=False)

"""Baselines that are fitted on the networks' inputs, and shrunk as the networks are."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from pastcast.arrays import Array
from pastcast.formats.manifest import Split
from pastcast.trainer.baselines.intervals import scored_quantiles
from pastcast.trainer.baselines.naive import season_earlier
from pastcast.trainer.calibration import fit_shrinkage
from pastcast.trainer.forecast import Forecast, Forecaster
from pastcast.trainer.problem import LARGEST_LABEL, Problem
from pastcast.trainer.samples import at_random

RIDGE_ORIGINS, TREE_ENTRIES = 50_000, 100_000
RIDGE_STRENGTHS = (1e-4, 1e-2, 1e-1, 1.0)  # for each row
ENTRIES_AT_ONCE = 200_000

Predictor = Callable[[Array], Array]  # from origins to [origin, step, target], in network units


def ridge(problem: Problem) -> Forecaster:
    """For each target: linear in its own past and the origin's inputs, with constant bands."""
    plan = problem.plan
    lags = min(plan.window, 16 if plan.from_last_value else 512)
    sample = at_random(problem.training_sample, RIDGE_ORIGINS)
    held_out = at_random(problem.origins["validation"], RIDGE_ORIGINS // 5)

    # A target's own level is among its lags. The others' levels drift, and mislead a linear fit.
    others = problem.inputs.features[:, len(plan.targets) * plan.starts_with_targets :]

    def design(origins: Array, k: int) -> Array:
        return np.hstack([_past(problem, origins, lags)[..., k], others[origins]])

    def fit(k: int) -> Ridge:
        x, y = design(sample, k), problem.labels(sample)[..., k]
        weight = problem.weights(sample)[..., k].mean(axis=1) + 1e-12
        fits = [Ridge(alpha * weight.sum()).fit(x, y, weight) for alpha in RIDGE_STRENGTHS]
        x, y = design(held_out, k), problem.labels(held_out)[..., k]
        weights = problem.weights(held_out)[..., k]
        errors = [(np.abs(own.predict(x).reshape(y.shape) - y) * weights).sum() for own in fits]
        return fits[np.argmin(errors)]

    models = [fit(k) for k in range(len(plan.targets))]

    def predict(origins: Array) -> Array:
        each = [model.predict(design(origins, k)) for k, model in enumerate(models)]
        return np.stack(each, axis=-1).reshape(len(origins), plan.horizon, -1)

    if plan.from_last_value:  # EWMA and GARCH give the bands there
        return _forecaster(problem, predict)
    misses = problem.labels(sample) - predict(sample)
    return _forecaster(problem, predict, scored_quantiles(misses, weights=problem.weights(sample)))


def boosted_trees(problem: Problem) -> Forecaster:
    """One model for all steps and targets, which are among its inputs."""
    plan, inputs = problem.plan, problem.inputs
    shape = (plan.horizon, len(plan.targets))

    def design(origins: Array, chosen: Array) -> Array:
        """A row for each chosen entry of the flattened [origin, step, target]."""
        index, step, k = np.unravel_index(chosen, (len(origins), *shape))
        columns = [step, k, _past(problem, origins, min(plan.window, 4))[index, :, k]]
        for season in plan.seasons:
            earlier = _framed(problem, origins, season_earlier(problem, origins, season=season))
            columns.append(earlier.reshape(-1)[chosen])
        return np.column_stack([*columns, inputs.features[origins[index]]])

    sample = problem.training_sample
    weights = problem.weights(sample).reshape(-1)
    chosen = at_random(np.flatnonzero(weights), TREE_ENTRIES)
    model = HistGradientBoostingRegressor(
        loss="absolute_error",
        max_iter=100,
        min_samples_leaf=max(len(chosen) // 1000, 20),
        early_stopping=len(chosen) >= 100,
        random_state=0,
    )
    weight = weights[chosen] if np.ptp(weights[chosen]) else None  # unweighted is far quicker
    model.fit(design(sample, chosen), problem.labels(sample).reshape(-1)[chosen], weight)

    def predict(origins: Array) -> Array:
        every = np.arange(len(origins) * shape[0] * shape[1])
        return np.asarray(model.predict(design(origins, every))).reshape(-1, *shape)

    return _forecaster(problem, predict)


def _past(problem: Problem, origins: Array, lags: int) -> Array:
    """The targets' latest values as [origin, lag, target]. Labels are not inputs."""
    back = np.arange(0 if problem.plan.lookahead else lags)
    return _framed(problem, origins, problem.inputs.series.known[origins[:, None] - back])


def _framed(problem: Problem, origins: Array, values: Array) -> Array:
    inputs = problem.inputs
    change = inputs.series.change(values, since=inputs.anchor[origins, None])
    return np.nan_to_num(change / inputs.scale[origins, None]).clip(-LARGEST_LABEL, LARGEST_LABEL)


def _forecaster(problem: Problem, predict: Predictor, misses: Array | None = None) -> Forecaster:
    """misses [step, target, quantile]"""

    def in_parts(origins: Array) -> Array:
        entries = max(problem.plan.horizon * len(problem.plan.targets), 20)
        parts = np.array_split(origins, -(-len(origins) * entries // ENTRIES_AT_ONCE))
        return np.concatenate([predict(part) for part in parts if len(part)])

    validation = in_parts(problem.origins["validation"])
    shrinkage = fit_shrinkage(problem, point=validation)

    def forecast(split: Split) -> Forecast:
        origins, to_units = problem.origins[split], problem.inputs.to_units
        point = (validation if split == "validation" else in_parts(origins)) * shrinkage
        bands = None if misses is None else to_units(point[..., None] + misses, origins=origins)
        return Forecast(to_units(point, origins=origins), bands)

    return forecast

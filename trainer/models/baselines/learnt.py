"""Baselines that are fitted on the networks' inputs, and calibrated as the networks are."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pastcast.arrays import Array
from pastcast.forecasting.feed import LARGEST_OUTCOME
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.linear import Linear
from pastcast.forecasting.models.trees import LEAVES, Trees
from pastcast.forecasting.steps import joined
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.features.describing import Reading, bounded
from pastcast.trainer.features.expressions import Expression, constant, step
from pastcast.trainer.features.signals import Target
from pastcast.trainer.models.baselines.intervals import band_sample, scored_quantiles
from pastcast.trainer.models.baselines.naive import season_earlier
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.task import Task

RIDGE_ORIGINS, TREE_ENTRIES, START_ORIGINS = 50_000, 50_000, 4000
RIDGE_STRENGTHS = (1e-4, 1e-2, 1e-1, 1.0)  # for each row
MOST_STEP_VALUES = 10_000_000
BACKFITS, REWEIGHTINGS = 2, 6
START_PENALTY = 3.0
LAGS = "lags"


class RidgeRegression(Method):
    """For each target and step: linear in the target's past and the origin's inputs. What is
    known ahead has one weight for all steps.
    """

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        task, targets = dataset.task, dataset.signals.targets
        if not task.can_train:
            return None
        lags = min(task.plan.window, 16 if dataset.signals.transform.from_last_value else 512)
        # A target's own level is among its lags. The others' levels drift, and mislead a line.
        others = _at_origin(dataset.past[len(targets) * dataset.starts_with_targets :])
        description = dataset.describe(
            origin=[[*_latest(target, lags), *others] for target in targets],
            steps=[dataset.ahead for _ in targets],
        )
        examples = Examples(task, description)
        held_out = at_random(task.origins["validation"], RIDGE_ORIGINS // 5)
        candidates = _ridges(examples, [(alpha,) * len(targets) for alpha in RIDGE_STRENGTHS])
        outcomes, weights = examples.outcomes(held_out), examples.weights(held_out)
        errors = [
            (np.abs(model.outputs(examples.feed, held_out)[..., 0] - outcomes) * weights).sum(
                (0, 1)
            )
            for model in candidates
        ]
        best = np.argmin(errors, axis=0)
        model = Linear(
            bias=np.column_stack([candidates[n].bias[:, k] for k, n in enumerate(best)]),
            origin_weights=np.array([candidates[n].origin_weights[k] for k, n in enumerate(best)]),
            step_weights=np.array([candidates[n].step_weights[k] for k, n in enumerate(best)]),
            strengths=tuple(RIDGE_STRENGTHS[n] for n in best),
        )
        return Fit(Forecaster(description, replace(model, offsets=_misses(model, examples))))

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        before = forecaster.model
        assert isinstance(before, Linear)
        examples = Examples(task, forecaster.description)
        if change := _correction(before, examples):
            model = replace(
                before,
                bias=before.bias + change.bias,
                origin_weights=before.origin_weights + change.origin_weights,
                step_weights=before.step_weights + change.step_weights,
            )
        else:
            model = replace(_ridges(examples, [before.strengths])[0], offsets=before.offsets)
        return replace(forecaster, model=model)


def _correction(model: Linear | Trees, examples: Examples) -> Linear | None:
    """A line through a model's errors, shrunk to the new rows' share of all so far.

    None where the task has all rows. On the latest alone, a fresh fit would be a worse one.
    """
    history = examples.task.history
    firsts = np.flatnonzero(np.diff(history.series, prepend=-1))
    began = history.began[history.series[firsts]] if len(history.began) else history.time[firsts]
    if (history.time[firsts] <= began).all():
        return None
    end = history.time[history.last_rows].max()
    learnt = max([history.time.min(), *examples.description.learnt_until.values()])
    [line] = _ridges(examples, [RIDGE_STRENGTHS[-1:] * examples.feed.output_shape[1]], after=model)
    share = max(end - learnt, 0) / (end - began.min())
    return Linear(*(share * x for x in (line.bias, line.origin_weights, line.step_weights)))


def _ridges(
    examples: Examples, choices: list[tuple[float, ...]], *, after: Linear | Trees | None = None
) -> list[Linear]:
    """For each choice of strengths: of the outcomes, or of what is left `after` a model."""
    feed, task = examples.feed, examples.task
    step_values = feed.at_steps(task.training_sample[:1], 0).size
    sample = at_random(
        task.training_sample, min(RIDGE_ORIGINS, MOST_STEP_VALUES // (step_values or 1))
    )
    outcomes, weights, fits = examples.outcomes(sample), examples.weights(sample), []
    if after:
        outcomes = outcomes - after.outputs(feed, sample)[..., 0]
    for target, strengths in enumerate(zip(*choices, strict=True)):
        x, z = feed.at_origin(sample, target), feed.at_steps(sample, target)
        y, weight = outcomes[..., target], weights[..., target] + 1e-12
        by_origin = _Design(x, weight.mean(axis=1))
        by_step = _Design(z.reshape(y.size, -1), weight.ravel())
        for strength in strengths:
            line, shared = by_origin.fit(y, strength), np.zeros(z.shape[-1])
            for _ in range(BACKFITS if step_values else 0):
                shared = by_step.fit((y - line[0] - x @ line[1]).ravel(), RIDGE_STRENGTHS[0])[1]
                line = by_origin.fit(y - z @ shared, strength)
            fits.append((*line, shared))
    models = []
    for number, strengths in enumerate(choices):
        bias, first, second = map(np.array, zip(*fits[number :: len(choices)], strict=True))
        models.append(Linear(bias.T, first, second, strengths=strengths))
    return models


class _Design:
    """Inputs [row, input] whose products serve every ridge on them. scikit-learn's would compute
    those anew for each strength and each backfit, which is most of the work.
    """

    def __init__(self, x: Array, weight: Array) -> None:
        self.weight, self.root = weight / weight.sum(), np.sqrt(weight / weight.sum())
        self.mean = self.weight @ x
        self.centred = (x - self.mean) * self.root[:, None]
        self.squares = self.centred.T @ self.centred

    def fit(self, y: Array, strength: float) -> tuple[Array, Array]:
        """The intercept and the weights, for y [row] or [row, step]."""
        penalised = self.squares + strength * np.eye(len(self.mean))
        weights = np.linalg.solve(penalised, self.centred.T @ (y.T * self.root).T)
        return self.weight @ y - self.mean @ weights, weights


class BoostedTrees(Method):
    """One model for all steps and targets, which are among its inputs.

    Trees follow a level only in coarse stairs, which at short steps is most of their error. So
    on levels they correct a line through each step's own lags. More trees learn how far they miss.
    """

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        task, targets = dataset.task, dataset.signals.targets
        if not task.can_train:
            return None

        def for_each_step(target: Target) -> list[Reading]:
            readings = [
                Reading("step", step(), "step"),
                Reading("target", constant(target.number), ""),
            ]
            for season in task.plan.seasons:
                earlier = season_earlier(target.values, season)
                readings.append(_framed(target, f"{season} rows earlier", earlier))
                then = target.values.past([season, season + 1])
                readings.append(_framed(target, f"{season} rows before the latest", then))
            return [*readings, *dataset.ahead]

        others = _at_origin(dataset.past)
        description = dataset.describe(
            origin=[[*_latest(target, min(task.plan.window, 4)), *others] for target in targets],
            steps=list(map(for_each_step, targets)),
        )
        model = _trees(examples := Examples(task, description))
        return Fit(Forecaster(description, replace(model, offsets=_misses(model, examples))))

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        before = forecaster.model
        assert isinstance(before, Trees)
        examples = Examples(task, forecaster.description)
        if change := _correction(before, examples):
            by_step = np.tile(change.step_weights, (len(change.bias), 1, 1))
            line = [change.bias[..., None], change.origin_weights.transpose(2, 0, 1), by_step]
            model = replace(before, start=before.start + np.concatenate(line, axis=-1))
        else:
            model = replace(_trees(examples, widths=before.widths), offsets=before.offsets)
        return replace(forecaster, model=model)


def _trees(examples: Examples, *, widths: Trees | None = None) -> Trees:
    feed, sample = examples.feed, examples.task.training_sample
    weights = examples.weights(sample)
    start, spread = _start(examples)
    chosen = at_random(np.flatnonzero(weights), TREE_ENTRIES)
    index, steps, targets = np.unravel_index(chosen, weights.shape)
    parts = []
    for target in np.unique(targets).tolist():
        origins, at = sample[index[targets == target]], steps[targets == target, None]
        x = np.hstack([feed.at_origin(origins, target), feed.at_steps(origins, target, at)[:, 0]])
        y, weight = (of(origins, at)[:, 0, target] for of in (examples.outcomes, examples.weights))
        line = start[at[:, 0], target]
        left = y - line[:, 0] - (x * line[:, 1:]).sum(axis=1)
        parts.append((x, left / spread[at[:, 0], target], weight))
    x, y, weight = map(np.concatenate, zip(*parts, strict=True))
    model = Trees.of(_boosted(x, y, weight, loss="absolute_error"), start=start, spread=spread)
    if widths is None:
        fitted = model.predict(x, np.empty((len(x), 1, 0)))[:, 0]
        misses = _boosted(x, np.abs(y - fitted) + 1e-6, weight, loss="poisson")
        widths = Trees.of(misses, start=np.empty(0), spread=np.empty(0))
    return replace(model, widths=widths)


def _boosted(x: Array, y: Array, weight: Array, *, loss: str) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = HistGradientBoostingRegressor(
        loss=loss,
        learning_rate=0.15,
        max_iter=100,
        max_leaf_nodes=LEAVES - 1,
        min_samples_leaf=max(len(y) // 1000, 20),
        early_stopping=len(y) >= 100,
        random_state=0,
    )
    # Its threads wait for each other by spinning, which on a busy machine takes fifty times longer.
    with threadpool_limits(1, "openmp"):
        return model.fit(x, y, weight if np.ptp(weight) else None)  # unweighted is far quicker


def _start(examples: Examples) -> tuple[Array, Array]:
    """For each step, the line through the target's lags with the least absolute error, as
    [step, target, 1 + input], and the size [step, target] of that error.
    """
    feed, inputs, sample = examples.feed, examples.description.inputs, examples.task.training_sample
    horizon, targets = feed.output_shape
    entries = [[*inputs.origin[target], *inputs.steps[target]] for target in range(targets)]
    widths = [values.shape[-1] for values in feed.values(entries[0], sample[:1])]
    start, spread = np.zeros((horizon, targets, 1 + sum(widths))), np.ones((horizon, targets))
    if examples.description.frame.from_last_value:
        return start, spread
    sample = at_random(sample, min(START_ORIGINS, max(MOST_STEP_VALUES // (100 * horizon), 100)))
    outcomes, weights = examples.outcomes(sample).T, examples.weights(sample).T
    for target, (y, weight) in enumerate(zip(outcomes, weights, strict=True)):
        is_lag = [x.group == LAGS for x in entries[target]]
        lags = feed.values(list(compress(entries[target], is_lag)), sample)
        x = joined([np.ones(1), *lags], shape=(len(sample), horizon)).swapaxes(0, 1)
        # With few rows, the penalty leaves the work to the trees.
        misses, penalty = np.ones_like(y), np.eye(x.shape[-1]) * START_PENALTY
        weight = weight / (weight.mean() or 1) + 1e-12
        for _ in range(REWEIGHTINGS):
            weighted = (x * (weight / np.maximum(misses, 1e-3))[..., None]).swapaxes(1, 2)
            line = np.linalg.solve(weighted @ x + penalty, weighted @ y[..., None])
            misses = np.abs(y - (x @ line)[..., 0])
        start[:, target, np.append(True, np.repeat(is_lag, widths))] = line[..., 0]
        spread[:, target] = np.maximum(np.average(misses, axis=1, weights=weight), 1e-3)
    return start, spread


def _at_origin(readings: list[Reading]) -> list[Reading]:
    return [replace(reading, values=reading.values.past()) for reading in readings]


def _latest(target: Target, lags: int) -> list[Reading]:
    """The target's latest values. Labels are not inputs."""
    if target.signals.plan.timing.delay:
        return []
    return [_framed(target, f"latest {lags}", target.values.past(range(lags)))]


def _framed(target: Target, name: str, values: Expression) -> Reading:
    framed = bounded(target.framed(values), LARGEST_OUTCOME)
    return Reading(f"{target.name} {name}", framed, LAGS)


def _misses(model: Linear | Trees, examples: Examples) -> Array:
    """The quantiles of its errors in training, as [step, target, quantile]."""
    sample = band_sample(examples.task)
    if isinstance(model, Trees):
        point, width = model.point_and_width(examples.feed, sample.origins)
    else:
        point, width = model.outputs(examples.feed, sample.origins)[..., 0], np.ones(1)
    misses = (examples.outcomes(sample.origins) - point) / width
    return scored_quantiles(misses, weights=sample.lively_weights)

"""The linear path: a ridge regression on the origin's inputs, which a network then corrects."""

import math
from functools import partial
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.forecasting.decoding import QUANTILES
from pastcast.formats.manifest import Split
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.models.networks.fitting.objective import loss_of
from pastcast.trainer.task.origins import at_random

LAYER = "linear_path"  # site/runtime/stream.ts knows it by this name
MOST_ORIGINS, MOST_OUTCOMES = 50_000, 500_000
STRENGTHS = np.geomspace(1e-4, 1e2, 13)  # for each row
TAIL = 0.005  # the share of outcomes at each end that are cut, so that they do not rule the fit


def has_linear_path(model: Any) -> bool:
    return any(layer.name == LAYER for layer in model.layers)


def start_linear_path(
    model: Any, examples: Examples, *, prior: tuple[float, ...], train: TrainConfig
) -> None:
    """It stays at zero unless it beats `prior`, which the head starts at, on validation rows."""
    kernel, bias = fitted_line(examples)
    origins = _sample(examples, "validation")
    line = np.tensordot(examples.feed.past[origins], kernel, 1) + bias
    line = line.reshape(len(origins), *examples.feed.output_shape, -1)
    loss = partial(loss_of, examples=examples, origins=origins, train=train)
    if loss(line) < loss(np.broadcast_to(prior, line.shape)):
        weights = [kernel.reshape(len(kernel), -1), (bias - prior).ravel()]
        model.get_layer(LAYER).set_weights(weights)


def _sample(examples: Examples, split: Split) -> Array:
    affordable = MOST_OUTCOMES // math.prod(examples.feed.output_shape)
    return at_random(examples.task.origins[split], min(MOST_ORIGINS, max(affordable, 100)))


def fitted_line(examples: Examples) -> tuple[Array, Array]:
    """Weights [input, step and target, statistic], and biases [step and target, statistic].

    One line gives the outcome, and another the size of the first one's error. Each quantile is the
    first plus a multiple of the second.
    """
    origins = _sample(examples, "train")
    x = examples.feed.past[origins].astype(float)
    y = examples.outcomes(origins).reshape(len(x), -1)
    weights = examples.task.actuals.after(origins).lively_weights.mean(axis=(1, 2)) + 1e-12
    centre = _ridge(x, y.clip(*np.quantile(y, [TAIL, 1 - TAIL], axis=0)), weights)
    misses = y - centre[-1] - x @ centre[:-1]
    sizes = np.abs(misses).clip(max=np.quantile(np.abs(misses), 1 - 2 * TAIL, axis=0))
    size = _ridge(x, sizes, weights)
    expected = np.maximum(size[-1] + x @ size[:-1], sizes.mean(axis=0) / 10 + 1e-12)
    multiples = np.quantile(
        misses / expected, [0.5, *QUANTILES], axis=0, weights=weights, method="inverted_cdf"
    )
    line = centre[..., None] + size[..., None] * multiples.T
    return line[:-1], line[-1]


def _ridge(x: Array, y: Array, weights: Array) -> Array:
    """[input and then the bias, output], at the strength that cross-validation favours."""
    from sklearn.linear_model import RidgeCV

    fit = RidgeCV(STRENGTHS * weights.sum()).fit(x, y, weights)
    return np.vstack([fit.coef_.reshape(y.shape[1], -1).T, fit.intercept_])

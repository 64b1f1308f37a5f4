"""A small network that amends a window network's forecast by what is known about each step."""

from dataclasses import replace
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import MEDIAN, STATISTICS
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.window_network import WindowNetwork
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.features.describing import Reading, bounded
from pastcast.trainer.features.expressions import constant, log, step
from pastcast.trainer.models.method import Context, Hooks
from pastcast.trainer.models.networks.fitting import tuning
from pastcast.trainer.task.origins import at_random

UNITS, BATCHES, RATE = 32, 500, 4e-3
MOST_ORIGINS = 8000
LARGEST_LEVEL = 30.0


def with_covariate_head(forecaster: Forecaster, dataset: Dataset, context: Context) -> Forecaster:
    from pastcast.conversion.keras_internals import seeded
    from pastcast.conversion.networks import to_network

    model, task, seed = forecaster.model, dataset.task, context.train.seed
    assert isinstance(model, WindowNetwork)
    examples = Examples(task, dataset.describe(past=dataset.past, steps=_inputs(dataset)))

    def sample(origins: Array, entries: int) -> tuning.Sample:
        origins = at_random(origins, MOST_ORIGINS)
        base = model.from_windows(examples.feed, origins)

        def ports(part: Array, target: int, steps: Array) -> dict[str, Array]:
            statistics = base[np.searchsorted(origins, part)[:, None], steps, target]
            inputs = examples.feed.ports(part, target, steps)
            return {"base": statistics.reshape(-1, STATISTICS)} | inputs

        return tuning.Sample.of(examples, origins, entries=entries, ports=ports)

    training = sample(task.training_sample, tuning.entries_for(BATCHES))
    with seeded(seed):
        head = _head(training.ports)
    start = head.get_weights()
    tuning.tune(head, training, batches=BATCHES, rate=RATE, seed=seed, hooks=Hooks())
    validation = sample(task.origins["validation"], tuning.ENTRIES_TO_JUDGE)
    tuning.keep_best_share(head, validation, start=start)
    return Forecaster(examples.description, replace(model, covariates=to_network(head)))


def _inputs(dataset: Dataset) -> list[list[Reading]]:
    targets, by_target = dataset.signals.targets, []
    for target in targets:
        flags = [Reading(x.name, constant(x is target), "the target") for x in targets[1:]]
        # How far the anchor lies above zero, so that an effect can be a factor.
        level = (1 if dataset.task.plan.logarithmic else target.anchor) / target.scale
        level = bounded(level.past(), LARGEST_LEVEL)
        others = [
            Reading("step", log(step()) / 2, "the step ahead"),
            Reading("level", level, "the level", "level"),
        ]
        by_target.append([*dataset.ahead, *dataset.static_at_origin, *flags, *others])
    return by_target


def _head(ports: dict[str, Array]) -> Any:
    """It starts as no change. It shifts the forecast, scales it, and stretches its bands."""
    import keras
    from keras import layers, ops

    inputs = {port: keras.Input(values.shape[1:], name=port) for port, values in ports.items()}
    base, known, middle = inputs["base"], inputs["steps"], slice(1 + MEDIAN, 2 + MEDIAN)
    median = base[:, middle]
    typical = float(np.abs(ports["level"] + ports["base"][:, middle]).mean()) or 1.0
    amount = (inputs["level"] + median) / typical
    seen = ops.concatenate([known, ops.tanh(median / 2), ops.tanh(amount)], axis=-1)
    seen = ops.concatenate([known, layers.Dense(UNITS, "silu", name="hidden")(seen)], axis=-1)
    changes = layers.Dense(3, kernel_initializer="zeros", name="changes")(seen)
    shift = changes[:, :1] + changes[:, 1:2] * amount * max(typical / 2, 1)
    stretch = ops.softplus(changes[:, 2:] + float(np.log(np.expm1(1))))
    return keras.Model(list(inputs.values()), median + shift + (base - median) * stretch)

"""Tunes a network that forecasts a step at a time, and that is already good as it starts.

The tuned weights are then mixed with the starting ones, in the share that validation supports.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.network import Network
from pastcast.trainer import metrics
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.models.method import Hooks
from pastcast.trainer.models.networks.fitting.precision import round_to_half

BATCH, STEPS_A_CALL = 256, 50
STEPS_OF_AN_ORIGIN = 4
MOST_ENTRIES, ENTRIES_TO_JUDGE, ENTRIES_AT_ONCE = 40_000, 8192, 4096
# Each share of the tuning, with a handicap: one short period is weak evidence against it.
SHARES = {0.0: 1.015, 0.35: 1.005, 0.7: 1.0, 1.0: 1.0}
KEPT_OF_THE_EARLIEST = 0.25
HEAVIEST = 5.0  # times the mean weight
# From origins [origin], a target and steps [origin, step] to [origin * step, value] by port.
Ports = Callable[[Array, int, Array], dict[str, Array]]


@dataclass(frozen=True)
class Sample:
    """Some entries: each is an origin, a step and a target."""

    ports: dict[str, Array]  # [entry, value]
    outcomes: Array  # [entry]
    weights: Array  # [entry]; they put a miss in units of its series' no-change error

    @classmethod
    def of(
        cls,
        examples: Examples,
        origins: Array,
        *,
        entries: int = ENTRIES_TO_JUDGE,
        ports: Ports | None = None,
    ) -> "Sample":
        """The same origins give the same entries, whatever the model."""
        feed, random = examples.feed, np.random.default_rng(0)
        horizon, targets = feed.output_shape
        width = min(STEPS_OF_AN_ORIGIN, horizon)
        origins = np.repeat(origins, -(-horizon // width))
        count = min(max(entries // (width * targets), 1), len(origins))
        origins = np.sort(random.choice(origins, count, replace=False))
        inputs, aims = [], []
        for part in np.array_split(origins, -(-count * width // ENTRIES_AT_ONCE)):
            steps = random.integers(horizon, size=(len(part), width))
            inputs += [(ports or feed.ports)(part, target, steps) for target in range(targets)]
            aims.append([x.transpose(2, 0, 1).ravel() for x in _aims(examples, part, steps)])
        joined = {port: np.concatenate([part[port] for part in inputs]) for port in inputs[0]}
        return cls(joined, *map(np.concatenate, zip(*aims, strict=True)))

    def losses(self, network: Network) -> Array:
        """[entry]"""
        quantiles = network.predict(*(self.ports[port] for port in network.ports))[:, 1:]
        losses = metrics.pinball_losses(actual=self.outcomes, quantiles=quantiles)
        return np.asarray(losses * self.weights)


def _aims(examples: Examples, origins: Array, steps: Array) -> tuple[Array, Array]:
    """Outcomes and weights, as [origin, step, target]."""
    actuals, framing = examples.task.actuals, examples.feed.framing(origins, steps)
    unit = framing.unit * (np.abs(framing.anchor) if framing.logarithmic else 1)
    error = actuals.naive_error[examples.task.history.series[origins], None]
    weights = examples.weights(origins, steps) * unit / np.where(error > 0, error, np.inf)
    return framing.to_learn(actuals.actual(origins, steps)), np.nan_to_num(weights)


def entries_for(batches: int) -> int:
    return min(batches * BATCH, MOST_ENTRIES)


def favouring_recent(examples: Examples) -> Array:
    """Training origins, thinned towards the first."""
    origins = examples.task.origins["train"]
    moment = np.unique(examples.task.history.time[origins], return_inverse=True)[1]
    chance = KEPT_OF_THE_EARLIEST ** (1 - (moment + 1) / (moment.max() + 1))
    return np.asarray(origins[np.random.default_rng(0).random(len(origins)) < chance])


def tune(
    network: Any, sample: Sample, *, batches: int, rate: float, seed: int, hooks: Hooks
) -> None:
    import keras

    from pastcast.trainer.models.networks.fitting.stepping import stepper

    if not sample.weights.any():
        return
    weights = np.minimum(sample.weights / sample.weights.mean(), HEAVIEST)
    packed = np.column_stack([sample.outcomes, weights]).astype(np.float32)
    warm_up = batches // 20 + 1
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, batches, warmup_target=rate, warmup_steps=warm_up
    )
    # A model of its own, so that the optimiser is not saved with the network.
    trained = keras.Model(network.inputs, network.outputs[0])
    steps = stepper(trained, keras.optimizers.Adam(schedule, beta_2=0.99), _loss)
    drawn = np.random.default_rng(seed).integers(len(packed), size=(batches, BATCH))
    for first in range(0, batches, STEPS_A_CALL):
        entries = drawn[first : first + STEPS_A_CALL]
        steps([sample.ports[port.name][entries] for port in network.inputs], packed[entries])
        hooks.on_batch(first + len(entries), batches)


def _loss(packed: Any, statistics: Any) -> Any:
    from keras import ops

    levels = np.array([0.5, *QUANTILES], np.float32)
    miss = packed[:, :1] - statistics
    return ops.mean(ops.maximum(levels * miss, (levels - 1) * miss), axis=-1) * packed[:, 1]


def mix(network: Any, *, start: list[Array], tuned: list[Array], share: float) -> None:
    network.set_weights([a + share * (b - a) for a, b in zip(start, tuned, strict=True)])
    round_to_half(network)


def keep_best_share(network: Any, validation: Sample, *, start: list[Array]) -> float:
    from pastcast.conversion.networks import to_network

    tuned, losses = network.get_weights(), {}
    for share, handicap in SHARES.items():
        mix(network, start=start, tuned=tuned, share=share)
        losses[share] = validation.losses(to_network(network)).sum() * handicap
    best = min(losses, key=losses.__getitem__)
    mix(network, start=start, tuned=tuned, share=best)
    return best

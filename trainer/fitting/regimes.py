"""How a network is fed: shuffled windows or chunks, or whole sequences in lanes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import keras
import numpy as np

from pastcast.arrays import Array
from pastcast.config.models import NetworkConfig
from pastcast.config.schema import TrainConfig
from pastcast.formats.manifest import Split
from pastcast.trainer import networks
from pastcast.trainer.fitting import inference
from pastcast.trainer.fitting.device import has_gpu
from pastcast.trainer.fitting.label_swap import LabelSwap
from pastcast.trainer.fitting.loss import packed_labels
from pastcast.trainer.networks.shape import Shape
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import at_random

BATCH_SIZE = {"window": 64, "chunk": 32, "patches": 16, "sequence": 32}
GPU_BATCH_FACTOR, SMALLEST_BATCH = 4, 4
BATCHES = (16, 150)  # in an epoch, unless the config says
MONITORED_ROWS: dict[Split, int] = {"train": 50_000, "validation": 150_000}


class Regime(Protocol):
    model: keras.Model
    batches: int  # in an epoch

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Batches of inputs and `packed_labels`."""

    def monitor(self) -> dict[Split, tuple[Array, Array]]:
        """For training and validation: a fixed sample of origins, and the outputs at them."""


def make_regime(
    problem: Problem, shape: Shape, config: NetworkConfig, train: TrainConfig
) -> Regime:
    regime = Lanes if networks.training_of(config) == "sequence" else Shuffled
    return regime(problem, shape, config, train)


def _largest_batch(config: NetworkConfig) -> int:
    usual = BATCH_SIZE[networks.training_of(config)]
    return config.batch_size or usual * (GPU_BATCH_FACTOR if has_gpu() else 1)


def _membership(problem: Problem, origins: Array) -> Array:
    member = np.zeros(len(problem.row_weight), bool)
    member[origins] = True
    return member


class Shuffled:
    """Stretches of rows that end at an origin, with a loss at some of their rows.

    No stretch is longer than the window, so none leaves its sequence.
    """

    def __init__(
        self, problem: Problem, shape: Shape, config: NetworkConfig, train: TrainConfig
    ) -> None:
        self.problem, self.length = problem, problem.plan.window
        training, hop, burn_in = networks.training_of(config), 1, config.burn_in
        if training == "chunk":
            self.length = min(config.chunk, self.length)
            shape = replace(shape, window=None)
        self.model = networks.build(replace(shape, every_step=training != "window"), config)
        if training == "window":
            hop = self.length
        elif training == "patches":
            hop = min(getattr(config, "patch", 1), self.length)
        # Where the model's outputs lie, counted back from a stretch's end.
        self.offsets = -np.arange(self.length // hop)[::-1] * hop
        self.warm = self.length + self.offsets > min(burn_in, self.length // 2)
        self.labelled = int(self.warm.sum())
        self.training = problem.origins["train"][:: train.stride]
        self.is_training = _membership(problem, self.training)
        self.swap = LabelSwap(problem, share=train.label_swap)
        # On little data, smaller batches keep an epoch near one pass, so a fit can stop in time.
        fitting = max(len(self.training) // (self.labelled * BATCHES[0]), SMALLEST_BATCH)
        self.batch_size = config.batch_size or min(_largest_batch(config), fitting)
        one_pass = -(-len(self.training) // (self.labelled * self.batch_size))
        self.batches = config.batches or int(np.clip(one_pass, *BATCHES))
        self.tiles = training == "chunk" and train.stride == 1

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        ends: Array = np.empty(0, int)
        while len(ends) < self.batches * self.batch_size:
            spacing = min(self.labelled, len(self.training)) if self.tiles else 1
            ends = np.append(ends, rng.permutation(self.training[rng.integers(spacing) :: spacing]))
        for batch in ends[: self.batches * self.batch_size].reshape(self.batches, -1):
            rows = batch[:, None] + self.offsets
            counted = self.is_training[rows] & self.warm
            yield (
                self.problem.inputs.windows(batch, length=self.length),
                packed_labels(self.problem, rows=self.swap.lenders(rows, rng), counted=counted),
            )

    def monitor(self) -> dict[Split, tuple[Array, Array]]:
        return {split: self._sample(split, rows) for split, rows in MONITORED_ROWS.items()}

    def _sample(self, split: Split, budget: int) -> tuple[Array, Array]:
        inputs, origins = self.problem.inputs, self.problem.origins[split]
        ends = origins[:: -self.labelled] if self.tiles else origins
        ends = at_random(ends, max(budget // self.length, 256 if self.labelled > 1 else 1024))
        outputs = inference.run_batches(self.model, inputs, ends=ends, length=self.length)
        rows = ends[:, None] + self.offsets
        counted = _membership(self.problem, origins)[rows] & self.warm
        return rows[counted], outputs.reshape(*rows.shape, *inference.output_shape(inputs))[counted]


class Lanes:
    """Truncated backpropagation through time.

    The training rows are cut into chunks, and each lane reads a run of them in order. A lane
    that starts in mid-sequence gets its state from a replay, so only a sequence's start resets.
    """

    def __init__(
        self, problem: Problem, shape: Shape, config: NetworkConfig, train: TrainConfig
    ) -> None:
        self.problem, self.length = problem, config.chunk
        self.training = problem.origins["train"][:: train.stride]
        self.is_training = _membership(problem, self.training)
        self.swap = LabelSwap(problem, share=train.label_swap)
        self.position = problem.inputs.series.position
        starts = self.training - self.position[self.training]
        last = np.append(np.diff(starts) > 0, True)
        # The chunks of each sequence, from its first training origin to its last.
        firsts = self.training[np.roll(last, 1)]
        firsts = firsts - self.position[firsts] % self.length
        spans = zip(firsts, self.training[last] + 1, strict=True)
        self.chunks = np.concatenate([np.arange(*span, self.length) for span in spans])
        self.lanes = int(np.clip(len(self.chunks) // BATCHES[0], 1, _largest_batch(config)))
        self.batches = config.batches or min(-(-len(self.chunks) // self.lanes), 4 * BATCHES[1])
        lanes = replace(shape, window=self.length, every_step=True, lanes=self.lanes)
        self.model = networks.build(lanes, config)
        self.stepper = inference.with_explicit_state(self.model)

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        inputs, count = self.problem.inputs, len(self.chunks)
        entry = rng.integers(count) + np.arange(self.lanes) * count // self.lanes
        schedule = self.chunks[(entry + np.arange(self.batches)[:, None]) % count]  # [batch, lane]
        jumps = np.diff(schedule, axis=0, prepend=-self.length - 1) != self.length
        jumps |= self.position[schedule] == 0
        entries = np.unique(schedule[jumps])
        self.stepper.set_weights(self.model.get_weights())
        entry_states = inference.states_before(self.stepper, inputs, rows=entries)
        for firsts, jump in zip(schedule, jumps, strict=True):
            if jump.any():
                self._set_states(jump, entry_states[np.searchsorted(entries, firsts[jump])])
            rows = np.minimum(firsts[:, None] + np.arange(self.length), len(self.position) - 1)
            inside = self.position[rows] == self.position[firsts, None] + np.arange(self.length)
            counted = self.is_training[rows] & inside
            lenders = self.swap.lenders(rows, rng)
            yield inputs.features[rows], packed_labels(self.problem, rows=lenders, counted=counted)

    def _set_states(self, lanes: Array, states: Array) -> None:
        for layer in self.model.layers:
            if isinstance(layer, keras.layers.GRU):
                state = np.array(keras.ops.convert_to_numpy(layer.states[0]))
                state[lanes], states = states[:, : layer.units], states[:, layer.units :]
                layer.states[0].assign(state)

    def monitor(self) -> dict[Split, tuple[Array, Array]]:
        self.stepper.set_weights(self.model.get_weights())
        samples = {
            split: at_random(self.problem.origins[split], rows)
            for split, rows in MONITORED_ROWS.items()
        }
        rows = np.unique(np.concatenate(list(samples.values())))
        outputs = inference.replayed(self.stepper, self.problem.inputs, rows=rows)[0]
        return {split: (own, outputs[np.searchsorted(rows, own)]) for split, own in samples.items()}

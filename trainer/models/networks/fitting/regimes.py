"""How a network is fed, and where it takes its loss.

Windows     at the end of each window
Chunks      at every row of a stretch, which a causal network gets for the price of one
Patches     at every patch of a window
Lanes       at every row of whole sequences, side by side
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.models import inference
from pastcast.forecasting.network import Network
from pastcast.formats.forecaster import Mode
from pastcast.formats.manifest import Split
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.models.method import Stretch
from pastcast.trainer.models.networks.fitting.label_swap import LabelSwap
from pastcast.trainer.models.networks.fitting.objective import packed_outcomes
from pastcast.trainer.models.networks.shape import Shape
from pastcast.trainer.task.origins import at_random

if TYPE_CHECKING:
    from pastcast.trainer.models.networks.settings import NetworkSettings

GPU_BATCH_FACTOR, SMALLEST_BATCH = 4, 4
BATCHES = (16, 150)  # in an epoch, unless the config says
MOST_BATCH_OUTCOMES, MOST_MONITORED_OUTCOMES = 250_000, 3_000_000
# For one call, on a CPU. More would take memory, and make Ctrl-C and the progress bar wait.
ROWS_A_CALL, OUTCOMES_A_CALL = 120_000, 1_000_000
MONITORED_ROWS: dict[Split, int] = {"train": 50_000, "validation": 150_000}

Samples = dict[Split, tuple[Array, Array]]


@dataclass(frozen=True)
class Regime(ABC):
    usual_batch: ClassVar[int]
    mode: ClassVar[Mode] = "window"  # in which the trained network may at best be run

    examples: Examples
    shape: Shape
    settings: "NetworkSettings"
    stride: int = 1
    swap: LabelSwap | None = None

    @cached_property
    @abstractmethod
    def model(self) -> Any:
        """The Keras model as it is trained."""

    @cached_property
    @abstractmethod
    def batches(self) -> int:
        """In an epoch."""

    @abstractmethod
    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Stacks of batches, each for one call: inputs and `packed_outcomes`."""

    @abstractmethod
    def monitor(self) -> Samples:
        """For training and validation: a fixed sample of origins, and the outputs at them."""

    @property
    def network(self) -> Network:
        """With the weights that the model has now. It runs quicker than Keras, with no tracing."""
        from pastcast.conversion.networks import to_network

        return to_network(self.model)

    @property
    def shortcuts(self) -> tuple[Stretch, ...]:
        """Cheaper ways to probe the trained network than a whole window for one output."""
        return ()

    @cached_property
    def training(self) -> Array:
        return self.examples.task.origins["train"][:: self.stride]

    @cached_property
    def is_training(self) -> Array:
        return self._membership(self.training)

    @property
    def outcomes_per_origin(self) -> int:
        return math.prod(self.examples.feed.output_shape)

    def _membership(self, origins: Array) -> Array:
        member = np.zeros(len(self.examples.task.history.time), bool)
        member[origins] = True
        return member

    def _largest_batch(self, *, origins_each: int) -> int:
        fitting = max(
            MOST_BATCH_OUTCOMES // (origins_each * self.outcomes_per_origin), SMALLEST_BATCH
        )
        return self.settings.batch_size or min(self.usual_batch, fitting) * _device_factor()

    def _steps_a_call(self, *, rows: int, origins: int) -> int:
        """For batches of so many rows and origins."""
        room = min(ROWS_A_CALL / rows, OUTCOMES_A_CALL / (origins * self.outcomes_per_origin))
        return max(int(room * _device_factor() ** 2), 1)

    def _outcomes(self, rows: Array, counted: Array, rng: np.random.Generator) -> Array:
        lenders = self.swap.lenders(rows, rng) if self.swap else rows
        return packed_outcomes(self.examples, rows=lenders, counted=counted)


def _device_factor() -> int:
    from pastcast.conversion.device import has_gpu

    return GPU_BATCH_FACTOR if has_gpu() else 1


class Windows(Regime):
    """Shuffled stretches of rows that end at an origin, with a loss at some of their rows.

    No stretch is longer than the window, so none leaves its sequence.
    """

    usual_batch = 64

    @property
    def length(self) -> int:
        return self.examples.task.plan.window

    @property
    def hop(self) -> int:
        """The rows from one output of a stretch to the next."""
        return self.length

    @property
    def spacing(self) -> int:
        """The origins from one stretch's end to the next."""
        return 1

    @cached_property
    def model(self) -> Any:
        return self.settings.build(self.shape)

    @cached_property
    def offsets(self) -> Array:
        """Where the model's outputs lie, counted back from a stretch's end."""
        return -np.arange(self.length // self.hop)[::-1] * self.hop

    @cached_property
    def warm(self) -> Array:
        """Which of them take a loss."""
        return self.length + self.offsets > min(self.settings.burn_in, self.length // 2)

    @cached_property
    def batch_size(self) -> int:
        # On little data, smaller batches keep an epoch near one pass, so a fit can stop in time.
        scored = int(self.warm.sum())
        fitting = max(len(self.training) // (scored * BATCHES[0]), SMALLEST_BATCH)
        return self.settings.batch_size or min(self._largest_batch(origins_each=scored), fitting)

    @cached_property
    def batches(self) -> int:
        one_pass = -(-len(self.training) // (self.warm.sum() * self.batch_size))
        return self.settings.batches or int(np.clip(one_pass, *BATCHES))

    @property
    def shortcuts(self) -> tuple[Stretch, ...]:
        return (Stretch(self.network.predict, self.length, self.offsets[self.warm]),)

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        ends: Array = np.empty(0, int)
        while len(ends) < self.batches * self.batch_size:
            spacing = min(self.spacing, len(self.training))
            drawn = rng.permutation(self.training[rng.integers(spacing) :: spacing])
            ends = np.append(ends, self.favouring_recent(drawn, rng))
        batches = ends[: self.batches * self.batch_size].reshape(self.batches, -1)
        steps = self._steps_a_call(
            rows=self.batch_size * self.length, origins=self.batch_size * len(self.offsets)
        )
        for stack in np.split(batches, range(steps, self.batches, steps)):
            rows = stack[..., None] + self.offsets
            windows = self.examples.feed.windows(stack, length=self.length)
            yield windows, self._outcomes(rows, self.is_training[rows] & self.warm, rng)

    def favouring_recent(self, origins: Array, rng: np.random.Generator) -> Array:
        """The chance to stay falls with age, from 1 to the settings' `oldest_share`."""
        if (share := self.settings.oldest_share) == 1:
            return origins
        time = self.examples.task.history.time[origins]
        age = (time.max() - time) / max(np.ptp(time), 1)
        return np.asarray(origins[rng.random(len(origins)) < share**age])

    def monitor(self) -> Samples:
        network = self.network
        return {split: self._sample(network, split, x) for split, x in MONITORED_ROWS.items()}

    def _sample(self, network: Network, split: Split, budget: int) -> tuple[Array, Array]:
        feed, origins = self.examples.feed, self.examples.task.origins[split]
        wanted = max(budget // self.length, 256 if self.warm.sum() > 1 else 1024)
        fitting = max(MOST_MONITORED_OUTCOMES // (len(self.offsets) * self.outcomes_per_origin), 4)
        thinned = self.examples.task.stride if split == "validation" else 1
        ends = at_random(
            origins[:: -max(self.spacing // thinned, 1)] if self.spacing > 1 else origins,
            min(wanted, fitting),
        )
        outputs = inference.run_batches(
            network.predict,
            feed,
            ends=ends,
            length=self.length,
            rows_out=len(self.offsets),
        )
        rows = ends[:, None] + self.offsets
        counted = self._membership(origins)[rows] & self.warm
        return rows[counted], outputs.reshape(*rows.shape, *inference.output_shape(feed))[counted]


class Patches(Windows):
    usual_batch = 16

    @property
    def hop(self) -> int:
        return min(self.settings.rows_per_output, self.length)

    @cached_property
    def model(self) -> Any:
        return self.settings.build(replace(self.shape, every_step=True))


class Chunks(Windows):
    usual_batch = 32
    mode = "carried"

    @property
    def length(self) -> int:
        return min(self.settings.chunk, super().length)

    @property
    def hop(self) -> int:
        return 1

    @property
    def spacing(self) -> int:
        return int(self.warm.sum()) if self.stride == 1 else 1

    @cached_property
    def model(self) -> Any:
        return self.settings.build(replace(self.shape, window=None, every_step=True))


class Lanes(Regime):
    """Truncated backpropagation through time.

    The training rows are cut into chunks, and each lane reads a run of them in order. A lane
    that starts in mid-sequence gets its state from a replay, so only a sequence's start resets.
    """

    usual_batch = 32
    mode = "stateful"

    @cached_property
    def chunks(self) -> Array:
        """The first rows of each sequence's chunks, from its first training origin to its last."""
        history, length = self.examples.task.history, self.settings.chunk
        last = np.append(np.diff(history.start[self.training]) > 0, True)
        firsts = self.training[np.roll(last, 1)]
        spans = zip(
            firsts - history.position[firsts] % length, self.training[last] + 1, strict=True
        )
        return np.concatenate([np.arange(*span, length) for span in spans])

    @cached_property
    def lanes(self) -> int:
        largest = self._largest_batch(origins_each=self.settings.chunk)
        return int(np.clip(len(self.chunks) // BATCHES[0], 1, largest))

    @cached_property
    def batches(self) -> int:
        return self.settings.batches or min(-(-len(self.chunks) // self.lanes), 4 * BATCHES[1])

    @cached_property
    def model(self) -> Any:
        shape = replace(self.shape, window=self.settings.chunk, every_step=True, lanes=self.lanes)
        return self.settings.build(shape)

    @property
    def _stepper(self) -> Network:
        return inference.with_explicit_state(self.network.graph)

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        feed, count, length = self.examples.feed, len(self.chunks), self.settings.chunk
        position = feed.history.position
        entry = rng.integers(count) + np.arange(self.lanes) * count // self.lanes
        schedule = self.chunks[(entry + np.arange(self.batches)[:, None]) % count]  # [batch, lane]
        jumps = np.diff(schedule, axis=0, prepend=-length - 1) != length
        jumps |= position[schedule] == 0
        entries = np.unique(schedule[jumps])
        entry_states = inference.states_before(self._stepper, feed, rows=entries)
        steps = self._steps_a_call(rows=self.lanes * length, origins=self.lanes * length)
        # A state is set between calls, so every jump starts one.
        cuts = np.flatnonzero(jumps.any(axis=1) | (np.arange(self.batches) % steps == 0))
        for firsts, jump in zip(np.split(schedule, cuts[1:]), jumps[cuts], strict=True):
            if jump.any():
                self._set_states(jump, entry_states[np.searchsorted(entries, firsts[0, jump])])
            rows = np.minimum(firsts[..., None] + np.arange(length), len(position) - 1)
            inside = position[rows] == position[firsts][..., None] + np.arange(length)
            yield feed.past[rows], self._outcomes(rows, self.is_training[rows] & inside, rng)

    def _set_states(self, lanes: Array, states: Array) -> None:
        for layer in self.model.layers:
            if getattr(layer, "stateful", False):
                state = np.array(layer.states[0].numpy())
                state[lanes], states = states[:, : layer.units], states[:, layer.units :]
                layer.states[0].assign(state)

    def monitor(self) -> Samples:
        fitting = MOST_MONITORED_OUTCOMES // self.outcomes_per_origin
        samples = {
            split: at_random(self.examples.task.origins[split], min(rows, fitting))
            for split, rows in MONITORED_ROWS.items()
        }
        rows = np.unique(np.concatenate(list(samples.values())))
        outputs = inference.replayed(self._stepper, self.examples.feed, rows=rows)[0]
        return {split: (at, outputs[np.searchsorted(rows, at)]) for split, at in samples.items()}

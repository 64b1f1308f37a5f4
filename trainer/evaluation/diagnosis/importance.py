"""Permutation importance: how far the validation loss rises when a part of the input is shuffled.

The cost is capped by the rows that one shuffle may run through the network.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.models.inference import OUTPUTS_AT_ONCE, in_batches, output_shape
from pastcast.formats.forecaster import Input
from pastcast.formats.manifest import Importance
from pastcast.trainer.evaluation.diagnosis.learning import Learning, percent_above
from pastcast.trainer.models.method import Stretch
from pastcast.trainer.task.origins import at_random

ROWS_FOR_ALL_INPUTS, ROWS_FOR_A_PART = 300_000, 60_000
FEWEST_WINDOWS, MOST_WINDOWS = 32, 512
STEPS_FOR_A_GROUP = 8000
PARTS = 5


def _donors(count: int) -> Array:
    """For each item, another one."""
    order = np.random.default_rng(0).permutation(count)
    return np.asarray(np.roll(order, 1)[np.argsort(order)])


@dataclass(frozen=True)
class Sample:
    """Stretches of rows that end at validation origins, and a way to run the network on them."""

    learning: Learning
    stretch: Stretch
    ends: Array  # [stretch]

    @classmethod
    def of(cls, learning: Learning, stretch: Stretch, *, rows: int) -> "Sample":
        origins = learning.task.origins["validation"]
        wanted = min(rows // stretch.length, 8 * len(origins) // len(stretch.offsets))
        outputs = len(stretch.offsets) * math.prod(output_shape(learning.examples.feed))
        count = min(
            np.clip(wanted, FEWEST_WINDOWS, MOST_WINDOWS), max(OUTPUTS_AT_ONCE // outputs, 2)
        )
        # Few origins are shuffled several times.
        return cls(learning, stretch, np.resize(at_random(origins, count), count))

    def loss_increase(self, part: Any) -> float:
        """`part` indexes [stretch, row, input]. Each stretch gets that part of another one."""
        shuffled = self._rows.copy()
        shuffled[part] = shuffled[part][_donors(len(self.ends))]
        return percent_above(self._loss(shuffled), self._unshuffled_loss)

    @cached_property
    def _rows(self) -> Array:
        return self.learning.examples.feed.windows(self.ends, length=self.stretch.length)

    @cached_property
    def _states(self) -> list[Array]:
        firsts, which = np.unique(self.ends - self.stretch.length + 1, return_inverse=True)
        return [state[which] for state in self.stretch.states(firsts)]

    @cached_property
    def _unshuffled_loss(self) -> float:
        return self._loss(self._rows)

    def _loss(self, stretches: Array) -> float:
        stretch, shape = self.stretch, output_shape(self.learning.examples.feed)
        size = len(stretch.offsets) * math.prod(shape)
        parts = in_batches(np.arange(len(stretches)), length=stretch.length, outputs=size)
        runs = [stretch.run(*(x[part] for x in (stretches, *self._states))) for part in parts]
        outputs = np.concatenate(runs).reshape(len(stretches), -1, *shape)
        rows = self.ends[:, None] + stretch.offsets
        scored = np.isin(rows, self.learning.task.origins["validation"])
        return self.learning.loss(outputs[:, -len(stretch.offsets) :][scored], rows[scored])


@dataclass(frozen=True)
class ShuffledFeed(Feed):
    """Each origin gets one group of step inputs from another origin."""

    group: str

    def values(
        self, inputs: list[Input], origins: Array, steps: Array | None = None
    ) -> list[Array]:
        return [
            values[_donors(len(values))] if entry.group == self.group else values
            for entry, values in zip(inputs, super().values(inputs, origins, steps), strict=True)
        ]


def input_importance(learning: Learning) -> list[Importance]:
    """Of each input of the window, and then of each group of step inputs."""
    inputs, found = learning.examples.description.inputs, []
    if learning.fit.stretches:
        budget = ROWS_FOR_ALL_INPUTS // len(inputs.past)
        sample = Sample.of(learning, learning.fit.stretches[0], rows=budget)
        found = [
            Importance(name=entry.name, loss_increase=sample.loss_increase(np.s_[..., index]))
            for index, entry in enumerate(inputs.past)
        ]
    if not inputs.steps:
        return found
    task, model, feed = learning.task, learning.fit.forecaster.model, learning.examples.feed
    count = np.clip(STEPS_FOR_A_GROUP // math.prod(feed.output_shape), 2, MOST_WINDOWS)
    origins = at_random(task.origins["validation"], int(count))
    usual = learning.loss(model.outputs(feed, origins), origins)
    for group in dict.fromkeys(entry.group for entry in inputs.steps[0]):
        outputs = model.outputs(ShuffledFeed(feed.history, feed.description, group), origins)
        name = f"{group}, at the step forecast" if inputs.past else group
        rise = percent_above(learning.loss(outputs, origins), usual)
        found.append(Importance(name=name, loss_increase=rise))
    return found


def window_importance(learning: Learning) -> list[Importance]:
    """Oldest first. Parts grow with their age, since the latest rows usually matter most."""
    if not learning.fit.stretches:
        return []
    # Many more short stretches than whole windows fit in the budget.
    last = {x.length: replace(x, offsets=x.offsets[-1:]) for x in learning.fit.stretches}
    samples = [Sample.of(learning, stretch, rows=ROWS_FOR_A_PART) for stretch in last.values()]
    edges = sorted({0, *np.geomspace(1, max(last), PARTS).round().astype(int).tolist()})
    parts = []
    for newest, oldest in pairwise(edges):
        sample = next(sample for sample in samples if oldest <= sample.stretch.length)
        rows = np.s_[:, sample.stretch.length - oldest : sample.stretch.length - newest]
        name = _part_name(newest, oldest - 1)
        parts.append(Importance(name=name, loss_increase=sample.loss_increase(rows)))
    return parts[::-1]


def _part_name(newest: int, oldest: int) -> str:
    if oldest == 0:
        return "the last row"
    if newest == oldest:
        return f"{oldest} row{'s' * (oldest > 1)} back"
    return f"{newest:,} to {oldest:,} rows back"

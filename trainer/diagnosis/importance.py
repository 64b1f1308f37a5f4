"""Permutation importance: how far the validation loss rises when a part of the input is shuffled.

The cost is capped by the rows that one shuffle may run through the network.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import keras
import numpy as np

from pastcast.arrays import Array
from pastcast.formats.manifest import Importance
from pastcast.trainer.diagnosis.learning import Learning, percent_above
from pastcast.trainer.fitting.inference import in_batches, output_shape
from pastcast.trainer.fitting.regimes import Shuffled
from pastcast.trainer.samples import at_random

ROWS_FOR_ALL_INPUTS, ROWS_FOR_A_PART = 300_000, 60_000
FEWEST_WINDOWS, MOST_WINDOWS = 32, 512
PARTS = 5


@dataclass(frozen=True)
class Sample:
    """Stretches of rows that end at validation origins, and a model to run on them."""

    learning: Learning
    model: keras.Model
    ends: Array  # [stretch]
    length: int
    offsets: Array  # of the model's last outputs, counted from a stretch's end

    def loss_increase(self, part: Any) -> float:
        """`part` indexes [stretch, row, input]. Each stretch gets that part of another one."""
        order = np.random.default_rng(0).permutation(len(self.ends))
        donors = np.roll(order, 1)[np.argsort(order)]
        shuffled = self._stretches.copy()
        shuffled[part] = shuffled[part][donors]
        return percent_above(self._loss(shuffled), self._unshuffled_loss)

    @cached_property
    def _stretches(self) -> Array:
        return self.learning.problem.inputs.windows(self.ends, length=self.length)

    @cached_property
    def _unshuffled_loss(self) -> float:
        return self._loss(self._stretches)

    def _loss(self, stretches: Array) -> float:
        problem, rows = self.learning.problem, self.ends[:, None] + self.offsets
        outputs = np.concatenate(
            [self.model.predict_on_batch(own) for own in in_batches(stretches, length=self.length)]
        )
        outputs = outputs.reshape(len(rows), -1, *output_shape(problem.inputs))
        scored = np.isin(rows, problem.origins["validation"])
        return self.learning.loss(outputs[:, -len(self.offsets) :][scored], rows[scored])


def input_importance(learning: Learning) -> list[Importance]:
    names, regime = learning.problem.inputs.names, learning.network.regime
    budget = ROWS_FOR_ALL_INPUTS // len(names)
    if isinstance(regime, Shuffled):  # a causal network is scored at many rows of each stretch
        sample = _sample(learning, regime.model, regime.length, budget, regime.offsets[regime.warm])
    else:
        sample = _sample(learning, learning.network.model, learning.problem.plan.window, budget)
    return [
        Importance(name=name, loss_increase=sample.loss_increase(np.s_[..., index]))
        for index, name in enumerate(names)
    ]


def window_importance(learning: Learning) -> list[Importance]:
    """Oldest first. Parts grow with their age, since the latest rows usually matter most."""
    window, regime = learning.problem.plan.window, learning.network.regime
    whole = recent = _sample(learning, learning.network.model, window, ROWS_FOR_A_PART)
    if isinstance(regime, Shuffled) and regime.length < window:
        # It was fitted on shorter stretches, and many more of those fit in the budget.
        recent = _sample(learning, regime.model, regime.length, ROWS_FOR_A_PART)
    edges = sorted({0, *np.geomspace(1, window, PARTS).round().astype(int).tolist()})
    parts = []
    for newest, oldest in pairwise(edges):
        sample = recent if oldest <= recent.length else whole
        rows = np.s_[:, sample.length - oldest : sample.length - newest]
        name = _part_name(newest, oldest - 1)
        parts.append(Importance(name=name, loss_increase=sample.loss_increase(rows)))
    return parts[::-1]


def _sample(
    learning: Learning, model: keras.Model, length: int, rows: int, offsets: Array | None = None
) -> Sample:
    offsets = np.zeros(1, int) if offsets is None else offsets
    origins = learning.problem.origins["validation"]
    wanted = min(rows // length, 8 * len(origins) // len(offsets))
    count = int(np.clip(wanted, FEWEST_WINDOWS, MOST_WINDOWS))
    ends = np.resize(at_random(origins, count), count)  # few origins are shuffled several times
    return Sample(learning, model, ends, length, offsets)


def _part_name(newest: int, oldest: int) -> str:
    if oldest == 0:
        return "the last row"
    if newest == oldest:
        return f"{oldest} row{'s' * (oldest > 1)} back"
    return f"{newest:,} to {oldest:,} rows back"

"""Lends a training origin the outcome of another whose bars spanned as much.

A bar's range says much more about the day's volatility than its one close does. Drawing among the
closes that such a range has had keeps that, and leaves a network less noise to memorise.
"""

from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.scaling import values_of

NEIGHBOURS = 15  # on each side, in order of range


@dataclass(frozen=True)
class LabelSwap:
    share: float
    series: Array  # [row]
    by_size: Array  # the training origins, by series and then by the range of their coming bars
    rank: Array  # [row]: its place among those

    @classmethod
    def of(cls, dataset: Dataset, *, share: float) -> "LabelSwap | None":
        if not share:
            return None
        task, signals = dataset.task, dataset.signals
        if not signals.transform.from_last_value:
            raise UserError("train.label_swap is for forecasts of a change. Remove it.")
        origins, horizon, series = task.origins["train"], task.plan.horizon, task.history.series
        ranges = signals.true_ranges(needed_by="train.label_swap").rolling(horizon, "mean")
        scale = values_of(task, signals.close.scale)[origins]
        size = values_of(task, ranges)[origins + horizon] / scale
        by_size, rank = origins[np.lexsort((size, series[origins]))], np.zeros(len(series), int)
        rank[by_size] = np.arange(len(origins))
        return cls(share, series, by_size, rank)

    def lenders(self, origins: Array, rng: np.random.Generator) -> Array:
        """For each training origin, the one whose outcome it is to be trained on."""
        ranks = self.rank[origins] + rng.integers(-NEIGHBOURS, NEIGHBOURS + 1, origins.shape)
        others = self.by_size.take(ranks, mode="clip")
        alike = self.series[others] == self.series[origins]
        return np.where(alike & (rng.random(origins.shape) < self.share), others, origins)

"""Lends a training origin the outcome of another whose bars spanned as much.

A bar's range says much more about the day's volatility than its one close does. Drawing among the
closes that such a range has had keeps that, and leaves a network less noise to memorise.
"""

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.problem import Problem

NEIGHBOURS = 15  # on each side, in order of range


class LabelSwap:
    def __init__(self, problem: Problem, *, share: float) -> None:
        self.share = share
        if not share:
            return
        inputs, origins, horizon = problem.inputs, problem.origins["train"], problem.plan.horizon
        if not problem.plan.from_last_value:
            raise UserError("train.label_swap is for forecasts of a change. Remove it.")
        ranges = inputs.series.true_ranges(needed_by="train.label_swap")
        ahead = inputs.series.rolling(ranges, horizon, "mean")[origins + horizon]
        size = (ahead / inputs.scale[origins])[:, 0]
        self.instrument = inputs.grid.instrument
        self.by_size = origins[np.lexsort((size, self.instrument[origins]))]
        self.rank = np.zeros(len(self.instrument), int)
        self.rank[self.by_size] = np.arange(len(origins))

    def lenders(self, origins: Array, rng: np.random.Generator) -> Array:
        """For each training origin, the one whose outcome it is to be trained on."""
        if not self.share:
            return origins
        ranks = self.rank[origins] + rng.integers(-NEIGHBOURS, NEIGHBOURS + 1, origins.shape)
        others = self.by_size.take(ranks, mode="clip")
        alike = self.instrument[others] == self.instrument[origins]
        return np.where(alike & (rng.random(origins.shape) < self.share), others, origins)

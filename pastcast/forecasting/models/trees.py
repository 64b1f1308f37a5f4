"""Boosted trees as plain arrays, so that a run holds no pickle.

Each split has a mask of the leaves that stay possible when an input is above its threshold. The
leftmost leaf that all such masks leave is the one reached (Lucchese et al., QuickScorer, 2015).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.forecasting.models.linear import by_target
from pastcast.formats.forecaster import ForecasterFolder, TreesRecord

LEAVES = 32
EVERY_LEAF = np.uint32(2**LEAVES - 1)
ENTRIES_AT_ONCE = 10_000
WIDTHS = "widths-"  # before the names of their arrays


@dataclass(frozen=True, eq=False)
class Trees(Model):
    """A line for each step, plus a spread times the trees' sum.

    Its inputs are a target's origin inputs, and then its step inputs.
    """

    start: Array  # [step, target, 1 + input]: the line's intercept and weights
    spread: Array  # [step, target]
    leaves: Array  # [tree, leaf]
    tree: Array  # [split]
    input: Array  # [split]
    threshold: Array  # [split]
    mask: Array  # [split]
    offsets: Array | None = None  # [step, target, quantile], from the point
    widths: "Trees | None" = None  # whose sum is the log of a factor on those offsets

    @classmethod
    def of(cls, fitted: Any, *, start: Array, spread: Array) -> Self:
        """From a HistGradientBoostingRegressor, which has no public way to give its trees."""
        leaves, splits = np.zeros((len(fitted._predictors), LEAVES)), []

        def walk(tree: int, nodes: Array, index: int, first: int) -> int:
            """Numbers a subtree's leaves from `first`, and gives the next free number."""
            node = nodes[index]
            if node["is_leaf"]:
                leaves[tree, first] = node["value"]
                return first + 1
            middle = walk(tree, nodes, node["left"], first)
            mask = int(EVERY_LEAF) ^ (2**middle - 2**first)
            splits.append((tree, node["feature_idx"], node["num_threshold"], mask))
            return walk(tree, nodes, node["right"], middle)

        for tree, (predictor,) in enumerate(fitted._predictors):
            walk(tree, predictor.nodes, 0, 0)
        leaves[0] += fitted._baseline_prediction.item()
        tree_of, input_of, threshold, mask = np.reshape(splits, (-1, 4)).T
        numbers = tree_of.astype(int), input_of.astype(int)
        return cls(start, spread, leaves, *numbers, threshold, mask.astype(np.uint32))

    def outputs(self, feed: Feed, origins: Array) -> Array:
        point, width = self.point_and_width(feed, origins)
        if self.offsets is None:
            return point[..., None]
        bands = point[..., None] + width[..., None] * self.offsets
        return np.concatenate([point[..., None], bands], axis=-1)

    def point_and_width(self, feed: Feed, origins: Array) -> tuple[Array, Array]:
        """Each as [origin, step, target]."""

        def both(origins: Array, target: int) -> Array:
            at_origin, at_steps = feed.at_origin(origins, target), feed.at_steps(origins, target)
            bias, first, second = np.hsplit(self.start[:, target], [1, 1 + at_origin.shape[1]])
            line = bias.T + at_origin @ first.T + np.einsum("osi,si->os", at_steps, second)
            point = line + self.spread[:, target] * self.predict(at_origin, at_steps)
            width = self.widths.predict(at_origin, at_steps) if self.widths else 0 * point
            return np.stack([point, np.exp(width)], axis=-1)

        found = by_target(both, feed, origins, at_once=ENTRIES_AT_ONCE)
        return found[..., 0], found[..., 1]

    def predict(self, at_origin: Array, at_steps: Array) -> Array:
        """From [origin, input] and [origin, step, input] to [origin, step]."""
        possible = self._possible(at_steps, first_input=at_origin.shape[-1])
        possible &= self._possible(at_origin, first_input=0)[:, None]
        leaf = np.bitwise_count(possible ^ (possible - np.uint32(1))) - np.uint8(1)
        reached = self.leaves.take(leaf + np.arange(len(self.leaves)) * LEAVES)
        return np.asarray(reached.sum(axis=-1))

    def _possible(self, inputs: Array, *, first_input: int) -> Array:
        possible = np.full((*inputs.shape[:-1], len(self.leaves)), EVERY_LEAF)
        for number, (thresholds, masks) in self._tables.items():
            if 0 <= number - first_input < inputs.shape[-1]:
                possible &= masks[np.searchsorted(thresholds, inputs[..., number - first_input])]
        return possible

    @cached_property
    def _tables(self) -> dict[int, tuple[Array, Array]]:
        """By input: its thresholds, and the masks [passed, tree] after passing so many of them."""
        tables = {}
        for number in np.unique(self.input).tolist():
            splits = self.input == number
            thresholds, rank = np.unique(self.threshold[splits], return_inverse=True)
            masks = np.full((len(thresholds) + 1, len(self.leaves)), EVERY_LEAF)
            np.bitwise_and.at(masks, (rank + 1, self.tree[splits]), self.mask[splits])
            tables[number] = thresholds, np.bitwise_and.accumulate(masks)
        return tables

    @property
    def arrays(self) -> dict[str, Array]:
        widths = self.widths.arrays if self.widths else {}
        return super().arrays | {WIDTHS + name: values for name, values in widths.items()}

    @property
    def record(self) -> TreesRecord:
        return TreesRecord()

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        arrays: dict[str, Any] = folder.arrays()
        widths = {
            k.removeprefix(WIDTHS): arrays.pop(k) for k in list(arrays) if k.startswith(WIDTHS)
        }
        return cls(**arrays, widths=cls(**widths) if widths else None)

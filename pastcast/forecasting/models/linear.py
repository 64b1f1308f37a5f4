"""A model that is linear in its inputs. With none, it forecasts its frame's anchor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.formats.forecaster import Description, ForecasterFolder, LinearRecord

ENTRIES_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Linear(Model):
    bias: Array  # [step, target]
    origin_weights: Array  # [target, input, step]
    step_weights: Array  # [target, input]
    offsets: Array | None = None  # [step, target, quantile], from the point
    strengths: tuple[float, ...] = ()

    @classmethod
    def formula(cls, description: Description, offsets: Array | None = None) -> Forecaster:
        steps, targets = description.layout.horizon, len(description.layout.targets)
        weights = np.zeros((targets, 0, steps)), np.zeros((targets, 0))
        return Forecaster(description, cls(np.zeros((steps, targets)), *weights, offsets))

    def outputs(self, feed: Feed, origins: Array) -> Array:
        def point(origins: Array, target: int) -> Array:
            at_origin = feed.at_origin(origins, target) @ self.origin_weights[target]
            at_steps = feed.at_steps(origins, target) @ self.step_weights[target]
            return np.asarray(self.bias[:, target] + at_origin + at_steps)

        return with_bands(by_target(point, feed, origins), self.offsets)

    @property
    def record(self) -> LinearRecord:
        return LinearRecord(strengths=list(self.strengths))

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        record = LinearRecord.model_validate(folder.record.model)
        return cls(**folder.arrays(), strengths=tuple(record.strengths))


def by_target(
    compute: Callable[[Array, int], Array],
    feed: Feed,
    origins: Array,
    *,
    at_once: int = ENTRIES_AT_ONCE,
) -> Array:
    """[origin, step, target, ...] from a target's [origin, step, ...], in bounded memory."""
    steps, targets = feed.output_shape
    count = max(at_once // max(steps, 10), 1)
    parts = (origins[first : first + count] for first in range(0, len(origins), count))
    return np.concatenate(
        [np.stack([compute(part, target) for target in range(targets)], axis=2) for part in parts]
    )


def with_bands(point: Array, offsets: Array | None) -> Array:
    """From [origin, step, target] to [origin, step, target, statistic]."""
    if offsets is None:
        return point[..., None]
    return np.asarray(point[..., None] + np.pad(offsets, [(0, 0), (0, 0), (1, 0)]))

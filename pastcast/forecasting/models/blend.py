"""A weighted mean of other models' quantiles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.formats.forecaster import BlendRecord, ForecasterFolder


@dataclass(frozen=True, eq=False)
class Blend(Model):
    weights: dict[str, float]
    forecasters: dict[str, Forecaster]

    @property
    def members(self) -> dict[str, Forecaster]:
        return self.forecasters

    def outputs(self, feed: Feed, origins: Array) -> Array:
        values = np.zeros((len(origins), *feed.output_shape, STATISTICS))
        point, bands, banded = values[..., :1], values[..., 1:], 0.0
        for name, weight in self.weights.items():
            # Only the blend's own bands are calibrated.
            member = self.forecasters[name].calibrated(times=[], widening=[])
            forecast = member.forecast(feed.history, origins)
            point += weight * forecast.point[..., None]
            if forecast.quantiles is not None:
                bands += weight * (forecast.quantiles - forecast.point[..., None])
                banded += weight
        bands /= banded
        bands += point
        return feed.framing(origins).to_outputs(values)

    @property
    def record(self) -> BlendRecord:
        return BlendRecord(weights=self.weights)

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        weights = BlendRecord.model_validate(folder.record.model).weights
        return cls(weights, {name: members(name) for name in weights})

"""What every model, network or baseline, gives for a split."""

from collections.abc import Callable
from dataclasses import dataclass

from pastcast.arrays import Array
from pastcast.formats.manifest import Split


@dataclass(frozen=True)
class Forecast:
    """In the targets' own units, for each origin of a split."""

    point: Array  # [origin, step, target]
    quantiles: Array | None = None  # [origin, step, target, quantile]


Forecaster = Callable[[Split], Forecast]

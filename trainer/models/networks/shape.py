"""What a function that builds a network is told."""

from dataclasses import dataclass

from pastcast.forecasting.decoding import STATISTICS


@dataclass(frozen=True)
class Shape:
    window: int | None  # None where any number of rows must work
    features: int
    horizon: int
    targets: int
    # Give outputs at every row, and not only the last. Only causal networks are asked to.
    every_step: bool = False
    # Whether the first inputs are the targets, in the units of the output.
    starts_with_targets: bool = False
    # The best constant value of each statistic, for a network to start from.
    prior: tuple[float, ...] = (0.0,) * STATISTICS
    # For a stateful fit, how many sequences run side by side.
    lanes: int | None = None

    @property
    def outputs(self) -> int:
        return self.horizon * self.targets * STATISTICS

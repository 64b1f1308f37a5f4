"""What a network's output stands for. Each transform is one class and one entry in `TRANSFORMS`."""

from typing import TYPE_CHECKING

import numpy as np

from pastcast.arrays import Array
from pastcast.config import schema
from pastcast.formats.features import Function
from pastcast.trainer.features.expressions import Expression, Operand, apply, where

if TYPE_CHECKING:
    from pastcast.trainer.features.signals import Target

FAR_OFF = 4  # times above or below its neighbours
RECENT_ROWS = 10
SMALLEST_SCALE = 1e-9  # as a share of the value


class Transform:
    """An output is the change from an anchor, over a scale. This one standardises the value."""

    logarithmic = False
    from_last_value = False  # whether an output of 0 means no change
    follows_seasons = False
    features: tuple[str, ...] = ("target",)  # by default
    precision: Function = "half"  # of the inputs, which then take little memory

    def change(self, value: Expression, *, since: Expression) -> Expression:
        return value - since

    def steady(self, values: Expression) -> Expression:
        """The values that inputs and the anchor are taken from."""
        return values

    def anchor_and_scale(self, target: "Target") -> tuple[Expression, Expression]:
        return target.signals.scaler(target.name, target.values)

    def centre_and_scale(self, values: Array) -> tuple[float, float]:
        """Of a column's training values, which are not all the same."""
        return float(values.mean()), float(values.std())

    def safe(self, scale: Expression, *, values: Expression) -> Expression:
        """A scale that can be divided by."""
        size: Operand = SMALLEST_SCALE if self.logarithmic else SMALLEST_SCALE * abs(values)
        return apply("fmax", apply("fmax", scale, size), 1e-30)


class MinMax(Transform):
    precision = "single"

    def centre_and_scale(self, values: Array) -> tuple[float, float]:
        return float(values.min()), float(np.ptp(values))


class Seasonal(Transform):
    follows_seasons = True
    features = ("target", "seasons")

    def anchor_and_scale(self, target: "Target") -> tuple[Expression, Expression]:
        window = target.signals.plan.window
        anchor = target.values.rolling(window, "mean")
        return anchor, target.safe(abs(target.values - anchor).smoothed(4 * window))


class Difference(Transform):
    from_last_value = True
    features: tuple[str, ...] = ("returns", "volatility", "moving-average", "rsi")

    def steady(self, values: Expression) -> Expression:
        """A forecast starts from the last value, so one stray value must not be taken for it."""
        usual = values.rolling(3, "quantile")
        stray = (usual > 0) * ((values < usual / FAR_OFF) + (values > usual * FAR_OFF))
        return where(stray * self._stands_out(values, usual), usual, values)

    def _stands_out(self, values: Expression, usual: Expression) -> Operand:
        """Near zero, any move is large beside the level."""
        moves = abs(values - values.lag(1)).rolling(RECENT_ROWS, "quantile").lag(1)
        return abs(values - usual) > FAR_OFF * moves

    def anchor_and_scale(self, target: "Target") -> tuple[Expression, Expression]:
        return target.values, target.volatility


class LogReturn(Difference):
    logarithmic = True

    def change(self, value: Expression, *, since: Expression) -> Expression:
        """As `decoding.to_change`."""
        relative = (value - since) * where(since.equals(0), 0, 1 / abs(since))
        return apply("log1p", apply("maximum", relative, -0.9999))

    def steady(self, values: Expression) -> Expression:
        # No return leads away from zero, however long the series has stood there.
        steadied = super().steady(values)
        return where(steadied.equals(0), values.rolling(RECENT_ROWS, "mean"), steadied)

    def _stands_out(self, values: Expression, usual: Expression) -> Operand:
        return apply("finite", values.lag(2))


TRANSFORMS: dict[schema.Transform, Transform] = {
    "log-return": LogReturn(),
    "difference": Difference(),
    "seasonal": Seasonal(),
    "standard": Transform(),
    "minmax": MinMax(),
}

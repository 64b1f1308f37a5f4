"""The expressions that features, frames and baselines are all built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pastcast.errors import UserError
from pastcast.formats.features import Covariate
from pastcast.formats.forecaster import Layout
from pastcast.formats.manifest import Plan
from pastcast.trainer.features.expressions import Expression, apply, column, observed, where
from pastcast.trainer.features.transforms import TRANSFORMS, Transform

FAST_HALF_LIFE, SLOW_HALF_LIFE = 20, 500

# From a column's name and values to its centre and scale, which are fitted on training rows.
Scaler = Callable[[str, Expression], tuple[Expression, Expression]]


@dataclass(frozen=True)
class Signals:
    plan: Plan
    layout: Layout
    scaler: Scaler
    limits: Sequence[Expression] = ()  # by target, as `Frame.limits`

    @property
    def transform(self) -> Transform:
        return TRANSFORMS[self.plan.transform]

    @cached_property
    def targets(self) -> list["Target"]:
        return [Target(self, number, name) for number, name in enumerate(self.plan.targets)]

    @property
    def close(self) -> "Target":
        """The target that a bar's other prices are measured from."""
        close = self.layout.roles.get("close")
        return next((target for target in self.targets if target.name == close), self.targets[0])

    @property
    def has_range(self) -> bool:
        return {"high", "low"} <= set(self.layout.roles)

    def column(self, name: str) -> Expression:
        kind: Covariate = "known" if name in self.layout.known else "past"
        return column(name, "static" if name in self.layout.static else kind)

    def role(self, role: str) -> Expression:
        if role not in self.layout.roles:
            raise UserError(f"The data has no {role} column. Change forecast.features.")
        return self.column(self.layout.roles[role])

    def scaled(self, name: str, values: Expression) -> Expression:
        centre, scale = self.scaler(name, values)
        return (values - centre) / scale

    def true_ranges(self, *, needed_by: str) -> Expression:
        """From the low to the high of each bar and the close before it."""
        if not self.has_range or self.plan.targets != [self.layout.roles.get("close")]:
            raise UserError(
                f"{needed_by} needs a high and a low, and the close as the only target. Remove it."
            )
        before = self.close.values.lag(1)
        high = apply("fmax", self.role("high"), before)
        low = apply("fmin", self.role("low"), before)
        return capped(abs(self.transform.change(high, since=low)))


@dataclass(frozen=True)
class Target:
    """Row nodes of one target."""

    signals: Signals
    number: int
    name: str

    @cached_property
    def last(self) -> Expression:
        """The last value known at each row. A label is known only after its look-ahead."""
        return column(self.name).lag(self.signals.plan.timing.delay)

    @cached_property
    def unfilled(self) -> Expression:
        """The same, with NaN where the value was filled."""
        seen = observed(self.number).lag(self.signals.plan.timing.delay)
        return where(seen, self.last, float("nan"))

    @cached_property
    def values(self) -> Expression:
        return self.signals.transform.steady(self.last)

    @cached_property
    def nonnegative(self) -> Expression:
        return (self.last < 0).decay(1, across_gaps=True).equals(0)

    @cached_property
    def changes(self) -> Expression:
        return self.signals.transform.change(self.values, since=self.values.lag(1))

    @cached_property
    def moves(self) -> Expression:
        """The size of each change."""
        return capped(abs(self.changes))

    @cached_property
    def volatility(self) -> Expression:
        """The size of a recent change. Its slow part keeps it above zero through flat runs."""
        fast, slow = self.moves.smoothed(FAST_HALF_LIFE), self.moves.smoothed(SLOW_HALF_LIFE)
        if self.signals.plan.volatility == "range":
            ranges = self.signals.true_ranges(needed_by='forecast.volatility = "range"')
            usual = self.safe(ranges.smoothed(SLOW_HALF_LIFE))
            fast = slow * ranges.smoothed(FAST_HALF_LIFE) / usual
        return self.safe(0.9 * fast + 0.1 * slow)

    @cached_property
    def _frame(self) -> tuple[Expression, Expression]:
        return self.signals.transform.anchor_and_scale(self)

    @property
    def anchor(self) -> Expression:
        return self._frame[0]

    @cached_property
    def scale(self) -> Expression:
        return apply("single", self._frame[1])

    def framed(self, values: Expression) -> Expression:
        """Values in the units of a network's output, at their own row or at the origin."""
        anchor, scale = self.anchor, self.scale
        if values.kind == "step":
            anchor, scale = anchor.past(), scale.past()
        return self.signals.transform.change(values, since=anchor) / scale

    def safe(self, scale: Expression) -> Expression:
        return self.signals.transform.safe(scale, values=self.values)


def capped(sizes: Expression) -> Expression:
    """So that one bad tick does not linger in averages."""
    usual = sizes.rolling(100, "quantile", 0.9).lag(1)
    return where(usual > 0, apply("minimum", sizes, 20 * usual), sizes)

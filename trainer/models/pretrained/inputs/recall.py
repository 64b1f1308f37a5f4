"""Reads a target's past relative to its seasons, and never further back than a cap."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pastcast.formats.features import Function
from pastcast.trainer.features.expressions import Expression, apply, log, step, where

MOST_ROWS = 16_384  # that any forecast reads
LONG_SEASONS_IN_A_MEAN = 4


@dataclass(frozen=True)
class Reach:
    """A row node, and how many earlier rows of the target each of its values is made from."""

    values: Expression
    back: int = 0

    def lag(self, rows: int) -> "Reach":
        return Reach(self.values.lag(rows), self.back + rows)

    def change(self, rows: int) -> "Reach":
        return self - self.lag(rows)

    def beside(self, function: Function, other: "Reach") -> "Reach":
        return Reach(apply(function, self.values, other.values), max(self.back, other.back))

    def __sub__(self, other: "Reach") -> "Reach":
        return self.beside("subtract", other)

    def __mul__(self, other: "Reach") -> "Reach":
        return self.beside("multiply", other)

    def __abs__(self) -> "Reach":
        return Reach(abs(self.values), self.back)

    def root(self) -> "Reach":
        return Reach(apply("sqrt", abs(self.values)), self.back)

    def earlier_mean(self, period: int, count: int) -> "Reach":
        """Of the rows 1 to `count` periods before each, where count is a power of two."""
        if count == 1:
            return self.lag(period)
        half = self.earlier_mean(period, count // 2)
        low, high = (half.beside(x, half.lag(period * count // 2)) for x in ("fmin", "fmax"))
        return Reach((low.values + high.values) * 0.5, low.back)

    def tamed(self, rows: int, *, fewest: int) -> "Reach":
        """Kept within two ranges of the extremes of the rows before, given enough that differ."""
        before = self.values.lag(1)
        high, low = before.rolling(rows, "max"), 0 - (0 - before).rolling(rows, "max")
        room = 2 * (high - low) + 0 * high.lag(fewest - 1)
        values = where(room, self.values.clip(low - room, high + room), self.values)
        return Reach(values, self.back + rows + fewest - 1)

    def is_zero(self) -> "Reach":
        return Reach(self.values.equals(0) + 0 * self.values, self.back)

    def is_negative(self) -> "Reach":
        return Reach((self.values < 0) + 0 * self.values, self.back)


@dataclass(frozen=True)
class Recall:
    """Each method gives a step node of a fixed width, with NaN for what is out of reach."""

    recorded: Reach
    season: int  # 1 where there is none
    long_season: int | None
    within: int

    @cached_property
    def target(self) -> Reach:
        """One wild value would swamp every mean. A second in a row is believed."""
        rows, fewest = min(14 * self.cycle, self.within // 8), max(self.cycle, 12)
        return self.recorded.tamed(rows, fewest=fewest) if rows >= fewest else self.recorded

    @cached_property
    def anomaly(self) -> Reach:
        """Each row less the mean at its point of the latest seasons."""
        return self._less_earlier(self.season, 8)

    @cached_property
    def long_anomaly(self) -> Reach:
        return self._less_earlier(self.long_season or self.within, LONG_SEASONS_IN_A_MEAN)

    def _less_earlier(self, period: int, count: int) -> Reach:
        while count > 1 and count * period > self.within / 2:
            count //= 2
        return self.target - self.target.earlier_mean(period, count)

    @cached_property
    def stride(self) -> int:
        """The rows between a point of the season and its neighbour: about an hour of a day."""
        return max(round(self.season / 36), 1) if self.season > 60 else 1

    @cached_property
    def cycle(self) -> int:
        """Whole seasons that hold enough rows to take a mean of."""
        return self.season * math.ceil(4 / self.season)

    @cached_property
    def seasons_ahead(self) -> Expression:
        """From the latest row at the step's point of the season to the row forecast."""
        distance = step() + (self.season - 1)
        return (distance - distance % self.season) / self.season

    def recent(
        self, lags: Iterable[int] = (0,), *, span: int = 1, of: Reach | None = None
    ) -> Expression:
        """Means of `span` rows that end so far before the origin."""
        return self.read(of, lags, season=1, span=span)

    def usual(self, rows: Reach, cycles: int) -> Expression:
        return self.recent(span=cycles * self.cycle, of=rows)

    def at_origin(
        self, seasons: Iterable[int], *, lag: int = 0, span: int = 1, of: Reach | None = None
    ) -> Expression:
        """The origin's point of the season, so many seasons ago."""
        return self.recent([n * self.season + lag for n in seasons], span=span, of=of)

    def at_step(
        self, seasons: Iterable[int], *, shift: int = 0, span: int = 1, of: Reach | None = None
    ) -> Expression:
        """The step's point of the season, from the latest back. Spans are centred on it."""
        lags = [n * self.season - shift - span // 2 for n in seasons]
        return self.read(of, lags, season=self.season, span=span)

    def long_at_origin(self, seasons: Sequence[int], *, span: int = 1) -> Expression:
        if self.long_season is None:
            return self.nothing(len(seasons))
        return self.recent([n * self.long_season for n in seasons], span=span)

    def long_at_step(
        self, seasons: Iterable[int], *, shifts: Iterable[int] = (0,), span: int = 1
    ) -> Expression:
        places = [(n, shift) for n in seasons for shift in shifts]
        if self.long_season is None:
            return self.nothing(len(places))
        lags = [n * self.long_season - shift - span // 2 for n, shift in places]
        # A peak that comes once a year looks wild each time.
        rows = self.recorded if span == 1 else self.target
        return self.read(rows, lags, season=self.long_season, span=span)

    def read(
        self, rows: Reach | None, lags: Iterable[int], *, season: int, span: int
    ) -> Expression:
        """As the `past` operation, by default of the target."""
        rows, lags = rows or self.target, list(lags)
        if rows.back + max(min(lags) - season + 1, 0) >= self.within:
            return self.nothing(len(lags))
        return rows.values.past(lags, season=season, span=span, within=self.within - rows.back)

    def nothing(self, width: int) -> Expression:
        return self.recorded.values.past([0] * width, within=0)


def mean(values: Expression) -> Expression:
    return values.summary("mean")


def median(values: Expression) -> Expression:
    return values.summary("median")


def ratio(above: Expression, below: Expression) -> Expression:
    """Of two amounts, so NaN unless the divisor is positive."""
    return where(below, (above / below).clip(0, 20), math.nan)


def power(base: Expression, exponent: Expression | float) -> Expression:
    return apply("exp", log(base) * exponent)


def solved(
    squares: Sequence[Sequence[Expression]], products: Sequence[Expression]
) -> list[Expression]:
    """A regression's coefficients, by elimination. squares[i][j] is needed only for j <= i."""
    if not products:
        return []
    *others, pivot = squares[-1]
    factors = [other / pivot for other in others]
    rest = solved(
        [[squares[i][j] - x * others[j] for j in range(i + 1)] for i, x in enumerate(factors)],
        [products[i] - x * products[-1] for i, x in enumerate(factors)],
    )
    last = products[-1] / pivot
    for factor, coefficient in zip(factors, rest, strict=True):
        last = last - factor * coefficient
    return [*rest, last]


def weighted_sum(weights: Sequence[Expression], values: Sequence[Expression]) -> Expression:
    first, *others = (weight * value for weight, value in zip(weights, values, strict=True))
    return sum(others, first)

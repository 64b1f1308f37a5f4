"""Reads a target's past relative to its seasons, and never further back than a cap."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pastcast.trainer.features.expressions import Expression, apply, log, step, where

MOST_ROWS = 16_384  # that any forecast reads


@dataclass(frozen=True)
class Reach:
    """A row node, and how many earlier rows of the target each of its values is made from."""

    values: Expression
    back: int = 0

    def lag(self, rows: int) -> "Reach":
        return Reach(self.values.lag(rows), self.back + rows)

    def change(self, rows: int) -> "Reach":
        return self - self.lag(rows)

    def __sub__(self, other: "Reach") -> "Reach":
        return Reach(self.values - other.values, max(self.back, other.back))

    def __abs__(self) -> "Reach":
        return Reach(abs(self.values), self.back)

    def root(self) -> "Reach":
        return Reach(apply("sqrt", abs(self.values)), self.back)

    def is_zero(self) -> "Reach":
        return Reach(self.values.equals(0) + 0 * self.values, self.back)

    def is_negative(self) -> "Reach":
        return Reach((self.values < 0) + 0 * self.values, self.back)


@dataclass(frozen=True)
class Recall:
    """Each method gives a step node of a fixed width, with NaN for what is out of reach."""

    target: Reach
    season: int  # 1 where there is none
    long_season: int | None
    within: int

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
        return self._read(of, lags, season=1, span=span)

    def usual(self, rows: Reach, cycles: int) -> Expression:
        return self.recent(span=cycles * self.cycle, of=rows)

    def at_origin(self, seasons: Iterable[int], *, span: int = 1) -> Expression:
        """The origin's point of the season, so many seasons ago."""
        return self.recent([n * self.season for n in seasons], span=span)

    def at_step(
        self, seasons: Iterable[int], *, shift: int = 0, span: int = 1, of: Reach | None = None
    ) -> Expression:
        """The step's point of the season, from the latest back. Spans are centred on it."""
        lags = [n * self.season - shift - span // 2 for n in seasons]
        return self._read(of, lags, season=self.season, span=span)

    def long_at_origin(self, seasons: Iterable[int], *, span: int = 1) -> Expression:
        if self.long_season is None:
            return self._nothing(seasons)
        return self.recent([n * self.long_season for n in seasons], span=span)

    def long_at_step(
        self, seasons: Iterable[int], *, shifts: Iterable[int] = (0,), span: int = 1
    ) -> Expression:
        places = [(n, shift) for n in seasons for shift in shifts]
        if self.long_season is None:
            return self._nothing(places)
        lags = [n * self.long_season - shift - span // 2 for n, shift in places]
        return self._read(None, lags, season=self.long_season, span=span)

    def long_change(self, rows: Reach) -> Reach:
        return rows.change(self.long_season or self.within)

    def _read(
        self, rows: Reach | None, lags: Iterable[int], *, season: int, span: int
    ) -> Expression:
        rows, lags = rows or self.target, list(lags)
        if rows.back + max(min(lags) - season + 1, 0) >= self.within:
            return self._nothing(lags)
        return rows.values.past(lags, season=season, span=span, within=self.within - rows.back)

    def _nothing(self, places: Iterable[object]) -> Expression:
        return self.target.values.past([0 for _ in places], within=0)


def mean(values: Expression) -> Expression:
    return values.summary("mean")


def median(values: Expression) -> Expression:
    return values.summary("median")


def ratio(above: Expression, below: Expression) -> Expression:
    """Of two amounts, so NaN unless the divisor is positive."""
    return where(below, (above / below).clip(0, 20), math.nan)


def power(base: Expression, exponent: Expression | float) -> Expression:
    return apply("exp", log(base) * exponent)

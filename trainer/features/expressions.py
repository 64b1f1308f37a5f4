"""Builds the graph of `formats/features.py` with ordinary arithmetic. Nothing is computed here."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pastcast.formats import features as ops
from pastcast.formats.features import CalendarField, Covariate, Function, Graph, Operation


@dataclass(frozen=True, eq=False)
class Expression:
    operation: Operation
    operands: tuple["Expression", ...] = ()

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.operation.model_dump_json().encode()).hexdigest()[:10]

    @cached_property
    def kind(self) -> Literal["row", "step", "constant"]:
        kinds = {operand.kind for operand in self.operands} - {"constant"}
        if isinstance(self.operation, ops.Past | ops.Ahead | ops.Step):
            if "step" in kinds:
                raise TypeError(f"{self.operation.op} reads a row node.")
            return "step"
        if len(kinds) > 1:
            raise TypeError("A row node meets a step node only through past or ahead.")
        if kinds:
            return kinds.pop()
        return "constant" if isinstance(self.operation, ops.Constant | ops.Arithmetic) else "row"

    @cached_property
    def is_known_ahead(self) -> bool:
        if isinstance(self.operation, ops.Column):
            return self.operation.kind != "past"
        if isinstance(self.operation, ops.Observed | ops.Across):
            return False
        return all(operand.is_known_ahead for operand in self.operands)

    def __add__(self, other: "Operand") -> "Expression":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Expression":
        return apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Expression":
        return apply("subtract", other, self)

    def __mul__(self, other: "Operand") -> "Expression":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Operand") -> "Expression":
        return apply("divide", self, other)

    def __rtruediv__(self, other: float) -> "Expression":
        return apply("divide", other, self)

    def __mod__(self, other: "Operand") -> "Expression":
        return apply("remainder", self, other)

    def __lt__(self, other: "Operand") -> "Expression":
        return apply("less", self, other)

    def __gt__(self, other: "Operand") -> "Expression":
        return apply("less", other, self)

    def __abs__(self) -> "Expression":
        return apply("abs", self)

    __radd__, __rmul__ = __add__, __mul__

    def equals(self, other: "Operand") -> "Expression":
        return apply("equal", self, other)

    def clip(self, low: "Operand", high: "Operand") -> "Expression":
        return apply("minimum", apply("maximum", self, low), high)

    def or_else(self, default: "Operand") -> "Expression":
        """`default` in place of a value that is not finite."""
        return where(apply("finite", self), self, default)

    def lag(self, rows: int) -> "Expression":
        return _node(ops.Lag, self, rows=rows) if rows else self

    def rolling(self, rows: int, statistic: str, level: float = 0.5) -> "Expression":
        return _node(ops.Rolling, self, rows=rows, statistic=statistic, level=level)

    def decay(self, factor: "Operand", *, across_gaps: bool = False) -> "Expression":
        return _node(ops.Decay, self, factor, across_gaps=across_gaps)

    def smoothed(self, half_life: float) -> "Expression":
        """An exponentially weighted mean, which skips missing values."""
        factor = 0.5 ** (1 / half_life)
        return self.decay(factor) / apply("finite", self).decay(factor)

    def across_series(self) -> "Expression":
        return _node(ops.Across, self)

    def past(
        self,
        lags: Iterable[int] = (0,),
        *,
        season: int = 1,
        span: int = 1,
        within: int | None = None,
    ) -> "Expression":
        """With no arguments, the value at the origin."""
        return _node(ops.Past, self, lags=tuple(lags), season=season, span=span, within=within)

    def ahead(self, lags: Iterable[int] = (0,)) -> "Expression":
        """With no arguments, the value at the row forecast."""
        lags = tuple(lags)
        if not self.is_known_ahead or min(lags) < 0:
            raise TypeError("Only the calendar and known or static columns can be read ahead.")
        return _node(ops.Ahead, self, lags=lags)

    def summary(self, statistic: Literal["mean", "median"]) -> "Expression":
        return _node(ops.Summary, self, statistic=statistic)


Operand = Expression | float


def _node(operation: Any, *operands: Operand, **parameters: Any) -> Expression:
    inputs = tuple(x if isinstance(x, Expression) else constant(x) for x in operands)
    made = Expression(operation(inputs=tuple(x.id for x in inputs), **parameters), inputs)
    _ = made.kind  # a mistake shows where it is made
    return made


def constant(value: float) -> Expression:
    return _node(ops.Constant, value=None if math.isnan(value) else float(value))


def column(name: str, kind: Covariate = "past") -> Expression:
    return _node(ops.Column, name=name, kind=kind)


def observed(target: int) -> Expression:
    return _node(ops.Observed, target=target)


def by_series(values: dict[str, float], default: float) -> Expression:
    others = {name: value for name, value in values.items() if value != default}
    return _node(ops.BySeries, values=others, default=default) if others else constant(default)


def calendar(field: CalendarField, steps: int = 0) -> Expression:
    return _node(ops.Calendar, field=field, steps=steps)


def holiday(place: str, steps: int = 0, **which: Any) -> Expression:
    """which: the other fields of `ops.Holiday`."""
    return _node(ops.Holiday, place=place, steps=steps, **which)


def step() -> Expression:
    return _node(ops.Step)


def apply(function: Function, *operands: Operand) -> Expression:
    return _node(ops.Arithmetic, *operands, function=function)


def where(condition: Expression, then: Operand, otherwise: Operand) -> Expression:
    return apply("where", condition, then, otherwise)


def log(value: Expression) -> Expression:
    return apply("log", value)


def asinh(value: Expression) -> Expression:
    return apply("asinh", value)


def join(parts: Sequence[Expression]) -> Expression:
    return _node(ops.Join, *parts)


def graph_of(outputs: Iterable[Expression]) -> Graph:
    """Each node after its inputs."""
    graph: Graph = {}

    def visit(expression: Expression) -> None:
        if expression.id not in graph:
            for operand in expression.operands:
                visit(operand)
            graph[expression.id] = expression.operation

    for output in outputs:
        visit(output)
    return graph

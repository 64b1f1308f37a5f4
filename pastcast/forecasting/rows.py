"""Computes row nodes. `formats/features.py` says what each operation means."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.public_holidays import holiday_counts, holidays_around
from pastcast.formats import features as ops
from pastcast.formats.features import CalendarField, Function, Graph, needed
from pastcast.formats.history import History

FUNCTIONS: dict[Function, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "remainder": np.remainder,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "fmin": np.fmin,
    "fmax": np.fmax,
    "less": np.less,
    "equal": np.equal,
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "log": np.log,
    "log1p": np.log1p,
    "exp": np.exp,
    "asinh": np.arcsinh,
    "sin": np.sin,
    "cos": np.cos,
    "finite": np.isfinite,
    "where": lambda condition, then, otherwise: np.where(condition > 0, then, otherwise),
    "half": lambda values: values.astype(np.float16),
    "single": lambda values: values.astype(np.float32),
}
CALENDAR: dict[CalendarField, Callable[[pd.DatetimeIndex], Any]] = {
    "share-of-day": lambda local: (local - local.normalize()) / pd.Timedelta(days=1),
    "minute": lambda local: local.minute,
    "weekday": lambda local: local.day_of_week,
    "day": lambda local: local.day,
    "days-in-month": lambda local: local.days_in_month,
    "month": lambda local: local.month,
    "day-of-year": lambda local: local.day_of_year,
}

_SHARING = threading.Lock()  # so that parts, which run side by side, compute a shared node once


def row_values(history: History, clock: Clock, graph: Graph, nodes: Sequence[str]) -> list[Array]:
    """Each as [row], in the narrowest type that holds it.

    The history remembers these and the costly nodes behind them. The rest is freed once used.
    """
    memo = history.memo
    if history.whole:
        _take_shared(history, clock, graph, nodes)
    ready = history.given | memo
    due = {n: op for n, op in needed(graph, nodes, given=ready).items() if n not in ready}
    readers = Counter(operand for operation in due.values() for operand in operation.inputs)
    for node, operation in due.items():
        operands = [ready[operand] for operand in operation.inputs]
        with np.errstate(all="ignore"):
            ready[node] = np.asarray(_compute(node, operation, operands, history, clock))
        if node in nodes or isinstance(operation, ops.Decay | ops.Rolling):
            memo[node] = ready[node]
        for operand in operation.inputs:
            readers[operand] -= 1
            if not readers[operand] and operand not in nodes:
                del ready[operand]
    return [np.broadcast_to(ready[node], history.time.shape) for node in nodes]


def _take_shared(part: History, clock: Clock, graph: Graph, nodes: Sequence[str]) -> None:
    """What is taken across series comes from the whole history."""
    assert part.whole
    (whole, rows), ready = part.whole, part.given | part.memo
    for node, operation in needed(graph, nodes, given=ready).items():
        if isinstance(operation, ops.Across) and node not in ready:
            with _SHARING:
                part.memo[node] = row_values(whole, clock, graph, [node])[0][rows]


def arithmetic(operation: ops.Arithmetic | ops.Constant, operands: list[Array]) -> Array:
    if isinstance(operation, ops.Constant):
        return np.array(operation.value, np.float64)
    wide = [np.asarray(operand, np.float64) for operand in operands]
    if operation.function == "where":  # a condition needs no widening, and may be large
        wide[0] = operands[0]
    return np.asarray(FUNCTIONS[operation.function](*wide))


def _compute(
    node: str, operation: ops.Operation, operands: list[Array], history: History, clock: Clock
) -> Any:
    if isinstance(operation, ops.Arithmetic | ops.Constant):
        return arithmetic(operation, operands)
    inputs = [np.broadcast_to(x, history.time.shape).astype(float, copy=False) for x in operands]
    match operation:
        case ops.Column():
            return history.columns[operation.name]
        case ops.Observed():
            return history.observed[:, operation.target]
        case ops.BySeries():
            return history.by_name(operation.values, operation.default, history.series)
        case ops.Calendar():
            return CALENDAR[operation.field](local_times(history, clock, operation.steps))
        case ops.Holiday():
            local = local_times(history, clock, operation.steps)
            days = holidays_around(operation.place, local).get(operation.name, [])
            return holiday_counts(operation, local, days)
        case ops.Lag():
            earlier = np.roll(inputs[0], operation.rows)
            return np.where(history.position >= operation.rows, earlier, np.nan)
        case ops.Rolling():
            return _rolling(operation, inputs[0], history)
        case ops.Decay():
            return _decay(node, operation, *inputs, history=history)
        case ops.Across():
            return _across(inputs[0], history)
    raise TypeError(f"{operation.op} does not give a row node.")


def local_times(history: History, clock: Clock, steps: int) -> pd.DatetimeIndex:
    if (key := ("local times", steps)) not in history.memo:
        times = later_times(clock, time=history.time, steps=np.array(steps))
        history.memo[key] = clock.local(times)
    return history.memo[key]


class _Bounds(BaseIndexer):  # type: ignore[misc]
    def get_window_bounds(
        self, num_values: int, min_periods: int, center: bool, closed: str, step: int
    ) -> tuple[Array, Array]:
        ends = np.arange(1, num_values + 1)
        return np.maximum(ends - self.window_size, self.index_array), ends


def _rolling(operation: ops.Rolling, values: Array, history: History) -> Any:
    windows = pd.Series(values).rolling(_Bounds(history.start, operation.rows), min_periods=1)
    if operation.statistic == "quantile":
        return windows.quantile(operation.level)
    return getattr(windows, operation.statistic)()


def first_rows(history: History, operation: ops.Decay) -> Array:
    """The rows before which a decay's total is 0, unless a state says otherwise."""
    parts = history.series if operation.across_gaps else history.sequence
    return np.flatnonzero(np.diff(parts, prepend=-1))


def _decay(node: str, operation: ops.Decay, *inputs: Array, history: History) -> Array:
    values, factor = np.nan_to_num(inputs[0], posinf=0, neginf=0), inputs[1]
    before = dict.fromkeys(first_rows(history, operation).tolist(), 0.0)
    if node in history.states:
        before |= zip(history.state_rows.tolist(), history.states[node].tolist(), strict=True)
    totals = np.empty(len(values))
    for first, end in pairwise([*sorted(before), len(values)]):
        values[first] += factor[first] * before[first]
        totals[first:end] = _decayed(values[first:end], factor[first])
    return totals


def _decayed(values: Array, factor: float) -> Any:
    """Not by SciPy's filter, whose import would outlast a quick forecast or an update."""
    if factor >= 1:
        return values.cumsum()
    return pd.Series(values).ewm(alpha=1 - max(factor, 0)).sum()


def _across(values: Array, history: History) -> Array:
    moment = np.unique(history.time, return_inverse=True)[1]
    # Whether a gap is filled depends on when it ends, so filled rows must not reach others.
    traded = history.observed[:, 0]
    total = np.bincount(moment, np.nan_to_num(values) * traded)
    return np.asarray((total / np.maximum(np.bincount(moment, traded), 1))[moment])


def states_before(history: History, clock: Clock, graph: Graph, rows: Array) -> dict[str, Array]:
    """The state [row] of each of the graph's decays."""
    decays = {node: op for node, op in graph.items() if isinstance(op, ops.Decay)}
    states = {}
    for node, totals in zip(decays, row_values(history, clock, graph, list(decays)), strict=True):
        before = np.roll(totals, 1)
        before[first_rows(history, decays[node])] = 0
        if node in history.states:
            before[history.state_rows] = history.states[node]
        states[node] = before[rows]
    return states

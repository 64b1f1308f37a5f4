"""Computes step nodes. `formats/features.py` says what each operation means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pastcast.arrays import Array
from pastcast.formats import features as ops
from pastcast.formats.features import Graph, needed
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.features.rows import arithmetic, row_values


def step_values(
    history: History,
    layout: Layout,
    graph: Graph,
    nodes: Sequence[str],
    *,
    origins: Array,
    steps: Array | None = None,
) -> list[Array]:
    """Each as [origin, step, value], where an axis that changes nothing may have a length of 1.

    origins [origin]. steps [origin, step] counts from 0, and is by default every step.
    """
    steps = np.arange(layout.horizon)[None] if steps is None else steps
    entries = _Entries(history, layout, origins[:, None, None], steps[..., None])
    readers = {node for node, op in graph.items() if isinstance(op, ops.Past | ops.Ahead)}
    due = needed(graph, nodes, given=readers)
    sources = list(dict.fromkeys(graph[node].inputs[0] for node in due if node in readers))
    rows = dict(zip(sources, row_values(history, layout.clock, graph, sources), strict=True))
    ready: dict[str, Array] = {}
    with np.errstate(all="ignore"):
        for node, operation in due.items():
            if isinstance(operation, ops.Past):
                ready[node] = entries.past(operation, rows[operation.inputs[0]])
            elif isinstance(operation, ops.Ahead):
                ready[node] = entries.ahead(operation, rows[operation.inputs[0]])
            else:
                ready[node] = entries.compute(operation, [ready[x] for x in operation.inputs])
    return [np.array(ready[node], np.float64, ndmin=3, copy=None) for node in nodes]


def joined(
    parts: Sequence[Array], *, shape: tuple[int, ...] = (1, 1), dtype: type = float
) -> Array:
    """Step values side by side, as [origin, step, value], at least as large as `shape`."""
    parts = [np.array(part, ndmin=3, copy=None) for part in parts]
    shape = np.broadcast_shapes(shape, *(part.shape[:2] for part in parts))
    edges = np.cumsum([0, *(part.shape[2] for part in parts)])
    together: Array = np.empty((*shape, edges[-1]), dtype)
    for part, (first, end) in zip(parts, pairwise(edges), strict=True):
        together[..., first:end] = part
    return together


@dataclass(frozen=True)
class _Entries:
    history: History
    layout: Layout
    origins: Array  # [origin, 1, 1]
    steps: Array  # [origin or 1, step, 1]

    @cached_property
    def starts(self) -> Array:
        return np.asarray(self.history.start[self.origins])

    def past(self, operation: ops.Past, values: Array) -> Array:
        rows = self.origins - np.array(operation.lags)
        if operation.season > 1:
            rows = rows - -self.layout.timing.distances[self.steps] % operation.season
        first = self.starts
        if operation.within is not None:
            first = np.maximum(first, self.origins - operation.within + 1)
        if operation.span == 1:
            inside = (rows >= first) & (rows <= self.origins)
            return np.where(inside, values.take(rows, mode="clip"), np.float64("nan"))
        low, high = np.maximum(rows - operation.span + 1, first), np.minimum(rows, self.origins)
        # Each sequence's sums start with an empty one, so they lie a row further on for each.
        shift = self._sequence_number[self.origins]
        total, count = (
            sums.take(high + shift + 1, mode="clip") - sums.take(low + shift, mode="clip")
            for sums in self._running_sums(operation.inputs[0], values)
        )
        return np.where((low <= high) & (count > 0), total / count, np.nan)

    def ahead(self, operation: ops.Ahead, values: Array) -> Array:
        rows = self.origins + self.layout.timing.leads[self.steps] - np.array(operation.lags)
        inside = (self.history.start.take(rows, mode="clip") == self.starts) & (rows >= 0)
        return np.where(inside, values.take(rows, mode="clip"), np.float64("nan"))

    def compute(self, operation: ops.Operation, operands: list[Array]) -> Array:
        match operation:
            case ops.Arithmetic() | ops.Constant():
                return arithmetic(operation, operands)
            case ops.Step():
                return np.asarray(self.layout.timing.distances[self.steps], float)
            case ops.Join():
                return joined(operands)
            case ops.Summary():
                return _summary(operands[0].astype(float, copy=False), operation.statistic)
        raise TypeError(f"{operation.op} does not give a step node.")

    @property
    def _sequence_number(self) -> Array:
        memo = self.history.memo
        if "sequence numbers" not in memo:
            memo["sequence numbers"] = np.cumsum(self.history.position == 0) - 1
        return np.asarray(memo["sequence numbers"])

    def _running_sums(self, node: str, values: Array) -> tuple[Array, Array]:
        """By sequence, so that no series loses digits to a larger one."""
        if (key := ("running sums", node)) not in self.history.memo:
            firsts, finite = np.flatnonzero(self.history.position == 0), np.isfinite(values)
            totals = np.insert(np.where(finite, values, np.float64(0)), firsts, 0)
            for first, end in pairwise([*(firsts + np.arange(len(firsts))), len(totals)]):
                np.cumsum(totals[first:end], out=totals[first:end])
            self.history.memo[key] = totals, np.insert(finite, firsts, False).cumsum()
        sums: tuple[Array, Array] = self.history.memo[key]
        return sums


def _summary(values: Array, statistic: str) -> Array:
    """NumPy's own NaN-skipping functions are many times slower on short axes."""
    present = ~np.isnan(values)
    count = present.sum(axis=-1, keepdims=True)
    if statistic == "mean":
        return np.asarray(np.where(present, values, 0).sum(axis=-1, keepdims=True) / count)
    ordered = np.sort(values, axis=-1)
    low, high = (np.take_along_axis(ordered, at // 2, -1) for at in (count - (count > 0), count))
    return np.asarray((low + high) / 2)

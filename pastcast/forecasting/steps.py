"""Computes step nodes. `formats/features.py` says what each operation means.

Within this module they lie as [value, origin, step], since NumPy is slow along a short last axis.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.rows import arithmetic, row_values
from pastcast.formats import features as ops
from pastcast.formats.features import Graph, needed
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History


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
    entries = _Entries(history, layout, origins[None, :, None], steps[None])
    readers = {node for node, operation in graph.items() if operation.op in ("past", "ahead")}
    due = needed(graph, nodes, given=readers)
    sources = list(dict.fromkeys(graph[node].inputs[0] for node in due if node in readers))
    rows = dict(zip(sources, row_values(history, layout.clock, graph, sources), strict=True))
    uses = Counter([*nodes, *(x for node in due if node not in readers for x in due[node].inputs)])
    ready: dict[str, Array] = {}
    with np.errstate(all="ignore"):
        for node, operation in due.items():
            if node in readers:
                ready[node] = entries.read(operation, rows[operation.inputs[0]])
                continue
            ready[node] = entries.compute(operation, [ready[x] for x in operation.inputs])
            for operand in operation.inputs:
                uses[operand] -= 1
                if not uses[operand]:
                    del ready[operand]
    return [np.array(ready[x], float, ndmin=3, copy=None).transpose(1, 2, 0) for x in nodes]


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
    origins: Array  # [1, origin, 1]
    steps: Array  # [1, origin or 1, step]

    @cached_property
    def starts(self) -> Array:
        return np.asarray(self.history.start[self.origins])

    @cached_property
    def distances(self) -> Array:
        return np.asarray(self.layout.timing.distances[self.steps])

    def read(self, operation: ops.Operation, values: Array) -> Array:
        if isinstance(operation, ops.Ahead):
            return self._ahead(operation, values)
        assert isinstance(operation, ops.Past)
        return self._past(operation, values)

    def _past(self, operation: ops.Past, values: Array) -> Array:
        latest = self.origins
        if operation.season > 1:
            latest = latest - -self.distances % operation.season
        rows, first = latest - np.array(operation.lags)[:, None, None], self.starts
        if operation.within is not None:
            first = np.maximum(first, self.origins - operation.within + 1)
        if operation.span == 1:
            return _taken(values, rows, missing=(rows < first) | (rows > self.origins))
        # Each sequence's sums start with an empty one, so they lie a row further on for each.
        shift = self._sequence_number[self.origins]
        low = np.maximum(rows + (shift - operation.span + 1), first + shift)
        end = np.maximum(np.minimum(rows, self.origins) + (shift + 1), low)
        total, count = (
            sums.take(end, mode="clip") - sums.take(low, mode="clip")
            for sums in self._running_sums(operation.inputs[0], values)
        )
        return np.asarray(total / count)  # 0 / 0 where there is no value

    def _ahead(self, operation: ops.Ahead, values: Array) -> Array:
        rows = self.origins + self.layout.timing.leads[self.steps]
        rows = rows - np.array(operation.lags)[:, None, None]
        elsewhere = self.history.start.take(rows, mode="clip") != self.starts
        return _taken(values, rows, missing=elsewhere | (rows < 0) | (rows >= len(values)))

    def compute(self, operation: ops.Operation, operands: list[Array]) -> Array:
        match operation:
            case ops.Arithmetic() | ops.Constant():
                return arithmetic(operation, operands)
            case ops.Step():
                return self.distances.astype(float)
            case ops.Join():
                parts = [np.array(operand, float, ndmin=3, copy=None) for operand in operands]
                shape = np.broadcast_shapes(*(part.shape[1:] for part in parts))
                return np.concatenate([np.broadcast_to(x, (len(x), *shape)) for x in parts])
            case ops.Summary():
                return _summary(
                    np.array(operands[0], float, ndmin=3, copy=None), operation.statistic
                )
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
            finite, size = np.isfinite(values), len(values) + self._sequence_number[-1] + 1
            values = np.where(finite, values, np.float64(0))
            totals, counts = np.zeros(size), np.zeros(size, np.int32)
            for rows, places, length in self._batches:
                for sums, terms in ((totals, values), (counts, finite)):
                    out = sums[places].reshape(-1, length + 1)[:, 1:]
                    np.add.accumulate(terms[rows].reshape(-1, length), 1, sums.dtype, out)
            self.history.memo[key] = totals, counts
        found: tuple[Array, Array] = self.history.memo[key]
        return found

    @cached_property
    def _batches(self) -> list[tuple[slice, slice, int]]:
        """Neighbouring sequences of one length: their rows, their sums' places, and that length."""
        firsts = np.append(np.flatnonzero(self.history.position == 0), len(self.history.time))
        lengths = np.diff(firsts)
        edges = np.flatnonzero(np.diff(lengths, prepend=0, append=0))
        return [
            (slice(firsts[a], firsts[b]), slice(firsts[a] + a, firsts[b] + b), lengths[a])
            for a, b in pairwise(edges)
        ]


def _taken(values: Array, rows: Array, *, missing: Array) -> Array:
    # `take` would copy a broadcast constant whole.
    taken = (
        values[rows.clip(0, len(values) - 1)]
        if 0 in values.strides
        else values.take(rows, mode="clip")
    )
    taken = taken.astype(float, copy=False)
    taken[missing] = np.nan
    return taken


def _summary(values: Array, statistic: str) -> Array:
    """NumPy's own NaN-skipping functions are many times slower on short axes."""
    if len(values) == 1:
        return values
    if statistic == "mean" and not np.isnan(total := values.sum(axis=0, keepdims=True)).any():
        return np.asarray(total / len(values))
    present = values == values
    count = present.sum(axis=0, keepdims=True, dtype=np.int32)
    if statistic == "mean":
        return np.asarray(np.where(present, values, 0).sum(axis=0, keepdims=True) / count)
    ordered = np.sort(values, axis=0).reshape(-1)
    entries = np.arange(count.size).reshape(count.shape)
    low, high = (
        ordered[at // 2 * np.int64(count.size) + entries] for at in (count - (count > 0), count)
    )
    return np.asarray((low + high) / 2)

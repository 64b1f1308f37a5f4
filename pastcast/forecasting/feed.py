"""Gives a model the inputs that it declared, and nothing else."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import to_change, to_units
from pastcast.forecasting.rows import row_values
from pastcast.forecasting.steps import joined, step_values
from pastcast.formats.forecaster import Description, Input
from pastcast.formats.history import History

LARGEST_OUTCOME = 50.0  # in a model's own units


@dataclass(frozen=True)
class Framing:
    """A frame at some origins. Each is [origin, step, target], or broadcasts to that."""

    anchor: Array
    unit: Array  # what an output of 1 stands for
    logarithmic: bool

    def to_units(self, outputs: Array) -> Array:
        """From [origin, step, target] or [origin, step, target, quantile]."""
        anchor, unit = self._like(outputs)
        return to_units(outputs * unit, anchor=anchor, logarithmic=self.logarithmic)

    def to_outputs(self, values: Array) -> Array:
        anchor, unit = self._like(values)
        return np.asarray(to_change(values, anchor=anchor, logarithmic=self.logarithmic) / unit)

    def to_learn(self, actual: Array) -> Array:
        """Outcomes as outputs, bounded so that no single one rules a fit."""
        return np.nan_to_num(self.to_outputs(actual)).clip(-LARGEST_OUTCOME, LARGEST_OUTCOME)

    def at(self, steps: Array) -> "Framing":
        """steps [step]"""
        anchor, unit = (x[:, steps % x.shape[1]] for x in (self.anchor, self.unit))
        return Framing(anchor, unit, self.logarithmic)

    def _like(self, values: Array) -> tuple[Array, Array]:
        if values.ndim == 4:
            return self.anchor[..., None], self.unit[..., None]
        return self.anchor, self.unit


class Limits(NamedTuple):
    """What a forecast cannot pass. Each is [origin, step, target], or broadcasts to that."""

    floor: Array
    ceiling: Array
    rises: Array  # whether it is a running total

    def held(self, values: Array) -> Array:
        """Of [origin, step, target], or of that with one more axis."""
        floor, ceiling, rises = (x[..., None] if values.ndim == 4 else x for x in self)
        values = values.clip(floor, ceiling)
        return np.where(rises, np.maximum.accumulate(values, 1), values) if rises.any() else values


@dataclass(frozen=True)
class Feed:
    """Methods take origins as [origin] rows, and steps as [origin, step], by default all."""

    history: History
    description: Description

    @property
    def output_shape(self) -> tuple[int, int]:
        """Steps and targets."""
        return self.description.layout.horizon, len(self.description.layout.targets)

    @property
    def past(self) -> Array:
        """[row, input], as float32."""
        memo, nodes = self.history.memo, tuple(entry.node for entry in self.description.inputs.past)
        if nodes not in memo:
            clock, graph = self.description.layout.clock, self.description.graph
            columns = row_values(self.history, clock, graph, nodes)
            memo[nodes] = np.stack(columns, axis=-1, dtype=np.float32)
        return np.asarray(memo[nodes])

    def windows(self, origins: Array, *, length: int) -> Array:
        """[..., row, input] for origins of any shape."""
        gathered: Array = self.past[origins[..., None] + np.arange(1 - length, 1)]
        return gathered

    def values(
        self, inputs: list[Input], origins: Array, steps: Array | None = None
    ) -> list[Array]:
        """Each input as [origin, step, value]. An axis that changes nothing has a length of 1."""
        return self._nodes([entry.node for entry in inputs], origins, steps)

    def at_origin(self, origins: Array, target: int) -> Array:
        """[origin, value]"""
        inputs = self.description.inputs.origin[target : target + 1] or [[]]
        return joined(self.values(inputs[0], origins), shape=(len(origins), 1))[:, 0]

    def at_steps(self, origins: Array, target: int, steps: Array | None = None) -> Array:
        """[origin, step, value]"""
        inputs = self.description.inputs.steps[target : target + 1] or [[]]
        return joined(self.values(inputs[0], origins, steps), shape=self._shape(origins, steps))

    def ports(self, origins: Array, target: int, steps: Array | None = None) -> dict[str, Array]:
        """The step inputs of a Keras model, each as float32 [origin * step, value]."""
        inputs = sorted(self.description.inputs.steps[target], key=lambda entry: entry.port)
        values, ports = iter(self.values(inputs, origins, steps)), {}
        for port, entries in groupby(inputs, key=lambda entry: entry.port):
            parts = [next(values) for _ in entries]
            table = joined(parts, shape=self._shape(origins, steps), dtype=np.float32)
            ports[port] = table.reshape(-1, table.shape[-1])
        return ports

    def framing(self, origins: Array, steps: Array | None = None) -> Framing:
        frame, targets = self.description.frame, self.output_shape[1]
        both = self._nodes([*frame.anchor, *frame.scale], origins, steps)
        anchor, unit = (
            joined(x, shape=(len(origins), 1)) for x in (both[:targets], both[targets:])
        )
        if frame.growth:
            unit = unit * (self._growth if steps is None else self._growth[steps])
        return Framing(anchor, unit, frame.logarithmic)

    def limits(self, origins: Array) -> Limits:
        """A series that has never been negative has a floor of 0 at least."""
        frame = self.description.frame
        nonnegative = joined(self._nodes(frame.nonnegative, origins, None), shape=(len(origins), 1))
        floor = np.where(nonnegative > 0, 0, -np.inf)
        if not frame.limits:
            return Limits(floor, np.full_like(floor, np.inf), np.zeros(floor.shape, bool))
        found = joined(self._nodes(frame.limits, origins, None), shape=(len(origins), 1))
        low, high, rises = (found[..., part::3] for part in range(3))
        return Limits(np.fmax(floor, low), np.fmin(high, np.inf), rises > 0)

    @cached_property
    def _growth(self) -> Array:
        return np.array(self.description.frame.growth)

    def _shape(self, origins: Array, steps: Array | None) -> tuple[int, int]:
        return len(origins), self.output_shape[0] if steps is None else steps.shape[1]

    def _nodes(self, nodes: list[str], origins: Array, steps: Array | None) -> list[Array]:
        layout, graph = self.description.layout, self.description.graph
        return step_values(self.history, layout, graph, nodes, origins=origins, steps=steps)

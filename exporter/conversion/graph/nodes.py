"""A flat graph of TensorFlow.js layers, which both writers read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Without the batch axis. None is a length that is known only when the model runs.
Shape = tuple[int | None, ...]


class Unsupported(Exception):
    """Why a layer cannot be converted. The walk adds the layer's name."""


@dataclass(eq=False)
class Value:
    """One output of a node. Its mask, if any, is 1 at a kept step: [*shape[:-1], 1]."""

    node: "Node"
    index: int = 0
    mask: "Value | None" = None

    @property
    def shape(self) -> Shape:
        return self.node.shapes[self.index]

    @property
    def key(self) -> tuple[str, int]:
        return self.node.name, self.index

    def unmasked(self) -> "Value":
        return Value(self.node, self.index)


@dataclass(eq=False)
class Node:
    """A layer of TensorFlow.js, or one of those in site/runtime/custom.ts."""

    name: str
    kind: str
    inputs: list[Value]
    shapes: list[Shape]
    config: dict[str, Any]
    weights: dict[str, NDArray[np.float32]]
    # Runs on each time step apart. `config` then describes one step.
    each_step: bool = False


@dataclass
class Graph:
    """Nodes in an order in which they can run. Every value is float32."""

    nodes: list[Node] = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)
    outputs: dict[str, Value] = field(default_factory=dict)
    # New nodes are named after the Keras layer that is being converted.
    scope: str = "layer"
    stateful_layers: list[object] = field(default_factory=list)

    def add(
        self,
        kind: str,
        inputs: Sequence[Value],
        *shapes: Shape,
        weights: Mapping[str, ArrayLike] | None = None,
        **config: Any,
    ) -> Value:
        """Appends a node with an output for each shape, and gives the first."""
        if any(len(shape) > 3 or shape.count(None) > 1 for shape in shapes):
            raise Unsupported("it has more than four axes, or two lengths that are not fixed")
        distinct = self.distinct(inputs)
        arrays = {name: np.asarray(array, np.float32) for name, array in (weights or {}).items()}
        name = unused_name(self.scope, (node.name for node in self.nodes))
        self.nodes.append(Node(name, kind, distinct, list(shapes), config, arrays))
        return Value(self.nodes[-1])

    def distinct(self, values: Sequence[Value]) -> list[Value]:
        """Copies any repeat: TensorFlow.js frees a tensor early if one layer takes it twice."""
        return [
            self.copy(value) if any(value.key == other.key for other in values[:place]) else value
            for place, value in enumerate(values)
        ]

    def copy(self, value: Value) -> Value:
        return self.add("Activation", [value], value.shape, activation="linear")

    def prune(self) -> None:
        needed = ancestors([*self.inputs, *self.outputs.values()])
        self.nodes = [node for node in self.nodes if node in needed]


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """A name that TensorFlow.js accepts, as near to `wanted` as can be."""
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", wanted).lstrip("_-") or "layer"
    names = set(taken)
    name, count = stem, 0
    while name in names:
        count += 1
        name = f"{stem}-{count}"
    return name


def ancestors(values: Iterable[Value]) -> set[Node]:
    """Every node that the values depend on, their own included."""
    found: set[Node] = set()
    waiting = [value.node for value in values]
    while waiting:
        node = waiting.pop()
        if node not in found:
            found.add(node)
            waiting += [value.node for value in node.inputs]
    return found

"""A network as it is stored: a flat graph of TensorFlow.js layers, with their weights.

The converter makes it from a Keras model. Python runs it as ONNX, and the browser as TF.js.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pastcast.errors import reading_stored
from pastcast.formats.files import TRAIN_AGAIN, load_arrays, save_arrays

# Without the batch axis. None is a length that is known only when the model runs.
Shape = tuple[int | None, ...]
ROW_WISE = {"Activation", "Dense", "LeakyReLU", "ReLU", "Rescaling", "ThresholdedReLU"}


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
    stateful_layers: list[str] = field(default_factory=list)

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

    @property
    def weights(self) -> dict[str, NDArray[Any]]:
        """By `node/name`, as float16 where that loses nothing."""
        return {
            f"{node.name}/{name}": _narrowest(array)
            for node in self.nodes
            for name, array in node.weights.items()
        }

    def save(self, path: Path, *, weights: Path) -> None:
        nodes = [
            vars(node) | {"inputs": [x.key for x in node.inputs], "weights": list(node.weights)}
            for node in self.nodes
        ]
        stored = {
            "nodes": nodes,
            "inputs": [x.key for x in self.inputs],
            "outputs": {name: y.key for name, y in self.outputs.items()},
            "stateful_layers": self.stateful_layers,
        }
        path.write_text(json.dumps(stored), encoding="utf-8")
        save_arrays(weights, self.weights)

    @classmethod
    def load(cls, path: Path, *, weights: Path) -> "Graph":
        arrays, nodes = load_arrays(weights), dict[str, Node]()

        def value(key: tuple[str, int]) -> Value:
            return Value(nodes[key[0]], key[1])

        with reading_stored(path, fix=TRAIN_AGAIN):
            stored = json.loads(path.read_bytes())
            for entry in stored["nodes"]:
                name = entry["name"]
                node = nodes[name] = Node(**entry)
                node.inputs = list(map(value, entry["inputs"]))
                node.shapes = list(map(tuple, entry["shapes"]))
                node.weights = {x: arrays[f"{name}/{x}"].astype("f4") for x in entry["weights"]}
            return cls(
                list(nodes.values()),
                inputs=list(map(value, stored["inputs"])),
                outputs={name: value(key) for name, key in stored["outputs"].items()},
                stateful_layers=stored["stateful_layers"],
            )


def _narrowest(weight: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        half = weight.astype("<f2")
    return half if np.array_equal(half, weight) else weight.astype("<f4")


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


def is_stock(config: dict[str, Any]) -> bool:
    """Whether the layer of TensorFlow.js that has the cell's name computes this."""
    beyond_stock = any(config[name] for name in ("reset_after", "masked", "keep_order"))
    return not beyond_stock and "keras3_hard_sigmoid" not in config.values()

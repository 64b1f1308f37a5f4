"""Collects ONNX nodes and names their outputs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pastcast.forecasting.onnx import messages


@dataclass
class Builder:
    nodes: list[bytes] = field(default_factory=list)
    constants: list[bytes] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def name(self, kind: str) -> str:
        """No layer's name has a colon."""
        return f"{kind}:{next(self.numbers)}"

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Adds a node with `count` outputs. An input is a name, or else a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        outputs = [self.name(kind) for _ in range(count)]
        self.nodes.append(messages.node(kind, names, outputs, attributes))
        return outputs

    def rename(self, value: str, name: str) -> None:
        self.nodes.append(messages.node("Identity", [value], [name], {}))

    def inner(self) -> "Builder":
        """For the body of a loop, which can read the names outside it."""
        return Builder([], self.constants, self.numbers)

    def _constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        name = self.name("constant")
        self.constants.append(messages.tensor(name, array))
        return name

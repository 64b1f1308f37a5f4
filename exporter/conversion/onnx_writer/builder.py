"""Collects ONNX nodes and names their outputs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper


@dataclass
class Builder:
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)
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
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def rename(self, value: str, name: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))

    def inner(self) -> "Builder":
        """For the body of a loop, which can read the names outside it."""
        return Builder([], self.constants, self.numbers)

    def _constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, self.name("constant")))
        return self.constants[-1].name

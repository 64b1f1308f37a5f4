"""The few messages of onnx.proto that a model needs, in Protocol Buffers' wire format.

Importing the `onnx` package takes longer than a whole forecast. The tests have it check these.
"""

import struct
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pastcast.arrays import Array

OPSET, IR_VERSION = 17, 8
# fmt: off
TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int16": 5, "int32": 6, "int64": 7, "bool": 9,
         "float64": 11}
# fmt: on
# The field of an attribute that holds each kind of value, and the number of that kind.
_ATTRIBUTES = {float: (2, 1), Integral: (3, 2), str: (4, 3), bytes: (6, 5), Sequence: (8, 7)}


def model(graph: bytes) -> bytes:
    return _message({1: IR_VERSION, 2: "pastcast", 7: graph, 8: _message({1: "", 2: OPSET})})


def graph(
    name: str,
    nodes: list[bytes],
    *,
    inputs: list[bytes],
    outputs: list[bytes],
    constants: Sequence[bytes] = (),
) -> bytes:
    return _message({1: nodes, 2: name, 5: constants, 11: inputs, 12: outputs})


def node(kind: str, inputs: list[str], outputs: list[str], attributes: Mapping[str, Any]) -> bytes:
    return _message({1: inputs, 2: outputs, 4: kind, 5: list(map(_attribute, attributes.items()))})


def tensor(name: str, array: Array) -> bytes:
    content = array.astype(array.dtype.newbyteorder("<")).tobytes()
    return _message({1: array.shape, 2: TYPES[array.dtype.name], 8: name, 9: content})


def port(name: str, shape: Sequence[int | str | None], dtype: str = "float32") -> bytes:
    """An input or an output. A length may be a name, or unknown."""
    lengths = [_message({2 if isinstance(x, str) else 1: () if x is None else x}) for x in shape]
    typed = _message({1: TYPES[dtype], 2: _message({1: lengths})})
    return _message({1: name, 2: _message({1: typed})})


def _attribute(named: tuple[str, Any]) -> bytes:
    name, value = named
    field, kind = next(found for x, found in _ATTRIBUTES.items() if isinstance(value, x))
    return _message({1: name, field: value, 20: kind})


def _message(fields: Mapping[int, Any]) -> bytes:
    """By field number, a value or a list of them."""
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if isinstance(value, float):
                parts += [_varint(number << 3 | 5), struct.pack("<f", np.float32(value))]
            elif isinstance(value, Integral):
                parts += [_varint(number << 3), _varint(int(value) % 2**64)]
            else:
                content = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)

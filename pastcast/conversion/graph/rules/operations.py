"""What `x + y`, `x[:, -1]` and a few of `keras.ops` leave in a model. They drop any mask."""

from collections.abc import Sequence
from typing import Any

import keras

from pastcast.conversion.graph import build
from pastcast.conversion.graph.registry import rule
from pastcast.conversion.graph.rules.activations import activate, relu, softmax
from pastcast.conversion.graph.rules.linear import array
from pastcast.conversion.keras_internals import ReluOperation
from pastcast.conversion.keras_internals import nn_operations as nn
from pastcast.conversion.keras_internals import numpy_operations as operations
from pastcast.formats.network import Graph, Unsupported, Value

ACTIVATIONS = {
    operations.Tanh: keras.activations.tanh,
    nn.Relu: keras.activations.relu,
    nn.Sigmoid: keras.activations.sigmoid,
    nn.Silu: keras.activations.silu,
    nn.Softplus: keras.activations.softplus,
}
# These have the settings of the layers of the same names.
rule(ReluOperation)(relu)
rule(nn.Softmax)(softmax)


@rule(*ACTIVATIONS)
def activation(graph: Graph, operation: Any, x: Value) -> Value:
    return activate(graph, x, ACTIVATIONS[type(operation)])


def _combine(graph: Graph, kind: str, first: Any, second: Any) -> Value:
    x, other = (first, second) if isinstance(first, Value) else (second, first)
    if isinstance(other, Value):
        return build.merge(graph, kind, [x, other])
    return build.affine(graph, x, **{"offset" if kind == "Add" else "scale": array(other)})


@rule(operations.Add, operations.Multiply)
def add_or_multiply(graph: Graph, operation: Any, first: Any, second: Any) -> Value:
    return _combine(graph, type(operation).__name__, first, second)


@rule(operations.Negative)
def negative(graph: Graph, operation: Any, x: Any) -> Any:
    return build.rescale(graph, x, -1) if isinstance(x, Value) else -array(x)


@rule(operations.Subtract)
def subtract(graph: Graph, operation: Any, first: Any, second: Any) -> Value:
    return _combine(graph, "Add", first, negative(graph, operation, second))


@rule(operations.Divide, operations.TrueDivide)
def divide(graph: Graph, operation: Any, first: Any, second: Any) -> Value:
    if isinstance(second, Value):
        inverse = graph.add("Elementwise", [second], second.shape, operation="reciprocal")
        return _combine(graph, "Multiply", first, inverse)
    return _combine(graph, "Multiply", first, 1 / array(second))


@rule(operations.Concatenate)
def concatenate(graph: Graph, operation: Any, values: Sequence[Any]) -> Value:
    if not all(isinstance(x, Value) for x in values):
        raise Unsupported("one of its inputs is a constant")
    return build.concatenate(graph, values, build.sample_axis(operation.axis, values[0]))


@rule(operations.ExpandDims)
def expand_dims(graph: Graph, operation: Any, x: Value) -> Value:
    if not isinstance(operation.axis, int):
        raise Unsupported("it adds several axes at once")
    axis = operation.axis % (len(x.shape) + 2)
    return get_item(graph, operation, x, [*[slice(None)] * axis, None])


@rule(operations.Squeeze)
def squeeze(graph: Graph, operation: Any, x: Value) -> Value:
    return _without_axes(graph, x, build.sample_axes(operation.axis, x))


@rule(operations.Mean, operations.Sum, operations.Max)
def reduce(graph: Graph, operation: Any, x: Value) -> Value:
    """Each axis in turn goes first, where a global pool takes it away."""
    if getattr(operation, "initial", None) is not None:
        raise Unsupported("it has an initial value")
    pool = "GlobalMaxPooling1D" if type(operation) is operations.Max else "GlobalAveragePooling1D"
    axes = build.sample_axes(operation.axis, x)
    for axis in axes:
        length = x.shape[axis]
        first = build.permute(graph, x, sorted(range(len(x.shape)), key=lambda one: one != axis))
        rows = build.reshape(graph, first, (length, build.size(first.shape[1:])))
        pooled = graph.add(pool, [rows], rows.shape[1:])
        x = build.reshape(graph, pooled, build.resized(x.shape, axis, 1))
        if type(operation) is operations.Sum:
            x = build.rescale(graph, x, *build.fixed((length,)))
    return x if operation.keepdims else _without_axes(graph, x, axes)


def _without_axes(graph: Graph, x: Value, axes: list[int]) -> Value:
    """Their lengths are 1."""
    shape = tuple(length for axis, length in enumerate(x.shape) if axis not in axes)
    if not shape:
        raise Unsupported("it leaves no axis but the batch")
    return build.reshape(graph, x, shape)


@rule(operations.GetItem)
def get_item(graph: Graph, operation: Any, x: Value, key: Any) -> Value:
    parts = list(key) if isinstance(key, list) else [key]
    if Ellipsis not in parts:
        parts.append(Ellipsis)
    gap = parts.index(Ellipsis)
    named = sum(part is not None for part in parts) - 1
    parts[gap : gap + 1] = [slice(None)] * (len(x.shape) + 1 - named)
    if parts[0] != slice(None):
        raise Unsupported("it indexes the batch")
    shape: list[int | None] = []
    axis = 0
    for part in parts[1:]:
        if part is None:
            shape.append(1)
            continue
        x = build.crop(graph, x, axis, *_edges(part, x.shape[axis]))
        if isinstance(part, slice):
            shape.append(x.shape[axis])
        axis += 1
    if not shape:
        raise Unsupported("it leaves no axis but the batch")
    return build.reshape(graph, x, tuple(shape))


def _edges(part: Any, length: int | None) -> tuple[int, int]:
    """How many entries an index or a slice drops from each end."""
    if isinstance(part, int):
        part = slice(part, part + 1 or None)
    bounds = (part.start, part.stop) if isinstance(part, slice) else (part,)
    if not all(isinstance(bound, int | None) for bound in bounds) or part.step not in (None, 1):
        raise Unsupported("only whole numbers and slices without a step may index")
    if length is None and (part.start or 0) >= 0 and (part.stop is None or part.stop < 0):
        return part.start or 0, -(part.stop or 0)
    (length,) = build.fixed((length,))
    start, stop, _ = part.indices(length)
    return start, length - stop

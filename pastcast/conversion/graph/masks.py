"""Masks become ordinary values, since TensorFlow.js passes its own by other rules than Keras."""

from collections.abc import Callable, Sequence
from typing import Any

from pastcast.conversion.graph import build
from pastcast.conversion.keras_internals import producer, producer_arguments
from pastcast.formats.network import Graph, Unsupported, Value

# Those with which Keras computes masks. `recorded` reads them.
OPERATIONS = ("NotEqual", "Any", "ExpandDims", "LogicalOr", "ZerosLike", "OnesLike", "Concatenate")


def rows_other_than(graph: Graph, x: Value, blank: float) -> Value:
    """The mask that keeps each row of `x` in which some entry is not `blank`."""
    config = {"mask_value": float(blank)}
    for node in graph.nodes:
        if (node.kind, node.config) == ("Mask", config) and node.inputs[0].key == x.key:
            return Value(node)
    return graph.add("Mask", [x], build.resized(x.shape, -1, 1), weights=None, **config)


def entries_other_than(graph: Graph, x: Value, blank: float) -> Value:
    return rows_other_than(graph, build.reshape(graph, x, (*x.shape, 1)), blank)


def keep_all(graph: Graph, x: Value) -> Value:
    return build.rescale(graph, rows_other_than(graph, x, 0), 0, 1)


def union(graph: Graph, masks: Sequence[Value]) -> Value:
    return build.merge(graph, "Maximum", list({mask.key: mask for mask in masks}.values()))


def joined(graph: Graph, masks: Sequence[Value], axis: int) -> Value:
    """The mask of values that were concatenated along `axis`."""
    if axis == len(masks[0].shape) - 1:
        return union(graph, masks)
    return build.concatenate(graph, masks, axis)


def recorded(graph: Graph, flags: Any, value_of: Callable[[Any], Value]) -> Value:
    """The mask for a Keras tensor of flags, from the operations that Keras recorded for it."""

    def read(tensor: Any, *, by_row: bool) -> list[Value]:
        """Masks whose union is the tensor or, by row, its `any` over the last axis."""
        operation, arguments = producer(tensor), producer_arguments(tensor)
        other_than = rows_other_than if by_row else entries_other_than
        axis = getattr(operation, "axis", None)
        match type(operation).__name__:
            case "NotEqual" if isinstance(arguments[1], int | float):
                return [other_than(graph, value_of(arguments[0]), arguments[1])]
            case "Any" if not by_row and axis in (-1, [-1]) and not operation.keepdims:
                return read(arguments[0], by_row=True)
            case "ExpandDims" if by_row and axis == -1:
                return read(arguments[0], by_row=False)
            case "LogicalOr":
                return [mask for part in arguments for mask in read(part, by_row=by_row)]
            case "ZerosLike":
                return []
            case "OnesLike" if by_row:
                return [keep_all(graph, value_of(arguments[0]))]
            case "Concatenate" if by_row and isinstance(axis, int):
                parts = [union(graph, read(part, by_row=True)) for part in arguments[0]]
                return [joined(graph, parts, build.sample_axis(axis, parts[0]))]
        return [other_than(graph, value_of(tensor), 0)]

    masks = read(flags, by_row=False)
    if not masks:
        raise Unsupported("its mask hides every step")
    return union(graph, masks)

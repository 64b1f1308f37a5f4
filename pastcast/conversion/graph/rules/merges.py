"""Layers that combine several inputs."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers

from pastcast.conversion.graph import build, masks
from pastcast.conversion.graph.registry import rule
from pastcast.conversion.graph.rules.normalisation import unit_length
from pastcast.formats.network import Graph, Unsupported, Value


@rule(layers.Add, layers.Subtract, layers.Average, layers.Multiply, layers.Maximum, layers.Minimum)
def elementwise(graph: Graph, layer: Any, inputs: Sequence[Value]) -> Value:
    kind = type(layer).__name__
    present = [x.mask for x in inputs if x.mask]
    rank = max(len(x.shape) for x in inputs)
    if present and kind in ("Maximum", "Minimum"):
        raise Unsupported("it is given a mask")
    if any(x.mask and len(x.shape) < rank for x in inputs):
        raise Unsupported("it is given a mask on an input with fewer axes than the others")
    mask = masks.union(graph, present) if len(present) == len(inputs) else None
    if kind == "Multiply":
        inputs = [_one_where_masked(graph, x) for x in inputs] + ([mask] if mask else [])
    values = [build.reshape(graph, x, (1,) * (rank - len(x.shape)) + x.shape) for x in inputs]
    if kind == "Subtract":
        kind, values = "Add", [values[0], build.rescale(graph, values[1], -1)]
    y = build.merge(graph, kind, values)
    y.mask = mask
    return y


def _one_where_masked(graph: Graph, x: Value) -> Value:
    if x.mask is None:
        return x
    kept = build.merge(graph, "Multiply", [x, x.mask])
    return build.merge(graph, "Add", [kept, build.rescale(graph, x.mask, -1, 1)])


@rule(layers.Concatenate, settings="axis")
def concatenate(graph: Graph, layer: Any, inputs: Sequence[Value]) -> Value:
    axis = build.sample_axis(layer.axis, inputs[0])
    y = build.concatenate(graph, inputs, axis)
    if any(x.mask for x in inputs):
        y.mask = masks.joined(graph, [x.mask or masks.keep_all(graph, x) for x in inputs], axis)
    return y


@rule(layers.Dot, settings="axes normalize")
def dot(graph: Graph, layer: Any, inputs: Sequence[Value]) -> Value:
    if any(len(x.shape) > 2 for x in inputs):
        raise Unsupported("an input has more than three axes")
    axes = keras.tree.flatten(layer.axes)
    matrices: list[Value] = []
    kept: list[int | None] = []
    for x, axis in zip(inputs, (axes[0], axes[-1]), strict=True):
        axis = build.sample_axis(axis, x)
        others = [other for other in range(len(x.shape)) if other != axis]
        x = build.permute(graph, x, [*others, axis])
        x = unit_length(graph, x, smallest=1e-7) if layer.normalize else x
        kept += x.shape[:-1]
        matrices.append(build.reshape(graph, x, (build.size(x.shape[:-1]), x.shape[-1])))
    product = graph.add("Dot", matrices, tuple(x.shape[0] for x in matrices), axes=[2, 2])
    return build.reshape(graph, product, tuple(kept) or (1,))

"""Layers without weights that move, drop or pool values."""

from typing import Any

import keras
from keras import layers

from pastcast.conversion.graph import build, masks
from pastcast.conversion.graph.registry import apply, rule
from pastcast.formats.network import ROW_WISE, Graph, Unsupported, Value

# These treat every row alike, so they need no wrapper to run on each step.
MERGES = {"Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply"}


def time_first(graph: Graph, layer: Any, x: Value) -> Value:
    """Swaps time and channels, there or back, for a layer whose channels come first."""
    return build.permute(graph, x, [1, 0]) if layer.data_format == "channels_first" else x


@rule(layers.Dropout, layers.SpatialDropout1D, settings="rate noise_shape")
@rule(layers.AlphaDropout, layers.GaussianDropout, settings="rate noise_shape")
@rule(layers.GaussianNoise, layers.ActivityRegularization, layers.Identity, settings="stddev l1 l2")
def unchanged(graph: Graph, layer: Any, x: Value) -> Value:
    return x


@rule(layers.Masking, settings="mask_value")
def masking(graph: Graph, layer: Any, x: Value) -> Value:
    if not isinstance(layer.mask_value, int | float) or not abs(layer.mask_value) < 1e38:
        raise Unsupported("its mask_value is not one finite number")
    mask = masks.rows_other_than(graph, x, layer.mask_value)
    y = build.merge(graph, "Multiply", [x, mask])
    y.mask = mask
    return y


@rule(layers.Reshape, settings="target_shape")
def reshape(graph: Graph, layer: Any, x: Value) -> Value:
    return build.reshape(graph, x, layer.compute_output_shape((None, *x.shape))[1:])


@rule(layers.Flatten, settings="data_format")
def flatten(graph: Graph, layer: Any, x: Value) -> Value:
    if layer.data_format == "channels_first":
        x = build.permute(graph, x, [*range(1, len(x.shape)), 0])
    return build.reshape(graph, x, (build.size(x.shape),))


@rule(layers.Permute, settings="dims")
def permute(graph: Graph, layer: Any, x: Value) -> Value:
    return build.permute(graph, x, [axis - 1 for axis in layer.dims])


@rule(layers.RepeatVector, settings="n")
def repeat_vector(graph: Graph, layer: Any, x: Value) -> Value:
    return graph.add("RepeatVector", [x], (layer.n, *x.shape), n=layer.n)


@rule(layers.Cropping1D, settings="cropping")
def cropping(graph: Graph, layer: Any, x: Value) -> Value:
    return build.crop(graph, x, 0, *layer.cropping)


@rule(layers.ZeroPadding1D, settings="padding data_format")
def zero_padding(graph: Graph, layer: Any, x: Value) -> Value:
    return build.pad(graph, x, int(layer.data_format == "channels_first"), *layer.padding)


@rule(layers.UpSampling1D, settings="size")
def up_sampling(graph: Graph, layer: Any, x: Value) -> Value:
    steps, channels = x.shape
    repeated = build.concatenate(graph, [x] * layer.size, -1)
    return build.reshape(graph, repeated, (build.size((steps, layer.size)), channels))


@rule(
    layers.MaxPooling1D, layers.AveragePooling1D, settings="pool_size strides padding data_format"
)
def pooling(graph: Graph, layer: Any, x: Value) -> Value:
    x = time_first(graph, layer, x)
    (width,), (stride,) = layer.pool_size, layer.strides
    steps, channels = x.shape
    if steps is not None:
        steps = len(range(0, steps if layer.padding == "same" else steps - width + 1, stride))
    config = {"pool_size": [width], "strides": [stride], "padding": layer.padding}
    return time_first(
        graph, layer, graph.add(type(layer).__name__, [x], (steps, channels), **config)
    )


@rule(layers.GlobalMaxPooling1D, layers.GlobalAveragePooling1D, settings="keepdims data_format")
def global_pooling(graph: Graph, layer: Any, x: Value, *, mask: Value | None = None) -> Value:
    def pool(x: Value) -> Value:
        return graph.add(type(layer).__name__, [x], x.shape[1:])

    x = time_first(graph, layer, x)
    if mask is None:
        y = pool(x)
    else:
        weight = graph.add("Elementwise", [pool(mask)], (1,), operation="reciprocal")
        y = build.merge(
            graph, "Multiply", [pool(build.merge(graph, "Multiply", [x, mask])), weight]
        )
    return time_first(graph, layer, build.reshape(graph, y, (1, *y.shape))) if layer.keepdims else y


@rule(layers.TimeDistributed, settings="layer")
def time_distributed(graph: Graph, layer: Any, x: Value, *, mask: Value | None = None) -> Value:
    steps = x.shape[0]
    inner = Graph(list(graph.nodes), scope=graph.scope)
    step = inner.add("InputLayer", [], x.shape[1:])
    y, *others = keras.tree.flatten(apply(inner, layer.layer, step))
    if others:
        raise Unsupported("the layer inside it has several outputs")
    if y.node is step.node:
        return x.unmasked()
    nodes = inner.nodes[len(graph.nodes) + 1 :]
    kinds = {node.kind for node in nodes}
    if mask and isinstance(layer.layer, keras.Model | layers.RNN) and kinds - ROW_WISE:
        raise Unsupported("it passes a mask to the layer inside it")
    for node in nodes:
        if node.each_step or node.config.get("stateful") or len(node.shapes) > 1:
            raise Unsupported("it holds another TimeDistributed, or a layer with state")
        if len(node.inputs) > 1 and node.kind not in MERGES:
            raise Unsupported(f"it holds {node.name!r}, which has several inputs")
        node.inputs = [x if value.node is step.node else value for value in node.inputs]
        node.shapes = [(steps, *node.shapes[0])]
        node.each_step = node.kind not in ROW_WISE | MERGES
        if node.kind == "Concatenate":
            node.config["axis"] += 1
    graph.nodes += nodes
    return Value(y.node)

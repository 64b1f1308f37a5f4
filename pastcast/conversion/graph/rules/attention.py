"""Attention: stock layers around a custom one that weighs the steps."""

from collections.abc import Sequence
from typing import Any

from keras import layers

from pastcast.conversion.graph import build
from pastcast.conversion.graph.registry import rule
from pastcast.conversion.graph.rules.linear import array, project
from pastcast.formats.network import Graph, Unsupported, Value

SETTINGS = "num_heads key_dim value_dim use_bias output_shape attention_axes"


@rule(layers.MultiHeadAttention, settings=SETTINGS)
def multi_head_attention(
    graph: Graph,
    layer: Any,
    query: Value,
    *,
    value: Value,
    key: Value | None = None,
    query_mask: Value | None = None,
    value_mask: Value | None = None,
    key_mask: Value | None = None,
    attention_mask: Value | None = None,
    use_causal_mask: bool = False,
) -> Value:
    sources = [query, key or value, value]
    if not all(isinstance(x, Value) and len(x.shape) == 2 for x in sources):
        raise Unsupported("each of its inputs must be a tensor of [batch, time, features]")
    if [axis % 3 for axis in layer.attention_axes] != [1]:
        raise Unsupported("it attends over another axis than time")
    if attention_mask is not None and len(getattr(attention_mask, "shape", ())) != 2:
        raise Unsupported("its attention_mask must be a tensor of [batch, queries, keys]")
    if attention_mask is not None and not isinstance(attention_mask, Value):
        raise Unsupported("its attention_mask is a constant")
    # Keras reads the query's mask from the tensor, not from `query_mask`, and takes it off.
    over_keys = [build.permute(graph, mask, [1, 0]) for mask in (value_mask, key_mask) if mask]
    allowed = [mask for mask in (query.mask, attention_mask, *over_keys) if mask]
    for x in sources:
        x.mask = None

    parts = (layer.query_dense, layer.key_dense, layer.value_dense)
    heads = [
        project(graph, x, kernel=array(part.kernel).reshape(x.shape[-1] or 0, -1), bias=part.bias)
        for x, part in zip(sources, parts, strict=True)
    ]
    width = layer.num_heads * layer.value_dim
    attended = graph.add(
        "Attention",
        heads + ([build.merge(graph, "Multiply", allowed)] if allowed else []),
        (query.shape[0], width),
        heads=layer.num_heads,
        causal=bool(use_causal_mask),
        # Where a query may see no key, Keras has two paths, and dropout picks one.
        blind_gives_zero=layer.dropout > 0,
    )
    kernel = array(layer.output_dense.kernel)
    y = project(graph, attended, kernel=kernel.reshape(width, -1), bias=layer.output_dense.bias)
    return build.reshape(graph, y, (query.shape[0], *kernel.shape[2:]))


@rule(layers.Attention, settings="use_scale")
def dot_product_attention(
    graph: Graph,
    layer: Any,
    inputs: Sequence[Value],
    *,
    mask: Sequence[Value | None] = (None, None),
    use_causal_mask: bool = False,
) -> Value:
    query, value, key = inputs[0], inputs[1], inputs[-1]
    if any(len(x.shape) != 2 for x in inputs):
        raise Unsupported("each of its inputs must be a tensor of [batch, time, features]")
    (width,) = build.fixed(query.shape[1:])
    # The node divides its scores by the root of the width, and this layer does not.
    scale = width**0.5 * (array(layer.scale).item() if layer.use_scale else 1)
    allowed = [one for one in (mask[0], mask[1] and build.permute(graph, mask[1], [1, 0])) if one]
    flags = [build.merge(graph, "Multiply", allowed)] if allowed else []
    y = graph.add(
        "Attention",
        [build.rescale(graph, query, scale), key, value, *flags],
        (query.shape[0], value.shape[1]),
        heads=1,
        causal=bool(use_causal_mask),
        blind_gives_zero=True,
    )
    y.mask = mask[0] if layer.supports_masking else None
    return y

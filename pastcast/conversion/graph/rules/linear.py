"""Layers that multiply by a matrix, or look a row up in one."""

from typing import Any

import numpy as np
from keras import layers, ops
from numpy.typing import NDArray
from scipy.linalg import block_diag

from pastcast.conversion.graph import build, masks
from pastcast.conversion.graph.registry import rule
from pastcast.conversion.graph.rules.activations import activate, stock_name
from pastcast.conversion.graph.rules.shaping import time_first
from pastcast.formats.network import Graph, Value

CONVOLUTION = "filters kernel_size strides padding data_format dilation_rate activation use_bias"


def array(weight: Any) -> NDArray[np.float32]:
    return np.asarray(ops.convert_to_numpy(weight), np.float32)


def project(graph: Graph, x: Value, *, kernel: Any, bias: Any, activation: str = "linear") -> Value:
    """A Dense node. The kernel is [features, units], and the bias [units] or None."""
    units = kernel.shape[-1]
    weights = {"kernel": kernel, "bias": np.zeros(units) if bias is None else array(bias).ravel()}
    shape = build.resized(x.shape, -1, units)
    return graph.add("Dense", [x], shape, weights=weights, units=units, activation=activation)


@rule(layers.Dense, settings="units activation use_bias")
def dense(graph: Graph, layer: Any, x: Value) -> Value:
    fused = stock_name(layer.activation)
    y = project(graph, x, kernel=array(layer.kernel), bias=layer.bias, activation=fused or "linear")
    return y if fused else activate(graph, y, layer.activation)


@rule(layers.Conv1D, settings=f"{CONVOLUTION} groups")
def convolution(graph: Graph, layer: Any, x: Value) -> Value:
    taps = [block_diag(*np.split(tap, layer.groups, axis=1)) for tap in array(layer.kernel)]
    return _convolve(graph, layer, x, kernel=np.stack(taps))


@rule(layers.DepthwiseConv1D, settings=f"{CONVOLUTION} depth_multiplier")
def depthwise_convolution(graph: Graph, layer: Any, x: Value) -> Value:
    taps = [block_diag(*tap) for tap in array(layer.kernel)]
    return _convolve(graph, layer, x, kernel=np.stack(taps))


@rule(layers.SeparableConv1D, settings=f"{CONVOLUTION} depth_multiplier")
def separable_convolution(graph: Graph, layer: Any, x: Value) -> Value:
    taps = [block_diag(*tap) for tap in array(layer.depthwise_kernel)]
    return _convolve(graph, layer, x, kernel=np.stack(taps) @ array(layer.pointwise_kernel))


def _convolve(graph: Graph, layer: Any, x: Value, *, kernel: NDArray[np.float32]) -> Value:
    """The kernel is [taps, channels, filters]."""
    taps, _, filters = kernel.shape
    (stride,), (dilation,) = layer.strides, layer.dilation_rate
    reach = dilation * (taps - 1)
    x = time_first(graph, layer, x)
    if layer.padding == "causal":
        x = build.pad(graph, x, 0, reach, 0)
    padding = "same" if layer.padding == "same" else "valid"
    steps = x.shape[0]
    if steps is not None:
        steps = len(range(0, steps if padding == "same" else steps - reach, stride))
    # Softmax takes the last axis, which is time where the channels come first.
    fused = stock_name(layer.activation) if layer.data_format == "channels_last" else None
    y = graph.add(
        "Conv1D",
        [x],
        (steps, filters),
        weights={
            "kernel": kernel,
            "bias": array(layer.bias) if layer.use_bias else np.zeros(filters),
        },
        filters=filters,
        kernel_size=[taps],
        strides=[stride],
        dilation_rate=[dilation],
        padding=padding,
        activation=fused or "linear",
    )
    return y if fused else activate(graph, time_first(graph, layer, y), layer.activation)


@rule(layers.Embedding, settings="input_dim output_dim mask_zero")
def embedding(graph: Graph, layer: Any, x: Value) -> Value:
    y = graph.add(
        "Embedding",
        [x],
        (*x.shape, layer.output_dim),
        weights={"embeddings": array(layer.embeddings)},
        input_dim=layer.input_dim,
        output_dim=layer.output_dim,
    )
    if layer.mask_zero:
        y.mask = masks.entries_other_than(graph, x, 0)
    return y

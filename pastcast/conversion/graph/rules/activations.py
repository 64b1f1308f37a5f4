"""Activations, as functions and as layers."""

from typing import Any

import keras
from keras import layers

from pastcast.conversion.graph import build
from pastcast.conversion.graph.registry import apply, rule
from pastcast.formats.network import Graph, Unsupported, Value

SAME_NAME = (
    "elu gelu linear log_softmax mish relu relu6 selu sigmoid softmax softplus softsign tanh"
)
# TensorFlow.js has a hard_sigmoid too, but with the slope of Keras 2.
STOCK = {name: name for name in SAME_NAME.split()} | {"silu": "swish", "celu": "elu"}


def name_of(activation: Any) -> str | None:
    """The name of one of Keras's own functions. A user's function of that name has none."""
    name = getattr(activation, "__name__", "")
    return name if getattr(keras.activations, name, None) is activation else None


def stock_name(activation: Any) -> str | None:
    return STOCK.get(name_of(activation) or "")


def activate(graph: Graph, x: Value, activation: Any) -> Value:
    def stock(x: Value, name: str) -> Value:
        return graph.add("Activation", [x], x.shape, activation=name)

    if isinstance(activation, keras.Layer):
        if not activation.built:  # so a file's weights for it were not loaded
            raise Unsupported("its activation has weights, and must be a layer of its own")
        result: Value = apply(graph, activation, x)
        return result
    match name_of(activation):
        case "linear":
            return x
        case name if name in STOCK:
            return stock(x, STOCK[name])
        case "leaky_relu":
            return graph.add("LeakyReLU", [x], x.shape, alpha=0.2)
        case "hard_sigmoid":
            return build.rescale(graph, stock(build.rescale(graph, x, 1, 3), "relu6"), 1 / 6)
        case "hard_silu":
            gate = activate(graph, x, keras.activations.hard_sigmoid)
            return build.merge(graph, "Multiply", [x, gate])
        case "hard_tanh":
            return build.rescale(graph, stock(build.rescale(graph, x, 3, 3), "relu6"), 1 / 3, -1)
        case "log_sigmoid":
            return build.rescale(graph, stock(build.rescale(graph, x, -1), "softplus"), -1)
        case "exponential":
            return graph.add("Elementwise", [x], x.shape, operation="exp")
    raise Unsupported(f"its activation {getattr(activation, '__name__', '')!r} is not supported")


@rule(layers.Activation, settings="activation")
def activation(graph: Graph, layer: Any, x: Value) -> Value:
    return activate(graph, x, layer.activation)


@rule(layers.ReLU, settings="max_value negative_slope threshold")
def relu(graph: Graph, layer: Any, x: Value) -> Value:
    if layer.negative_slope:
        if layer.threshold or layer.max_value is not None:
            raise Unsupported("negative_slope is not supported beside threshold or max_value")
        return leaky_relu(graph, layer, x)
    if layer.threshold:
        x = graph.add("ThresholdedReLU", [x], x.shape, theta=float(layer.threshold))
    limit = None if layer.max_value is None else float(layer.max_value)
    return graph.add("ReLU", [x], x.shape, max_value=limit)


@rule(layers.LeakyReLU, settings="negative_slope")
def leaky_relu(graph: Graph, layer: Any, x: Value) -> Value:
    return graph.add("LeakyReLU", [x], x.shape, alpha=float(layer.negative_slope))


def _scale_negatives(graph: Graph, x: Value, negatives: Value, scale: Any) -> Value:
    """relu(x) - scale * negatives"""
    positives = activate(graph, x, keras.activations.relu)
    return build.merge(graph, "Add", [positives, build.affine(graph, negatives, scale=-scale)])


@rule(layers.PReLU, settings="shared_axes")
def prelu(graph: Graph, layer: Any, x: Value) -> Value:
    negatives = activate(graph, build.rescale(graph, x, -1), keras.activations.relu)
    return _scale_negatives(graph, x, negatives, layer.alpha.numpy())


@rule(layers.ELU, settings="alpha")
def elu(graph: Graph, layer: Any, x: Value) -> Value:
    plain = activate(graph, x, keras.activations.elu)
    if layer.alpha == 1:
        return plain
    negatives = activate(graph, build.rescale(graph, plain, -1), keras.activations.relu)
    return _scale_negatives(graph, x, negatives, layer.alpha)


@rule(layers.Softmax, settings="axis")
def softmax(graph: Graph, layer: Any, x: Value) -> Value:
    return build.along(
        graph, x, layer.axis, lambda y: activate(graph, y, keras.activations.softmax)
    )

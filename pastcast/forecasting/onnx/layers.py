"""ONNX operators for each kind of node."""

import functools
import math
from typing import Any

import numpy as np

from pastcast.forecasting.onnx.activations import activate
from pastcast.forecasting.onnx.builder import Builder
from pastcast.forecasting.onnx.messages import TYPES
from pastcast.forecasting.onnx.recurrent import bidirectional, recurrent
from pastcast.formats.network import Node

MERGES = {"Add": "Add", "Maximum": "Max", "Minimum": "Min", "Multiply": "Mul"}
GLOBAL_POOLS = {"GlobalAveragePooling1D": "ReduceMean", "GlobalMaxPooling1D": "ReduceMax"}
SLIDING = {"Conv1D": "Conv", "MaxPooling1D": "MaxPool", "AveragePooling1D": "AveragePool"}


def emit(onnx: Builder, node: Node, inputs: list[str]) -> list[str]:
    """The node's outputs. A recurrent node always gives its final states after them."""
    if not node.each_step:
        return _emit(onnx, node, inputs)
    (x,) = inputs
    folded = onnx.op("Reshape", x, onnx.op("Concat", [-1], onnx.op("Shape", x, start=2), axis=0))
    y = _emit(onnx, node, [folded])[0]
    shape = onnx.op("Concat", onnx.op("Shape", x, end=2), onnx.op("Shape", y, start=1), axis=0)
    return [onnx.op("Reshape", y, shape)]


def _emit(onnx: Builder, node: Node, inputs: list[str]) -> list[str]:
    if node.kind == "Recurrent":
        return recurrent(onnx, node.config, node.weights, *inputs)
    return [_combine(onnx, node, inputs) if inputs[1:] else _transform(onnx, node, inputs[0])]


def _combine(onnx: Builder, node: Node, inputs: list[str]) -> str:
    match node.kind:
        case "Attention":
            return _attention(onnx, node, *inputs)
        case "Average":
            return onnx.op("Div", onnx.op("Sum", *inputs), float(len(inputs)))
        case "Concatenate":
            return onnx.op("Concat", *inputs, axis=node.config["axis"])
        case "Dot":
            return onnx.op("MatMul", inputs[0], onnx.op("Transpose", inputs[1], perm=[0, 2, 1]))
    return functools.reduce(functools.partial(onnx.op, MERGES[node.kind]), inputs)


def _transform(onnx: Builder, node: Node, x: str) -> str:
    config, weights = node.config, node.weights
    match node.kind:
        case "Activation":
            return activate(onnx, x, config["activation"])
        case "BatchNormalization":  # Written with a variance of 1.
            scaled = onnx.op("Mul", onnx.op("Sub", x, weights["moving_mean"]), weights["gamma"])
            return onnx.op("Add", scaled, weights["beta"])
        case "Bidirectional":
            return bidirectional(onnx, config, weights, x)
        case "Cropping2D" | "ZeroPadding2D":
            edges = config["padding"] if "padding" in config else np.negative(config["cropping"])
            axes = [[0, 0], *edges]
            axes.insert(1 if config["data_format"] == "channels_first" else 3, [0, 0])
            return onnx.op("Pad", x, np.transpose(axes).ravel())
        case "Dense":
            y = onnx.op("Add", onnx.op("MatMul", x, weights["kernel"]), weights["bias"])
            return activate(onnx, y, config["activation"])
        case "Elementwise":
            return onnx.op(config["operation"].capitalize(), x)
        case "Embedding":
            return onnx.op("Gather", weights["embeddings"], onnx.op("Cast", x, to=TYPES["int64"]))
        case "LayerNormalization":
            scaling = weights["gamma"], weights["beta"]
            return onnx.op("LayerNormalization", x, *scaling, epsilon=config["epsilon"])
        case "LeakyReLU":
            return onnx.op("LeakyRelu", x, alpha=config["alpha"])
        case "Mask":
            differs = onnx.op("Not", onnx.op("Equal", x, config["mask_value"]))
            return onnx.op("ReduceMax", onnx.op("Cast", differs, to=TYPES["float32"]), axes=[-1])
        case "Permute":
            return onnx.op("Transpose", x, perm=[0, *config["dims"]])
        case "ReLU":
            limit = config["max_value"]
            return onnx.op("Relu", x) if limit is None else onnx.op("Clip", x, 0.0, limit)
        case "RepeatVector":
            return onnx.op("Tile", onnx.op("Unsqueeze", x, [1]), [1, config["n"], 1])
        case "Rescaling":
            return onnx.op("Add", onnx.op("Mul", x, config["scale"]), config["offset"])
        case "Reshape":
            return onnx.op("Reshape", x, [0, *config["target_shape"]])
        case "ThresholdedReLU":
            return onnx.op("ThresholdedRelu", x, alpha=config["theta"])
        case kind if kind in GLOBAL_POOLS:
            return onnx.op(GLOBAL_POOLS[kind], x, axes=[1], keepdims=0)
    return _slide(onnx, node, x)


def _slide(onnx: Builder, node: Node, x: str) -> str:
    """A convolution or a pool, for which ONNX wants the channels first."""
    config, weights = node.config, node.weights
    window = config.get("kernel_size") or config["pool_size"]
    attributes = {"kernel_shape": window, "strides": config["strides"], **_padding(node, window[0])}
    inputs: list[Any] = [onnx.op("Transpose", x, perm=[0, 2, 1])]
    if weights:
        inputs += [weights["kernel"].transpose(2, 1, 0), weights["bias"]]
        attributes["dilations"] = config["dilation_rate"]
    y = onnx.op("Transpose", onnx.op(SLIDING[node.kind], *inputs, **attributes), perm=[0, 2, 1])
    return activate(onnx, y, config.get("activation", "linear"))


def _padding(node: Node, window: int) -> dict[str, Any]:
    """Spelled out where it can be, since ONNX Runtime's own rule rejects a dilation."""
    (stride,), (dilation,) = node.config["strides"], node.config.get("dilation_rate", [1])
    steps = node.inputs[0].shape[-2]
    if node.config["padding"] == "valid":
        return {}
    if steps is None and stride > 1:
        return {"auto_pad": "SAME_UPPER"}
    total = max(0, dilation * (window - 1) - ((steps or 1) - 1) % stride)
    return {"pads": [total // 2, total - total // 2]}


def _attention(onnx: Builder, node: Node, query: str, key: str, value: str, *flags: str) -> str:
    heads = node.config["heads"]
    width = (node.inputs[0].shape[-1] or 0) // heads

    def by_head(x: str, order: list[int]) -> str:
        return onnx.op("Transpose", onnx.op("Reshape", x, [0, 0, heads, -1]), perm=order)

    scores = onnx.op("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
    scores = onnx.op("Div", scores, math.sqrt(width))
    allowed = onnx.op("Expand", 1.0, onnx.op("Shape", scores, start=2))
    if node.config["causal"]:
        allowed = onnx.op("Trilu", allowed, upper=0)
    for flag in flags:
        allowed = onnx.op("Mul", allowed, onnx.op("Unsqueeze", flag, [1]))
    allowed = onnx.op("Cast", allowed, to=TYPES["bool"])
    shares = onnx.op("Softmax", onnx.op("Where", allowed, scores, -1e30))
    if node.config["blind_gives_zero"]:
        shares = onnx.op("Where", allowed, shares, 0.0)
    attended = onnx.op("MatMul", shares, by_head(value, [0, 2, 1, 3]))
    return onnx.op("Reshape", onnx.op("Transpose", attended, perm=[0, 2, 1, 3]), [0, 0, -1])

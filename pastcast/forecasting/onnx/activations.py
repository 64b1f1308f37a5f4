"""Activations by their names in TensorFlow.js."""

import math

from pastcast.forecasting.onnx.builder import Builder

DIRECT = {
    "elu": "Elu",
    "linear": "Identity",
    "log_softmax": "LogSoftmax",
    "relu": "Relu",
    "selu": "Selu",
    "sigmoid": "Sigmoid",
    "softmax": "Softmax",
    "softplus": "Softplus",
    "softsign": "Softsign",
    "tanh": "Tanh",
}


def activate(onnx: Builder, x: str, name: str) -> str:
    match name:
        case "gelu":
            erf = onnx.op("Erf", onnx.op("Div", x, math.sqrt(2)))
            return onnx.op("Mul", onnx.op("Mul", x, onnx.op("Add", erf, 1.0)), 0.5)
        case "keras3_hard_sigmoid":
            return onnx.op("HardSigmoid", x, alpha=1 / 6, beta=0.5)
        case "mish":
            return onnx.op("Mul", x, onnx.op("Tanh", onnx.op("Softplus", x)))
        case "relu6":
            return onnx.op("Clip", x, 0.0, 6.0)
        case "swish":
            return onnx.op("Mul", x, onnx.op("Sigmoid", x))
    return onnx.op(DIRECT[name], x)

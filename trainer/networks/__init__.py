"""The kinds of network. A kind is one function, its settings, and one entry in `KINDS`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import keras

from pastcast.config.models import NetworkConfig, kind_of
from pastcast.decoding import STATISTICS
from pastcast.formats.manifest import LayerSummary
from pastcast.trainer.networks import architectures
from pastcast.trainer.networks.custom import custom
from pastcast.trainer.networks.shape import Shape

# Where a fit takes its loss: at the end of a window, at every row of a chunk, at every patch of
# a window, or at every row of a sequence.
Training = Literal["window", "chunk", "patches", "sequence"]


@dataclass(frozen=True)
class Kind:
    build: Callable[[Shape, Any], keras.Model]
    training: Training


KINDS = {
    "stacked-lstm": Kind(architectures.stacked_lstm, "chunk"),
    "cnn-bilstm": Kind(architectures.cnn_bilstm, "window"),
    "stateful-gru": Kind(architectures.stateful_gru, "sequence"),
    "transformer": Kind(architectures.transformer, "patches"),
    "mlp": Kind(architectures.mlp, "window"),
    "custom": Kind(custom, "window"),
}


def training_of(config: NetworkConfig) -> Training:
    return "chunk" if getattr(config, "causal", False) else _kind(config).training


def build(shape: Shape, config: NetworkConfig) -> keras.Model:
    return _kind(config).build(shape, config)


def build_for_export(shape: Shape, config: NetworkConfig) -> keras.Model:
    """From one window to [step, target, statistic]."""
    model = build(
        replace(shape, window=None) if training_of(config) == "sequence" else shape, config
    )
    shaped = keras.layers.Reshape((shape.horizon, shape.targets, STATISTICS), name="forecast")
    return keras.Model(model.inputs[0], shaped(model.outputs[0]), name="forecaster")


def summarise(model: keras.Model) -> list[LayerSummary]:
    return [
        LayerSummary(
            name=layer.name,
            kind=type(layer).__name__,
            output_shape=list(keras.tree.flatten(layer.output)[0].shape[1:]),
            parameters=layer.count_params(),
        )
        for layer in model.layers
    ]


def _kind(config: NetworkConfig) -> Kind:
    return KINDS[kind_of(config) or config.kind]

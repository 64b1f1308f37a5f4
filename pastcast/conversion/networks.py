"""A Keras model as a network that runs without Keras, and back."""

from pathlib import Path
from typing import Any

import keras

from pastcast.conversion.graph import to_graph
from pastcast.conversion.keras_internals import layer_sources, load_keras
from pastcast.errors import reading_stored
from pastcast.forecasting.network import Network
from pastcast.formats.files import TRAIN_AGAIN
from pastcast.formats.manifest import LayerSummary


def to_network(model: keras.Model) -> Network:
    """With the weights that the model has now."""
    return Network(to_graph(model), trained=model)


def keras_model(trained: Any) -> keras.Model:
    """From a network's `trained`."""
    if not isinstance(trained, Path):
        return trained
    with reading_stored(trained, fix=TRAIN_AGAIN):
        return load_keras(trained)


def summarise(model: keras.Model) -> list[LayerSummary]:
    sources = layer_sources(model)
    return [
        LayerSummary(
            name=layer.name,
            kind=type(layer).__name__,
            output_shape=list(keras.tree.flatten(layer.output)[0].shape[1:]),
            parameters=layer.count_params(),
            sources=sources.get(layer.name, []),
        )
        for layer in model.layers
    ]

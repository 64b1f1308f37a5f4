"""Every use of what Keras keeps private. pyproject.toml admits only the Keras that is tested."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import keras
from keras.src.activations.activations import ReLU as ReluOperation
from keras.src.models import Functional
from keras.src.ops import nn as nn_operations
from keras.src.ops import numpy as numpy_operations
from keras.src.random import seed_generator
from keras.src.saving import serialization_lib

# `keras.Model(inputs, outputs)` gives a Functional, and `keras.ops` leaves operations in it.
__all__ = ["Functional", "ReluOperation", "nn_operations", "numpy_operations"]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Makes a fit repeatable, whatever else runs in its process."""
    keras.utils.set_random_seed(seed)
    # Keras seeds each initialiser and dropout from Python's shared generator. Any other thread
    # that draws from it, as a Dask worker's does, would change them, so Keras gets its own.
    seed_generator.python_random = random.Random(seed)
    try:
        yield
    finally:
        seed_generator.python_random = random


def load_keras(path: Path, **options: Any) -> Any:
    """While it loads, a Bidirectional copies its layer, and Keras notes the parts by their `id`.
    Once those are freed, a later layer may get one's address, and be replaced by that part.
    """
    with patch.object(serialization_lib, "record_object_after_serialization", lambda *_: None):
        return keras.saving.load_model(path, compile=False, safe_mode=True, **options)


def functional_of(sequential: keras.Sequential) -> Any:
    """None until the shape of its input is known."""
    return sequential._functional


def nested_layers(model: keras.Model) -> list[Any]:
    """The model, and every layer at any depth in it."""
    return list(model._flatten_layers())


def calls_in_order(functional: Any) -> list[Any]:
    """Each call of a layer or an operation, in the order in which Keras runs them."""
    by_depth = functional._nodes_by_depth
    return [call for depth in sorted(by_depth, reverse=True) for call in by_depth[depth]]


def layer_sources(model: keras.Model) -> dict[str, list[str]]:
    """By layer, the layers that feed it, directly or through operations that are no layers."""
    functional = functional_of(model) if isinstance(model, keras.Sequential) else model
    sources: dict[str, list[str]] = {}
    for call in calls_in_order(functional) if isinstance(functional, Functional) else []:
        names = sources.setdefault(call.operation.name, [])
        for feeder in map(producer, call.input_tensors):
            behind = [feeder.name] if isinstance(feeder, keras.Layer) else sources[feeder.name]
            names += [name for name in behind if name not in names]
    return sources


def producer(tensor: keras.KerasTensor) -> Any:
    """The layer or operation that gave the tensor."""
    return tensor._keras_history.operation


def producer_arguments(tensor: keras.KerasTensor) -> Any:
    """The positional arguments of the call that gave the tensor."""
    return producer(tensor)._inbound_nodes[tensor._keras_history.node_index].arguments.args

"""Turns a Keras model into a flat graph of layers that give the same numbers, or refuses it."""

from typing import Any

import keras
import numpy as np

from pastcast.conversion.graph import rules  # noqa: F401 (importing fills the registry)
from pastcast.conversion.graph.registry import check_layer
from pastcast.conversion.graph.walk import functional
from pastcast.conversion.keras_internals import Functional, functional_of, producer
from pastcast.errors import UserError
from pastcast.formats.network import Graph, Unsupported, Value, unused_name

INPUT_TYPES = ("float32", "float64", "int32", "int64", "int16", "int8", "uint8", "bool")


def to_graph(model: keras.Model) -> Graph:
    """Raises UserError with the name of the first layer that cannot be converted, and why."""
    network = as_functional(model)
    graph = Graph()
    try:
        check_layer(model)
        graph.inputs = [_add_input(graph, tensor) for tensor in network.inputs]
    except Unsupported as reason:
        raise UserError(f"Model {model.name!r} cannot be converted: {reason}.") from None
    results = keras.tree.flatten(functional(graph, network, graph.inputs))
    results = [graph.copy(value) if not value.node.inputs else value for value in results]
    for tensor, value in zip(network.outputs, graph.distinct(results), strict=True):
        taken = [*graph.outputs, *(value.node.name for value in graph.inputs)]
        graph.outputs[unused_name(producer(tensor).name, taken)] = value
    graph.prune()
    for node in graph.nodes:
        if any(np.isnan(array).any() for array in node.weights.values()):
            raise UserError(f"Layer {node.name!r} has NaN among its weights. Train it again.")
    return graph


def as_functional(model: keras.Model) -> Any:
    network = functional_of(model) if type(model) is keras.Sequential else model
    if type(network) is not Functional:
        raise UserError(
            f"Model {model.name!r} cannot be converted: it must be Sequential or Functional, "
            "not a subclass, and start with keras.Input."
        )
    return network


def _add_input(graph: Graph, tensor: Any) -> Value:
    graph.scope = producer(tensor).name
    if tensor.dtype not in INPUT_TYPES or tensor.sparse or tensor.ragged or tensor.ndim < 2:
        raise Unsupported(f"its input {graph.scope!r} is not a dense array of numbers per sample")
    return graph.add("InputLayer", [], tensor.shape[1:], dtype=tensor.dtype, batch=tensor.shape[0])

"""Follows a Keras model call by call, in the order in which Keras runs it."""

from functools import partial
from typing import Any

import keras

from pastcast.conversion.graph import masks
from pastcast.conversion.graph.registry import apply, rule
from pastcast.conversion.keras_internals import Functional, calls_in_order, functional_of, producer
from pastcast.errors import UserError
from pastcast.formats.network import Graph, Unsupported, Value


def refusal(name: str, kind: str, reason: object) -> UserError:
    return UserError(
        f"Layer {name!r} ({kind}) cannot be converted: {reason}. "
        "Replace it with layers from the table in docs/converting.md."
    )


@rule(keras.Sequential)
def sequential(graph: Graph, model: Any, x: Any, *, mask: Any = None) -> Any:
    if (network := functional_of(model)) is not None:
        return functional(graph, network, x, mask=mask)
    raise Unsupported("the shape of its input is not known. Start it with keras.Input")


@rule(Functional)
def functional(graph: Graph, model: Any, x: Any, *, mask: Any = None) -> Any:
    inputs = keras.tree.flatten(x)
    if isinstance(x, dict) and not isinstance(model.input, dict):
        inputs = [x[tensor.name] for tensor in model.inputs]
    for value, given in zip(inputs, keras.tree.flatten(mask), strict=False):
        value.mask = given or value.mask
    values = {id(tensor): value for tensor, value in zip(model.inputs, inputs, strict=True)}
    for call in calls_in_order(model):
        if not call.is_input and not _makes_flags(call):
            results = keras.tree.flatten(_convert_call(graph, call, values))
            values.update(zip(map(id, call.outputs), results, strict=True))
    return keras.tree.map_structure(partial(_value_of, values), model.output)


def _makes_flags(call: Any) -> bool:
    """Such a call is read only if a layer takes its result as a mask."""
    return not isinstance(call.operation, keras.Layer) and call.outputs[0].dtype == "bool"


def _value_of(values: dict[int, Value], tensor: Any) -> Value:
    if id(tensor) not in values:
        operation = producer(tensor)
        raise refusal(operation.name, type(operation).__name__, "this operation is not supported")
    return values[id(tensor)]


def _convert_call(graph: Graph, call: Any, values: dict[int, Value]) -> Any:
    layer = call.operation
    value_of = partial(_value_of, values)

    def fill(argument: Any, *, as_mask: bool = False) -> Any:
        if isinstance(argument, keras.KerasTensor):
            return masks.recorded(graph, argument, value_of) if as_mask else value_of(argument)
        if isinstance(argument, dict):
            return {name: fill(one, as_mask=as_mask) for name, one in argument.items()}
        if isinstance(argument, list | tuple):
            return [fill(one, as_mask=as_mask) for one in argument]
        return argument

    try:
        graph.scope = f"{layer.name}_mask"
        kwargs = {
            name: fill(argument, as_mask=name in ("mask", "query_mask", "value_mask", "key_mask"))
            for name, argument in call.arguments.kwargs.items()
        }
        graph.scope = layer.name
        return apply(graph, layer, *fill(call.arguments.args), **kwargs)
    except Unsupported as reason:
        raise refusal(layer.name, type(layer).__name__, reason) from None

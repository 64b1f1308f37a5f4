"""LSTM, GRU, SimpleRNN and Bidirectional."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import layers

from pastcast.conversion.graph import build
from pastcast.conversion.graph.registry import check_layer, rule
from pastcast.conversion.graph.rules.activations import STOCK, name_of
from pastcast.conversion.graph.rules.linear import array
from pastcast.formats.network import Graph, Unsupported, Value, is_stock

# Those in site/runtime/plain.ts.
ACTIVATIONS = "elu hard_sigmoid linear relu relu6 selu sigmoid silu softplus softsign tanh".split()  # noqa: SIM905
SETTINGS = """units activation recurrent_activation use_bias unit_forget_bias recurrent_dropout
    return_sequences return_state go_backwards stateful unroll zero_output_for_mask reset_after
    use_cudnn implementation"""
MERGE_MODES = {"sum": "Add", "mul": "Multiply", "ave": "Average"}


def _activation(function: Any) -> str:
    name = name_of(function)
    if name is None or name not in ACTIVATIONS:
        raise Unsupported(f"its activation must be one of {', '.join(ACTIVATIONS)}")
    return STOCK.get(name, f"keras3_{name}")


def _config(layer: Any) -> dict[str, Any]:
    return {
        "cell": type(layer).__name__,
        "units": layer.cell.units,
        "activation": _activation(layer.cell.activation),
        "recurrent_activation": _activation(
            getattr(layer.cell, "recurrent_activation", keras.activations.sigmoid)
        ),
        "reset_after": bool(getattr(layer.cell, "reset_after", False)),
        "go_backwards": bool(layer.go_backwards),
        "return_sequences": bool(layer.return_sequences),
        "return_state": bool(layer.return_state),
        "stateful": bool(layer.stateful),
        "masked": False,
        "zero_output_for_mask": False,
        "keep_order": False,
    }


def _weights(layer: Any) -> dict[str, Any]:
    cell = layer.cell
    width = cell.kernel.shape[1]
    no_bias = np.zeros((2, width) if getattr(cell, "reset_after", False) else width)
    return {
        "kernel": array(cell.kernel),
        "recurrent_kernel": array(cell.recurrent_kernel),
        "bias": array(cell.bias) if cell.use_bias else no_bias,
    }


@rule(layers.LSTM, layers.GRU, layers.SimpleRNN, settings=SETTINGS)
def recurrent(
    graph: Graph,
    layer: Any,
    x: Value,
    *,
    initial_state: Value | Sequence[Value] = (),
    mask: Value | None = None,
    keep_order: bool = False,
) -> list[Value]:
    """With `keep_order`, a layer that runs backwards puts each output at its input's step."""
    states = keras.tree.flatten(initial_state)
    if not all(isinstance(state, Value) for state in states):
        raise Unsupported("its initial_state is a constant")
    if mask is not None and not isinstance(mask, Value):
        raise Unsupported("its mask is not one tensor")
    if layer.stateful and (states or layer.return_state or layer.path in graph.stateful_layers):
        raise Unsupported("a stateful layer may be called once, and neither take nor return state")
    if layer.stateful:
        graph.stateful_layers.append(layer.path)
    config = _config(layer) | {
        "masked": mask is not None,
        "zero_output_for_mask": mask is not None and bool(layer.zero_output_for_mask),
        "keep_order": keep_order and layer.return_sequences,
    }
    row = (layer.cell.units,)
    shapes = [(x.shape[0], *row) if layer.return_sequences else row]
    if layer.return_state:
        shapes += [row] * len(layer.state_size)
    inputs = [x, *states, *([mask] if mask else [])]
    y = graph.add("Recurrent", inputs, *shapes, weights=_weights(layer), **config)
    # Whether a recurrent layer hands its mask on depends on the version of Keras.
    if layer.return_sequences and layer.supports_masking:
        y.mask = mask or x.mask
    return [y, *(Value(y.node, index) for index in range(1, len(shapes)))]


@rule(layers.Bidirectional, settings="layer backward_layer merge_mode")
def bidirectional(
    graph: Graph,
    layer: Any,
    x: Value,
    *,
    initial_state: Sequence[Value] = (),
    mask: Value | None = None,
) -> list[Value]:
    forward, backward = layer.forward_layer, layer.backward_layer
    if any(check_layer(half).convert is not recurrent for half in (forward, backward)):
        raise Unsupported("it must wrap an LSTM, a GRU or a SimpleRNN")
    if forward.go_backwards:
        raise Unsupported("the layer that it wraps has go_backwards=True")
    if not initial_state and mask is None and _fits_stock_wrapper(layer):
        return [_stock_wrapper(graph, layer, x)]
    middle = len(initial_state) // 2
    there, *first = recurrent(graph, forward, x, initial_state=initial_state[:middle], mask=mask)
    back, *second = recurrent(
        graph, backward, x, initial_state=initial_state[middle:], mask=mask, keep_order=True
    )
    if layer.merge_mode is None:
        outputs = [there, back.unmasked()]
    elif layer.merge_mode == "concat":
        outputs = [build.concatenate(graph, [there, back], -1)]
    else:
        outputs = [build.merge(graph, MERGE_MODES[layer.merge_mode], [there, back])]
    if layer.return_sequences and layer.supports_masking:
        for output in outputs:
            output.mask = mask or x.mask
    return [*outputs, *first, *second]


def _fits_stock_wrapper(layer: Any) -> bool:
    config = _config(layer.forward_layer)
    mirrored = _config(layer.backward_layer) == config | {"go_backwards": True}
    one_output = layer.merge_mode is not None and not layer.return_state
    return is_stock(config) and mirrored and one_output and not layer.stateful


def _stock_wrapper(graph: Graph, layer: Any, x: Value) -> Value:
    weights = {
        f"{direction}/{name}": weight
        for direction in ("forward", "backward")
        for name, weight in _weights(getattr(layer, f"{direction}_layer")).items()
    }
    config = _config(layer.forward_layer)
    row = (config["units"] * (2 if layer.merge_mode == "concat" else 1),)
    shape = (x.shape[0], *row) if layer.return_sequences else row
    return graph.add(
        "Bidirectional", [x], shape, weights=weights, layer=config, merge_mode=layer.merge_mode
    )

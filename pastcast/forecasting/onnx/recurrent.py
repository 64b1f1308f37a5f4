"""Recurrent layers: ONNX's fused LSTM and GRU where they fit, and otherwise a Scan."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pastcast.forecasting.onnx import messages
from pastcast.forecasting.onnx.activations import activate
from pastcast.forecasting.onnx.builder import Builder
from pastcast.forecasting.onnx.messages import TYPES

Settings = Mapping[str, Any]

# Where each of ONNX's gates lies among those of Keras.
GATE_ORDER = {"LSTM": [0, 3, 1, 2], "GRU": [0, 1, 2]}
MERGES = {"sum": "Sum", "ave": "Mean", "mul": "Mul"}


def state_names(config: Settings) -> str:
    return "hc" if config["cell"] == "LSTM" else "h"


def recurrent(onnx: Builder, config: Settings, weights: Settings, *inputs: str) -> list[str]:
    """Takes the sequence, any initial states and any mask. Gives the output and final states."""
    x, *states = inputs
    mask = states.pop() if config["masked"] else None
    shape = onnx.op("Concat", onnx.op("Shape", x, end=1), [config["units"]], axis=0)
    zeros = onnx.op("ConstantOfShape", shape)
    states = states or [zeros] * len(state_names(config))
    usual = (config["activation"], config["recurrent_activation"]) == ("tanh", "sigmoid")
    if usual and mask is None and config["cell"] in GATE_ORDER:
        sequence, *finals = _fused(onnx, config, weights, x, states)
    else:
        sequence, *finals = _scan(onnx, config, weights, x, states, mask, zeros)
    if config["go_backwards"] and not config["keep_order"]:
        sequence = onnx.op("Slice", sequence, [-1], [np.iinfo(np.int64).min], [1], [-1])
    output = sequence if config["return_sequences"] else onnx.op("Gather", sequence, -1, axis=1)
    return [output, *finals]


def bidirectional(onnx: Builder, config: Settings, weights: Settings, x: str) -> str:
    halves = []
    for direction in ("forward/", "backward/"):
        half_weights = {name.removeprefix(direction): array for name, array in weights.items()}
        half = dict(config["layer"])
        if direction == "backward/":
            half |= {"go_backwards": True, "keep_order": half["return_sequences"]}
        halves.append(recurrent(onnx, half, half_weights, x)[0])
    if config["merge_mode"] == "concat":
        return onnx.op("Concat", *halves, axis=-1)
    return onnx.op(MERGES[config["merge_mode"]], *halves)


def _fused(
    onnx: Builder, config: Settings, weights: Settings, x: str, states: Sequence[str]
) -> list[str]:
    def reordered(array: Any) -> Any:
        gates = np.split(array, len(GATE_ORDER[config["cell"]]), axis=-1)
        return np.concatenate([gates[gate] for gate in GATE_ORDER[config["cell"]]], axis=-1)

    bias = reordered(weights["bias"])
    sequence, *finals = onnx.ops(
        config["cell"],
        1 + len(states),
        onnx.op("Transpose", x, perm=[1, 0, 2]),
        reordered(weights["kernel"]).T[None],
        reordered(weights["recurrent_kernel"]).T[None],
        (bias if config["reset_after"] else np.stack([bias, np.zeros_like(bias)])).reshape(1, -1),
        "",
        *(onnx.op("Unsqueeze", state, [0]) for state in states),
        hidden_size=config["units"],
        direction="reverse" if config["go_backwards"] else "forward",
        **({"linear_before_reset": 1} if config["reset_after"] else {}),
    )
    sequence = onnx.op("Transpose", onnx.op("Squeeze", sequence, [1]), perm=[1, 0, 2])
    return [sequence, *(onnx.op("Squeeze", final, [0]) for final in finals)]


def _scan(
    onnx: Builder,
    config: Settings,
    weights: Settings,
    x: str,
    states: Sequence[str],
    mask: str | None,
    zeros: str,
) -> list[str]:
    bias = weights["bias"][0] if config["reset_after"] else weights["bias"]
    scanned = [onnx.op("Add", onnx.op("MatMul", x, weights["kernel"]), bias)]
    scanned += [mask] if mask else []
    body = onnx.inner()
    # Beside its state the loop carries its last output, which a masked step repeats.
    last_output, *before = (body.name("carried") for _ in range(1 + len(states)))
    rows = [body.name("row") for _ in scanned]
    after = _step(body, config, weights, rows[0], before)
    output = after[0]
    if mask:
        kept = body.op("Cast", rows[1], to=TYPES["bool"])
        output = body.op(
            "Where", kept, output, 0.0 if config["zero_output_for_mask"] else last_output
        )
        after = [body.op("Where", kept, new, old) for new, old in zip(after, before, strict=True)]
    results = [body.op("Identity", name) for name in (output, *after, output)]
    inputs, outputs = (
        [messages.port(name, [None, None]) for name in names]
        for names in ([last_output, *before, *rows], results)
    )
    backwards = int(config["go_backwards"])
    _, *finals, sequence = onnx.ops(
        "Scan",
        len(results),
        zeros,
        *states,
        *scanned,
        body=messages.graph(body.name("step"), body.nodes, inputs=inputs, outputs=outputs),
        num_scan_inputs=len(scanned),
        scan_input_axes=[1] * len(scanned),
        scan_input_directions=[backwards] * len(scanned),
        scan_output_axes=[1],
        scan_output_directions=[backwards],
    )
    return [sequence, *finals]


def _step(
    onnx: Builder, config: Settings, weights: Settings, projected: str, states: Sequence[str]
) -> list[str]:
    """The next states, from the states and a row that has been through the kernel."""

    def gate(*terms: str) -> str:
        return activate(onnx, onnx.op("Sum", *terms), config["recurrent_activation"])

    def squash(*terms: str) -> str:
        return activate(onnx, onnx.op("Sum", *terms), config["activation"])

    def recall(h: str, index: int) -> str:
        columns = slice(index * config["units"], (index + 1) * config["units"])
        product = onnx.op("MatMul", h, weights["recurrent_kernel"][:, columns])
        return (
            onnx.op("Add", product, weights["bias"][1, columns])
            if config["reset_after"]
            else product
        )

    h = states[0]
    if config["cell"] == "SimpleRNN":
        return [squash(projected, recall(h, 0))]
    parts = onnx.ops("Split", len(GATE_ORDER[config["cell"]]), projected, axis=-1)
    if config["cell"] == "LSTM":
        admit, forget, emit = (gate(parts[index], recall(h, index)) for index in (0, 1, 3))
        fresh = onnx.op("Mul", admit, squash(parts[2], recall(h, 2)))
        c = onnx.op("Add", onnx.op("Mul", forget, states[1]), fresh)
        return [onnx.op("Mul", emit, squash(c)), c]
    update, reset = (gate(parts[index], recall(h, index)) for index in (0, 1))
    if config["reset_after"]:
        fresh = squash(parts[2], onnx.op("Mul", reset, recall(h, 2)))
    else:
        fresh = squash(parts[2], recall(onnx.op("Mul", reset, h), 2))
    renewed = onnx.op("Mul", onnx.op("Sub", 1.0, update), fresh)
    return [onnx.op("Add", onnx.op("Mul", update, h), renewed)]

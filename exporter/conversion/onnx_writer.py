"""Writes a Keras model as ONNX, once ONNX Runtime has given the same numbers."""

from pathlib import Path

import keras
import numpy as np

from pastcast.conversion.graph import to_graph
from pastcast.errors import UserError
from pastcast.exporter.conversion.probes import (
    DEFAULT_STEPS,
    Arrays,
    keras_outputs,
    probe_inputs,
    worst_gap,
)
from pastcast.exporter.conversion.verify import TOLERANCE
from pastcast.forecasting.network import start_session
from pastcast.forecasting.onnx.model import build_model, exposed_layers, values_over_time
from pastcast.formats.network import Graph, Node
from pastcast.formats.staging import write_whole


def write_onnx(
    model: keras.Model, path: Path, *, explicit_state: bool = False, steps: int = DEFAULT_STEPS
) -> float:
    """Gives the worst gap against Keras, on `steps` steps where the model leaves that open.

    The state of a stateful layer, and with `explicit_state` of every layer that runs forward,
    is an input, `LAYER.h` (and `LAYER.c`), and an output, `LAYER.h.next`.
    """
    graph = to_graph(model)
    exposed = exposed_layers(graph, explicit_state=explicit_state)
    content = build_model(graph, exposed)
    gap = _gap_to_keras(content, model, graph, exposed, steps=steps)
    if gap > TOLERANCE:
        raise UserError(
            f"ONNX Runtime differs from Keras by {gap:.1e}, and {TOLERANCE:.0e} is allowed, "
            f"so {path.name} was not written. Leave out --onnx to write the rest."
        )
    write_whole(path, content)
    return gap


def _gap_to_keras(
    content: bytes, model: keras.Model, graph: Graph, exposed: list[Node], *, steps: int
) -> float:
    """On whole windows and, where state is explicit, also with the state carried along."""
    session = start_session(content)
    ports = session.get_inputs()
    inputs = probe_inputs(graph, steps=steps)
    zeros = [np.zeros((len(inputs[0]), port.shape[1]), np.float32) for port in ports[len(inputs) :]]

    def run(calls: list[Arrays]) -> list[Arrays]:
        states, results = zeros, []
        for call in calls:
            feed = {port.name: array for port, array in zip(ports, call + states, strict=True)}
            outputs = session.run(None, feed)
            results.append(outputs[: len(graph.outputs)])
            states = outputs[len(graph.outputs) :]
        return results

    # Keras carries the state of stateful layers only, and `run` all that is explicit.
    calls = 2 if exposed and all(node.config["stateful"] for node in exposed) else 1
    expected = keras_outputs(model, inputs, calls=calls)
    gaps = list(map(worst_gap, run([inputs] * calls), expected))
    if timed := values_over_time(graph, exposed):
        rows = run([[x[:, [step]] for x in inputs] for step in range(inputs[0].shape[1])])
        stepped = [
            np.concatenate(parts, axis=1) if y.key in timed else parts[-1]
            for y, parts in zip(graph.outputs.values(), zip(*rows, strict=True), strict=True)
        ]
        gaps.append(worst_gap(stepped, expected[0]))
    return max(gaps)

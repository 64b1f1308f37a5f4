"""Runs an ONNX model in ONNX Runtime, and measures how far it is from Keras."""

import keras
import numpy as np
import onnxruntime

from pastcast.exporter.conversion.graph.nodes import Graph, Node
from pastcast.exporter.conversion.onnx_writer.model import values_over_time
from pastcast.exporter.conversion.probes import Arrays, keras_outputs, probe_inputs, worst_gap

ERRORS_ONLY = 3


def gap_to_keras(
    content: bytes, model: keras.Model, graph: Graph, exposed: list[Node], *, steps: int
) -> float:
    """On whole windows and, where state is explicit, also with the state carried along."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ERRORS_ONLY
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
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

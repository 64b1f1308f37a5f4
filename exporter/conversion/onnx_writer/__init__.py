"""Writes a Keras model as ONNX, once ONNX Runtime has given the same numbers."""

from pathlib import Path

import keras

from pastcast.errors import UserError, require_extra
from pastcast.exporter.conversion.graph import to_graph
from pastcast.exporter.conversion.probes import DEFAULT_STEPS
from pastcast.exporter.conversion.verify import TOLERANCE
from pastcast.formats.staging import write_whole


def write_onnx(
    model: keras.Model, path: Path, *, explicit_state: bool = False, steps: int = DEFAULT_STEPS
) -> float:
    """Gives the worst gap against Keras, on `steps` steps where the model leaves that open.

    The state of a stateful layer, and with `explicit_state` of every layer that runs forward,
    is an input, `LAYER.h` (and `LAYER.c`), and an output, `LAYER.h.next`.
    """
    require_extra("onnx", "onnx", "onnxruntime")
    from pastcast.exporter.conversion.onnx_writer.check import gap_to_keras
    from pastcast.exporter.conversion.onnx_writer.model import build_model, exposed_layers

    graph = to_graph(model)
    exposed = exposed_layers(graph, explicit_state=explicit_state)
    content = build_model(graph, exposed).SerializeToString()
    gap = gap_to_keras(content, model, graph, exposed, steps=steps)
    if gap > TOLERANCE:
        raise UserError(
            f"ONNX Runtime differs from Keras by {gap:.1e}, and {TOLERANCE:.0e} is allowed, "
            f"so {path.name} was not written. Leave out --onnx to write the rest."
        )
    write_whole(path, content)
    return gap

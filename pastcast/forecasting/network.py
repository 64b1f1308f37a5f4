"""A stored network, which ONNX Runtime runs. Keras only fits and converts."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pastcast.arrays import Array
from pastcast.forecasting.onnx.model import build_model
from pastcast.formats.forecaster import ForecasterFolder
from pastcast.formats.network import Graph

MOST_THREADS = 4
ERRORS_ONLY = 3


@dataclass(frozen=True, eq=False)
class Network:
    graph: Graph
    # The Keras model that it was converted from, or that model's file. None unless it was trained.
    trained: Any = None

    def run(self, *inputs: Array) -> list[Array]:
        """Each input is float32, with the batch first, in the order of `ports`."""
        return list(self._session.run(None, dict(zip(self.ports, inputs, strict=True))))

    def predict(self, *inputs: Array) -> Array:
        return self.run(*inputs)[0]

    @property
    def ports(self) -> list[str]:
        return [value.node.name for value in self.graph.inputs]

    @cached_property
    def digest(self) -> str:
        """Of its weights."""
        weights = b"".join(array.tobytes() for array in self.graph.weights.values())
        return hashlib.sha256(weights).hexdigest()[:10]

    @cached_property
    def _session(self) -> Any:
        return start_session(build_model(self.graph, []))

    def __reduce__(self) -> tuple[type, Sequence[Any]]:
        """Without the session, which cannot travel to another process."""
        return Network, (self.graph,)

    def save(self, folder: ForecasterFolder, part: str) -> None:
        folder.write_graph(self.graph, part)
        if isinstance(self.trained, Path):
            # Keras dates each file that it saves, and git would keep a copy for every update.
            shutil.copyfile(self.trained, folder.keras_path(part))
        elif self.trained is not None:
            self.trained.save(folder.keras_path(part))

    @classmethod
    def load(cls, folder: ForecasterFolder, part: str) -> Self:
        path = folder.keras_path(part)
        return cls(folder.graph(part), path if path.exists() else None)


def start_session(model: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = ERRORS_ONLY
    options.intra_op_num_threads = min(os.cpu_count() or 1, MOST_THREADS)
    # Threads that spin while NumPy computes the next inputs would only take its cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

"""A saved Keras model as a map from a window to a forecast. Importing this starts Keras."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from pastcast.arrays import Array
from pastcast.conversion.graph import to_graph
from pastcast.conversion.graph.build import fixed
from pastcast.conversion.keras_file import load_model
from pastcast.errors import UserError
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.network import Network
from pastcast.formats.network import Shape


@dataclass(frozen=True)
class SavedModel:
    name: str  # of its file
    model: Any
    takes: Shape
    gives: Shape

    @classmethod
    def of(cls, path: Path) -> "SavedModel":
        return _load(path, path.stat().st_mtime_ns if path.exists() else 0)

    def window(self, inputs: list[str]) -> int | None:
        """None where it takes any number of rows."""
        if len(self.takes) > 2 or math.prod(x or 0 for x in self.takes[1:]) != len(inputs):
            raise UserError(
                f"{self.name} takes an input of shape {self.takes}, and it must be (rows, "
                f"{len(inputs)}) to read {', '.join(inputs)}. Set the model's inputs to the "
                "columns that it was trained on, in their order."
            )
        return self.takes[0]

    def horizon(self, targets: list[str]) -> int:
        count = math.prod(length or 0 for length in self.gives)
        if not count or count % len(targets) or self.gives[1:] not in ((), (len(targets),)):
            raise UserError(
                f"{self.name} gives an output of shape {self.gives}, and it must be (steps ahead, "
                f"{len(targets)}) to forecast {', '.join(targets)}. Set data.target to the columns "
                "that it forecasts, in their order."
            )
        if len(self.takes) == len(self.gives) == 2 and self.takes[0] == self.gives[0] != 1:
            self._refuse_an_output_for_each_row()
        return count // len(targets)

    def _refuse_an_output_for_each_row(self) -> None:
        rows = np.zeros((2, *fixed(self.takes)), np.float32)
        rows[1, -1] = 1
        first, moved = Network(to_graph(self.model)).predict(rows)
        if np.array_equal(first[0], moved[0]) and not np.array_equal(first[-1], moved[-1]):
            raise UserError(
                f"{self.name} gives an output for each row of its window, and none for a step "
                "ahead. Save it with return_sequences=False in its last recurrent layer."
            )

    def with_bands(self, *, window: int, inputs: int, unit: float, offsets: Array) -> Network:
        """Its outputs over `unit`, plus offsets [step, target, statistic]."""
        rows = keras.Input((window, inputs), name="window")
        x = self.model(rows if len(self.takes) == 2 else layers.Flatten()(rows))
        x = layers.Permute((2, 1))(layers.RepeatVector(STATISTICS)(layers.Flatten()(x)))
        x = layers.Rescaling(1 / unit, offsets.ravel().tolist(), name="bands")(layers.Flatten()(x))
        forecast = layers.Reshape(offsets.shape, name="forecast")(x)
        return Network(to_graph(keras.Model(rows, forecast)))


@lru_cache(maxsize=8)
def _load(path: Path, modified: int) -> SavedModel:
    model = load_model(path)
    graph = to_graph(model)  # refuses what no browser could run
    if len(graph.inputs) != 1 or len(graph.outputs) != 1:
        raise UserError(
            f"{path.name} has {len(graph.inputs)} inputs and {len(graph.outputs)} outputs. Save a "
            "model with one input, the window, and one output, the forecast."
        )
    if graph.stateful_layers:
        raise UserError(
            f"Layer {graph.stateful_layers[0]!r} of {path.name} is stateful, so its forecasts "
            "depend on the calls before them. Save the model with stateful=False."
        )
    [output] = graph.outputs.values()
    return SavedModel(path.name, model, graph.inputs[0].shape, output.shape)

"""All that a fit needs to go on from the end of an epoch."""

import io
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np
from pydantic import TypeAdapter

from pastcast.arrays import Array
from pastcast.formats.files import START_AFRESH, load_arrays
from pastcast.formats.manifest import Epoch
from pastcast.formats.staging import write_whole

_HISTORY = TypeAdapter(list[Epoch])


@dataclass
class Progress:
    best: list[Array]  # the weights that scored best
    history: list[Epoch] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        return 1 + int(np.argmin([epoch.criterion for epoch in self.history]))

    @property
    def epochs_since_best(self) -> int:
        return len(self.history) - self.best_epoch if self.history else 0

    def epochs_since_gain(self, share: float) -> int:
        """Since the criterion last fell by this share. Smaller gains add up until they count."""
        to_beat, since = np.inf, 0
        for epoch in self.history:
            since += 1
            if epoch.criterion < to_beat:
                to_beat, since = epoch.criterion - share * abs(epoch.criterion), 0
        return since


def save_checkpoint(path: Path, model: keras.Model, progress: Progress) -> None:
    state = [keras.ops.convert_to_numpy(variable) for variable in _variables(model)]
    history = np.frombuffer(_HISTORY.dump_json(progress.history), np.uint8)
    packed = io.BytesIO()
    np.savez(packed, history, *progress.best, *state)
    write_whole(path, packed.getvalue())


def load_checkpoint(path: Path, model: keras.Model) -> Progress:
    """Restores the weights, the optimiser with its average, and the dropout seeds."""
    history, *arrays = load_arrays(path, fix=START_AFRESH).values()
    count = len(model.weights)
    for variable, value in zip(_variables(model), arrays[count:], strict=True):
        variable.assign(value)
    epochs = _HISTORY.validate_json(history.tobytes())
    return Progress(arrays[:count], epochs)


def _variables(model: keras.Model) -> list[keras.Variable]:
    return [*model.variables, *model.optimizer.variables]

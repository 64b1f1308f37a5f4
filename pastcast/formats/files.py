"""Arrays on disk. Loading runs no pickle."""

from pathlib import Path
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import reading_stored

TRAIN_AGAIN = "Train again: pastcast train, or make train."
START_AFRESH = "Delete it, and the fit starts afresh."


def save_arrays(path: Path, arrays: dict[str, Array]) -> None:
    named: dict[str, Any] = arrays
    np.savez_compressed(path, **named)


def load_arrays(path: Path, *, fix: str = TRAIN_AGAIN) -> dict[str, Array]:
    with reading_stored(path, fix=fix), np.load(path) as stored:
        return dict(stored)

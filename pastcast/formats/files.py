"""Arrays, and JSON that states its format, on disk. Loading runs no pickle."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import UserError, reading_stored

TRAIN_AGAIN = "Train again: pastcast train, or make train."
START_AFRESH = "Delete it, and the fit starts afresh."


def save_arrays(path: Path, arrays: dict[str, Array]) -> None:
    """As `np.savez_compressed`, whose level of compression takes three times as long."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=2) as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, values, allow_pickle=False)


def load_arrays(path: Path, *, fix: str = TRAIN_AGAIN) -> dict[str, Array]:
    with reading_stored(path, fix=fix), np.load(path) as stored:
        return dict(stored)


@contextmanager
def reading_json(path: Path, *, newest: int, fix: str) -> Iterator[dict[str, Any]]:
    """As `reading_stored`, with the file's contents, unless its format is after `newest`."""
    with reading_stored(path, fix=fix):
        if (stored := json.loads(path.read_bytes()))["format"] > newest:
            raise UserError(f"{path.parent} was written by a newer pastcast. Upgrade to open it.")
        yield stored

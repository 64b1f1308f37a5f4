"""Arrays on disk. Loading runs no pickle."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import reading_stored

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

"""Fingerprints of data and settings, and the count of looks at a test period."""

import hashlib
import json
from pathlib import Path

import numpy as np

from pastcast.config import Config
from pastcast.config.models import CustomConfig
from pastcast.formats.manifest import Periods
from pastcast.formats.studies import Subject
from pastcast.staging import write_whole
from pastcast.trainer.data.table import Table

LOOKS = "test-looks.json"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def data_fingerprint(table: Table) -> str:
    """The same for any file that reads as the same table."""
    content = hashlib.sha256(digest(table.series_names, list(table.columns)).encode())
    columns = [table.columns[name] for name in table.columns]
    for array in (table.series, table.time, table.weight, table.sequence, *columns):
        if array is not None:
            content.update(np.ascontiguousarray(array, np.float64).data)
    return content.hexdigest()[:16]


def subject_of(table: Table, periods: Periods, *, horizon: int | None) -> Subject:
    return Subject(
        fingerprint=data_fingerprint(table),
        targets=table.targets,
        test_start=periods.test_start,
        horizon=horizon,
    )


def settings_fingerprint(config: Config) -> str:
    """Covers whatever can change a forecast, a user's own model code too, and nothing else."""
    settings = config.model_dump(include={"data", "split", "forecast", "models", "train"})
    for key in ("path", "how_to_get"):
        del settings["data"][key]
    for name, model in config.models.items():
        if isinstance(model, CustomConfig):
            settings["models"][name]["kind"] = digest(model.file.read_bytes(), model.function)
    return digest(settings)


def count_look(out: Path, *, settings: str, periods: Periods) -> int:
    """Notes a look, and gives how many different configurations have seen any of this period."""
    path = out / LOOKS
    looks = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    look = {"settings": settings, "start": periods.test_start, "end": periods.test_end}
    if look not in looks:
        looks.append(look)
        write_whole(path, json.dumps(looks, indent=1).encode())
    overlapping = [
        own for own in looks if own["start"] < look["end"] and look["start"] < own["end"]
    ]
    return len({own["settings"] for own in overlapping})

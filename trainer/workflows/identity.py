"""Fingerprints of data and settings, and the count of looks at a test period."""

import hashlib
import json
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from pastcast.config import Config
from pastcast.errors import reading_stored
from pastcast.formats.manifest import Periods
from pastcast.formats.staging import write_whole
from pastcast.formats.studies import Subject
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
        if model.file:
            function = Path(model.kind).name.rpartition(":")[2]
            settings["models"][name]["kind"] = digest(model.file.read_bytes(), function)
    return digest(settings)


class Look(BaseModel):
    settings: str
    start: int
    end: int


_STORED_LOOKS = TypeAdapter(list[Look])


def read_looks(out: Path) -> list[Look]:
    path = out / LOOKS
    with reading_stored(path, fix="Restore it, or delete it to count the looks afresh."):
        return _STORED_LOOKS.validate_json(path.read_bytes()) if path.exists() else []


def count_look(out: Path, *, settings: str, periods: Periods) -> int:
    """Notes a look, and gives how many different configurations have seen any of this period."""
    looks = read_looks(out)
    look = Look(settings=settings, start=periods.test_start, end=periods.test_end)
    if look not in looks:
        looks.append(look)
        write_whole(out / LOOKS, _STORED_LOOKS.dump_json(looks, indent=1))
    return len(
        {other.settings for other in looks if other.start < look.end and look.start < other.end}
    )

"""What the training benchmarks share: the real data, and a stopwatch that can pause."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pastcast.config import load_source
from pastcast.trainer.workflows.train import Prepared

DATA = Path(os.environ.get("PASTCAST_DATA", Path(__file__).parents[2] / "shared" / "data"))
FILES = {
    "bitcoin": "btcusd-1min.csv.gz",
    "gold": "gold-daily.csv",
    "electricity": "victoria-electricity.csv.gz",
    "etfs": "etfs",
    "etth1": "ETTh1.csv",
}


def data_for(recipe: str) -> Path | None:
    name = FILES.get(recipe.split("-")[0])
    if name and not (DATA / name).exists():
        raise SystemExit(f"Set PASTCAST_DATA to a folder that holds {name}.")
    return DATA / name if name else None


def prepared(recipe: str, settings: Sequence[str] = ()) -> Prepared:
    return Prepared.of(load_source(recipe, data=data_for(recipe), settings=settings))


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.start

    @contextmanager
    def paused(self) -> Iterator[float]:
        """Yields the seconds so far."""
        seconds = self.seconds
        yield seconds
        self.start = time.perf_counter() - seconds

"""Reads and writes the run directory, where the trainer and the exporter meet."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.decoding import QUANTILE_NAMES
from pastcast.errors import UserError
from pastcast.formats.manifest import Manifest

FORMAT = 1


@dataclass(frozen=True)
class Replay:
    """The rows that test forecasts see or are scored on, by instrument and then time."""

    instrument: Array  # [row], an index into the manifest's instruments
    time: Array  # [row]
    sequence: Array  # [row]; rows are consecutive steps while this stays the same
    observed: Array  # [row, target]; False where the value was filled
    values: Array  # [row, target]
    anchor: Array  # [row, target]
    scale: Array  # [row, target], exact in float32
    features: Array  # [row, input], float32; most columns are exact in float16
    origins: Array  # [origin], ascending rows
    weights: Array  # [origin, step, target]; 0 where a forecast is not scored


@dataclass(frozen=True)
class NetworkReplay:
    """What one network needs, beside its weights, to give the run's test forecasts again."""

    widening: Array  # [origin, target, band], exact in float32; constant over long stretches
    check_origins: Array  # [check], rows of the replay
    check_outputs: Array  # [check, step, target, statistic], as the network gave them
    # For a stateful network, the state before each of these rows, which include the first row
    # of every sequence in the replay. Layers are joined in order. Otherwise empty.
    state_rows: Array  # [state]
    states: Array  # [state, unit]


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.predictions_path = folder / "predictions.parquet"

    @classmethod
    def open(cls, out: Path) -> "Run":
        """The run in an output folder."""
        run = cls(out / "run")
        if not (run.folder / "run.json").is_file():
            raise UserError(
                f"There is no run in {out}. Train first: pastcast train, or make train."
            )
        return run

    @cached_property
    def manifest(self) -> Manifest:
        stored = json.loads((self.folder / "run.json").read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise UserError(f"{self.folder} was written by a newer pastcast. Upgrade to open it.")
        return Manifest.model_validate(stored)

    def model_path(self, name: str) -> Path:
        """A Keras model from [batch, row, input] to [batch, step, target, statistic]."""
        return self.folder / "models" / name / "model.keras"

    def replay(self) -> Replay:
        return Replay(**_load_arrays(self.folder / "replay.npz"))

    def network_replay(self, name: str) -> NetworkReplay:
        return NetworkReplay(**_load_arrays(self.model_path(name).with_name("replay.npz")))

    def predictions(self, model: str, split: str = "test") -> pd.DataFrame:
        """In the order of `np.nonzero(replay.weights)`, for the test split."""
        wanted = [("model", "=", model), ("split", "=", split)]
        return pd.read_parquet(self.predictions_path, filters=wanted)

    def write_manifest(self, manifest: Manifest) -> None:
        (self.folder / "run.json").write_text(manifest.model_dump_json(indent=1), encoding="utf-8")

    def write_replay(self, replay: Replay) -> None:
        np.savez_compressed(self.folder / "replay.npz", **vars(replay))

    def write_network(self, name: str, model: Any, replay: NetworkReplay) -> None:
        path = self.model_path(name)
        path.parent.mkdir(parents=True)
        model.save(path)
        np.savez_compressed(path.with_name("replay.npz"), **vars(replay))

    @contextmanager
    def predictions_writer(self, clock: Clock) -> Iterator[pq.ParquetWriter]:
        time = pa.array(clock.stamps(np.zeros(1, np.int64))).type
        names = ["model", "split", "instrument", "target"]
        schema = pa.schema(
            [(name, pa.string()) for name in names]
            + [("origin", time), ("step", pa.int32()), ("time", time)]
            + [(name, pa.float64()) for name in ["actual", "forecast", *QUANTILE_NAMES]]
        )
        repeated = [*names, "origin", "step", "time", "actual"]
        with pq.ParquetWriter(
            self.predictions_path, schema, compression="zstd", use_dictionary=repeated
        ) as writer:
            yield writer


def _load_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as stored:
        return dict(stored)

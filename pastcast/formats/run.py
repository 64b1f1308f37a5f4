"""Reads and writes the run directory, where the trainer and the exporter meet."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.dataset import dataset
from pydantic_core import to_json

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.errors import UserError, reading_stored
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.files import TRAIN_AGAIN, load_arrays, reading_json, save_arrays
from pastcast.formats.forecaster import ForecasterFolder
from pastcast.formats.history import History
from pastcast.formats.lineup import Lineup
from pastcast.formats.live import Live
from pastcast.formats.manifest import Manifest
from pastcast.formats.ranges import Ranges

FORMAT = 3


@dataclass(frozen=True)
class ScoredOrigins:
    origins: Array  # [origin], ascending rows of the run's history
    weights: Array  # [origin, step, target]; 0 where a forecast is not scored


@dataclass(frozen=True)
class Checks:
    """A model's outputs at a few test origins, for the browser to compare its own with."""

    origins: Array  # [check], rows of the run's history
    outputs: Array  # [check, step, target, statistic]


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest_path = folder / "run.json"
        self.predictions_path = folder / "predictions.parquet"
        self.history_path = folder / "history.npz"

    @classmethod
    def open(cls, out: Path) -> "Run":
        """The run in an output folder."""
        run = cls(out / "run")
        if not run.manifest_path.is_file():
            raise UserError(
                f"There is no run in {out}. Train first: pastcast train, or make train."
            )
        return run

    @cached_property
    def stored(self) -> dict[str, Any]:
        """`run.json`, in any format up to this release's."""
        with reading_json(self.manifest_path, newest=FORMAT, fix=TRAIN_AGAIN) as stored:
            return stored

    @cached_property
    def manifest(self) -> Manifest:
        with reading_stored(self.manifest_path, fix=TRAIN_AGAIN):
            return Manifest.model_validate(self.stored)

    @cached_property
    def live(self) -> Live | None:
        return Live.of_run(self.folder.parent, self.manifest.run_id)

    def tested(self, name: str) -> ForecasterFolder:
        """A model as the test period scored it."""
        return ForecasterFolder(self.folder / "models" / name)

    @property
    def saved(self) -> list[str]:
        """The models that can forecast. A rival cannot, and a migrated run may lack baselines."""
        return [name for name in self.manifest.models if self.tested(name).folder.is_dir()]

    @property
    def editions(self) -> list[Path]:
        """The folders that hold models, newest first. The last has each as it was tested."""
        live = [self.live.folder / "models"] if self.live else []
        return [*live, self.folder / "ahead", self.folder / "models"]

    @cached_property
    def lineup(self) -> Lineup:
        with reading_stored(self.manifest_path, fix=TRAIN_AGAIN):
            return Lineup(**self.stored["lineup"])

    def history(self) -> History:
        """Of each series, the rows from those that the first test forecast reads, to its end."""
        return History.load(self.history_path)

    def test_origins(self) -> ScoredOrigins:
        return ScoredOrigins(**load_arrays(self.folder / "test-origins.npz"))

    def ranges(self) -> Ranges | None:
        """None for a migrated run."""
        path = self.folder / "ranges.json"
        with reading_stored(path, fix=TRAIN_AGAIN):
            return Ranges.model_validate_json(path.read_bytes()) if path.exists() else None

    def checks(self, name: str) -> Checks:
        return Checks(**load_arrays(self.tested(name).folder / "checks.npz"))

    def predictions(self, model: str, *, columns: list[str] | None = None) -> pd.DataFrame:
        """Those of the test split, in the order of `np.nonzero(test_origins().weights)`."""
        with reading_stored(self.predictions_path, fix=TRAIN_AGAIN):
            return pd.read_parquet(self.predictions_path, columns=columns, filters=_tested(model))

    def predictions_in_parts(self, model: str, *, rows: int) -> Iterator[pd.DataFrame]:
        """Those of the test split, so many at a time."""
        with reading_stored(self.predictions_path, fix=TRAIN_AGAIN):
            stored = dataset(self.predictions_path)
            left = stored.schema.empty_table()
            wanted = pq.filters_to_expression(_tested(model))
            for batch in stored.to_batches(filter=wanted, batch_readahead=0):
                left = pa.concat_tables([left, pa.table(batch)])
                while len(left) >= rows:
                    yield left[:rows].to_pandas()
                    left = left[rows:]
            if len(left):
                yield left.to_pandas()

    def write_manifest(self, manifest: Manifest, lineup: Lineup) -> None:
        stored = manifest.model_dump(mode="json") | {"lineup": lineup.model_dump()}
        self.manifest_path.write_bytes(to_json(stored, indent=1, inf_nan_mode="null"))

    def write_test_origins(self, origins: ScoredOrigins) -> None:
        save_arrays(self.folder / "test-origins.npz", vars(origins))

    def write_ranges(self, ranges: Ranges) -> None:
        (self.folder / "ranges.json").write_text(ranges.model_dump_json(), encoding="utf-8")

    def write_checks(self, name: str, checks: Checks) -> None:
        save_arrays(self.tested(name).folder / "checks.npz", vars(checks))

    def predictions_writer(self, clock: Clock) -> pq.ParquetWriter:
        schema = predictions_schema(clock)
        repeated = schema.names[: schema.names.index("forecast")]
        return pq.ParquetWriter(
            self.predictions_path, schema, compression="zstd", use_dictionary=repeated
        )


def predictions_schema(clock: Clock) -> pa.Schema:
    time = pa.array(clock.stamps(np.zeros(1, np.int64))).type
    return pa.schema(
        [(name, pa.string()) for name in ["model", "split", "instrument", "target"]]
        + [("origin", time), ("step", pa.int32()), ("time", time)]
        + [(name, pa.float64()) for name in ["actual", "forecast", *QUANTILE_NAMES]]
    )


def _tested(model: str) -> list[tuple[str, str, str]]:
    return [("model", "=", model), ("split", "=", "test")]

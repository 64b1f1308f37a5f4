"""Reads and writes `live/`: the forecast ahead, and all that `update` needs to make the next.

It stands without the run, and names no local folder, so that it can be committed.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.errors import reading_stored
from pastcast.formats.dependence import Labels
from pastcast.formats.files import load_arrays, reading_json, save_arrays
from pastcast.formats.forecaster import ForecasterFolder
from pastcast.formats.history import History
from pastcast.formats.intake import Intake, Tallies
from pastcast.formats.lineup import Lineup
from pastcast.formats.manifest import Periods, Plan
from pastcast.formats.staging import write_whole

FORMAT = 2
RESTORE = "Restore it from git, or build again, which keeps the record."


class LiveState(BaseModel, frozen=True):
    format: int = FORMAT
    run_id: str
    model_id: str  # changes whenever the weights do
    lineup: Lineup
    baseline: str  # whose forecast the record keeps beside the headline's
    models: dict[str, dict[str, Any] | None]  # members first: settings, or None for a baseline
    train: TrainConfig
    plan: Plan
    periods: Periods
    templates: str | None = None  # `site.templates`, relative to the output folder
    # The last time that the weights learnt from. None where they are the tested ones.
    learnt_until: int | None = None
    skipped: dict[str, str] = {}  # by series, why it has no forecast ahead
    checksums: dict[str, int] = {}  # by series, of all its rows so far, to notice a revision
    intake: Intake = Intake()
    labels: Labels = {}

    @property
    def headline(self) -> str:
        return self.lineup.models[0]


class Live:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state_path = folder / "live.json"

    @classmethod
    def of_run(cls, out: Path, run_id: str) -> "Live | None":
        """None for a migrated run, which has no forecast ahead."""
        live = cls(out / "live")
        return live if live.state_path.is_file() and live.state.run_id == run_id else None

    @cached_property
    def state(self) -> LiveState:
        with reading_json(self.state_path, newest=FORMAT, fix=RESTORE) as stored:
            return LiveState.model_validate(stored)

    def forecaster(self, name: str) -> ForecasterFolder:
        return ForecasterFolder(self.folder / "models" / name)

    def history(self) -> History:
        """The latest rows of each series, with the plan."""
        return History.load(self.folder / "history.npz", fix=RESTORE)

    def conformity(self, name: str) -> dict[str, Array]:
        """The scores that a model's calibration rests on."""
        return load_arrays(self.forecaster(name).folder / "conformity.npz", fix=RESTORE)

    def table(self, name: str) -> pd.DataFrame | None:
        """`steps` as `predict` gives them, or `totals`. None where no series has a forecast."""
        path = self.folder / f"{name}.parquet"
        with reading_stored(path, fix=RESTORE):
            return pd.read_parquet(path) if path.exists() else None

    def tallies(self) -> Tallies | None:
        cells, traffic = self.table("tallies"), self.table("traffic")
        return None if cells is None or traffic is None else Tallies(cells, traffic)

    def write_tallies(self, tallies: Tallies) -> None:
        self.write_table("tallies", tallies.cells)
        self.write_table("traffic", tallies.traffic)

    def write_state(self, state: LiveState) -> None:
        self.state_path.write_bytes(state.model_dump_json(indent=1).encode())

    def write_history(self, history: History) -> None:
        history.save(self.folder / "history.npz")

    def write_conformity(self, name: str, arrays: dict[str, Array]) -> None:
        save_arrays(self.forecaster(name).folder / "conformity.npz", arrays)

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        table.to_parquet(self.folder / f"{name}.parquet", index=False, compression="zstd")


def keep_line_ends(out: Path) -> None:
    """Tells git to store the output folder's files as they are, since their sizes are checked."""
    path, rule = out / ".gitattributes", b"* -text"
    lines = path.read_bytes().splitlines() if path.exists() else []
    if rule not in lines:  # a later line wins, so the user's own still hold
        write_whole(path, b"".join(line + b"\n" for line in [rule, *lines]))

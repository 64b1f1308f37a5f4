"""The record: each forecast as it was issued, and each outcome as it arrived or was corrected.

It is the one folder that cannot be made again. So an entry is a file of its own, which appears
whole and is never touched afterwards.
"""

import itertools
import json
import os
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa
from pyarrow import csv
from pydantic import BaseModel

from pastcast.errors import reading_stored
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.files import reading_json
from pastcast.formats.manifest import Skill

FORMAT = 1
RESTORE = "Restore it from git or a backup: the record cannot be made again."
Kind = Literal["forecasts", "rivals", "outcomes", "notes"]

# An outcome settles the forecasts that share these. `every` is the step between rows, in words.
KEY = ["instrument", "target", "every", "origin", "step"]
_KEY = dict.fromkeys(KEY, pa.string()) | {"step": pa.int64()}
_FIGURES = ["forecast", *QUANTILE_NAMES, "last_value", "baseline_forecast"]
COLUMNS: dict[Kind, dict[str, pa.DataType]] = {
    "forecasts": dict.fromkeys(["issued", "model", "model_id"], pa.string())
    | _KEY
    | {"time": pa.string(), "backfilled": pa.bool_()}
    | dict.fromkeys(_FIGURES, pa.float64())
    | {"baseline": pa.string(), "scale": pa.float64()},
    "rivals": dict.fromkeys(["issued", "model"], pa.string())
    | _KEY
    | {"time": pa.string(), "backfilled": pa.bool_(), "forecast": pa.float64()},
    "outcomes": {"recorded": pa.string()} | _KEY | {"time": pa.string(), "actual": pa.float64()},
    "notes": dict.fromkeys(["recorded", "kind", "message"], pa.string()),
}
_OPTIONAL = {"scale"}
# A spreadsheet runs a cell that starts as a formula does, unless a quote comes first.
_USERS_TEXT = {"model", "instrument", "target", "message"}


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def counting(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Of those that share a key, the last live one, or else the last."""
    live_last = forecasts.sort_values("backfilled", ascending=False, kind="stable")
    return live_last.drop_duplicates(KEY, keep="last").sort_index()


class Record:
    """As it stood when each table was first read."""

    def __init__(self, out: Path) -> None:
        self.folder = out / "record"
        self._format_path = self.folder / "format.json"

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        return self._read("forecasts")

    @cached_property
    def rivals(self) -> pd.DataFrame:
        """Others' forecasts ahead, such as a planner's overrides, under their name as `model`."""
        return self._read("rivals")

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        return self._read("outcomes")

    @cached_property
    def notes(self) -> pd.DataFrame:
        return self._read("notes")

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The model's forecasts that count.

        Each has its latest `actual`, or NaN, that row's `outcome_time`, and `is_corrected`.
        """
        lines = self.outcomes.rename(columns={"time": "outcome_time"})
        lines["is_corrected"] = lines.groupby(KEY)["actual"].transform("first") != lines["actual"]
        lines = lines.drop(columns="recorded").drop_duplicates(KEY, keep="last")
        rows = counting(self.forecasts).merge(lines, on=KEY, how="left")
        return rows.assign(
            outcome_time=rows["outcome_time"].where(rows["actual"].notna(), rows["time"]),
            is_corrected=rows["is_corrected"].eq(True),
        )

    def current(self, targets: list[str]) -> pd.DataFrame:
        """Those `counted` that are of these targets, at the step between rows last used."""
        rows = self.counted
        return rows[rows["target"].isin(targets) & rows["every"].isin(self.forecasts["every"][-1:])]

    def set_aside(self) -> Path:
        """Moves the whole record to a folder beside it, which is returned."""
        names = (self.folder.with_name(f"record-set-aside-{n}") for n in itertools.count(1))
        return self.folder.rename(next(path for path in names if not path.exists()))

    def check(self) -> None:
        """Raises now what reading it would raise later."""
        _ = self.forecasts, self.rivals, self.outcomes, self.notes

    def append(self, kind: Kind, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        if not self._format_path.exists():
            self._create(self._format_path, json.dumps({"format": FORMAT}) + "\n")
        rows = rows[list(COLUMNS[kind])]
        quoted = {
            name: rows[name].str.replace(r"^([=+\-@\t\r'])", r"'\1", regex=True)
            for name in _USERS_TEXT & set(rows)
        }
        number = 1 + max((int(path.name[:6]) for path in self._entries(kind)), default=0)
        # With the time in its name, two clones that each add an entry merge without a conflict.
        name = f"{number:06}-{now():%Y%m%dT%H%M%SZ}.csv"
        text = rows.assign(**quoted).to_csv(index=False, lineterminator="\n")
        self._create(self.folder / kind / name, text)

    def note(self, kind: Literal["model", "revision"], message: str) -> None:
        """A note that the record already has is not added again."""
        if message not in set(self.notes["message"]):
            note = {"recorded": now().isoformat(), "kind": kind, "message": message}
            self.append("notes", pd.DataFrame([note]))

    def _create(self, path: Path, text: str) -> None:
        """Half a file never lies in the record, even after a crash or a power cut."""
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.folder.resolve().with_name(".record-entry.pastcast-new")
        with partial.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)

    def _entries(self, kind: Kind) -> list[Path]:
        return sorted((self.folder / kind).glob(f"{'[0-9]' * 6}-*.csv"))

    def _read(self, kind: Kind) -> pd.DataFrame:
        if self._format_path.exists():
            with reading_json(self._format_path, newest=FORMAT, fix=RESTORE):
                pass
        columns = COLUMNS[kind]
        options = {
            "read_options": csv.ReadOptions(use_threads=False),
            "parse_options": csv.ParseOptions(newlines_in_values=True),
            "convert_options": csv.ConvertOptions(column_types=columns),
        }
        tables = [pa.schema(columns).empty_table()]
        for path in self._entries(kind):
            with reading_stored(path, fix=RESTORE):
                if not (content := path.read_bytes()).endswith(b"\n"):
                    raise ValueError("its last line is not whole")
                table = csv.read_csv(pa.BufferReader(content), **options)
                held = [x for x in columns if x not in _OPTIONAL or x in table.column_names]
                tables.append(table.select(held))
        rows = pa.concat_tables(tables, promote_options="default").combine_chunks().to_pandas()
        return rows.assign(**{x: rows[x].str.removeprefix("'") for x in _USERS_TEXT & set(rows)})


class Running(BaseModel):
    """The scores of all outcomes up to a time."""

    time: str
    skill: float | None
    coverage: float


class Trace(BaseModel):
    """One series' latest outcomes, each beside the last forecast that was made of it."""

    instrument: str
    target: str
    times: list[str]
    actual: list[float]
    forecast: list[float]
    low: list[float]  # of the 90% band
    high: list[float]


class Track(BaseModel):
    """How some of the record's forecasts did."""

    count: int
    mae: float
    baseline_mae: float
    skill: Skill
    coverage: float  # of the 90% band
    warnings: list[str]  # where it parts from the test period beyond chance
    running: list[Running]
    traces: list[Trace]  # of the first few series


class Promise(BaseModel):
    """What the test period showed."""

    skill: Skill
    coverage: float | None


class Note(BaseModel):
    recorded: str
    kind: str
    message: str


class Alert(BaseModel):
    """A series whose latest outcomes lie far outside its bands."""

    instrument: str
    target: str
    message: str


class Comparison(BaseModel):
    """A rival beside the model, on the scored rows that both have."""

    count: int
    changed: int  # those on which they differ
    mae: float
    model_mae: float
    skill: Skill  # the rival's, over the model
    sentence: str


class RivalSummary(BaseModel):
    issued: int
    scored: int
    backfilled: int
    last_issued: str
    live: Comparison | None
    backfill: Comparison | None


class Summary(BaseModel):
    """`record` in `report --json`. Its counts are of the forecast rows that count, and overlap."""

    issued: int
    scored: int
    backfilled: int
    corrected: int
    alerts: list[Alert]  # the worst first
    first_issued: str | None
    last_issued: str | None
    promised: Promise
    live: Track | None  # issued in time
    backfill: Track | None  # issued after the outcome's period had ended
    rivals: dict[str, RivalSummary]
    notes: list[Note]  # the latest changes of model, and revisions of the data

"""Reads and writes what `backtest` and `sweep` leave in an output folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from pastcast.errors import UserError, reading_stored
from pastcast.formats.manifest import Manifest, Skill
from pastcast.formats.run import Run
from pastcast.formats.staging import staged

FORMAT = 1

Label = str | int  # a time as ISO 8601, or a step number


class Subject(BaseModel):
    """What a study forecast. It is evidence only beside a run of the same."""

    fingerprint: str  # of the whole data file
    targets: list[str]
    test_start: int
    horizon: int | None  # None where a sweep varied it

    @classmethod
    def of(cls, run: Manifest) -> "Subject":
        return cls(
            fingerprint=run.fingerprint,
            targets=run.plan.targets,
            test_start=run.periods.test_start,
            horizon=run.plan.horizon,
        )

    def covers(self, other: "Subject") -> bool:
        return self.model_dump(exclude_none=True).items() <= other.model_dump().items()


class Study(BaseModel):
    format: int = FORMAT
    subject: Subject
    command: str
    settings: str = ""  # of a backtest, as in a run's manifest; empty if an earlier release made it

    def results(self) -> dict[str, Any]:
        """What `--json` prints: nothing in it depends on the test period, or on a file's name."""
        return self.model_dump(mode="json", exclude=set(Study.model_fields))


class FoldPeriods(BaseModel):
    """Each period ends where the next one starts."""

    train_start: Label
    validation_start: Label  # these rows stop the training, and are not scored
    scored_start: Label
    scored_end: Label  # exclusive


class FoldScores(BaseModel):
    """One network on scored rows, against the baselines that validation chose in each fold."""

    count: int
    weight: float
    mae: float
    baseline_mae: float
    rmse: float
    coverage: float | None  # of the 90% band
    skill: Skill
    quantile_skill: Skill | None
    no_change_skill: float | None = None  # the chosen baseline can be worse than doing nothing


class Fold(BaseModel):
    number: int  # counts from 1
    periods: FoldPeriods
    held_out: list[str]  # if any, only these instruments are scored, and they were not fitted
    headline: str  # the network that this fold's validation rows chose
    models: dict[str, FoldScores]  # the networks


class Backtest(Study):
    mode: Literal["expanding", "sliding"]
    folds: list[Fold]
    pooled: dict[str, FoldScores]  # by network, over all folds' scored rows


class Measures(BaseModel):
    """A trial with one seed, or the mean over its seeds. The percentages are as in a Diagnosis."""

    score: float  # the sweep's metric over that of no-change; lower is better
    skill: float  # of the point forecast, against no-change
    gap: float
    baseline_gap: float
    penalty_share: float


class Trial(BaseModel):
    number: int  # counts from 1, in the order of the search
    settings: dict[str, Any]  # by dotted key
    mean: Measures | None = None  # None where the trial failed
    seeds: list[Measures] = []
    error: str | None = None


class Sweep(Study):
    on: Literal["validation", "folds"]
    metric: Literal["pinball", "mae"]
    count: int  # of the origins that every trial was scored on
    baseline: str
    baseline_score: float
    trials: list[Trial]  # the winner first, and failed trials last


AnyStudy = TypeVar("AnyStudy", bound=Study)


def write_backtest(out: Path, backtest: Backtest) -> None:
    _write(out, "backtest", backtest, {})


def write_sweep(out: Path, sweep: Sweep, *, winner: str) -> None:
    """`winner` is the text of a config."""
    _write(out, "sweep", sweep, {winner_path(out).name: winner})


def winner_path(out: Path) -> Path:
    return out / "sweep" / "winner.toml"


def read_backtest(out: Path) -> Backtest | None:
    """None where there is none, or where the folder's run has another subject."""
    return _read(out, "backtest", Backtest)


def read_sweep(out: Path) -> Sweep | None:
    """None where there is none, or where the folder's run has another subject."""
    return _read(out, "sweep", Sweep)


def check_studies(out: Path) -> None:
    """Refuses a damaged study before a build trains, and not when its site is made."""
    _stored(out, "backtest", Backtest)
    _stored(out, "sweep", Sweep)


def _write(out: Path, name: str, study: Study, others: Mapping[str, str]) -> None:
    with staged(out / name) as folder:
        for file, text in {f"{name}.json": study.model_dump_json(indent=1), **others}.items():
            (folder / file).write_text(text, encoding="utf-8")


def _stored(out: Path, name: str, record: type[AnyStudy]) -> AnyStudy | None:
    path = out / name / f"{name}.json"
    if not path.is_file():
        return None
    with reading_stored(path, fix=f"Run pastcast {name} again, or delete {path.parent}."):
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer pastcast. Upgrade to open it.")
        return record.model_validate(stored)


def _read(out: Path, name: str, record: type[AnyStudy]) -> AnyStudy | None:
    study = _stored(out, name, record)
    if study is None or not (out / "run").is_dir():
        return study
    return study if study.subject.covers(Subject.of(Run.open(out).manifest)) else None

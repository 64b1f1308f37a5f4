"""Reads and writes what `backtest` and `sweep` leave in an output folder."""

from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel

from pastcast.formats.files import reading_json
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
    folder: ClassVar[str]  # and the command that makes it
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
    folder = "backtest"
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
    folder = "sweep"
    on: Literal["validation", "folds"]
    metric: Literal["pinball", "mae"]
    count: int  # of the origins that every trial was scored on
    baseline: str
    baseline_score: float
    trials: list[Trial]  # the winner first, and failed trials last


AnyStudy = TypeVar("AnyStudy", bound=Study)


def write_study(out: Path, study: Study, *, winner: str | None = None) -> None:
    """`winner` is the text of a sweep's best config."""
    path = _path(out, type(study))
    with staged(path.parent) as folder:
        (folder / path.name).write_text(study.model_dump_json(indent=1), encoding="utf-8")
        if winner is not None:
            (folder / winner_path(out).name).write_text(winner, encoding="utf-8")


def winner_path(out: Path) -> Path:
    return out / "sweep" / "winner.toml"


def read_study(out: Path, kind: type[AnyStudy]) -> AnyStudy | None:
    """None where there is none, or where the folder's run has another subject."""
    study = _stored(out, kind)
    if study is None or not (out / "run").is_dir():
        return study
    return study if study.subject.covers(Subject.of(Run.open(out).manifest)) else None


def check_studies(out: Path) -> None:
    """Refuses a damaged study before a build trains, and not when its site is made."""
    _stored(out, Backtest)
    _stored(out, Sweep)


def _path(out: Path, kind: type[Study]) -> Path:
    return out / kind.folder / f"{kind.folder}.json"


def _stored(out: Path, kind: type[AnyStudy]) -> AnyStudy | None:
    if not (path := _path(out, kind)).is_file():
        return None
    fix = f"Run pastcast {kind.folder} again, or delete {path.parent}."
    with reading_json(path, newest=FORMAT, fix=fix) as stored:
        return kind.model_validate(stored)

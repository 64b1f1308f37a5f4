"""What a worker gets and gives, and the finished fits that an output folder keeps."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel

from pastcast.config import Config
from pastcast.config.models import kind_of
from pastcast.errors import UserError
from pastcast.formats.studies import FoldScores
from pastcast.trainer.data.table import Table
from pastcast.trainer.workflows import identity
from pastcast.trainer.workflows.studies.folds import Cut


class Losses(BaseModel):
    """A network's losses and the baseline's, by time."""

    network: list[float]
    baseline: list[float]


class NetworkFold(BaseModel):
    scores: FoldScores
    no_change: float  # its total loss
    point: Losses
    quantile: Losses | None


class FoldFit(BaseModel):
    headline: str
    reach: int  # the rows over which neighbouring forecasts overlap
    networks: dict[str, NetworkFold]


class TrialFit(BaseModel):
    """Lists are [origin]. Losses are in the target's units, evened across series."""

    series: list[int]
    time: list[int]
    losses: dict[Literal["pinball", "mae", "no-change", "baseline pinball"], list[float]]
    gap: float
    baseline_gap: float
    penalty_share: float


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class Job:
    """All that one fit needs but for the table, so that a worker reads no file of the user's."""

    result: type[FoldFit] | type[TrialFit]
    config: Config
    cut: Cut
    code: dict[str, bytes]  # a user's model file, by the model's name
    settings: str  # a fingerprint

    @classmethod
    def of(cls, result: type[FoldFit] | type[TrialFit], config: Config, cut: Cut) -> "Job":
        code = {}
        for name, model in config.models.items():
            if kind_of(model) == "imported":
                raise UserError(
                    f"{name} was trained elsewhere, so a study cannot fit it on earlier rows. "
                    "Remove it here: pastcast build judges it."
                )
            if file := model.file:
                if not file.is_file():
                    raise UserError(
                        f"There is no file {file.name}. A model's file is relative to the config, "
                        "and in a sweep's values to the working folder."
                    )
                code[name] = file.read_bytes()
        return cls(result, config, cut, code, identity.settings_fingerprint(config))

    @contextmanager
    def unpacked(self) -> Iterator[Config]:
        """The config, with its model files on this machine's disk."""
        with TemporaryDirectory() as temporary:
            models = dict(self.config.models)
            for name, model in self.config.models.items():
                if model.file:
                    copy = Path(temporary, name, model.file.name)
                    copy.parent.mkdir()
                    copy.write_bytes(self.code[name])
                    models[name] = model.model_copy(
                        update={"kind": f"{copy}:{model.kind.rpartition(':')[2]}"}
                    )
            yield self.config.model_copy(update={"models": models})


def kept_paths(jobs: Sequence[Job], table: Table, out: Path) -> list[Path]:
    """Where each job's result is kept. Other data, settings or code give another path."""
    shared = identity.digest(identity.data_fingerprint(table), table.clock, _software())
    keys = (identity.digest(shared, job.result.__name__, job.settings, job.cut) for job in jobs)
    return [out / "fits" / f"{key}.json" for key in keys]


@cache
def _software() -> str:
    import pastcast.conversion  # refuses a backend that a worker could not start
    import pastcast.trainer

    sources = sorted(Path(pastcast.trainer.__file__).parent.rglob("*.py"))
    versions = [
        version(name)
        for name in ("pastcast", "keras", os.environ.get("KERAS_BACKEND", "tensorflow"))
    ]
    return identity.digest(versions, [path.read_text(encoding="utf-8") for path in sources])

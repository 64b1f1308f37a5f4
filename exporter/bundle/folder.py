"""Reads and writes the bundle folder, where `export` and `site` meet."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_json

from pastcast.arrays import Array
from pastcast.errors import UserError, reading_stored
from pastcast.exporter.bundle.packing import pack_file
from pastcast.exporter.bundle.records import ReplayIndex
from pastcast.formats.manifest import Manifest
from pastcast.formats.staging import check_whole, read_ledger

FORMAT = 4
ONNX_NAME = "model.onnx"
EXPORT_AGAIN = "Export again: pastcast export, or make export."


class ErrorSample(BaseModel):
    """The headline network's test forecasts of one target, reduced to what is drawn."""

    target: str
    levels: list[tuple[float, float]]  # a sample of (actual, forecast)
    changes: list[tuple[float, float]]  # the same, less the no-change forecast
    in_percent: bool  # of the no-change forecast; holds for changes and errors
    error_edges: list[float]
    error_counts: list[int]  # the outer bins hold the tails too
    bias: float
    outline: list[float]  # the first instrument's test period, for the preview image


class Download(BaseModel):
    file: str
    about: str
    size: int


class Holdings(BaseModel):
    """The user's data that can be recovered from the site."""

    first: str | int
    last: str | int
    columns: list[str]

    @property
    def sentence(self) -> str:
        first, last = (f"step {x}" if isinstance(x, int) else x for x in (self.first, self.last))
        return f"The site holds values of {', '.join(self.columns)}, from {first} to {last}."


class Contents(BaseModel):
    """`bundle.json`."""

    format: int
    run_id: str
    manifest: Manifest  # with no local path
    replay: ReplayIndex
    holdings: Holdings
    outcomes: ErrorSample
    downloads: list[Download]


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.downloads = folder / "downloads"
        self.forecaster = folder / "forecaster"

    @classmethod
    def open(cls, out: Path) -> "Bundle":
        """The bundle in an output folder."""
        bundle = cls(out / "bundle")
        if not (bundle.folder / "bundle.json").is_file():
            fix = "Export first: pastcast export, or make export."
            if not (out / "run").is_dir():
                fix = "Train and export first: pastcast build, or make train export."
            raise UserError(f"There is no bundle in {out}. {fix}")
        return bundle

    @property
    def is_outdated(self) -> bool:
        path = self.folder / "bundle.json"
        with reading_stored(path, fix=EXPORT_AGAIN):
            return bool(json.loads(path.read_bytes())["format"] < FORMAT)

    @cached_property
    def contents(self) -> Contents:
        with reading_stored(self.folder / "bundle.json", fix=EXPORT_AGAIN):
            stored = json.loads((self.folder / "bundle.json").read_text(encoding="utf-8"))
            if stored["format"] != FORMAT:
                raise UserError(
                    f"{self.folder} was written by another version of pastcast. "
                    "Export again: pastcast export."
                )
            return Contents.model_validate(stored)

    def model_folder(self, name: str) -> Path:
        return self.folder / "models" / name

    def public_files(self) -> Iterator[Path]:
        """What a site serves: only what `export` wrote. The forecaster and ONNX are downloads."""
        check_whole(self.folder, fix=EXPORT_AGAIN)
        for name in read_ledger(self.folder, fix=EXPORT_AGAIN):
            path = self.folder / name
            is_download = path.name == ONNX_NAME or path.is_relative_to(self.forecaster)
            if path.is_file() and path.name != "bundle.json" and not is_download:
                yield path

    def write_contents(self, contents: Contents) -> None:
        (self.folder / "bundle.json").write_text(contents.model_dump_json(), encoding="utf-8")

    def write_json(self, name: str, content: object) -> None:
        self._write(f"{name}.json", to_json(content))

    def write_tables(self, name: str, tables: Mapping[str, Array]) -> None:
        self._write(f"{name}.dat", pack_file(tables))

    def _write(self, name: str, content: bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

"""Opens a file, an archive or a folder, and hands over the cells of each table in it."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

import pandas as pd
import pyarrow as pa

from pastcast.config.loading import DATA_SUFFIXES
from pastcast.errors import UserError
from pastcast.trainer.data.reading.delimited import read_delimited
from pastcast.trainer.data.reading.frames import read_parquet
from pastcast.trainer.data.reading.json_rows import read_json
from pastcast.trainer.data.reading.limits import Budget
from pastcast.trainer.data.reading.text import Opener, count_lines, encoding_of
from pastcast.trainer.data.reading.workbook import read_workbook

SUFFIXES = DATA_SUFFIXES | {".pq", ".xlsm", ".xls"}
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
NOT_DATA = (".", "~$", "readme", "license", "licence")


@dataclass(frozen=True)
class Sheet:
    file: str  # its name, with no folder
    cells: pd.DataFrame  # text, or typed where the format has types; indexed by line number
    separator: str = ""
    one_of_many: bool = False

    @property
    def stem(self) -> str:
        """`BRK.B` for `BRK.B.csv.gz`."""
        name = PurePath(self.file)
        while name.suffix.lower() in SUFFIXES:
            name = PurePath(name.stem)
        return name.name


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Says which file an error is about."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{file}: {error}") from None
    except (
        EOFError,
        SyntaxError,  # of a workbook's XML
        csv.Error,
        gzip.BadGzipFile,
        pa.ArrowException,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise UserError(
            f"{file} is damaged or cut short. Download or export it again. ({error})"
        ) from None


def read_sheets(path: Path, *, sheet: str | None) -> Iterator[Sheet]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check data.path, or pass --data.")
    paths = [path]
    if path.is_dir():
        paths = sorted(file for file in path.iterdir() if file.is_file() and _is_data(file))
        # Beside tables, JSON describes them.
        paths = [file for file in paths if not _is_json(file.name)] or paths
    if not paths:
        raise UserError(f"The folder {path} holds no CSV, TSV, JSON, Parquet or Excel file.")
    budget = Budget(size_on_disk=sum(file.stat().st_size for file in paths))
    for file in paths:
        with naming(file.name):
            for name, cells, separator in _tables(file, sheet, budget):
                yield Sheet(name, cells, separator, path.is_dir() or name != file.name)


def _is_data(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.lower().startswith(NOT_DATA)


def _is_json(name: str) -> bool:
    return PurePath(name.lower().removesuffix(".gz")).suffix in JSON_SUFFIXES


def _read_text(name: str, opener: Opener, budget: Budget) -> tuple[pd.DataFrame, str]:
    if not _is_json(name):
        return read_delimited(opener, budget)
    count_lines(opener, budget, may_be_one=True)
    with opener() as stream:
        return read_json(stream.read().decode(encoding_of(opener))), ""


def _tables(
    path: Path, sheet: str | None, budget: Budget
) -> Iterator[tuple[str, pd.DataFrame, str]]:
    # Names mislead: a browser may unpack a download and keep its `.gz`.
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"PAR1":
        yield path.name, read_parquet(path, budget), ""
    elif magic == b"\xd0\xcf\x11\xe0":
        raise UserError("It is an old or a locked Excel workbook. Save it as .xlsx or as CSV.")
    elif magic.startswith(b"PK") and not magic[2:].isalnum():
        yield from _read_archive(path, sheet, budget)
    elif magic.startswith(b"\x1f\x8b"):
        yield path.name, *_read_text(path.name, partial(gzip.open, path, "rb"), budget)  # type: ignore[arg-type]
    else:
        budget.check(size=path.stat().st_size)
        yield path.name, *_read_text(path.name, lambda: path.open("rb"), budget)


def _read_archive(
    path: Path, sheet: str | None, budget: Budget
) -> Iterator[tuple[str, pd.DataFrame, str]]:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" in archive.namelist():
            budget.spend(size=size)
            yield path.name, read_workbook(path, sheet, budget), ""
            return
        budget.check(size=size)
        members = [
            member
            for member in archive.infolist()
            if _is_data(name := PurePath(member.filename))
            and name.suffix.lower() in {".csv", ".tsv", ".txt", *JSON_SUFFIXES}
        ]
        members = [member for member in members if not _is_json(member.filename)] or members
        if not members:
            raise UserError(
                "It holds no CSV, TSV or JSON file. Unpack it, or save a spreadsheet as .xlsx."
            )
        for member in members:
            try:
                archive.open(member).close()
            except RuntimeError:
                raise UserError("It has a password or a rare compression. Unpack it.") from None
            file = PurePath(member.filename).name if len(members) > 1 else path.name
            yield file, *_read_text(member.filename, partial(archive.open, member), budget)

"""Opens a file, an archive or a folder, and finds the table in each of its files."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

import pyarrow as pa
from charset_normalizer import from_bytes

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading.cells import SUFFIXES, Sheet
from pastcast.trainer.data.reading.finding.delimited import read_delimited
from pastcast.trainer.data.reading.finding.frames import read_parquet
from pastcast.trainer.data.reading.finding.json_rows import read_json
from pastcast.trainer.data.reading.finding.workbook import read_workbook
from pastcast.trainer.data.reading.limits import Budget, Opener

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
NOT_DATA = (".", "~$", "readme", "license", "licence")


@contextmanager
def naming(file: str | None, advice: str = "") -> Iterator[None]:
    """Says which file an error is about, and adds its advice."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{f'{file}: ' if file else ''}{error}{advice}") from None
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


def find_tables(data: DataConfig) -> Iterator[Sheet]:
    if (path := data.path) is None:
        raise UserError(f"Pass the data file with --data PATH. {data.how_to_get or ''}".strip())
    if not path.exists():
        raise UserError(f"{path} does not exist. Check data.path, or pass --data.")
    paths = [path]
    if path.is_dir():
        paths = _data_among(sorted(filter(Path.is_file, path.iterdir())), SUFFIXES)
    if not paths:
        raise UserError(f"The folder {path} holds no CSV, TSV, JSON, Parquet or Excel file.")
    budget = Budget(size_on_disk=sum(file.stat().st_size for file in paths))
    seen: dict[str, str] = {}
    for file in paths:
        with naming(file.name):
            for sheet in _tables(file, data.sheet, budget):
                if sheet.name in seen:
                    raise UserError(
                        f"{seen[sheet.name]} and {sheet.file} would both be the series "
                        f"{sheet.name}. Remove or rename one."
                    )
                seen[sheet.name] = sheet.file
                yield replace(sheet, one_of_many=path.is_dir() or sheet.file != file.name)


def _data_among(paths: list[Path], suffixes: set[str]) -> list[Path]:
    paths = [x for x in paths if x.suffix.lower() in suffixes]
    paths = [x for x in paths if not x.name.lower().startswith(NOT_DATA)]
    return [x for x in paths if not _is_json(x.name)] or paths  # beside tables, JSON describes them


def _is_json(name: str) -> bool:
    return PurePath(name.lower().removesuffix(".gz")).suffix in JSON_SUFFIXES


def _read_text(name: str, opener: Opener, budget: Budget) -> Sheet:
    line_count = budget.count_lines(opener, may_be_one=_is_json(name))
    # A table has too few words to judge by, so the first of these that decodes it is taken.
    with opener() as stream:
        match = from_bytes(
            stream.read(),
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=1,
            preemptive_behaviour=False,
        ).best()
    if match is None:
        raise UserError('Its encoding is unknown. Save it as UTF-8 (in Excel, "CSV UTF-8").')
    encoding, advice, text = match.encoding, "", str(match) if _is_json(name) else ""
    del match  # which holds the whole file
    if (suffix := PurePath(name).suffix.lower()) not in {"", *SUFFIXES}:
        advice = f" It was read as CSV. If {suffix} is another format, convert it to CSV."
    elif encoding != "utf_8":
        advice = f" The file was read as {encoding}. If its text came out wrong, save it as UTF-8."
    with naming(None, advice):
        if _is_json(name):
            sheet = read_json(name, text)
        else:
            sheet = read_delimited(name, opener, encoding, line_count)
    return replace(sheet, advice=sheet.advice + advice)


def _tables(path: Path, sheet: str | None, budget: Budget) -> Iterator[Sheet]:
    # Names mislead: a browser may unpack a download and keep its `.gz`.
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"PAR1":
        yield Sheet(path.name, read_parquet(path, budget))
    elif magic == b"\xd0\xcf\x11\xe0":
        raise UserError("It is an old or a locked Excel workbook. Save it as .xlsx or as CSV.")
    elif magic.startswith(b"PK") and not magic[2:].isalnum():
        yield from _read_archive(path, sheet, budget)
    elif magic.startswith(b"\x1f\x8b"):
        yield _read_text(path.name, partial(gzip.open, path, "rb"), budget)  # type: ignore[arg-type]
    else:
        budget.check(size=path.stat().st_size)
        yield _read_text(path.name, lambda: path.open("rb"), budget)


def _read_archive(path: Path, sheet: str | None, budget: Budget) -> Iterator[Sheet]:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            yield read_workbook(path, sheet, budget)
            return
        budget.check(size=sum(member.file_size for member in archive.infolist()))
        paths = {Path(name): name for name in archive.namelist()}
        members = _data_among(list(paths), {".csv", ".tsv", ".txt", *JSON_SUFFIXES})
        if not members:
            raise UserError(
                "It holds no CSV, TSV or JSON file. Unpack it, or save a spreadsheet as .xlsx."
            )
        for member in members:
            try:
                archive.open(paths[member]).close()
            except RuntimeError:
                raise UserError("It has a password or a rare compression. Unpack it.") from None
            found = _read_text(member.name, partial(archive.open, paths[member]), budget)
            yield found if members[1:] else replace(found, file=path.name)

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
from pastcast.trainer.data.reading import layout
from pastcast.trainer.data.reading.delimited import read_delimited
from pastcast.trainer.data.reading.limits import Budget, check_width
from pastcast.trainer.data.reading.names import unique_names
from pastcast.trainer.data.reading.workbook import read_workbook

SUFFIXES = DATA_SUFFIXES | {".pq", ".xlsm", ".xls"}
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
    except UnicodeError:
        raise UserError(
            f'{file} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None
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
    if not paths:
        raise UserError(f"The folder {path} holds no CSV, TSV, Parquet or Excel file.")
    budget = Budget()
    for file in paths:
        with naming(file.name):
            for name, cells, separator in _tables(file, sheet, budget):
                yield Sheet(name, cells, separator, path.is_dir() or name != file.name)


def _is_data(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.lower().startswith(NOT_DATA)


def _tables(
    path: Path, sheet: str | None, budget: Budget
) -> Iterator[tuple[str, pd.DataFrame, str]]:
    # Names mislead: a browser may unpack a download and keep its `.gz`.
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"PAR1":
        yield path.name, _read_parquet(path, budget), ""
    elif magic == b"\xd0\xcf\x11\xe0":
        raise UserError("It is an old or a locked Excel workbook. Save it as .xlsx or as CSV.")
    elif magic.startswith(b"PK") and not magic[2:].isalnum():
        yield from _read_archive(path, sheet, budget)
    elif magic.startswith(b"\x1f\x8b"):
        yield path.name, *read_delimited(partial(gzip.open, path, "rb"), budget)  # type: ignore[arg-type]
    else:
        budget.check(size=path.stat().st_size)
        yield path.name, *read_delimited(lambda: path.open("rb"), budget)


def _read_archive(
    path: Path, sheet: str | None, budget: Budget
) -> Iterator[tuple[str, pd.DataFrame, str]]:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" in archive.namelist():
            budget.spend(size=size)
            yield path.name, read_workbook(path, sheet), ""
            return
        budget.check(size=size)
        members = [
            member
            for member in archive.infolist()
            if _is_data(name := PurePath(member.filename))
            and name.suffix.lower() in (".csv", ".tsv", ".txt")
        ]
        if not members:
            raise UserError(
                "It holds no CSV or TSV file. Unpack it, or save a spreadsheet as .xlsx."
            )
        for member in members:
            try:
                archive.open(member).close()
            except RuntimeError:
                raise UserError("It has a password or a rare compression. Unpack it.") from None
            own_name = PurePath(member.filename).name if len(members) > 1 else path.name
            yield own_name, *read_delimited(partial(archive.open, member), budget)


def _read_parquet(path: Path, budget: Budget) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        rows, width = file.metadata.num_rows, file.metadata.num_columns
        check_width(width)
        budget.spend(rows=rows, size=8 * rows * width)
        return frame_cells(file.read().to_pandas(date_as_object=False))


def frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """The cells of a DataFrame, whose index counts as columns unless it only numbers the rows."""
    check_width(frame.shape[1])
    cells = frame.copy(deep=False)
    if any(cells.index.names) or not pd.api.types.is_integer_dtype(cells.index):
        cells = cells.reset_index(allow_duplicates=True)
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    for position, dtype in enumerate(cells.dtypes):
        if isinstance(dtype, pd.PeriodDtype):
            cells.isetitem(position, cells.iloc[:, position].dt.start_time)
    if cells.columns.nlevels == 1:
        return cells.set_axis(unique_names(map(str, cells.columns)), axis="columns")
    time, *pairs = ([str(name) for name in pair[:2]] for pair in cells.columns)
    levels = [list(level) for level in zip(*pairs, strict=True)]
    tickers, fields = sorted(levels, key=layout.count_known)
    return layout.stack_tickers(cells, fields=[time[0], *fields], tickers=["", *tickers])

"""Reads `ahead/`: what the site shows of `live/` and `record/`. Every update writes it anew."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from pastcast.errors import UserError, reading_stored
from pastcast.exporter.bundle.folder import EXPORT_AGAIN, Bundle, Download, Holdings
from pastcast.exporter.bundle.folder import FORMAT as BUNDLE_FORMAT
from pastcast.exporter.bundle.records import Source
from pastcast.formats.live import Live
from pastcast.formats.record import Summary
from pastcast.formats.staging import check_whole, read_ledger

FORMAT = 2
PATH = "latest"  # of the source, the table and the skipped series
STABLE = "stable"  # its files lie at the site's root, under the same names in every build
CONTENTS = "ahead.json"


class Table(BaseModel):
    """The forecast ahead in words. Each row starts with its series or its time."""

    kind: str  # "steps" of one series; of many, their "totals" or their "last" step
    columns: list[str]
    rows: list[list[str]]  # the first few. `table.json` has all.
    count: int
    by_step: dict[str, "Table"] = {}  # each of a few series, for a page without scripts


class Issue(BaseModel):
    """The forecast ahead, where any series has one. Times are those of the latest series."""

    source: Source
    origin: int
    first: int
    last: int
    issued: str | None  # None until the record has it
    headline: str
    fallback: str | None  # where it forecast any series
    baseline: str
    known: list[str]  # the columns of the plan
    learnt: list[str]  # the models that were trained further
    learnt_until: int | None  # None where the weights are the tested ones
    table: Table
    csv_files: list[Download]  # at the site's root
    workbook: Download


class AheadHoldings(Holdings):
    planned: list[str]

    @property
    def sentence(self) -> str:
        plan = f", the plan ({', '.join(self.planned)})" if self.planned else ""
        return f"{super().sentence} That includes the latest rows{plan} and the record."


class AheadContents(BaseModel):
    """`ahead.json`."""

    issue: Issue | None
    skipped: dict[str, str]  # the first few. `skipped.json` has all.
    skipped_count: int
    series_count: int  # with a replay, a forecast ahead or both
    record: Summary
    record_files: list[Download]
    record_rows: int  # in those files
    holdings: AheadHoldings  # of the whole site


class AheadFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stamp_path = folder / "stamp"
        self._fix = f"Delete {folder}, and build the site again: pastcast site."

    @classmethod
    def open(cls, out: Path, bundle: Bundle) -> "AheadFolder | None":
        """None where the site has no forecast ahead."""
        if not published_live(out, bundle):
            return None
        ahead = cls(out / "ahead")
        if not ahead.shows(stamp_of(out)):
            raise UserError(f"{ahead.folder} lacks the latest forecast. {EXPORT_AGAIN}")
        return ahead

    def shows(self, stamp: str) -> bool:
        return self.stamp_path.is_file() and self.stamp_path.read_bytes() == stamp.encode()

    @cached_property
    def contents(self) -> AheadContents:
        with reading_stored(self.folder / CONTENTS, fix=self._fix):
            return AheadContents.model_validate_json((self.folder / CONTENTS).read_bytes())

    def public_files(self) -> Iterator[Path]:
        """What lies beside the bundle's files."""
        return (x for x in self._files() if x.parent not in (self.folder, self.folder / STABLE))

    def stable_files(self) -> Iterator[Path]:
        return (path for path in self._files() if path.parent == self.folder / STABLE)

    def _files(self) -> Iterator[Path]:
        check_whole(self.folder, fix=self._fix)
        paths = (self.folder / name for name in read_ledger(self.folder, fix=self._fix))
        return filter(Path.is_file, paths)


def published_live(out: Path, bundle: Bundle) -> Live | None:
    """None where the run has no forecast ahead, or `site.ahead` is off."""
    if not bundle.contents.manifest.site.get("ahead", True):
        return None
    live = Live.of_run(out, bundle.contents.run_id)
    if not live and not (out / "run").is_dir() and Live(out / "live").state_path.is_file():
        raise UserError(
            f"{bundle.folder} and {out / 'live'} come from different builds. Restore both from "
            "one, or build again: pastcast build."
        )
    return live


def stamp_of(out: Path) -> str:
    """Changes with `live/`, which names its run, and with each new entry of the record."""
    digest = hashlib.sha256(bytes([FORMAT, BUNDLE_FORMAT]))
    for path in filter(Path.is_file, sorted((out / "live").rglob("*"))):
        digest.update(path.read_bytes())
    for path in sorted((out / "record").glob("*/*.csv")):
        digest.update(path.name.encode())
    return digest.hexdigest()

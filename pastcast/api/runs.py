"""Opens what an output folder stores, of this release or an earlier one."""

from pathlib import Path
from typing import TYPE_CHECKING

from pastcast.errors import UserError

if TYPE_CHECKING:
    from pastcast.formats.live import Live
    from pastcast.formats.manifest import Manifest
    from pastcast.formats.record import Summary
    from pastcast.formats.run import Run


def open_run(out: str | Path) -> "Run":
    from pastcast.formats.migrations import migrate
    from pastcast.formats.run import Run

    migrate(Path(out))
    return Run.open(Path(out))


def open_live(out: Path) -> "Live":
    """The run itself is not needed: a scheduled update has only what was committed."""
    from pastcast.formats.live import Live
    from pastcast.formats.migrations import migrate

    migrate(out)
    if not (out / "run").is_dir() and (live := Live(out / "live")).state_path.is_file():
        return live
    if found := open_run(out).live:
        return found
    raise UserError(
        f"The run in {out} has no forecast ahead to update: an earlier pastcast made it, or its "
        "build was cut short. Build it again: pastcast build."
    )


def open_manifest(out: str | Path) -> "Manifest":
    """The run's, or else the public one of the bundle."""
    from pastcast.exporter.bundle.folder import Bundle

    if Path(out, "run").is_dir() or not Path(out, "bundle").is_dir():
        return open_run(out).manifest
    return Bundle.open(Path(out)).contents.manifest


def record_summary(out: str | Path, manifest: "Manifest") -> "Summary":
    from pastcast.formats.record import Record
    from pastcast.trainer.evaluation.track import summarise

    return summarise(Record(Path(out)), manifest)

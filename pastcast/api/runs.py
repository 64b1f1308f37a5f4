"""Opens a stored run, of this release or an earlier one."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pastcast.formats.run import Run


def open_run(out: str | Path) -> "Run":
    from pastcast.formats.run import FORMAT, Run

    if Run.open(Path(out)).stored["format"] < FORMAT:
        from pastcast.trainer.workflows.migration import migrate

        migrate(Path(out))
    return Run.open(Path(out))

"""Raises what an earlier release stored to today's formats, each folder whole or not at all.

No module outside this folder knows an earlier format.
"""

import json
from importlib import import_module
from pathlib import Path

from pastcast.errors import reading_stored
from pastcast.formats.files import TRAIN_AGAIN
from pastcast.formats.staging import locked
from pastcast.terminal import log

# By the file that states a folder's format, and that format. They are named, since they are slow
# to import and seldom needed.
MIGRATIONS = {
    "run/run.json": {1: "run_1", 2: "keras_files"},
    "live/live.json": {1: "keras_files"},
}


def migrate(out: Path) -> None:
    for name, steps in MIGRATIONS.items():
        if _format(path := out / name) in steps:
            with locked(out):
                # Read again, since another process may have been first.
                while step := steps.get(_format(path)):
                    log(f"Upgrading {path.parent}, which an earlier pastcast wrote.")
                    import_module(f"{__name__}.{step}").migrate(path)


def _format(path: Path) -> int:
    with reading_stored(path, fix=TRAIN_AGAIN):
        return int(json.loads(path.read_bytes())["format"]) if path.is_file() else 0

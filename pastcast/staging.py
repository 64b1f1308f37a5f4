"""Replaces an output folder whole or not at all, and keeps the files that others put in it."""

import json
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pastcast.errors import UserError

LEDGER = ".pastcast-files.json"


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yields an empty folder beside `destination`, which takes its place on success."""
    destination = destination.resolve()
    if destination.exists() and not destination.is_dir():
        raise UserError(f"{destination} is a file. Move it, or choose another output folder.")
    fresh, retired = (
        destination.with_name(f".{destination.name}.pastcast-{role}") for role in ("new", "old")
    )
    if retired.exists() and not destination.exists():  # the power failed in mid-swap
        retired.rename(destination)
    for leftover in (fresh, retired):
        shutil.rmtree(leftover, ignore_errors=True)
    fresh.mkdir(parents=True)
    try:
        yield fresh
        written = [path.relative_to(fresh).as_posix() for path in sorted(fresh.rglob("*"))]
        (fresh / LEDGER).write_text(json.dumps(written), encoding="utf-8")
        if destination.exists():
            _copy_foreign_files(destination, fresh)
        with _uninterrupted():
            if destination.exists():
                destination.rename(retired)
            fresh.rename(destination)
        shutil.rmtree(retired, ignore_errors=True)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)


def _copy_foreign_files(old: Path, new: Path) -> None:
    ledger = old / LEDGER
    ours = {LEDGER, *(json.loads(ledger.read_text(encoding="utf-8")) if ledger.exists() else [])}
    for path in sorted(old.rglob("*")):
        name = path.relative_to(old).as_posix()
        if name in ours:
            continue
        copy = new / name
        if path.is_dir() and not path.is_symlink() and not copy.is_file():
            copy.mkdir(parents=True, exist_ok=True)
        elif copy.exists():
            raise UserError(
                f"{path} is in the way, and pastcast did not write it. "
                "Move it, or choose another output folder."
            )
        else:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # no signal arrives here
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def write_whole(path: Path, content: bytes) -> None:
    """Replaces one file, so that a reader never finds half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.pastcast-new")
    partial.write_bytes(content)
    partial.replace(path)

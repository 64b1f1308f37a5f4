"""Replaces an output folder whole or not at all, and keeps the files that others put in it."""

import filecmp
import os
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from pastcast.errors import UserError, reading_stored

LEDGER = ".pastcast-files.json"
LOCK = ".pastcast-lock"
MOVE_IT = "Move it, or choose another output folder."

Ledger = dict[str, int | None]  # each path that pastcast wrote, and its size where that is known
_STORED_LEDGER: TypeAdapter[Ledger | list[str]] = TypeAdapter(Ledger | list[str])
_held: set[tuple[int, Path]] = set()  # by thread


@contextmanager
def locked(out: Path, *, beside: bool = False) -> Iterator[None]:
    """Refuses any other process or thread that would write into `out`. A thread may nest it.

    The lock lies in `out`, or `beside` a file or a folder that is itself replaced. The system
    releases it when its process dies.
    """
    target = out.resolve()
    path = target.with_name(f".{target.name}{LOCK}") if beside else target / LOCK
    holder = (threading.get_ident(), path)
    if holder in _held:
        yield
        return
    absent = list(takewhile(lambda folder: not folder.exists(), path.parents))
    if not (existing := path.parents[len(absent)]).is_dir():
        raise UserError(f"{existing} is a file. {MOVE_IT}")
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another pastcast command is writing to {out}. Let it finish, or choose another --out."
        ) from None
    _held.add(holder)
    try:
        if not beside:
            for retired in target.glob(".*.pastcast-old"):
                _finish_swap(retired.with_name(retired.stem[1:]))
        yield
    finally:
        _held.remove(holder)
        # Before the release, or it might be the next holder's file. Windows removes its own.
        with suppress(OSError):
            path.unlink()
        lock.release()
        with suppress(OSError):
            for folder in absent:
                folder.rmdir()


def read_ledger(folder: Path, *, fix: str) -> Ledger:
    with reading_stored(folder / LEDGER, fix=fix):
        stored = _STORED_LEDGER.validate_json((folder / LEDGER).read_bytes())
    return dict.fromkeys(stored) if isinstance(stored, list) else stored


def check_whole(folder: Path, *, fix: str) -> None:
    """Refuses a folder in which something that pastcast wrote is missing, or has another size."""
    for name, size in read_ledger(folder, fix=fix).items():
        with reading_stored(folder / name, fix=fix):
            found = (folder / name).stat().st_size
            if size not in (None, found):
                raise ValueError(f"it has {found:,} bytes, and had {size:,}")


def check_replaceable(destination: Path, *, writes: Collection[str] = ()) -> None:
    """Raises now, before any long work, what `staged` would raise after it.

    `writes` names some of the files that the new folder will hold.
    """
    if destination.exists() and not destination.is_dir():
        raise UserError(f"{destination} is a file. {MOVE_IT}")
    _finish_swap(destination.resolve())
    ours = _written(destination)
    for name in writes:
        if name not in ours and os.path.lexists(destination / name):
            raise _in_the_way(destination / name)


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yields an empty folder beside `destination`, which takes its place on success."""
    check_replaceable(destination)
    destination = destination.resolve()
    fresh, retired = _beside(destination, "new"), _beside(destination, "old")
    _remove(fresh)
    fresh.mkdir(parents=True)
    try:
        if destination.exists():  # a private folder is private while it is built, too
            shutil.copystat(destination, fresh)
        yield fresh
        written: Ledger = {
            path.relative_to(fresh).as_posix(): path.stat().st_size if path.is_file() else None
            for path in sorted(fresh.rglob("*"))
        }
        (fresh / LEDGER).write_bytes(_STORED_LEDGER.dump_json(written))
        renames = [(fresh, destination)]
        if destination.exists():
            theirs = _make_room(destination, fresh)
            _copy_access(destination, fresh)
            renames = [(destination, retired), *renames]
            renames += [(retired / name, destination / name) for name in theirs]
        with _uninterrupted(), ExitStack() as undo:
            for source, target in renames:
                source.rename(target)
                undo.callback(target.rename, source)
            undo.pop_all()
        _finish_swap(destination)
    finally:
        _remove(fresh)


def _beside(destination: Path, role: str) -> Path:
    return destination.with_name(f".{destination.name}.pastcast-{role}")


def _finish_swap(destination: Path) -> None:
    """Ends a swap from any point at which a crash may have left it."""
    retired, rubbish = _beside(destination, "old"), _beside(destination, "new")
    if not retired.exists():
        return
    if not destination.exists():
        retired.rename(destination)
        return
    for name in _make_room(retired, destination, drop_copies=True):
        (retired / name).rename(destination / name)
    # Half removed, it might lack its ledger, and then our files would pass for the user's.
    _remove(rubbish)
    _remove(retired.rename(rubbish))


def _written(folder: Path) -> set[str]:
    if not (folder / LEDGER).exists():
        return set()
    fix = f"Take any files of your own out of {folder}, and then delete that folder."
    return {LEDGER, *read_ledger(folder, fix=fix)}


def _make_room(old: Path, new: Path, *, drop_copies: bool = False) -> list[Path]:
    """The files and whole folders of others in `old`. Each gets a free place in `new`."""
    ours = _written(old)

    def theirs(folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            name = path.relative_to(old)
            is_ours, place = name.as_posix() in ours, new / name
            if path.is_dir() and not path.is_symlink() and (is_ours or place.is_dir()):
                yield from theirs(path)
            elif is_ours:
                continue
            elif not os.path.lexists(place) and not any(map(Path.is_file, place.parents)):
                yield name
            elif not (drop_copies and filecmp.cmp(path, place, shallow=False)):
                raise _in_the_way(path)

    names = list(theirs(old))
    for name in names:
        (new / name).parent.mkdir(parents=True, exist_ok=True)
    return names


def _in_the_way(path: Path) -> UserError:
    return UserError(f"{path} is in the way, and pastcast did not write it. {MOVE_IT}")


def _copy_access(old: Path, new: Path) -> None:
    """Each path gets the mode and owner of the one that it replaces, or else its folder's owner."""
    if old.exists() and old.is_dir() == new.is_dir():
        _copy_owner(old, new)
        shutil.copymode(old, new)
    else:
        _copy_owner(new.parent, new)
    if new.is_dir():
        for path in new.iterdir():
            _copy_access(old / path.name, path)


def _copy_owner(old: Path, new: Path) -> None:
    if sys.platform != "win32":
        status = old.stat()
        with suppress(OSError):  # any member may set the group, and only root the owner
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Windows removes no read-only file, and Unix none in a read-only folder
        for path in [folder, *folder.rglob("*")]:
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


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
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _beside(path, "new")
    partial.write_bytes(content)
    if path.exists():
        _copy_access(path, partial)
    partial.replace(path)

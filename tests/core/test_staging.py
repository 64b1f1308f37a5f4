import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.formats.staging import (
    LEDGER,
    check_replaceable,
    check_whole,
    locked,
    staged,
    write_whole,
)


def publish(folder, files):
    with staged(folder) as fresh:
        for name, text in files.items():
            (fresh / name).parent.mkdir(exist_ok=True)
            (fresh / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "pastcast" not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_rebuild_drops_its_old_files_and_keeps_the_users(tmp_path):
    site = tmp_path / "site"
    publish(site, {"index.html": "1", "old/a.json": "1", "gone/b.json": "1"})
    (site / ".git" / "refs").mkdir(parents=True)
    theirs = {"CNAME": "example.org", ".git/HEAD": "main", "old/notes.txt": "mine"}
    for name, text in theirs.items():
        (site / name).write_text(text)
    for _ in range(2):
        publish(site, {"index.html": "2"})
        assert contents(site) == theirs | {"index.html": "2"}
    assert (site / ".git" / "refs").is_dir()
    assert not (site / "gone").exists()


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_leaves_the_last_good_result(tmp_path, failure):
    publish(tmp_path / "site", {"index.html": "good"})
    with pytest.raises(failure), staged(tmp_path / "site") as fresh:
        (fresh / "index.html").write_text("half")
        raise failure
    assert contents(tmp_path) == {"site/index.html": "good"}


def test_a_users_file_is_never_overwritten(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("mine")
    with pytest.raises(UserError, match="did not write it"):
        publish(tmp_path / "site", {"index.html": "ours"})
    assert contents(tmp_path) == {"site/index.html": "mine"}


def test_a_swap_that_was_cut_in_half_loses_nothing(tmp_path):
    publish(tmp_path / "site", {"index.html": "1"})
    (tmp_path / "site" / "CNAME").write_text("example.org")
    (tmp_path / "site").rename(tmp_path / ".site.pastcast-old")
    publish(tmp_path / "site", {"index.html": "2"})
    assert contents(tmp_path) == {"site/index.html": "2", "site/CNAME": "example.org"}


def test_a_crash_at_any_step_loses_nothing(tmp_path):
    theirs = {"CNAME": "example.org", ".git/HEAD": "main", "old/notes.txt": "mine"}
    for last in count():
        site = tmp_path / str(last) / "site"
        publish(site, {"index.html": "1", "old/a.json": "1"})
        (site / ".git").mkdir()
        for name, text in theirs.items():
            (site / name).write_text(text)
        # What is on the disk before a step is what a crash at that step would leave.
        steps, crashed = count(), tmp_path / f"crashed-{last}"
        with pytest.MonkeyPatch.context() as patch:
            for name in ("rename", "unlink", "rmdir"):

                def step(*args, real=getattr(os, name), at=(steps, last, site, crashed), **kwargs):  # noqa: B008
                    if next(at[0]) == at[1]:
                        shutil.copytree(at[2].parent, at[3])
                    return real(*args, **kwargs)

                patch.setattr(os, name, step)
            publish(site, {"index.html": "2", "b.json": "2"})
        if not crashed.exists():
            break
        with locked(crashed):
            check_whole(crashed / "site", fix="")
            assert theirs.items() <= contents(crashed / "site").items()
        publish(crashed / "site", {"index.html": "3"})
        assert contents(crashed / "site") == theirs | {"index.html": "3"}
        assert [path.name for path in crashed.iterdir()] == ["site"]
    assert last > 8


def test_a_file_that_cannot_be_moved_undoes_the_swap(tmp_path, monkeypatch):
    publish(tmp_path / "site", {"index.html": "1"})
    for name in ("a.txt", "open.txt"):
        (tmp_path / "site" / name).write_text("mine")
    before, rename = contents(tmp_path), os.rename

    def refusing(source, target):
        if Path(source).name == "open.txt":
            raise PermissionError
        rename(source, target)

    monkeypatch.setattr(os, "rename", refusing)
    with pytest.raises(PermissionError):
        publish(tmp_path / "site", {"index.html": "2"})
    assert contents(tmp_path) == before


def test_modes_and_owners_survive_and_the_users_files_are_not_copied(tmp_path):
    site, files = tmp_path / "site", {"index.html": "1", "data/a.json": "1"}
    publish(site, files)
    (site / "private").mkdir()
    (site / "private/key").write_text("mine")
    modes = {"": 0o700, "data": 0o750, "index.html": 0o600, "private": 0o700, "private/key": 0o400}
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for name, mode in modes.items():
        os.chown(site / name, *owner)
        (site / name).chmod(mode)
    inode = (site / "private/key").stat().st_ino
    publish(site, files | {"new.txt": "2"})
    write_whole(site / "index.html", b"2")
    assert {name: stat.S_IMODE((site / name).stat().st_mode) for name in modes} == modes
    found = [(site / name).stat() for name in [*modes, "new.txt"]]
    assert {(status.st_uid, status.st_gid) for status in found} == {owner}
    assert (site / "private/key").stat().st_ino == inode


def test_read_only_files_do_not_block_a_rebuild_on_windows(tmp_path, monkeypatch):
    site, unlink = tmp_path / "site", os.unlink

    def as_on_windows(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & stat.S_IWUSR:
            raise PermissionError
        unlink(path, dir_fd=dir_fd)

    publish(site, {"index.html": "1"})
    (site / ".git").mkdir()
    (site / ".git/object").write_text("blob")
    (site / ".git/object").chmod(0o444)
    shutil.copytree(site / ".git", tmp_path / ".site.pastcast-old/.git")
    monkeypatch.setattr(os, "unlink", as_on_windows)
    for text in "23":
        publish(site, {"index.html": text})
        assert contents(tmp_path) == {"site/index.html": text, "site/.git/object": "blob"}


def test_a_ledger_without_sizes_is_read_and_a_damaged_one_is_named(tmp_path):
    site = tmp_path / "site"
    publish(site, {"old.html": "1"})
    (site / LEDGER).write_text(json.dumps(["old.html"]))
    publish(site, {"index.html": "2"})
    assert contents(site) == {"index.html": "2"}
    for damaged in ('["ind', "", "7"):
        (site / LEDGER).write_text(damaged)
        with pytest.raises(UserError, match=f"{LEDGER} is damaged.*delete that folder"):
            check_replaceable(site)


@pytest.mark.parametrize(
    "name", [f"run/{LEDGER}", f"site/{LEDGER}", "site/index.html", "sweep/sweep.json"]
)
def test_a_build_that_could_not_finish_is_refused_before_it_trains(tmp_path, name):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text('{"cut')
    with pytest.raises(UserError, match=f"{name} is (damaged|in the way)"):
        api.build(out=tmp_path)
    assert contents(tmp_path).keys() <= {name}


def test_a_lock_nests_refuses_another_thread_and_leaves_nothing(tmp_path):
    out = tmp_path / "out" / "prices"
    with locked(out), ThreadPoolExecutor(1) as pool:
        with locked(out / ".." / "prices"):
            pass
        for write in (api.export, api.site):
            assert "Another pastcast command" in str(pool.submit(write, out).exception())
        for write in (api.train, api.build, api.backtest, api.sweep):
            assert "Another pastcast command" in str(pool.submit(write, out=out).exception())
    with pytest.raises(UserError, match="no bundle"):
        api.site(out)
    assert list(tmp_path.iterdir()) == []


def test_a_killed_process_leaves_no_lock(tmp_path):
    holding = (
        "import pathlib, sys; from pastcast.formats.staging import locked\n"
        "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    command = [sys.executable, "-c", holding, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(UserError, match="Another pastcast command"), locked(tmp_path):
            pass
        holder.kill()
    with locked(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_site_takes_a_whole_bundle_and_nothing_else(built, tmp_path):
    bundle = shutil.copytree(built / "bundle", tmp_path / "bundle")
    (bundle / "data" / "secret.csv").write_text("mine")
    site = api.site(tmp_path)
    good = sorted(site.rglob("*"))
    assert "secret.csv" not in [path.name for path in good]
    for path in (min(bundle.rglob("*.bin")), bundle / "bundle.json", bundle / LEDGER):
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(UserError, match=f"(?s){path.name} is damaged.*Export again"):
            api.site(tmp_path)
        path.write_bytes(whole)
    shutil.rmtree(bundle / "models")
    with pytest.raises(UserError, match=r"models is missing\. Export again"):
        api.site(tmp_path)
    assert sorted(site.rglob("*")) == good

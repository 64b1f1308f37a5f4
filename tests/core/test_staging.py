import pytest

from pastcast.errors import UserError
from pastcast.staging import staged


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

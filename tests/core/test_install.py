"""The package works outside the checkout. Dependencies come from the running environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*words, cwd, **options):
    result = subprocess.run(
        list(map(str, words)), cwd=cwd, capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a fresh repository, with the Node packages that are installed here."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).exists(), listed.splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    run("git", "init", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "commit",
        "-m",
        ".",
        cwd=folder,
    )
    return folder


def install(source, target):
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    run(sys.executable, "-m", "pip", "install", *options, source, cwd=target.parent)
    files = (path for path in (target / "pastcast").rglob("*") if path.suffix != ".pyc")
    return {path.relative_to(target / "pastcast").as_posix() for path in files if path.is_file()}


def test_a_wheel_and_a_git_url_both_install_a_whole_pastcast(repository, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "-o", tmp_path, cwd=repository)
    from_wheel = install(next(tmp_path.glob("*.whl")), tmp_path / "wheel")
    assert install(f"git+{repository.as_uri()}", tmp_path / "git") == from_wheel
    sources = run("git", "ls-files", "trainer", "exporter", "templates", cwd=repository)
    assert {*sources.splitlines(), "exporter/assets/licenses.txt"} <= from_wheel
    assert not (tmp_path / "wheel" / "trainer").exists()

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "wheel")}
    probe = "import pastcast.trainer as trainer; print(trainer.__file__)"
    assert str(tmp_path) in run(sys.executable, "-c", probe, cwd=tmp_path, env=environment)
    quick = ["models={small={kind='mlp', units=[4]}}", "train.epochs=1", "forecast.baselines=[]"]
    build = [
        tmp_path / "wheel" / "bin" / "pastcast",
        "build",
        *(f"--set={setting}" for setting in quick),
    ]
    run(*build, cwd=tmp_path, env=environment)
    assert "Five US stocks" in (tmp_path / "out" / "stocks" / "site" / "index.html").read_text()

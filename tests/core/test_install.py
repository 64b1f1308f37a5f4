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
    return {
        path.relative_to(target / "pastcast").as_posix(): hash(path.read_bytes())
        for path in files
        if path.is_file()
    }


def test_an_sdists_wheel_and_a_git_url_install_the_same_whole_pastcast(repository, tmp_path):
    builder = [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path]
    run(*builder, "--sdist", cwd=repository)
    run("tar", "xf", next(tmp_path.glob("*.tar.gz")), cwd=tmp_path)
    [unpacked] = tmp_path.glob("pastcast-*/")
    (unpacked / "node_modules").symlink_to(ROOT / "node_modules")
    run(*builder, "--wheel", cwd=unpacked)
    from_wheel = install(next(tmp_path.glob("*.whl")), tmp_path / "wheel")
    assert install(f"git+{repository.as_uri()}", tmp_path / "git") == from_wheel
    sources = run("git", "ls-files", "trainer", "exporter", "templates", cwd=repository)
    assert {*sources.splitlines(), "exporter/assets/licenses.txt"} <= from_wheel.keys()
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


def test_make_replaces_an_environment_that_is_broken_or_of_another_python(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "site").mkdir()
    run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=tmp_path)
    pip, other = tmp_path / ".venv/bin/pip", tmp_path / "other-python"
    for path, script in ((pip, "true"), (other, "echo 3.99")):
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    for name in ("pyproject.toml", "constraints.txt", ".venv/.installed"):
        (tmp_path / name).touch()

    def replaces(*words):
        plain = {"PATH": os.environ["PATH"]}  # without the variables of a make that runs this test
        plan = run("make", "--dry-run", "train", *words, cwd=tmp_path, env=plain)
        assert ("-m venv" in plan) == ("pip install" in plan)
        return "-m venv" in plan

    assert not replaces()
    assert not replaces(f"PYTHON={sys.executable}")
    assert replaces(f"PYTHON={other}")
    pip.write_text("#!/moved/away/bin/python\n")
    assert replaces()

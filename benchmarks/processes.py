"""Runs Python in a process of its own, to measure it: this tree, the last release or a peer."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any, NamedTuple

HERE = Path(__file__).parent
RELEASE = "4225d12"


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float  # at its peak, which starts at its parent's


def measure(
    *arguments: object,
    stdout: IO[Any] = sys.stderr,
    python: Path | str = sys.executable,
    tree: Path | None = None,
) -> Usage:
    """With a `tree`, its pastcast is the one that runs, so paths must be absolute."""
    command, start = [str(python), *map(str, arguments)], time.perf_counter()
    # Users' processes start from cached bytecode.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    process = subprocess.Popen(command, stdout=stdout, cwd=tree, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed.")
    size = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, size / 1e9)


def peer_python(name: str) -> Path:
    """Of an environment with `NAME-requirements.txt`. The peers' pins conflict with ours."""
    folder = HERE.parent / f".venv-{name}"
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    install = ["-m", "pip", "install", "--quiet", "-r", HERE / f"{name}-requirements.txt"]
    subprocess.run([python, *install], check=True)
    return python


def released_tree() -> Path:
    """The last release, with its browser code built. It runs in this environment."""
    tree = HERE.parent / "out" / f".release-{RELEASE}"
    if not (tree / "exporter" / "assets").exists():
        tree.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parent)
        subprocess.run(["tar", "x"], input=archive, cwd=tree, check=True)
        for words in (["ci"], ["run", "build"]):
            subprocess.run(["npm", "--silent", *words], cwd=tree, stdout=sys.stderr, check=True)
    return tree

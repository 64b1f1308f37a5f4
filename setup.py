"""Builds the browser code into the package, and maps the stage folders into `pastcast`."""

import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

STAGES = ["trainer", "exporter", "templates"]


class BuildWithAssets(build_py):
    def run(self) -> None:
        if not self.editable_mode:
            npm = shutil.which("npm")
            if npm is None:
                raise SystemExit("Building pastcast needs Node.js 20 or later. A wheel does not.")
            if not Path("node_modules").exists():
                subprocess.run([npm, "ci", "--no-audit", "--no-fund"], check=True)
            subprocess.run([npm, "run", "build"], check=True)
            # A stale build folder would ship deleted files.
            shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        if not self.editable_mode:
            playground = [sys.executable, "-B", "-m", "pastcast.api.playground"]
            subprocess.run(playground, cwd=self.build_lib, check=True)


setup(
    cmdclass={"build_py": BuildWithAssets},
    package_dir={"pastcast": "pastcast"} | {f"pastcast.{stage}": stage for stage in STAGES},
    packages=sorted(
        {*find_packages(include=["pastcast", "pastcast.*"])}
        | {f"pastcast.{stage}" for stage in STAGES}
        | {f"pastcast.{name}" for name in find_packages(include=["trainer.*", "exporter.*"])}
    ),
)

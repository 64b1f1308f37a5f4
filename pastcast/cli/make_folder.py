"""Prints the output folder that the Makefile's CONFIG, DATA and OUT stand for."""

import os
from pathlib import Path

from pastcast.config.loading import source_name

if __name__ == "__main__":
    source = os.environ.get("CONFIG") or os.environ.get("DATA")
    print(os.environ.get("OUT") or Path("out", source_name(source)))

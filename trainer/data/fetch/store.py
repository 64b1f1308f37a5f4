"""The CSV file of a download. Its last column says where each row came from."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pastcast.errors import UserError

_TAIL_BYTES = 4096


@dataclass(frozen=True)
class Saved:
    first: pd.Timestamp
    last: pd.Timestamp


def prepare(path: Path, *, header: str, source: str) -> Saved | None:
    """What an earlier download of `source` left, less a line that it did not finish."""
    if path.suffix.lower() != ".csv":
        raise UserError(f"fetch writes plain CSV. Give --out a name that ends in .csv, not {path}.")
    if not path.exists() or not path.stat().st_size:
        return None
    with path.open("rb+") as file:
        top, first = file.readline(_TAIL_BYTES), file.readline(_TAIL_BYTES)
        if top.strip() != header.encode() or not first.strip().endswith(f",{source}".encode()):
            raise UserError(
                f"{path} exists, and is not a download of {source}. Choose another --out."
            )
        start = file.seek(max(path.stat().st_size - _TAIL_BYTES, 0), os.SEEK_SET)
        tail = file.read()
        whole = tail[: tail.rfind(b"\n") + 1]
        try:
            times = (line.split(b",")[0].decode() for line in (first, whole.splitlines()[-1]))
            saved = Saved(*map(pd.Timestamp, times))
        except (ValueError, IndexError):
            raise UserError(
                f"{path} was edited, and cannot be continued. Choose another --out."
            ) from None
        file.truncate(start + len(whole))
    return saved

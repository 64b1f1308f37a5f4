"""How a file's cells are read. A run stores it, and it is published, so it quotes no row."""

from typing import Literal

from pydantic import BaseModel


class NumberFormat(BaseModel, frozen=True):
    decimal: Literal[".", ","] | None = None  # None where no number has a mark
    unit: str = ""


class FileLayout(BaseModel, frozen=True):
    header: str  # a digest of the columns' names, by which a later file is recognised
    time: list[str] = []
    # A value of `data.date_format`, or one of the reader's spellings, such as "dmy".
    time_format: str = ""
    series: list[str] = []
    numbers: dict[str, NumberFormat] = {}  # for each column of text that holds numbers
    names: dict[str, str] = {}  # what the columns of a file with no header are
    missing: dict[str, list[float]] = {}  # by column, the numbers that stand for no value

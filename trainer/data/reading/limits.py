"""How much data one run takes. Ten years of minutes are 5.3 million rows."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from pastcast.errors import UserError

Opener = Callable[[], IO[bytes]]
LONGEST_LINE = 1_000_000
MAX_ROWS = 25_000_000
MAX_COLUMNS = 5_000
MAX_BYTES = 4_000_000_000
# Past these sizes, data must be in proportion to its file, and a table to its values.
SMALL_BYTES, MOST_UNPACKING = 250_000_000, 200
SMALL_CELLS, MOST_CELLS_PER_VALUE = 10_000_000, 20


@dataclass
class Budget:
    """The rows and unpacked bytes met so far, over all the files of a folder or an archive."""

    size_on_disk: int
    rows: int = 0
    size: int = 0

    def spend(self, *, rows: int = 0, size: int = 0) -> None:
        self.check(rows=rows, size=size)
        self.rows += rows
        self.size += size

    def count_lines(self, opener: Opener, *, may_be_one: bool) -> int:
        """Counts before anything is kept, since a small archive can unpack to any size."""
        total, is_open = 0, False
        with io.TextIOWrapper(opener(), encoding="latin-1") as text:
            while block := text.read(LONGEST_LINE):
                total += (lines := block.count("\n"))
                if not lines and len(block) == LONGEST_LINE and not may_be_one:
                    raise UserError(f"A line is over the limit of {LONGEST_LINE / 1e6:g} MB.")
                self.spend(rows=lines, size=len(block))
                is_open = not block.endswith("\n")
        return total + is_open

    def check(self, *, rows: int = 0, size: int = 0) -> None:
        check_rows(self.rows + rows)
        if self.size + size > MAX_BYTES:
            raise UserError(
                f"The data's unpacked size is over the limit of {MAX_BYTES / 1e9:g} GB. "
                "Use a shorter period, or fewer columns."
            )
        if self.size + size > max(SMALL_BYTES, MOST_UNPACKING * self.size_on_disk):
            raise UserError(
                f"It unpacks to over {MOST_UNPACKING} times its size, which is the limit. "
                "Remove the columns of long or repeated text."
            )


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(
            f"The data is over the limit of {MAX_ROWS:,} rows. "
            "Use a shorter period, a longer step or fewer series."
        )


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"It has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Keep the ones that you need, with a row for each time."
        )


def check_density(
    *, cells: int, values: int, fix: str = "Remove the columns that few rows have."
) -> None:
    if cells > max(SMALL_CELLS, MOST_CELLS_PER_VALUE * values):
        raise UserError(
            f"The table would have {cells:,} cells for {values:,} values, over the limit of "
            f"{MOST_CELLS_PER_VALUE} for each. {fix}"
        )

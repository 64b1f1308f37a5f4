"""How much data one run takes. Ten years of minutes are 5.3 million rows."""

from dataclasses import dataclass

from pastcast.errors import UserError

MAX_ROWS = 25_000_000
MAX_COLUMNS = 5_000
MAX_BYTES = 4_000_000_000


@dataclass
class Budget:
    """The rows and unpacked bytes met so far, over all the files of a folder or an archive."""

    rows: int = 0
    size: int = 0

    def spend(self, *, rows: int = 0, size: int = 0) -> None:
        self.check(rows=rows, size=size)
        self.rows += rows
        self.size += size

    def check(self, *, rows: int = 0, size: int = 0) -> None:
        if self.rows + rows > MAX_ROWS:
            raise UserError(
                f"The data is over the limit of {MAX_ROWS:,} rows. "
                "Use a shorter period, a longer step or fewer instruments."
            )
        if self.size + size > MAX_BYTES:
            raise UserError(
                f"The data's unpacked size is over the limit of {MAX_BYTES / 1e9:g} GB. "
                "Use a shorter period, or fewer columns."
            )


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"It has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Keep the ones that you need, with a row for each time."
        )

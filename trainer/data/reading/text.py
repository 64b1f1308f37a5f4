"""From a file's bytes to text, within the limits."""

import io
from collections.abc import Callable
from typing import IO

from charset_normalizer import from_bytes

from pastcast.errors import UserError
from pastcast.trainer.data.reading.limits import Budget

Opener = Callable[[], IO[bytes]]
LONGEST_LINE = 1_000_000


def count_lines(opener: Opener, budget: Budget, *, may_be_one: bool = False) -> int:
    """Counts before anything is kept, since a small archive can unpack to any size."""
    total, is_open = 0, False
    with io.TextIOWrapper(opener(), encoding="latin-1") as text:
        while block := text.read(LONGEST_LINE):
            total += (lines := block.count("\n"))
            if not lines and len(block) == LONGEST_LINE and not may_be_one:
                raise UserError(
                    f"A line is over the limit of {LONGEST_LINE // 10**6} MB in length."
                )
            budget.spend(rows=lines, size=len(block))
            is_open = not block.endswith("\n")
    return total + is_open


def encoding_of(opener: Opener) -> str:
    # A table has too few words to judge by, so the first of these that decodes it is taken.
    with opener() as stream:
        match = from_bytes(
            stream.read(),
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=1,
            preemptive_behaviour=False,
        ).best()
    if match is None:
        raise UserError('Its encoding is unknown. Save it as UTF-8 (in Excel, "CSV UTF-8").')
    return match.encoding

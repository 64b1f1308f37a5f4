"""An audit as text for a terminal, with its two pictures."""

import math
import textwrap
from collections.abc import Iterator

from pastcast.formats.audit import Audit, Correlations, InstrumentSummary

MOST_INSTRUMENTS = 30
MOST_COLUMNS = 10
_BARS = " ▁▂▃▄▅▆▇█"


def audit_text(audit: Audit, *, width: int) -> str:
    lines = [f"Step: {audit.step}.", *audit.choices, "", *_instruments(audit.instruments)]
    if len(audit.correlations.columns) > 1:
        lines += ["", "Correlations", *_matrix(audit.correlations)]
    lines += ["", "Findings" if audit.findings else "No findings."]
    for finding in audit.findings:
        whose = finding.instrument if len(audit.instruments) > 1 else None
        parts = [finding.kind, whose, finding.time]
        lines.append("  " + ", ".join(str(part) for part in parts if part is not None))
        lines += textwrap.wrap(
            finding.message, width, initial_indent="    ", subsequent_indent="    "
        )
    # A file's text must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for name, *cells in table:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _instruments(instruments: list[InstrumentSummary]) -> Iterator[str]:
    shown = instruments[:MOST_INSTRUMENTS]
    rows = [
        [
            one.name,
            *(f"{count:,}" for count in (one.rows, one.empty_rows, one.absent_rows)),
            *map(str, (one.first, one.last)),
        ]
        for one in shown
    ]
    yield from _aligned([["Series", "Rows", "Empty", "Absent", "First", "Last"], *rows])
    if len(instruments) > len(shown):
        yield f"... and {len(instruments) - len(shown):,} more, which --json lists."
    yield from ("", "Coverage, from the first time to the last")
    yield from _aligned([[one.name, f"|{_bars(one.coverage)}|"] for one in shown])


def _bars(coverage: list[float]) -> str:
    """A character for each two slices. Only a whole slice gets a full bar."""
    shares = [min(coverage[at : at + 2]) for at in range(0, len(coverage), 2)]
    return "".join(_BARS[8 if share == 1 else math.ceil(share * 7)] for share in shares)


def _matrix(correlations: Correlations) -> Iterator[str]:
    names = correlations.columns[:MOST_COLUMNS]
    rows = [
        [name[:20], *("-" if r is None else f"{r:.3f}" for r in row[:MOST_COLUMNS])]
        for name, row in zip(names, correlations.matrix, strict=False)
    ]
    return _aligned([["", *(name if len(name) <= 9 else f"{name[:8]}…" for name in names)], *rows])

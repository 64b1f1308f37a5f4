"""Findings about the rows that a table lacks."""

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.calendar import longest_bridged_gap
from pastcast.formats.audit import Finding
from pastcast.trainer.data.findings import findings_at, first_few
from pastcast.trainer.data.reading.regularising.timing import suggested_step
from pastcast.trainer.data.reading.rows import gaps_between
from pastcast.trainer.data.table import Table, series_slices

COVERAGE_SLICES = 100


def empty_before(table: Table) -> Array:
    """[row], how many of the file's empty rows lie between each row and the one before it."""
    counts = np.zeros(len(table.time), dtype=np.int64)
    slices = series_slices(table.series)
    for index, empty in table.empty_times.items():
        time = table.time[slices[index]]
        inside = empty[(empty > time[0]) & (empty < time[-1])]
        np.add.at(counts, slices[index].start + np.searchsorted(time, inside), 1)
    return counts


def empty_rows(table: Table) -> list[Finding]:
    most_first = sorted(table.empty_times.items(), key=lambda item: -len(item[1]))
    findings = (
        Finding(
            kind="empty-rows",
            time=table.clock.spell(times[0]),
            message=f"Rows with no value of {' or '.join(table.targets)}: {len(times):,}, from "
            "this one on. They were left out, and are never scored.",
            instrument=table.series_names[index],
        )
        for index, times in most_first
    )
    return first_few(findings, of=len(most_first), counting="series")


def longest_gaps(table: Table, missing: Array, *, window: int) -> list[Finding]:
    """Each has the time of the last row before it. missing: [row], from `absent_before`."""

    def message(row: int) -> str:
        count = missing[row + 1]
        if count > longest_bridged_gap(window):
            action = f"That is over a quarter of the window of {window:,}, so no window spans it."
        elif table.clock.kind == "continuous":
            action = "The gap is filled forward, and filled rows are never scored."
        else:
            action = "No row is invented: the next row counts as the next step."
        until = table.clock.spell(table.time[row + 1])
        return f"A gap of {count:,} step{'s' * int(count > 1)} follows, until {until}. {action}"

    rows = np.flatnonzero(missing)
    return findings_at(table, "gap", rows - 1, message, severity=missing[rows])


def mostly_absent(table: Table, missing: Array) -> list[Finding]:
    if table.clock.kind != "continuous" or (missing > 0).mean() < 0.5 or len(missing) < 10:
        return []
    step = suggested_step(gaps_between(table).mean(keepdims=True))
    message = (
        f'Most rows follow a gap, which leaves little to learn from. Set data.step to "{step}", '
        'and data.aggregate to "mean", "sum" or "last".'
    )
    return [Finding(kind="mostly-absent", time=None, message=message)]


def uneven_times(table: Table) -> list[Finding]:
    if table.clock.kind == "steps" or table.clock.dates_only:
        return []
    is_early = (np.diff(table.time) < 0.75 * table.clock.step) & (np.diff(table.series) == 0)
    message = "This row comes less than a step after the last. It is kept, and counts as one step."
    return findings_at(table, "uneven-step", np.flatnonzero(is_early) + 1, message)


def coverage(*, time: Array, missing: Array, span: tuple[int, int]) -> list[float]:
    """The share of expected rows that one series has, in equal slices of `span`."""
    if len(time) < 2:
        return [1.0]
    edges = np.linspace(*span, COVERAGE_SLICES + 1)
    # Running counts, read at the edges, spread each gap over the slices that it crosses.
    rows = np.arange(len(time))
    expected = np.diff(np.interp(edges, time, rows + np.cumsum(missing)))
    present = np.diff(np.interp(edges, time, rows))
    share = np.divide(present, expected, out=np.zeros(COVERAGE_SLICES), where=expected > 0)
    return list(share.round(3).tolist())

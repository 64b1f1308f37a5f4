"""What is in a table, and what is suspect. The audit reads every row and changes none."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.audit import Audit, Finding, InstrumentSummary
from pastcast.formats.manifest import Periods
from pastcast.trainer.data import calendar
from pastcast.trainer.data.audit import columns, gaps, patterns, values
from pastcast.trainer.data.table import Table, series_slices

# The others get no coverage, which is a hundred numbers for each.
SERIES_PICTURED = 500


def audit_table(
    table: Table, *, periods: Periods | None, window: int, holidays: Sequence[Finding] = ()
) -> Audit:
    """`periods` is None for a file too short to split."""
    missing = table.absent_before
    correlations, near_copies = columns.correlate(table)
    start, end = periods.bounds("train") if periods else (table.span[0], table.span[1] + 1)
    findings = [
        *table.findings,
        *patterns.of_the_latest_rows(table),
        *holidays,
        *patterns.unnamed_season(table, (table.time >= start) & (table.time < end)),
        *gaps.empty_rows(table),
        *gaps.longest_gaps(table, missing, window=window),
        *gaps.mostly_absent(table, missing),
        *gaps.uneven_times(table),
        *values.spikes(table),
        *values.likely_splits(table),
        *values.non_positive_values(table),
        *values.highs_below_lows(table),
        *(finding for name in table.targets for finding in values.flat_runs(table, name)),
        *(values.outside_training_range(table, periods) if periods else []),
        *columns.skewed(table),
        *near_copies,
    ]
    return Audit(
        instruments=_summaries(table, missing),
        findings=findings,
        step=calendar.describe(table.clock),
        choices=table.choices,
        correlations=correlations,
    )


def _summaries(table: Table, missing: Array) -> list[InstrumentSummary]:
    slices = series_slices(table.series)
    absent = np.maximum(missing - gaps.empty_before(table), 0)
    targets = [table.columns[name].to_numpy() for name in table.targets]
    has_value = table.columns[table.targets].notna().any(axis=1).to_numpy()
    spell = cache(table.clock.spell)  # most series start and end together

    def summary(rows: slice) -> InstrumentSummary:
        index, time = int(table.series[rows.start]), table.time[rows]
        known = time[has_value[rows]]
        filled = (values[rows][~np.isnan(values[rows])] for values in targets)
        shown = next(filter(len, filled))
        return InstrumentSummary(
            name=table.series_names[index],
            rows=len(known),
            first=spell(known[0]),
            last=spell(known[-1]),
            first_value=shown[0],
            last_value=shown[-1],
            empty_rows=len(table.empty_times.get(index, ())) + len(time) - len(known),
            absent_rows=int(absent[rows].sum()),
            coverage=gaps.coverage(time=time, missing=missing[rows], span=table.span)
            if index < SERIES_PICTURED
            else [],
        )

    return list(map(summary, slices))

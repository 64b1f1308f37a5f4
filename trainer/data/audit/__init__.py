"""What is in a table, and what is suspect. The audit reads every row and changes none."""

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.audit import Audit, InstrumentSummary
from pastcast.formats.manifest import Periods
from pastcast.trainer.data import calendar
from pastcast.trainer.data.audit import columns, gaps, values
from pastcast.trainer.data.table import Table, series_slices


def audit_table(table: Table, *, periods: Periods | None, window: int) -> Audit:
    """`periods` is None for a file too short to split."""
    missing = calendar.absent_before(table)
    empty = gaps.empty_before(table)
    absent = np.maximum(missing - empty, 0)
    correlations, near_copies = columns.correlate(table)
    findings = [
        *table.findings,
        *gaps.empty_rows(table),
        *gaps.longest_gaps(table, missing, window=window),
        *gaps.mostly_absent(table, missing),
        *gaps.uneven_times(table),
        *values.spikes(table),
        *values.likely_splits(table),
        *values.non_positive_values(table),
        *values.highs_below_lows(table),
        *values.flat_runs(table),
        *(values.outside_training_range(table, periods) if periods else []),
        *columns.skewed(table),
        *near_copies,
    ]
    return Audit(
        instruments=[
            _summary(table, rows, missing=missing, absent=absent)
            for rows in series_slices(table.series)
        ],
        findings=findings,
        step=calendar.describe(table.clock),
        choices=table.choices,
        correlations=correlations,
    )


def _summary(table: Table, rows: slice, *, missing: Array, absent: Array) -> InstrumentSummary:
    index, time = int(table.series[rows.start]), table.time[rows]
    targets = [table.columns[name].to_numpy()[rows] for name in table.targets]
    has_value = ~np.isnan(targets)
    known = time[has_value.any(axis=0)]
    shown = next(values[has] for values, has in zip(targets, has_value, strict=True) if has.any())
    return InstrumentSummary(
        name=table.series_names[index],
        rows=len(known),
        first=table.clock.spell(known[0]),
        last=table.clock.spell(known[-1]),
        first_value=shown[0],
        last_value=shown[-1],
        empty_rows=len(table.empty_times.get(index, ())) + len(time) - len(known),
        absent_rows=int(absent[rows].sum()),
        coverage=gaps.coverage(time=time, missing=missing[rows], span=table.span),
    )

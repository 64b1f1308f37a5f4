"""Times for which a series has no row: zeros, as at a till, or unknown values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MONTH, Clock
from pastcast.errors import UserError
from pastcast.forecasting.calendar import absent_rows, later_times
from pastcast.forecasting.timetable import weekday
from pastcast.trainer.data.reading.limits import check_density, check_rows
from pastcast.trainer.data.reading.rows import gaps_between, in_order
from pastcast.trainer.data.table import Table

# Counts that come down to this, and are usually no more than that, would sometimes be 0.
LOWEST_COUNT, USUAL_COUNT = 2, 20
ABSENT_SHARE = 0.05


def unbroken_clock(table: Table) -> Clock:
    """With no closed days, and a step short enough for every row of a slow seller."""
    clock, gaps = table.clock, gaps_between(table)
    if not len(gaps) or clock.month_days or clock.roll:
        return clock
    if clock.kind == "steps":
        return Clock(kind="steps", step=int(np.gcd.reduce(gaps)), only_orders=False)
    step, months = clock.step, 0
    if clock.dates_only:
        days = clock.stamps(table.time)
        if gaps.min() >= 28 * DAY and (days.is_month_end.all() or days.day.nunique() == 1):
            months = int(np.gcd.reduce(np.rint(gaps / MONTH).astype(int)))
        step = months * MONTH or int(np.gcd.reduce(gaps))
    return Clock(kind="continuous", step=step, months=months, timezone=clock.timezone)


def with_zeros(table: Table, kept: Array, *, empty: Array) -> tuple[Table, Array]:
    """Adds a row of 0 at each absent time, up to the file's end. Gives the valued rows in order."""
    if not table.entries:
        own = np.isin(np.arange(len(table.time)), np.append(kept, empty), kind="table")
        order = in_order(series=table.series, time=table.time, among=own)
        table = replace(table, entries=table.take(order))
    series, time = table.series[kept], table.time[kept]
    end = time.max()
    last = np.flatnonzero(np.append(np.diff(series), 1))
    counts = np.roll(absent_rows(table.clock, series=series, time=time), -1)
    counts[last] = np.ceil((end - time[last]) / table.clock.step * 1.1)
    check_rows(len(kept) + counts.sum())
    cells = (len(kept) + counts.sum()) * table.columns.shape[1]
    check_density(cells=cells, values=table.columns.size, fix="Set a longer data.step.")
    before = np.repeat(kept, counts)
    steps = np.arange(len(before)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    times = later_times(table.clock, time=table.time[before], steps=steps)
    # A row with an empty cell says that the value is unknown.
    unknown = pd.MultiIndex.from_arrays([table.series[empty], table.time[empty]])
    is_unknown = pd.MultiIndex.from_arrays([table.series[before], times]).isin(unknown)
    is_new = (times <= end) & ~is_unknown
    if not is_new.any():
        return table, kept
    size = len(table.time)
    table = table.take(np.append(np.arange(size), before[is_new]))
    table.time[size:] = times[is_new]
    # Other columns keep their last value, since an empty cell would give the 0 away.
    no_event = [name for name in table.known if table.categories.get(name, [None])[0] == ""]
    table.columns.loc[size:, [*table.targets, *no_event]] = 0.0
    table.columns.loc[size:, table.rivals] = np.nan
    table = table.noting(f"{is_new.sum():,} absent rows count as 0.")
    is_kept = np.arange(len(table.time)) >= size
    is_kept[kept] = True
    return table, in_order(series=table.series, time=table.time, among=is_kept)


def refuse_doubtful_gaps(table: Table) -> None:
    """Small counts with gaps, and never a 0, may come from a till that omits its zeros."""
    values = table.columns[table.targets].to_numpy()
    values = values[~np.isnan(values)]
    lowest = np.abs(values).min()
    if not 0 < lowest <= LOWEST_COUNT or (values % 1).any() or np.median(values) > USUAL_COUNT:
        return
    if table.clock.kind == "steps" and table.clock.only_orders:
        return
    clock, time = unbroken_clock(table), table.time
    absent = absent_rows(clock, series=table.series, time=time)
    if clock.dates_only and clock.step == DAY:  # a weekday on which no row falls is closed
        days = time.view("datetime64[us]").astype("datetime64[D]")
        is_open = (np.bincount(weekday(time), minlength=7) > 0).tolist()
        absent[1:] = np.minimum(absent[1:], np.busday_count(days[:-1], days[1:], is_open) - 1)
    elif table.clock.kind == "sessions":
        absent[absent * clock.step > 4 * HOUR] = 0
    if (absent > 0).sum() >= 3 and (count := absent[absent > 0].sum()) > ABSENT_SHARE * len(time):
        raise UserError(
            f"{table.targets[0]} holds small counts and never a 0, and {count:,} times have no "
            'row. Set data.absent to "zero" if nothing was counted then, or to "last" if the '
            "values are unknown."
        )

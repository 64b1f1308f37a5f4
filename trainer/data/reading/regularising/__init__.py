"""Makes a `Table` of the rows that were read, and says what it left out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.trainer.data.reading import absent, names, resampling
from pastcast.trainer.data.reading.labels import in_sequences
from pastcast.trainer.data.reading.regularising import timing
from pastcast.trainer.data.reading.regularising.missing_codes import without_missing_codes
from pastcast.trainer.data.reading.regularising.targets import with_targets, with_weights
from pastcast.trainer.data.reading.rows import without_duplicates
from pastcast.trainer.data.table import NO_OFFSET, NONE, Rows, RowsAhead, Table, series_slices


def regularise(rows: Rows, data: DataConfig, clock: Clock | None) -> Table:
    """clock: a run's, which the rows must keep to."""
    if clock and (rows.clock.kind == "steps") != (clock.kind == "steps"):
        wanted = "step numbers" if clock.kind == "steps" else "dates"
        raise UserError(f"The run tells time in {wanted}, and this data does not.")
    named = [rows.clock.timezone, clock.timezone if clock else "UTC"]
    if clock and (rows.offset != NONE).all():  # these times need no zone but the run's
        named = [clock.timezone]
    zone = data.timezone or next((name for name in named if name != "UTC"), None)
    rows = in_sequences(rows, data)
    rows = without_missing_codes(rows, data)
    rows = with_weights(rows, data)
    rows = with_targets(rows, data)
    rows = _spread_static(rows)
    rows = timing.in_time_order(rows, data, zone=zone, given=clock)
    if data.step or data.aggregate:
        rows = resampling.aggregate(rows, data, is_whole=not clock)
        if not rows.has_value.any():
            raise UserError(f"The data covers no whole step of {data.step}. Set a shorter one.")
        if data.step and not data.absent_is_zero(bars=bool(rows.roles)):
            rows = replace(rows, clock=timing.sessions_if_any(rows, zone=zone))
    else:
        rows = without_duplicates(rows)
    rows = _at_one_step(replace(rows, offset=NO_OFFSET), data, clock)
    return _naming_any_plan(_as_table(_without_empty_series(rows)))


def _at_one_step(rows: Rows, data: DataConfig, given: Clock | None) -> Rows:
    """Holds the rows to one step, and adds those that are absent because they are 0."""
    is_zero = data.absent_is_zero(bars=bool(rows.roles))
    if given:
        rows = replace(rows, clock=given)
        timing.refuse_another_step(rows, may_be_sparse=bool(is_zero or data.step))
    elif not data.step:
        if is_zero:
            rows = replace(rows, clock=absent.unbroken_clock(rows))
        if rows.clock.kind != "steps":
            timing.refuse_series_at_other_steps(rows)
            rows = rows if rows.roles or data.lookahead else timing.at_one_step(rows)
        if not (data.absent or data.aggregate or data.lookahead or rows.roles):
            absent.refuse_doubtful_gaps(rows)
    if not is_zero:
        return rows
    kept, empty = np.flatnonzero(rows.has_value), np.flatnonzero(~rows.has_value)
    rows, _ = absent.with_zeros(rows, kept, empty=empty)
    return rows.take(np.lexsort((rows.time, rows.series)))


def _without_empty_series(rows: Rows) -> Rows:
    has_target = rows.columns[rows.targets].notna().any(axis=1).to_numpy()
    present = np.bincount(rows.series[has_target], minlength=len(rows.series_names)) > 0
    if present.all():
        return rows
    names = np.array(rows.series_names, dtype=object)
    message = (
        f"{(~present).sum():,} series left out, with no value of {rows.targets[0]}: "
        f"{', '.join(names[~present][:30])}."
    )
    rows = rows.take(np.flatnonzero(present[rows.series]))
    rows = rows.finding([Finding(kind="empty-instrument", time=None, message=message)])
    return replace(
        rows, series_names=list(names[present]), series=(np.cumsum(present) - 1)[rows.series]
    )


def _as_table(rows: Rows) -> Table:
    """The rows that have a value. Of the others it keeps the times, and those ahead whole."""
    table, empty = (rows.take(np.flatnonzero(x)) for x in (rows.has_value, ~rows.has_value))
    slices = series_slices(table.series)
    is_ahead = empty.time > table.time[[piece.stop - 1 for piece in slices]][empty.series]
    empty_times = {
        # A time is not empty if another row gives its value.
        int(index): np.setdiff1d(np.unique(times), table.time[slices[index]], assume_unique=True)
        for index, times in pd.Series(empty.time[~is_ahead]).groupby(empty.series[~is_ahead])
    }
    # Of rows at one time, each column's last value is kept.
    plan = empty.columns[is_ahead].groupby([empty.series[is_ahead], empty.time[is_ahead]]).last()
    series, time = (plan.index.get_level_values(level).to_numpy() for level in (0, 1))
    return replace(
        table,
        ahead=RowsAhead(series, time, plan.reset_index(drop=True)) if len(plan) else None,
        empty_times={index: times for index, times in empty_times.items() if len(times)},
    )


def _spread_static(rows: Rows) -> Rows:
    """Gives each row its series' value of a static column, which one row is enough to state."""
    for name in rows.static:
        values, categories = rows.columns[name], rows.categories
        has_blank = categories.get(name, [None])[0] == ""
        by_series = (values.mask(values == 0) if has_blank else values).groupby(rows.series)
        if (changes := by_series.nunique() > 1).any():
            raise UserError(
                f"data.static names {name}, which changes within the series "
                f"{rows.series_names[changes.idxmax()]}. Give each series one value, or move it "
                "to data.known if it is known ahead."
            )
        values = by_series.transform("first")
        if has_blank and values.notna().all():
            values, categories = values - 1, categories | {name: categories[name][1:]}
        columns = rows.columns.assign(**{name: values.fillna(0) if has_blank else values})
        rows = replace(rows, columns=columns, categories=categories)
    return rows


def _naming_any_plan(table: Table) -> Table:
    """Says how to declare the columns that have values after the target's last."""
    if table.ahead is None:
        return table
    # One series may simply have ended before the others.
    is_later = table.ahead.time > table.span[1]
    taken = {*table.known, *table.static, *table.rivals, *table.roles.values()}
    goes_on = np.diff(table.series) == 0
    filled = [
        name
        for name, count in table.ahead.columns[is_later].count().items()
        if count and name not in taken and not names.is_unnamed(name) and not names.is_id(name)
        if np.diff(table.columns[name])[goes_on].any()
    ][:10]
    if not filled:
        return table
    listed = ", ".join(f'"{name}"' for name in [*table.known, *filled])
    message = (
        f"Rows after the last value of {table.targets[0]} hold {', '.join(filled)}. Forecasts see "
        f"only their past. If they are known ahead, set data.known = [{listed}]."
    )
    time = table.clock.spell(table.ahead.time[is_later].min())
    return table.finding([Finding(kind="undeclared-plan", time=time, message=message)])

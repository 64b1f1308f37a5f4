"""Puts rows in order, and leaves out duplicates."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.data.calendar import gaps_within
from pastcast.trainer.data.findings import findings_at
from pastcast.trainer.data.reading import names, zones
from pastcast.trainer.data.table import Table

# With this share of a market's rows lost to conflicts, they are no corrections.
MOSTLY_CONFLICTS = 0.4


def in_order(*, series: Array, time: Array, among: Array | None = None) -> Array:
    """Row numbers by series and then time. Equal rows keep the file's order. among: a mask."""
    is_sorted = (series[1:] >= series[:-1]).all() and (
        (series[1:] != series[:-1]) | (time[1:] >= time[:-1])
    ).all()
    order = np.arange(len(time)) if is_sorted else np.lexsort((time, series))
    return order if among is None or among.all() else order[among[order]]


def gaps_between(table: Table, rows: Array | slice = slice(None)) -> Array:
    """From each of `rows` to the next of its series, where that is later. rows: in order."""
    return gaps_within(table.series[rows], table.time[rows])


def find_duplicates(table: Table, rows: Array) -> tuple[Array, Array]:
    """The places in `rows` whose time comes again next, and whether each differs from that row."""
    # Two copies of a row differ in their row number.
    compared = [
        name
        for name in table.columns
        if name in table.targets
        or not (names.is_unnamed(name) or names.key_of(name) in names.ROW_NUMBER)
    ]
    repeated = np.flatnonzero((np.diff(table.time[rows]) == 0) & (np.diff(table.series[rows]) == 0))
    one, other = (table.columns[compared].iloc[rows[repeated + n]].to_numpy() for n in (0, 1))
    same = (one == other) | (pd.isna(one) & pd.isna(other))
    return repeated, ~same.all(axis=1)


def _repeated_times(table: Table, conflicts: Array, *, total: int, why: str = "") -> UserError:
    return UserError(
        f"{len(conflicts):,} of {total:,} rows repeat a time with other values, first at "
        f'{table.clock.spell(table.time[conflicts[0]])}. {why}Set data.aggregate to "sum" to add '
        'them up, or to "mean" or "last". With data.step, such as "1d" or "1w", that is done '
        "for each day or week. To keep shops or products apart, set data.instrument to the "
        "column, or the list of columns, that names them."
    )


def refuse_repeated_prices(table: Table, conflicts: Array, *, total: int) -> None:
    """A column named `price`, with no high and low, may as well be a list of sales."""
    close = table.roles.get("close")
    if not close or not names.may_be_no_close(close) or are_bars(table):
        return
    # A download of quotes may end with the day so far, after that day's midnight.
    is_last = table.time[conflicts] == table.span[1]
    if not is_last.all() or len(set(table.series[conflicts])) < len(conflicts):
        why = f"{close} could hold corrected quotes, or the amounts of separate sales. "
        raise _repeated_times(table, conflicts, total=total, why=why)


def are_bars(table: Table) -> bool:
    return {"high", "low"} <= table.roles.keys()


def without_duplicates(table: Table) -> Table:
    """A market's later row corrects the earlier. Any other rows might have to be added up."""
    kept = np.flatnonzero(table.has_value)
    repeated, differs = find_duplicates(table, kept)
    copies, conflicts = kept[repeated[~differs]], kept[repeated[differs]]
    if not table.has_zone and len(conflicts) and not table.clock.dates_only:
        zones.refuse_repeated_hour(table.time[conflicts], time=table.time[kept])
    refuse_repeated_prices(table, conflicts, total=len(kept))
    if len(conflicts) > (max(10, MOSTLY_CONFLICTS * len(kept)) if table.roles else 0):
        why = "".join(f"The column {name} is empty. " for name in table.blank_columns[:1])
        raise _repeated_times(table, conflicts, total=len(kept), why=why)
    message = "Duplicate rows at this time conflict. The one that comes last in the file is kept."
    table = table.finding(
        findings_at(table, "duplicate", copies, "An identical duplicate of this row was dropped.")
        + findings_at(table, "conflicting-duplicate", conflicts, message)
    )
    return table.take(np.delete(np.arange(len(table.time)), kept[repeated]))

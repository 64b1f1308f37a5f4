"""Makes one row of each series' rows in a period: `data.step` and `data.aggregate`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, MONTH, SECOND, SPANS, Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.timetable import month_number, month_start
from pastcast.formats.audit import Finding
from pastcast.trainer.data import calendar
from pastcast.trainer.data.findings import findings_at
from pastcast.trainer.data.reading import zones
from pastcast.trainer.data.reading.rows import (
    are_bars,
    find_duplicates,
    in_order,
    refuse_repeated_prices,
)
from pastcast.trainer.data.table import NO_OFFSET, NONE, Table, distinct_times

_BAR = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}
_A_MONDAY = 4 * DAY
PERIODS_COMPARED = 50  # with the first and with the last, to see whether those are whole


def on_the_step(table: Table, data: DataConfig, *, usable: Array, zone: str | None) -> Table:
    """The table with the clock of `data.step`. For a day or more, times are the wall clock's."""
    count, unit = data.step_parts()
    months = count * {"month": 1, "year": 12}.get(unit, 0)
    step = months * MONTH or count * SPANS[unit]
    clock = Clock(kind="continuous", step=step, months=months, timezone=zone or "UTC")
    wall, offset, series = table.time, table.offset, table.series
    are_steps = table.clock.kind == "steps"
    if are_steps or (step < DAY and not (wall[usable] % DAY).any() and usable.sum() > 1):
        held = "step numbers" if are_steps else "dates with no time of day"
        raise UserError(f"data.step is {data.step}, but the file has {held}. Remove or change it.")
    if step < DAY:
        return replace(zones.as_instants(table, usable=usable, zone=zone), clock=clock)
    kept = in_order(series=series, time=wall, among=usable)
    gap = calendar.usual_gap(series=series[kept], time=wall[kept]) if table.roles else 0
    if gap >= calendar.SHORTEST_DAY:
        wall = zones.local_dates(wall=wall, offset=offset, usable=usable, zone=zone)
    elif zone and (wall % DAY).any():
        is_bare = offset == NONE
        wall = np.where(is_bare, wall, zones.wall_times(wall - np.where(is_bare, 0, offset), zone))
    return replace(table, clock=clock, time=wall)


def period_starts(clock: Clock, time: Array) -> Array:
    if clock.months:
        return month_start(month_number(time) // clock.months * clock.months)
    # Periods within a day start from a local midnight. One in winter serves every file alike.
    winter = np.array([pd.Timestamp("2020-01-01").value // 1000])
    east = 0 if clock.dates_only else int((zones.wall_times(winter, clock.timezone) - winter)[0])
    return np.asarray(time - (time + east - _A_MONDAY) % clock.step)


def aggregate(table: Table, data: DataConfig, *, is_whole: bool) -> Table:
    """A row for each series and period, from rows that are in order.

    Unless the file `is_whole`, others may complete its first and last periods, so those stay.
    """
    order = np.arange(len(table.time))
    repeated, differs = find_duplicates(table, order)
    # Trades may share a time of day, and the last of a period is still its close.
    if not data.aggregate and not (table.time % DAY).any():
        refuse_repeated_prices(table, repeated[differs], total=len(order))
    if are_bars(table):
        order = np.delete(order, repeated[~differs])
    elif data.aggregate == "sum" and len(repeated) and not differs.any():
        message = "This row comes twice, and both are in the sum. Remove copies from the file."
        table = table.finding(findings_at(table, "duplicate", repeated, message))
    rows = table.take(order)
    starts = period_starts(table.clock, rows.time) if data.step else rows.time
    is_last = np.append((np.diff(starts) != 0) | (np.diff(rows.series) != 0), True)
    period = np.cumsum(is_last) - is_last
    has_value = rows.has_value
    if not (data.aggregate or table.roles) and np.bincount(period, has_value).max() > 1:
        raise UserError(
            f"Several rows fall in one step of {data.step}. Set data.aggregate to "
            '"sum", "mean" or "last", to say what becomes of them.'
        )
    rules = column_rules(table, data.aggregate or "last")
    result = replace(
        rows.take(np.flatnonzero(is_last)),
        time=starts[is_last],
        entries=replace(rows, offset=NO_OFFSET),
        columns=rows.columns.copy()
        if is_last.all()
        else aggregated(rows.columns, period, rules, categories=rows.categories),
        weight=None
        if rows.weight is None
        else np.bincount(period, rows.weight) / np.bincount(period),
    )
    summed = [name for name in table.targets if rules[name] == "sum"]
    rule = rules[table.targets[0]].replace("last", "last value")
    within = f"in each step of {data.step}" if data.step else "at each time"
    result = result.noting(f"The target is the {rule} of the rows {within}.")
    if summed:
        is_partial = (np.bincount(period, ~has_value) > 0) & (np.bincount(period, has_value) > 0)
        message = "Some rows of this period have no value. Its sum is that of the others."
        partly = np.flatnonzero(is_partial)
        result = result.finding(findings_at(result, "partial-sum", partly, message))
    has_row = np.ones(len(result.time), bool)
    edges = unfinished(table.clock, rows.time[has_value]) if data.step and is_whole else {}
    for which, start in edges.items():
        if summed:
            past = result.columns.columns.difference([*table.known, *table.static])
            result.columns.loc[result.time == start, past] = np.nan
            has_row &= (result.time != start) | (which == "last")  # the last may hold a plan
        action = "It is left out of the sum." if summed else "It is kept."
        message = f"The file covers only a part of its {which} period. {action}"
        time = table.clock.spell(start)
        result = result.finding([Finding(kind="unfinished-period", time=time, message=message)])
    return result.take(np.flatnonzero(has_row))


def column_rules(table: Table, rule: str) -> dict[str, str]:
    """Only what is forecast is added up. A price, a flag or a temperature takes its mean."""
    other = "last" if table.roles or rule == "last" else "mean"
    rules = {x: "last" if x in (*table.categories, *table.static) else other for x in table.columns}
    rules |= dict.fromkeys(table.targets, rule)
    for role, name in table.roles.items():
        if are_bars(table) or role == "volume" or name not in table.targets:
            rules[name] = _BAR[role]
    return rules | dict.fromkeys(table.rivals, rules[table.targets[0]])


def aggregated(
    rows: pd.DataFrame,
    period: Array,
    rules: dict[str, str],
    *,
    categories: dict[str, list[str]],
    counts: "pd.Series | int" = 1,
) -> pd.DataFrame:
    """counts: how many of a file's rows each of these stands for."""
    columns = {}
    for name, rule in rules.items():
        column = rows[name]
        if categories.get(name, [None])[0] == "":  # an event on any day marks its week
            columns[name] = column.mask(column == 0).groupby(period).last().fillna(0)
        elif rule == "sum":
            total = column.groupby(period).sum(min_count=1)
            # Amounts of money add up to 422.07, and not to 422.07000000000005.
            rounded = total.round(6)
            columns[name] = total.mask(np.isclose(total, rounded, rtol=1e-14, atol=0), rounded)
        elif rule == "mean":
            weights = (column.notna() * counts).groupby(period).sum()
            columns[name] = (column * counts).groupby(period).sum() / weights
        else:
            columns[name] = column.groupby(period).agg(rule)
    return pd.DataFrame(columns).reset_index(drop=True)


def unfinished(clock: Clock, time: Array) -> dict[str, int]:
    """The `first` period if its rows start unusually late, and the `last` if they stop early."""
    time = distinct_times(time)
    edges = pd.Series(time).groupby(period_starts(clock, time)).agg(["min", "max"])
    starts = edges.index.to_numpy()
    ends = later_times(clock, time=starts, steps=np.ones_like(starts))
    late, early = edges["min"].to_numpy() - starts, (ends - edges["max"].to_numpy())[::-1]
    gap = np.median(np.diff(time)) if len(time) > 1 else np.inf
    found = {}
    for start, which, (edge, *inner) in (
        (starts[0], "first", late[:PERIODS_COMPARED]),
        (starts[-1], "last", early[:PERIODS_COMPARED]),
    ):
        if len(inner) < 3:
            limit = gap - SECOND * (which == "first")
        else:
            low, high = np.quantile(inner, [0.1, 0.9])
            # Dates repeat their longest wait, as over a weekend. Orders come at any time.
            limit = min(2 * high - low, max(inner) if inner.count(max(inner)) > 1 else np.inf)
            limit += gap / 2 * (gap < clock.step / 1.5) + clock.step * (gap >= clock.step / 1.5)
        if edge > limit:
            found[which] = int(start)
    return found

"""Findings that change a forecast, and so are said wherever one is made."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.public_holidays import regional_holidays
from pastcast.formats.audit import Finding
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.data.closures import closed_times
from pastcast.trainer.data.findings import findings_at
from pastcast.trainer.data.seasons import seasons_of
from pastcast.trainer.data.table import Table, series_slices

KINDS = ("wild-last-row", "closed-times", "holidays", "regional-holidays", "season")
ROWS_BEFORE, FEWEST_BEFORE = 120, 12  # that a last row is compared with
SMALL_COUNT = 3


def of_the_latest_rows(table: Table) -> list[Finding]:
    if table.is_market or table.are_labels:
        return []
    wild = (finding for name in table.targets for finding in _wild_last_rows(table, name))
    return [*wild, *_closures(table)]


def of_a_history(history: History, layout: Layout) -> list[Finding]:
    """The same where a file's rows have been joined to stored ones."""
    rows = history.observed.all(axis=1)
    if layout.roles or layout.lookahead or not rows.any():
        return []
    columns = pd.DataFrame({name: history.columns[name][rows] for name in layout.targets})
    keys = history.series[rows], history.time[rows]
    return of_the_latest_rows(Table(layout.clock, history.names, *keys, columns, layout.targets))


def unnamed_season(table: Table, in_training: Array) -> list[Finding]:
    if not (rows := seasons_of(table, in_training).found):
        return []
    message = (
        f"{table.targets[0]} has a season of {rows} rows, which the calendar does not name. It was "
        "found in the training rows, and is used unless forecast.season sets another."
    )
    return [Finding(kind="season", time=None, message=message)]


def _wild_last_rows(table: Table, name: str) -> list[Finding]:
    """Further outside the values before it than those are apart."""
    values = table.columns[name].to_numpy()
    firsts, ends = np.array([(x.start, x.stop - 1) for x in series_slices(table.series)]).T
    before = values[np.maximum(ends[:, None] - np.arange(1, ROWS_BEFORE + 1), firsts[:, None])]
    low, high, last = np.fmin.reduce(before, axis=1), np.fmax.reduce(before, axis=1), values[ends]
    usual = np.maximum(high - low, SMALL_COUNT * (np.nan_to_num(before) % 1 == 0).all(axis=1))
    is_wild = (np.maximum(last - high, low - last) > usual) & (ends - firsts >= FEWEST_BEFORE)

    def message(row: int) -> str:
        series = f" in {table.series_names[table.series[row]]}" * (len(ends) > 1)
        return (
            f"The last value of {name}{series}, at {table.clock.spell(table.time[row])}, lies far "
            "outside those before it. If it is a slip, correct it or name its time in data.ignore."
        )

    return findings_at(table, "wild-last-row", ends[is_wild], message)


def _closures(table: Table) -> list[Finding]:
    values = table.columns[table.targets[0]].to_numpy()
    closed = [
        rows.stop - 1
        for rows in series_slices(table.series)
        if closed_times(table.clock, table.time[rows]) and not (values[rows] < 0).any()
    ]

    def message(row: int) -> str:
        name = table.series_names[table.series[row]]
        return f"{name} has no rows at the same times each week. Its forecast for those is 0."

    return findings_at(table, "closed-times", np.array(closed, int), message)


def of_holidays(table: Table, place: str | None, *, is_set: bool) -> list[Finding]:
    """place: whose holidays are used."""
    if not place or table.clock.kind == "steps":
        return []
    if not is_set:
        message = (
            f"{table.targets[0]} follows the public holidays of {place}, so forecasts use them. "
            'Set forecast.holidays to another place, or to "" for none.'
        )
        return [Finding(kind="holidays", time=None, message=message)]
    names, regions = regional_holidays(place, table.clock.local(table.time[-1:]).year[0])
    if not names:
        return []
    message = (
        f"{place} alone lacks holidays that its regions have, such as {' and '.join(names[:2])}. "
        f"For those, set forecast.holidays to a region, such as {regions[0]}."
    )
    return [Finding(kind="regional-holidays", time=None, message=message)]

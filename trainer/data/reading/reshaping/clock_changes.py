"""Places the cells of a grid of days by hours on the days that have 23 or 25 hours."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MINUTE
from pastcast.errors import UserError
from pastcast.trainer.data.reading import zones
from pastcast.trainer.data.reading.cells import matches, rows_matching
from pastcast.trainer.data.reading.dates import read_clock
from pastcast.trainer.data.table import NONE

NO_TIME = -1
_NOT_0 = "[1-9]"  # some exports write 0 for an hour that a day lacks


class DayGrid(NamedTuple):
    places: list[int]  # of the columns
    minutes: Array  # [row, column], on the wall clock since midnight, or NO_TIME
    remark: str


class _Columns(NamedTuple):
    usual: list[int]  # which cover 24 hours
    extra: list[int]  # for the 25th
    first: int  # the time of day of the first
    step: int
    counts_on: bool  # whether the extra columns are numbered on from the others, as H25 is


def place_hours(
    cells: pd.DataFrame, clocks: dict[int, str], *, spare: list[int], days: Array, zone: str | None
) -> DayGrid | None:
    """None where each column has one time on every day.

    clocks: by column. spare: the numbers outside that run. days: [row], midnight or NONE.
    """
    if (columns := _sorted_columns(cells, clocks, spare, days, zone)) is None:
        return None
    places, count = columns.usual + columns.extra, len(columns.usual)
    in_an_hour = HOUR // columns.step
    lengths = zones.day_lengths(days, zone or "UTC")
    has_extra = rows_matching(cells.iloc[:, columns.extra], _NOT_0) & (days != NONE)
    if len(misplaced := np.flatnonzero(has_extra & (lengths <= DAY))):
        found = f"{cells.columns[columns.extra[0]]} has a value on line {cells.index[misplaced[0]]}"
        if fitting := not zone and zones.going_back(days[misplaced], None):
            fix = f'as when clocks go back. Set data.timezone to their zone, such as "{fitting}"'
        else:
            fix = f"but clocks in {zone or 'UTC'} do not go back then. Correct data.timezone"
        raise UserError(f"{found}, for a 25th hour, {fix}, or remove the column.")
    minutes = np.full((len(cells), len(places)), NO_TIME, dtype=np.int16)
    minutes[:, :count] = (columns.first + columns.step * np.arange(count)) // MINUTE
    counts_on, remark = columns.counts_on, ""
    # Spring shows how the file counts: it leaves out either the skipped hour or the last.
    for day in np.unique(days[lengths == DAY - HOUR]):
        walls, skipped = _walls(day, columns, str(zone), size=count - in_an_hour)
        rows = np.flatnonzero(days == day)
        usual = cells.iloc[rows, columns.usual]
        # Where a column for the 25th hour shows that clocks change, 0 may stand for no hour.
        voids = [~matches(usual, r"\d"), *([~matches(usual, _NOT_0)] if columns.extra else [])]
        left = np.ones(len(rows), dtype=bool)
        for void, at in ((void, at) for void in voids for at in (skipped, count - in_an_hour)):
            fits = left & void[:, at : at + in_an_hour].all(axis=1)
            minutes[rows[fits], :count] = np.insert(walls, at, [NO_TIME] * in_an_hour)
            counts_on &= not (at == skipped and (fits & ~void[:, -1]).any())
            left &= ~fits
    for day in np.unique(days[lengths == DAY + HOUR]) if columns.extra else []:
        walls, again = _walls(day, columns, str(zone), size=count + in_an_hour)
        if not counts_on:
            second = np.arange(again, again + in_an_hour)
            walls = np.append(np.delete(walls, second), walls[second])
        minutes[days == day] = walls
        role = "the last of the day's 25 hours" if counts_on else "the hour that comes twice"
        verb = "starts" if in_an_hour > 1 else "is"
        remark = f" When clocks go back, {cells.columns[columns.extra[0]]} {verb} {role}."
    return DayGrid(places, minutes, remark)


def _sorted_columns(
    cells: pd.DataFrame, clocks: dict[int, str], spare: list[int], days: Array, zone: str | None
) -> _Columns | None:
    """None unless the columns divide a whole day evenly, in hours or parts of one."""
    times: dict[int, int] = {}
    for at, clock in clocks.items():
        reading = read_clock(clock)
        if reading and reading[0] not in times and reading[0] < min(times, default=DAY) + DAY:
            times[reading[0]] = at
    steps = set(np.diff(list(times)).tolist())
    if len(steps) != 1 or (step := steps.pop()) * len(times) != DAY or HOUR % step:
        return None
    usual = list(times.values())
    extra = [at for at in clocks if at not in usual]
    if extra and rows_matching(cells.iloc[:, extra], _NOT_0).mean() > 0.5 and len(set(days)) > 1:
        return None  # as when readings at 24:00 repeat the next day's first
    counts_on = any(at > usual[-1] and clocks[at] not in map(clocks.get, usual) for at in extra[:1])
    for at in spare:
        is_filled = rows_matching(cells.iloc[:, [at]], _NOT_0)
        if is_filled.all() or not is_filled.any() or not zones.going_back(days[is_filled], zone):
            continue
        if not re.search(r"\d", name := cells.columns[at]):  # it may be a flag
            raise UserError(
                f"{name} has values only on the day when clocks go back. If it holds the hour "
                f"that comes twice, give it that hour's name. Otherwise remove it."
            )
        extra.append(at)
    if len(extra) not in (0, HOUR // step):
        raise UserError(
            f"A day has {len(usual)} columns, and its 25th hour has {len(extra)}, from "
            f"{cells.columns[extra[0]]} on. Give that hour {HOUR // step}, or remove it."
        )
    return _Columns(usual, extra, min(times), step, counts_on)


def _walls(day: int, columns: _Columns, zone: str, *, size: int) -> tuple[Array, int]:
    """The minutes that clocks show for each cell of a day, and the first cell after they change."""
    elapsed = columns.step * np.arange(size)
    midnight = zones.day_starts(np.array([day]), zone)
    starts, labels = (
        zones.wall_times(midnight + elapsed + shift, zone) - day for shift in (0, columns.first)
    )
    changed = np.flatnonzero(starts != elapsed)
    return labels // MINUTE, int(changed[0]) if len(changed) else size

"""Gives rows their final times and their clock, and refuses rows that keep to no one step."""

from dataclasses import replace
from functools import partial

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MINUTE, MONTH, WEEK, Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.trainer.data import calendar
from pastcast.trainer.data.calendar.words import describe, in_words
from pastcast.trainer.data.findings import findings_at, first_few
from pastcast.trainer.data.reading import resampling, zones
from pastcast.trainer.data.reading.rows import gaps_between, in_order
from pastcast.trainer.data.table import NONE, Rows, distinct_times, quantiles, series_slices

_USUAL_STEPS = {"1min": MINUTE, "15min": 15 * MINUTE, "1h": HOUR, "1d": DAY, "1w": WEEK}
_USUAL_STEPS |= {"1mo": 31 * DAY, "3mo": 3 * MONTH + DAY, "1y": 366 * DAY}
SHORTEST_RUN = 12  # of equal gaps, to count as another step
MOST_STRAYS = 3  # distinct times, at each end
STRAY_STEPS = 100


def in_time_order(rows: Rows, data: DataConfig, *, zone: str | None, given: Clock | None) -> Rows:
    """By series and final time, with their clock, and without strays."""
    are_steps = rows.clock.kind == "steps"
    is_stray = np.zeros(len(rows.time), bool) if are_steps else _stray_mask(rows.time)
    if not (usable := rows.has_value & ~is_stray).any():
        raise UserError(f"No row has both a time and a value of {rows.targets[0]}.")
    rows = replace(rows, has_zone=bool(are_steps or zone or np.any(rows.offset != NONE)))
    if data.step:
        rows = resampling.on_the_step(rows, data, usable=usable, zone=zone)
        order = in_order(series=rows.series, time=rows.time, among=~is_stray)
    else:
        rows, order = _with_clock(rows, usable=usable, zone=zone, given=given)
        order = order[~is_stray[order]] if is_stray.any() else order

    def stray(row: int) -> str:
        time = rows.clock.spell(rows.time[row])
        return f"{time} lies years away from every other time. The row was left out."

    strays = findings_at(rows, "stray-time", np.flatnonzero(is_stray), stray)
    return replace(rows.finding(_bad_cells(rows) + strays), bad_cells=[]).take(order)


def _stray_mask(time: Array) -> Array:
    """True for the few times, such as a 1970 or a 2999, that lie years away from all the rest."""
    distinct = distinct_times(time)
    reach = min(MOST_STRAYS, (len(distinct) - 1) // 3)
    if not reach:
        return np.zeros(len(time), dtype=bool)
    gaps = np.diff(distinct)
    far = max(366 * DAY, STRAY_STEPS * np.median(gaps[:: max(len(gaps) // 10_000, 1)]))
    early, late = np.flatnonzero(gaps[:reach] > far), np.flatnonzero(gaps[-reach:] > far)
    first = distinct[early[-1] + 1 if len(early) else 0]
    last = distinct[late[0] - reach - 1 if len(late) else -1]
    return np.asarray((time < first) | (time > last))


def _with_clock(
    rows: Rows, *, usable: Array, zone: str | None, given: Clock | None
) -> tuple[Rows, Array]:
    """The rows with their clock and final times, and their order."""
    time, series = rows.time, rows.series
    order = in_order(series=series, time=time)
    kept = order[usable[order]]
    step = given.step if given else calendar.usual_gap(series=series[kept], time=time[kept])
    are_days = step >= calendar.SHORTEST_DAY or (not step and not (time % DAY).any())
    if rows.clock.kind == "steps":
        clock = calendar.numbered_clock(series=series[kept], time=time[kept], step=step)
        return replace(rows, clock=given or clock), order
    if are_days:
        dates = zones.local_dates(wall=time, offset=rows.offset, usable=usable, zone=zone)
        rows = replace(rows, time=dates)
    else:
        rows = zones.as_instants(rows, usable=usable, zone=zone)
    if (time != rows.time).any():
        order = in_order(series=series, time=rows.time)
        kept = order[usable[order]]
    clock = given or _inferred(rows, kept, step=DAY if are_days else step, zone=zone)
    return replace(rows, clock=clock), order


def _inferred(rows: Rows, kept: Array, *, step: int, zone: str | None) -> Clock:
    infer = partial(calendar.intraday_clock, step=step, offset=rows.offset[kept])
    return (calendar.daily_clock if step >= DAY else infer)(
        series=rows.series[kept], time=rows.time[kept], markets=rows.is_market, zone=zone
    )


def sessions_if_any(rows: Rows, *, zone: str | None) -> Clock:
    """The clock of `data.step`, with the nights and weekends that its rows show."""
    found = _inferred(rows, np.flatnonzero(rows.has_value), step=rows.clock.step, zone=zone)
    return found if found.step == rows.clock.step <= DAY else rows.clock


def _bad_cells(rows: Rows) -> list[Finding]:
    """A finding for each column, which had to wait for its row's final time."""
    found: dict[str, list[Finding]] = {"unreadable-number": [], "missing-code": []}
    for name, count, row, example in sorted(rows.bad_cells, key=lambda bad: bad.row):
        kind, what = "missing-code", f"A code for a missing value in {name}."
        if example:
            kind, what = "unreadable-number", f"{name} holds {example}, which is not a number."
        message = f"{what} Such cells ({count:,}) count as empty."
        found[kind] += findings_at(rows, kind, np.array([row]), message)
    return [x for some in found.values() for x in first_few(some, of=len(some), counting="columns")]


def refuse_another_step(table: Rows, *, may_be_sparse: bool) -> None:
    """Than a run's. A few rows may have gaps between them, so only several show a longer step."""
    gaps, step = gaps_between(table, table.has_value), table.clock.step
    is_longer = len(gaps) >= 3 and gaps.min() > 1.5 * step and not may_be_sparse
    if is_longer or (len(gaps) and np.median(gaps) < 0.6 * step):
        raise UserError(
            "The rows of this data are not as far apart as those the run learnt from. "
            f"Give rows at its step: {describe(table.clock)}."
        )


def suggested_step(gaps: Array) -> str:
    """A value of `data.step` at which few periods are empty."""
    long = np.quantile(gaps, 0.85)
    return next((name for name, step in _USUAL_STEPS.items() if step >= 0.9 * long), "1y")


def _mixed_steps(found: str, gaps: Array) -> UserError:
    return UserError(
        f'{found} Set data.step to one step for all, such as "{suggested_step(gaps)}", and '
        'data.aggregate to "sum", "mean" or "last".'
    )


def refuse_series_at_other_steps(table: Rows) -> None:
    steps, is_even, kept = {}, {}, np.flatnonzero(table.has_value)
    for piece in series_slices(table.series[kept]) if len(table.series_names) > 1 else []:
        if len(gaps := gaps_between(table, kept[piece])) >= 20:
            name = table.series_names[table.series[kept[piece.start]]]
            short, middle = quantiles(gaps, [0.1, 0.5])
            steps[name] = int(short)
            is_even[name] = middle < 1.2 * short  # unlike a slow seller
    if steps and max(steps.values()) > 4 * min(steps.values()):
        fast, *_, slow = sorted(steps, key=steps.__getitem__)
        if table.roles or is_even[slow]:
            raise _mixed_steps(
                f"{fast} has a row every {in_words(steps[fast])}, and {slow} every "
                f"{in_words(steps[slow])}.",
                np.array([steps[slow]]),
            )


def at_one_step(table: Rows) -> Rows:
    """A minute must not count as an hour. Uneven dates count as days with gaps between them."""
    gaps, clock = gaps_between(table, table.has_value), table.clock
    if len(gaps) <= 3:
        return table
    is_early = gaps < 0.75 * clock.step
    if is_early.sum() > max(3, len(gaps) // 50) or _in_runs(is_early).any():
        if not clock.dates_only:
            found = f"{is_early.sum():,} rows come less than the usual step after the last."
            raise _mixed_steps(found, gaps)
        clock = Clock(kind="continuous", step=DAY, timezone=clock.timezone)
    long = np.flatnonzero(is_slow := gaps > 1.5 * clock.step)
    is_slow[long] = (np.abs(gaps[long] - gaps[long - 1]) < 0.2 * gaps[long]) & (long > 0)
    slow = gaps[_in_runs(is_slow)]
    if slow.sum() > 0.05 * gaps.sum():
        usual, other = map(in_words, (clock.step, int(np.sort(slow)[len(slow) // 2])))
        raise _mixed_steps(f"Some rows are {usual} apart, and a stretch of others {other}.", slow)
    return replace(table, clock=clock)


def _in_runs(mask: Array) -> Array:
    """The part of a mask that lies in long runs."""
    if mask.sum() < SHORTEST_RUN:
        return np.zeros_like(mask)
    run = np.cumsum(~mask)
    return np.asarray(mask & (np.bincount(run, mask)[run] >= SHORTEST_RUN))

"""Makes a `Table` of the rows that were read, and says what it left out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.trainer.data import calendar
from pastcast.trainer.data.findings import MOST_OF_A_KIND, findings_at
from pastcast.trainer.data.reading import covariates, names, prices, targets, zones
from pastcast.trainer.data.reading.merging import Rows
from pastcast.trainer.data.reading.parts import is_too_many
from pastcast.trainer.data.reading.rows import (
    empty_missing_codes,
    find_duplicates,
    in_order,
    stray_mask,
)
from pastcast.trainer.data.reading.times import NONE
from pastcast.trainer.data.table import Table, series_slices

# With this share of rows lost to conflicts, the file holds more than one series.
MOSTLY_CONFLICTS = 0.4


def assemble(rows: Rows, data: DataConfig, clock: Clock | None) -> Table:
    """The steps below pass on a table of every row, in the file's order, until `_select`."""
    coded = empty_missing_codes(rows.columns, time=rows.stamps.wall)
    weight, setting_columns = targets.take_weights(rows.columns, data)
    if rows.sources.sequence:
        setting_columns["sequence"] = rows.sources.sequence
    declared = covariates.declared_columns(rows.columns, data)
    free = rows.columns.drop(columns=[name for group in declared.values() for name in group])
    roles = targets.choose_roles(free, declared=declared["known"])
    choice = targets.choose_targets(free, roles, data)
    table = Table(
        Clock(kind="steps", step=1),
        rows.series_names,
        rows.series,
        rows.stamps.wall,
        rows.columns,
        choice.targets,
        roles,
        weight,
        rows.sequence,
        candidates=choice.candidates,
        series_columns=rows.sources.series,
        time_columns=rows.sources.time,
        setting_columns=setting_columns,
        known=declared["known"],
        static=declared["static"],
        rivals=declared["rivals"],
        categories=rows.categories,
        text_columns=rows.sources.unread,
    )
    table = covariates.spread_static(table)
    table = _settle_close(table, choice, is_given=data.target is not None)
    has_value = _has_value(table, rows, data)
    stray = np.zeros_like(has_value) if rows.stamps.are_steps else stray_mask(table.time)
    table, kept = _tell_time(table, rows, has_value & ~stray, data.timezone, clock)
    table.findings.extend(_unreadable_cells(table, rows))
    message = "A code for a missing value, such as -999, in {}. Such cells count as empty."
    for name, where in list(coded.items())[:MOST_OF_A_KIND]:
        table.findings.extend(findings_at(table, "missing-code", where[:1], message.format(name)))
    table.findings.extend(
        findings_at(
            table,
            "stray-time",
            np.flatnonzero(stray),
            lambda row: (
                f"{table.clock.spell(table.time[row])} lies years away from every other "
                "time. The row was left out."
            ),
        )
    )
    is_bare = not rows.stamps.are_steps and (rows.stamps.offset == NONE).all()
    kept = _without_duplicates(table, kept, lacks_zone=bool(is_bare and not data.timezone))
    table = _select(table, kept, empty=np.flatnonzero(~has_value & ~stray))
    table.findings.extend(covariates.undeclared_plan(table))
    return table


def _settle_close(table: Table, choice: targets.Choice, *, is_given: bool) -> Table:
    """Takes the adjusted close where it is asked for, or where it shows a split in the close."""
    roles, columns = dict(table.roles), table.columns
    adjusted = roles.pop("adjusted", None)
    chosen, reason = choice.targets, choice.reason
    if adjusted and not is_given:
        order = in_order(instrument=table.series, time=table.time)
        splits = prices.unadjusted_splits(
            close=columns[roles["close"]].to_numpy()[order],
            adjusted=columns[adjusted].to_numpy()[order],
            instrument=table.series[order],
        )
        if len(splits):
            name = table.series_names[table.series[order[splits[0]]]]
            chosen = [adjusted]
            reason = f"it shows that {roles['close']} holds an unadjusted split of {name}"
        else:
            reason += f", and {adjusted} shows no split in it"
    if not choice.candidates:
        table.choices.append(f"The target is {', '.join(chosen)}, because {reason}.")
    if adjusted in chosen and not set(roles.values()) - {roles.get("volume")} & set(chosen):
        # In a folder, a file may have no adjusted close.
        lacks_it = columns[adjusted].groupby(table.series).transform("count") == 0
        columns[adjusted] = columns[adjusted].mask(lacks_it, columns[roles["close"]])
        prices.match_adjustment(columns, roles, adjusted)
        roles["close"] = adjusted
        table.choices.append(f"Any open, high and low are scaled to match {adjusted}.")
    if others := [
        f"{name} is the {role}"
        for role, name in roles.items()
        if name.lower() != role and name not in chosen
    ]:
        table.choices.append(f"{', '.join(others)}.")
    return replace(table, targets=chosen, roles=roles)


def _has_value(table: Table, rows: Rows, data: DataConfig) -> Array:
    for bad in rows.unreadable:
        if bad.column in table.targets and is_too_many(bad.count, len(table.time)):
            raise UserError(
                f"{bad.count:,} cells of {bad.column} are not numbers, such as {bad.example}. "
                "Correct or empty them. If the decimal mark is the cause, set data.decimal."
            )
    for target in table.targets:
        if not table.columns[target].count():
            raise UserError(f"{target} has no values. Set data.target to another column.")
    needed = table.columns if data.lookahead else table.columns[table.targets]
    return np.asarray(needed.notna().any(axis=1))


def _tell_time(
    table: Table, rows: Rows, usable: Array, zone: str | None, given: Clock | None
) -> tuple[Table, Array]:
    """The table with its clock and final times, and its usable rows in order."""

    def ordered(time: Array) -> Array:
        order = in_order(instrument=table.series, time=time)
        return order if usable.all() else order[usable[order]]

    time, offset, instrument = table.time, rows.stamps.offset, table.series
    kept = ordered(time)
    if not len(kept):
        raise UserError(f"No row has both a time and a value of {table.targets[0]}.")
    step = calendar.usual_gap(series=instrument[kept], time=time[kept])
    if given:
        _refuse_another_step(table, kept, given, are_steps=rows.stamps.are_steps)
        step, zone = given.step, zone or (None if given.timezone == "UTC" else given.timezone)
    if rows.stamps.are_steps:
        clock = calendar.numbered_clock(series=instrument[kept], time=time[kept], step=step)
        return replace(table, clock=clock), kept
    _refuse_mixed_steps(table, kept)
    if step >= calendar.SHORTEST_DAY or (not step and not (time % DAY).any()):
        time = zones.local_dates(wall=time, offset=offset, usable=usable, zone=zone)
        kept = ordered(time)
        clock = calendar.daily_clock(series=instrument[kept], time=time[kept], zone=zone)
    else:
        time, remark = zones.instants(
            wall=time, offset=offset, instrument=instrument, usable=usable, zone=zone
        )
        table.choices.extend(filter(None, [remark]))
        kept = ordered(time)
        clock = calendar.intraday_clock(
            series=instrument[kept], time=time[kept], step=step, zone=zone, offset=offset[kept]
        )
    return replace(table, clock=given or clock, time=time), kept


def _refuse_another_step(table: Table, kept: Array, clock: Clock, *, are_steps: bool) -> None:
    """A few rows may have gaps between them, so only many show a longer step."""
    if are_steps != (clock.kind == "steps"):
        wanted = "step numbers" if clock.kind == "steps" else "dates"
        raise UserError(
            f"The run tells time in {wanted}, and this data does not. Give it {wanted}."
        )
    gaps = np.diff(table.time[kept])[np.diff(table.series[kept]) == 0]
    if not len(gaps := gaps[gaps > 0]):
        return
    if np.median(gaps) < 0.6 * clock.step or (len(gaps) >= 3 and gaps.min() > 1.5 * clock.step):
        raise UserError(
            "The rows of this data are not as far apart as those the run learnt from. "
            f"Give rows at its step: {calendar.describe(clock)}."
        )


def _refuse_mixed_steps(table: Table, kept: Array) -> None:
    if len(table.series_names) == 1:
        return
    steps = {}
    for own in (kept[piece] for piece in series_slices(table.series[kept])):
        gaps = np.diff(table.time[own])
        if len(gaps := gaps[gaps > 0]) >= 20:
            steps[table.series_names[table.series[own[0]]]] = int(np.quantile(gaps, 0.1))
    if steps and max(steps.values()) > 4 * min(steps.values()):
        fast, *_, slow = sorted(steps, key=steps.__getitem__)
        raise UserError(
            f"{fast} has a row every {calendar.in_words(steps[fast])}, and {slow} every "
            f"{calendar.in_words(steps[slow])}. All instruments need the same step."
        )


def _unreadable_cells(table: Table, rows: Rows) -> list[Finding]:
    first = {bad.row: bad for bad in reversed(rows.unreadable)}
    return findings_at(
        table,
        "unreadable-number",
        np.array(sorted(first), dtype=int),
        lambda row: (
            f"{first[row].column} holds {first[row].example}, which is not a number. "
            f"Such cells ({first[row].count:,}) count as empty."
        ),
    )


def _without_duplicates(table: Table, kept: Array, *, lacks_zone: bool) -> Array:
    # Two copies of a row differ in their row number.
    compared = [
        name
        for name in table.columns
        if name in table.targets
        or not (names.is_unnamed(name) or names.key_of(name) in names.ROW_NUMBER)
    ]
    repeated, differs = find_duplicates(
        rows=kept, instrument=table.series, time=table.time, columns=table.columns[compared]
    )
    copies, conflicts = kept[repeated[~differs]], kept[repeated[differs]]
    if len(conflicts) > max(10, MOSTLY_CONFLICTS * len(kept)):
        raise UserError(
            f"{len(conflicts):,} of {len(kept):,} rows repeat a time with other values, first at "
            f"{table.clock.spell(table.time[conflicts[0]])}. If the file holds several series, set "
            "data.instrument or data.sequence to the column that tells them apart. Or set "
            'data.time to another column, or to a date and a time of day, as in ["date", "hour"].'
        )
    if lacks_zone and len(conflicts) and not table.clock.dates_only:
        zones.refuse_repeated_hour(table.time[conflicts])
    for kind, where, message in (
        ("duplicate", copies, "An identical duplicate of this row was dropped."),
        (
            "conflicting-duplicate",
            conflicts,
            "Duplicate rows at this time conflict. The one that comes last in the file is kept.",
        ),
    ):
        table.findings.extend(findings_at(table, kind, where, message))
    return np.delete(kept, repeated) if len(repeated) else kept


def _select(table: Table, kept: Array, *, empty: Array) -> Table:
    """Only the rows `kept`, and only the instruments that have one with a target value."""
    valued = np.asarray(table.columns[table.targets].notna().any(axis=1))[kept]
    present = np.bincount(table.series[kept[valued]], minlength=len(table.series_names)) > 0
    if not present.all():
        absent = [name for name, has in zip(table.series_names, present, strict=True) if not has]
        message = f"Left out, with no value of {table.targets[0]}: {', '.join(absent[:30])}."
        table.findings.append(Finding(kind="empty-instrument", time=None, message=message))
        kept, empty = (rows[present[table.series[rows]]] for rows in (kept, empty))
    renumbered = np.cumsum(present) - 1
    # A tidy file's columns need no copy.
    is_tidy = len(kept) == len(table.time) and (np.diff(kept) == 1).all()
    rows = slice(None) if is_tidy else kept
    instrument, time = renumbered[table.series[rows]], table.time[rows]
    slices = series_slices(instrument)
    is_ahead = (
        table.time[empty] > time[[one.stop - 1 for one in slices]][renumbered[table.series[empty]]]
    )
    later, empty = empty[is_ahead], empty[~is_ahead]
    empty_times = {
        # A time is not empty if another row gives its value.
        int(index): np.setdiff1d(np.unique(times), time[slices[index]], assume_unique=True)
        for index, times in pd.Series(table.time[empty]).groupby(renumbered[table.series[empty]])
    }
    return replace(
        table,
        series_names=[name for name, has in zip(table.series_names, present, strict=True) if has],
        series=instrument,
        time=time,
        columns=table.columns.iloc[rows].reset_index(drop=True),
        weight=None if table.weight is None else table.weight[rows],
        sequence=None if table.sequence is None else table.sequence[rows],
        ahead=covariates.rows_ahead(
            series=renumbered[table.series[later]],
            time=table.time[later],
            columns=table.columns.iloc[later],
        ),
        empty_times={index: times for index, times in empty_times.items() if len(times)},
    )

"""Makes a `Table` of the rows that were read, and says what it left out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.trainer.data.findings import findings_at, first_few
from pastcast.trainer.data.reading import absent, covariates, prices, resampling, targets, timing
from pastcast.trainer.data.reading.merging import MergedRows
from pastcast.trainer.data.reading.missing_codes import empty_missing_codes
from pastcast.trainer.data.reading.parts import is_too_many
from pastcast.trainer.data.reading.rows import in_order, stray_mask, take_rows, without_duplicates
from pastcast.trainer.data.reading.times import NONE
from pastcast.trainer.data.table import Table, series_slices


def assemble(rows: MergedRows, data: DataConfig, clock: Clock | None) -> Table:
    """The steps below pass on a table of every row, empty ones too, until `_select`."""
    stamps = rows.stamps
    if clock and stamps.are_steps != (clock.kind == "steps"):
        wanted = "step numbers" if clock.kind == "steps" else "dates"
        raise UserError(f"The run tells time in {wanted}, and this data does not.")
    zone = data.timezone or rows.sources.zone
    if clock and not zone and clock.timezone != "UTC":
        zone = clock.timezone
    coded = empty_missing_codes(rows.columns, time=stamps.wall, data=data)
    is_bare = not stamps.are_steps and not zone and bool((stamps.offset == NONE).all())
    table = replace(_with_targets(rows, data), has_zone=not is_bare)
    _refuse_bad_targets(table, rows)
    timed = np.ones(len(table.time), bool) if stamps.are_steps else ~stray_mask(table.time)
    usable = _has_value(table, data) & timed
    if not usable.any():
        raise UserError(f"No row has both a time and a value of {table.targets[0]}.")
    if data.step:
        table = resampling.on_the_step(table, stamps, data, usable=usable, zone=zone)
    else:
        table, kept = timing.tell_time(table, stamps, usable=usable, zone=zone, given=clock)
    table.findings.extend(_bad_cells(table, rows, coded, strays=np.flatnonzero(~timed)))
    if data.step or data.aggregate:
        table, last_rows = resampling.aggregate(table, data, among=timed, is_whole=not clock)
        usable, timed = _has_value(table, data), np.ones(len(table.time), bool)
        if not len(kept := np.flatnonzero(usable)):
            raise UserError(f"The data covers no whole step of {data.step}. Set a shorter one.")
        if data.step and not data.absent_is_zero(bars=bool(table.roles)):
            offset = stamps.offset[last_rows]
            table = replace(
                table, clock=resampling.sessions_if_any(table, kept, offset=offset, zone=zone)
            )
    else:
        kept = without_duplicates(table, kept, lacks_zone=is_bare)
    empty = np.flatnonzero(timed & ~usable)
    table, kept = _settle_gaps(table, kept, data, empty=empty, given=clock)
    table = _select(table, kept, empty=empty)
    table.findings.extend(covariates.undeclared_plan(table))
    return table


def _with_targets(rows: MergedRows, data: DataConfig) -> Table:
    weight, setting_columns = targets.take_weights(rows.columns, data)
    if rows.sources.sequence:
        setting_columns["data.sequence"] = rows.sources.sequence
    declared = covariates.declared_columns(rows.columns, data)
    free = rows.columns.drop(columns=[name for group in declared.values() for name in group])
    roles = targets.choose_roles(free, declared=declared["known"])
    choice = targets.choose_targets(
        free, roles, data, blank=rows.sources.blank, time=rows.stamps.wall
    )
    is_summed = data.aggregate == "sum" or data.absent == "zero"
    if is_summed and roles.get("close") in choice.targets and "high" not in roles:
        roles = {}  # the prices of orders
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
    return _settle_close(covariates.spread_static(table), choice, is_given=data.target is not None)


def _settle_close(table: Table, choice: targets.Choice, *, is_given: bool) -> Table:
    """Takes the adjusted close where it is asked for, or where it shows a split in the close."""
    roles, columns = dict(table.roles), table.columns
    adjusted = roles.pop("adjusted", None)
    chosen, reason = choice.targets, choice.reason
    if adjusted and not is_given:
        order = in_order(series=table.series, time=table.time)
        splits = prices.unadjusted_splits(
            close=columns[roles["close"]].to_numpy()[order],
            adjusted=columns[adjusted].to_numpy()[order],
            series=table.series[order],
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


def _refuse_bad_targets(table: Table, rows: MergedRows) -> None:
    for bad in rows.unreadable:
        if bad.column in table.targets and is_too_many(bad.count, len(table.time)):
            raise UserError(
                f"{bad.count:,} cells of {bad.column} are not numbers, such as {bad.example}. "
                "Correct them, or name them in data.missing. If the decimal mark is the cause, "
                "set data.decimal."
            )
    for target in table.targets:
        if not table.columns[target].count():
            raise UserError(f"{target} has no values. Set data.target to another column.")


def _has_value(table: Table, data: DataConfig) -> Array:
    needed = table.columns if data.lookahead else table.columns[table.targets]
    return np.asarray(needed.notna().any(axis=1))


def _bad_cells(
    table: Table, rows: MergedRows, coded: dict[str, Array], *, strays: Array
) -> list[Finding]:
    first = {bad.row: bad for bad in reversed(rows.unreadable)}
    findings = findings_at(
        table,
        "unreadable-number",
        np.array(sorted(first), dtype=int),
        lambda row: (
            f"{first[row].column} holds {first[row].example}, which is not a number. "
            f"Such cells ({first[row].count:,}) count as empty."
        ),
    )
    message = "A code for a missing value in {}. Such cells ({:,}) count as empty."
    codes = [
        findings_at(table, "missing-code", where[:1], message.format(name, len(where)))[0]
        for name, where in coded.items()
    ]
    findings += first_few(codes, of=len(codes), counting="columns")
    return findings + findings_at(
        table,
        "stray-time",
        strays,
        lambda row: (
            f"{table.clock.spell(table.time[row])} lies years away from every other "
            "time. The row was left out."
        ),
    )


def _settle_gaps(
    table: Table, kept: Array, data: DataConfig, *, empty: Array, given: Clock | None
) -> tuple[Table, Array]:
    """Holds the rows to one step, and adds those that are absent because they are 0."""
    is_zero = data.absent_is_zero(bars=bool(table.roles))
    if given:
        table = replace(table, clock=given)
        timing.refuse_another_step(table, kept, may_be_sparse=bool(is_zero or data.step))
    elif not data.step:
        if is_zero:
            table = replace(table, clock=absent.unbroken_clock(table, np.append(kept, empty)))
        if table.clock.kind != "steps":
            timing.refuse_series_at_other_steps(table, kept)
            table = table if table.roles or data.lookahead else timing.at_one_step(table, kept)
        if not (data.absent or data.aggregate or data.lookahead or table.roles):
            absent.refuse_doubtful_gaps(table, kept, empty=empty)
    return absent.with_zeros(table, kept, empty=empty) if is_zero else (table, kept)


def _select(table: Table, kept: Array, *, empty: Array) -> Table:
    """Only the rows `kept`, and only the series that have one with a target value."""
    valued = np.asarray(table.columns[table.targets].notna().any(axis=1))[kept]
    present = np.bincount(table.series[kept[valued]], minlength=len(table.series_names)) > 0
    if not present.all():
        lost = [name for name, has in zip(table.series_names, present, strict=True) if not has]
        listed = ", ".join(lost[:30])
        message = f"{len(lost):,} series left out, with no value of {table.targets[0]}: {listed}."
        table.findings.append(Finding(kind="empty-instrument", time=None, message=message))
        kept, empty = (rows[present[table.series[rows]]] for rows in (kept, empty))
        table = replace(
            table,
            series_names=[
                name for name, has in zip(table.series_names, present, strict=True) if has
            ],
            series=(np.cumsum(present) - 1)[table.series],
        )
    selected = take_rows(table, kept)
    slices = series_slices(selected.series)
    last_times = selected.time[[rows.stop - 1 for rows in slices]]
    is_ahead = table.time[empty] > last_times[table.series[empty]]
    later, empty = take_rows(table, empty[is_ahead]), empty[~is_ahead]
    empty_times = {
        # A time is not empty if another row gives its value.
        int(index): np.setdiff1d(np.unique(times), selected.time[slices[index]], assume_unique=True)
        for index, times in pd.Series(table.time[empty]).groupby(table.series[empty])
    }
    return replace(
        selected,
        ahead=covariates.rows_ahead(series=later.series, time=later.time, columns=later.columns),
        empty_times={index: times for index, times in empty_times.items() if len(times)},
    )

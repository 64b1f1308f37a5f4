"""Chooses what to forecast, and the columns that play a part in a bar."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.cells import is_too_many
from pastcast.trainer.data.reading.numbers import counts_rows
from pastcast.trainer.data.reading.prices import shown_by_adjustment
from pastcast.trainer.data.reading.rows import in_order
from pastcast.trainer.data.table import Rows, distinct_times

# `NO` is also a gas, `Index` a price, `T` a temperature and `HR` a heart rate.
_MAY_COUNT_ROWS = frozenset(["index", "n", "no"])
_NOT_A_MEASUREMENT = names.WHEN | names.STEP | names.ROW_NUMBER | names.WEEKDAY | names.DAY_OF_YEAR
_NOT_A_MEASUREMENT -= _MAY_COUNT_ROWS | {"t", "hr", "data"}


def with_targets(rows: Rows, data: DataConfig) -> Rows:
    """And with the columns' other parts: the roles in a bar, and what the settings declare."""
    settings = ("known", "static", "rivals")
    known, static, rivals = (names.columns_of(data, x, rows.columns) for x in settings)
    for one, other in combinations(("target", *settings), 2):
        for name in names.named_by(data, one) & names.named_by(data, other):
            raise UserError(f"{name} is in both data.{one} and data.{other}. Keep it in one.")
    rows = replace(rows, known=known, static=static, rivals=rivals)
    free = rows.columns.drop(columns=known + static + rivals)
    roles, wanted = _roles(free, declared=known), names.named_by(data, "target")
    if (blank := [x for x in rows.blank_columns if x.casefold() in wanted]) or free.columns.empty:
        _refuse_blank(blank or rows.blank_columns)
    targets, reason = _candidates(rows, free, roles, data)
    is_summed = data.aggregate == "sum" or data.absent == "zero"
    if is_summed and roles.get("close") in targets and "high" not in roles:
        roles = {}  # the prices of orders
    if targets[1:] and not wanted:
        rows, targets = replace(rows, candidates=targets), targets[:1]
    rows = _settle_close(replace(rows, targets=targets, roles=roles), reason, is_given=bool(wanted))
    _refuse_bad_targets(rows)
    return rows


def _roles(columns: pd.DataFrame, *, declared: list[str]) -> dict[str, str]:
    """From open, high, low, close, adjusted and volume to a column. Only market data has any."""
    filled = [name for name in columns if columns[name].count()]
    claims = names.role_columns(filled)
    if not {"close", "adjusted"} & claims.keys():
        claims = names.role_columns(list(columns))
    roles = {role: claimants[0] for role, claimants in claims.items()}
    if "adjusted" in roles and "close" not in roles:
        roles["close"] = roles.pop("adjusted")
    if "close" not in roles:
        return {}
    is_close = "adjusted" in roles or not names.may_be_no_close(roles["close"])
    if is_close or _are_bars(columns, roles):
        return roles
    # A shop has a price too, beside its sales.
    claimed = {name for claimants in claims.values() for name in claimants}
    others = [name for name in [*filled, *declared] if name not in claimed]
    return roles if all(map(_may_stand_beside_a_quote, others)) else {}


def _are_bars(columns: pd.DataFrame, roles: dict[str, str]) -> bool:
    if not {"high", "low"} <= roles.keys():
        return False
    close, high, low = (columns[roles[role]] for role in ("close", "high", "low"))
    return bool(((close > high) | (close < low)).mean() < 0.5)


def _may_stand_beside_a_quote(name: str) -> bool:
    is_no_value = names.is_unnamed(name) or names.key_of(name) in names.WHEN | names.ROW_NUMBER
    return is_no_value or names.mentions(name, names.MARKET)


def _candidates(
    rows: Rows, columns: pd.DataFrame, roles: dict[str, str], data: DataConfig
) -> tuple[list[str], str]:
    """The targets or the columns that could be the one, and why. columns: the undeclared."""
    if data.target is not None:
        return names.columns_of(data, "target", columns), "data.target says so"
    if data.lookahead:
        raise UserError("data.lookahead describes a label column. Set data.target to its name.")
    filled = [name for name in columns if columns[name].count()]
    if close := roles.get("close"):
        closes = names.role_columns(filled).get("close", [])
        others = [name for name in closes if not columns[name].equals(columns[close])]
        return [close, *others], "it is the close"
    measured = [name for name in filled if _is_a_measurement(name, columns[name].to_numpy())]
    blank = rows.blank_columns
    if blank and measured and all(_numbers_series(columns[name], rows.time) for name in measured):
        _refuse_blank(blank)
    found = measured or filled or list(columns)
    found = [name for name in found if not names.is_id(name)] or found
    named = [name for name in found if name.casefold() in names.VALUE]
    if found[1:] and len(named) == 1:
        return named, "of its name"
    return found, "it is the only column of measurements"


def _settle_close(rows: Rows, reason: str, *, is_given: bool) -> Rows:
    """Takes the adjusted close where it is asked for, or where it shows a split in the close."""
    roles, columns, targets = dict(rows.roles), rows.columns, rows.targets
    if (adjusted := roles.pop("adjusted", None)) and not is_given:
        order = in_order(series=rows.series, time=rows.time)
        splits = shown_by_adjustment(
            columns[roles["close"]].to_numpy()[order],
            adjusted=columns[adjusted].to_numpy()[order],
            series=rows.series[order],
        )
        reason += f", and {adjusted} shows no split in it"
        if len(splits):
            name = rows.series_names[rows.series[order[splits[0]]]]
            targets = [adjusted]
            reason = f"it shows that {roles['close']} holds an unadjusted split of {name}"
    if not rows.candidates:
        rows = rows.noting(f"The target is {', '.join(targets)}, because {reason}.")
    raw_prices = {name for role, name in roles.items() if role != "volume"}
    if adjusted and adjusted in targets and raw_prices.isdisjoint(targets):
        close = columns[roles["close"]]
        # In a folder, a file may have no adjusted close.
        lacks_it = columns[adjusted].groupby(rows.series).transform("count") == 0
        level = columns[adjusted].mask(lacks_it, close)
        factor = level / close.where(close != 0)
        scaled = {name: columns[name] * factor for name in raw_prices - {roles["close"]}}
        columns, roles["close"] = columns.assign(**scaled, **{adjusted: level}), adjusted
        rows = rows.noting(f"Any open, high and low are scaled to match {adjusted}.")
    others = [
        f"{x} is the {role}" for role, x in roles.items() if x.lower() != role and x not in targets
    ]
    rows = rows.noting(f"{', '.join(others)}.") if others else rows
    return replace(rows, columns=columns, targets=targets, roles=roles)


def _refuse_bad_targets(rows: Rows) -> None:
    for bad in rows.bad_cells:
        if bad.example and bad.column in rows.targets and is_too_many(bad.cells, len(rows.time)):
            raise UserError(
                f"{bad.cells:,} cells of {bad.column} are not numbers, such as {bad.example}. "
                "Correct them, or name them in data.missing. If the decimal mark is the cause, "
                "set data.decimal."
            )
    for target in rows.targets:
        if not rows.columns[target].count():
            raise UserError(f"{target} has no values. Set data.target to another column.")


def _numbers_series(column: pd.Series, time: Array) -> bool:
    """Whether the same few whole numbers come at each time."""
    if names.is_id(str(column.name)):
        return True
    count = column.nunique()
    if (column % 1).any() or len(column) < 0.8 * count * len(distinct_times(time)):
        return False
    return not pd.DataFrame({"time": time, "label": column}).duplicated().any()


def _refuse_blank(blank: list[str]) -> None:
    cause = f"{blank[0]} has no values" if blank else "No column holds numbers"
    raise UserError(f"{cause}, so there is nothing to forecast. Check the export, or data.target.")


def _is_a_measurement(name: str, values: Array) -> bool:
    """Not a flag, a constant, a row number or a part of the date."""
    known = values[~np.isnan(values)]
    if names.key_of(name) in _NOT_A_MEASUREMENT:
        return False
    may_count = names.is_unnamed(name) or names.key_of(name) in _MAY_COUNT_ROWS
    is_row_number = may_count and counts_rows(known)
    return not (is_row_number or known.min() == known.max() or np.isin(known, (0, 1)).all())


def with_weights(rows: Rows, data: DataConfig) -> Rows:
    """The product of the weight and eligibility columns takes their place."""
    named = {x: names.columns_of(data, x, rows.columns) for x in ("weight", "eligible")}
    found = {f"data.{setting}": columns[0] for setting, columns in named.items() if columns}
    if not found:
        return rows
    weight = np.ones(len(rows.time))
    for setting, name in found.items():
        values = rows.columns[name].fillna(0).to_numpy()
        if setting == "data.weight" and values.min() < 0:
            raise UserError(f"{setting}: {name} holds {values.min():g}. Weights must be 0 or more.")
        if setting == "data.eligible" and len(odd := values[~np.isin(values, (0, 1))]):
            raise UserError(f"{setting}: {name} holds {odd[0]:g}. Use 1 and 0, or true and false.")
        weight *= values
    columns = rows.columns.drop(columns=list(found.values()))
    found |= rows.setting_columns
    return replace(rows, columns=columns, weight=weight, setting_columns=found)

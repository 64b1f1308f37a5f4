"""Chooses what to forecast, and the columns that play a part in a bar."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.numbers import counts_rows
from pastcast.trainer.data.table import distinct_times

# `NO` is also a gas, `Index` a price, `T` a temperature and `HR` a heart rate.
_MAY_COUNT_ROWS = frozenset(["index", "n", "no"])
_NOT_A_MEASUREMENT = names.WHEN | names.STEP | names.ROW_NUMBER
_NOT_A_MEASUREMENT -= _MAY_COUNT_ROWS | {"t", "hr", "data"}


@dataclass(frozen=True)
class Choice:
    targets: list[str]
    reason: str
    candidates: list[str] = field(default_factory=list)  # where the target is only a guess


def choose_roles(columns: pd.DataFrame, *, declared: list[str]) -> dict[str, str]:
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
    if (
        "adjusted" in roles
        or not names.may_be_no_close(roles["close"])
        or _are_bars(columns, roles)
    ):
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


def choose_targets(
    columns: pd.DataFrame, roles: dict[str, str], data: DataConfig, *, blank: list[str], time: Array
) -> Choice:
    """columns: those that no other setting declares. blank: those that hold nothing at all."""
    for setting in ("known", "static", "rivals"):
        declared = {name.strip().casefold() for name in data.listed(setting)}
        for name in data.listed("target"):
            if name.strip().casefold() in declared:
                raise UserError(
                    f"{name} is in both data.target and data.{setting}. Keep it in one."
                )
    wanted = data.listed("target")
    empty = [name for name in blank if name.casefold() in map(str.casefold, wanted)]
    if empty or columns.columns.empty:
        _refuse_blank(empty or blank)
    if data.target is not None:
        found = [names.find_column(name, columns, setting="data.target") for name in wanted]
        return Choice(list(dict.fromkeys(found)), "data.target says so")
    if data.lookahead:
        raise UserError("data.lookahead describes a label column. Set data.target to its name.")
    if "close" in roles:
        close = columns[roles["close"]]
        closes = names.role_columns(list(columns)).get("close", [])
        others = [
            name for name in closes if columns[name].count() and not columns[name].equals(close)
        ]
        candidates = [roles["close"], *others] if others else []
        return Choice([roles["close"]], "it is the close", candidates)
    filled = [name for name in columns if columns[name].notna().any()] or list(columns)
    measured = [name for name in filled if _is_a_measurement(name, columns[name].to_numpy())]
    if blank and measured and all(_numbers_series(columns[name], time) for name in measured):
        _refuse_blank(blank)
    candidates = measured or filled
    if len(candidates) == 1:
        return Choice(candidates, "it is the only column of measurements")
    if len(unlike_ids := [name for name in candidates if not names.is_id(name)]) == 1:
        return Choice(unlike_ids, "it is the only column of measurements")
    named = [name for name in candidates if name.casefold() in names.VALUE]
    if len(named) == 1:
        return Choice(named, "of its name")
    return Choice(candidates[:1], "", candidates)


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
    if not len(known) or names.key_of(name) in _NOT_A_MEASUREMENT:
        return False
    may_count = names.is_unnamed(name) or names.key_of(name) in _MAY_COUNT_ROWS
    is_row_number = may_count and counts_rows(known)
    return not (is_row_number or known.min() == known.max() or np.isin(known, (0, 1)).all())


def ask_for_target(candidates: list[str]) -> str:
    return (
        f"Several columns could be the target: {', '.join(candidates[:30])}. Set data.target to "
        f'one or to a list, as in --set "data.target={candidates[0]}".'
    )


def take_weights(columns: pd.DataFrame, data: DataConfig) -> tuple[Array | None, dict[str, str]]:
    """Removes the weight and eligibility columns, and gives their product and their names."""
    settings = {"data.weight": data.weight, "data.eligible": data.eligible}
    found = {
        setting: names.find_column(name, columns, setting=setting)
        for setting, name in settings.items()
        if name
    }
    weight = np.ones(len(columns)) if found else None
    for setting, name in found.items():
        values = columns[name].fillna(0).to_numpy()
        if setting == "data.weight" and values.min() < 0:
            raise UserError(f"{setting}: {name} holds {values.min():g}. Weights must be 0 or more.")
        if setting == "data.eligible" and len(odd := values[~np.isin(values, (0, 1))]):
            raise UserError(f"{setting}: {name} holds {odd[0]:g}. Use 1 and 0, or true and false.")
        weight = weight * values
    for name in set(found.values()):
        del columns[name]
    return weight, found

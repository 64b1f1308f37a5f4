"""Which features a run uses: those that the config names, or those that suit the file."""

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, MINUTE, WEEK
from pastcast.config.schema import ForecastConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.records import Plan
from pastcast.trainer.features import FEATURES
from pastcast.trainer.table import Grid

MOST_DEFAULT_COLUMNS = 64


def choose_features(
    grid: Grid, plan: Plan, forecast: ForecastConfig, *, training: Array
) -> list[str]:
    """Names from `FEATURES`, and of the file's columns. training [row]"""
    if forecast.features is None:
        chosen = _from_targets(grid, plan) + _other_columns(grid, plan, training)
        chosen += _from_calendar(grid, plan)
    else:
        chosen = [_resolve(name, grid, plan) for name in forecast.features]
    chosen += [_resolve(name, grid, plan) for name in forecast.extra_features]
    if plan.holidays:
        chosen.append("days-ahead")
    if plan.lookahead and {"target", "filled"} & set(chosen):
        raise UserError("A label is not an input. Take target and filled out of forecast.features.")
    if not chosen:
        raise UserError("Beside its labels, the data has no numeric column to forecast them from.")
    # Networks that treat targets apart find them in the first columns.
    return sorted(dict.fromkeys(chosen), key=lambda name: name != "target")


def _resolve(name: str, grid: Grid, plan: Plan) -> str:
    if name in FEATURES:
        return name
    matches = [own for own in grid.columns if own.casefold() == name.casefold()]
    if not matches:
        hint = did_you_mean(name, [*FEATURES, *grid.columns])
        raise UserError(f"The feature {name!r} is neither built in nor a numeric column. {hint}")
    column: str = name if name in matches else matches[0]
    return "target" if column in plan.targets else column


def _from_targets(grid: Grid, plan: Plan) -> list[str]:
    if plan.lookahead:
        return []
    if not plan.from_last_value:
        return ["target", "seasons"] if plan.transform == "seasonal" else ["target"]
    chosen = ["returns", "volatility", "moving-average", "rsi"]
    if grid.roles.get("close") in plan.targets:
        chosen += [role for role in ("open", "high", "low") if role in grid.roles]
        chosen += ["range"] if {"high", "low"} <= set(grid.roles) else []
    chosen += ["relative-volume"] if "volume" in grid.roles else []
    return [*chosen, "ticks"] if _by_the_minute(grid) else chosen


def _other_columns(grid: Grid, plan: Plan, training: Array) -> list[str]:
    # Beside bars, other columns are the vendor's bookkeeping.
    if not plan.lookahead and {"high", "low"} <= set(grid.roles):
        return []
    taken = {*plan.targets, *([] if plan.lookahead else grid.roles.values())}
    chosen = []
    for name in grid.columns:
        values = grid.columns[name].to_numpy()[training]
        values = values[np.isfinite(values)]
        if name in taken or len(values) < 3 or np.ptp(values) == 0:
            continue
        # A column that wanders as a price does would tie the forecast to the price level.
        wanders = np.median(np.abs(np.diff(values))) < 0.1 * values.std()
        if not (wanders and plan.from_last_value):
            chosen.append(name)
    return chosen[:MOST_DEFAULT_COLUMNS]


def _from_calendar(grid: Grid, plan: Plan) -> list[str]:
    clock = grid.clock
    if clock.kind == "steps":
        return []
    if clock.step >= WEEK:
        return ["year"] if plan.transform == "seasonal" else []
    chosen = ["hour", "weekday"] if clock.step < DAY else ["weekday"]
    if plan.transform == "seasonal":
        return [*chosen, "days-ahead"]
    return [*chosen, "minute"] if _by_the_minute(grid) else chosen


def _by_the_minute(grid: Grid) -> bool:
    return grid.clock.kind != "steps" and grid.clock.step <= 5 * MINUTE

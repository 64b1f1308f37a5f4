"""Which features a run uses: those that the config names, or those that suit the file."""

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, MINUTE, WEEK
from pastcast.config.schema import ForecastConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import Plan
from pastcast.trainer.data.table import Grid
from pastcast.trainer.features import FEATURES

MOST_DEFAULT_COLUMNS = 64
CALENDAR = {"minute", "hour", "weekday", "month", "year", "days-ahead"}
# The others are computed from the targets.
WITHOUT_LABELS = {"volume", "relative-volume", *CALENDAR}


def with_features(plan: Plan, grid: Grid, forecast: ForecastConfig, *, training: Array) -> Plan:
    """The plan with its built-in features and the file's columns. training [row]"""
    features: list[str] = []
    columns: list[str] = []
    changes: list[str] = []
    if forecast.features is None:
        features = _from_targets(grid, plan) + _from_calendar(grid, plan)
        columns, changes = _other_columns(grid, plan, training)
    for name in [*(forecast.features or []), *forecast.extra_features]:
        column = _column_named(name, grid)
        if column is None or column in plan.targets:
            features.append("target" if column else name)
        else:
            columns.append(column)
    features += ["days-ahead"] if plan.holidays else []
    if plan.lookahead and (from_labels := sorted(set(features) - WITHOUT_LABELS)):
        raise UserError(f"A label is not an input. Take {from_labels[0]} out of the features.")
    if not features + columns + changes:
        raise UserError("Beside its labels, the data has no numeric column to forecast them from.")
    chosen = {
        # Networks that treat targets apart find them in the first inputs.
        "features": sorted(dict.fromkeys(features), key=lambda name: name != "target"),
        "columns": list(dict.fromkeys(columns)),
        "column_changes": changes,
    }
    return plan.model_copy(update=chosen)


def _column_named(name: str, grid: Grid) -> str | None:
    """None for a built-in feature. A column of the user's own wins over one of its name."""
    matches: list[str] = [own for own in grid.columns if own.casefold() == name.casefold()]
    if name in FEATURES and set(matches) <= {*grid.roles.values(), *grid.targets}:
        return None
    if not matches:
        hint = did_you_mean(name, [*FEATURES, *grid.columns])
        raise UserError(f"The feature {name!r} is neither built in nor a numeric column. {hint}")
    return name if name in matches else matches[0]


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


def _other_columns(grid: Grid, plan: Plan, training: Array) -> tuple[list[str], list[str]]:
    """Those to use as they are, and those to use as changes."""
    # Beside bars, other columns are the vendor's bookkeeping.
    if not plan.lookahead and {"high", "low"} <= set(grid.roles):
        return [], []
    taken = {*plan.targets, *([] if plan.lookahead else grid.roles.values())}
    as_changes = {}
    for name in grid.columns:
        values = grid.columns[name].to_numpy()[training]
        values = values[np.isfinite(values)]
        if name in taken or len(values) < 3 or np.ptp(values) == 0:
            continue
        # A column that wanders as a price does would tie the forecast to the price level.
        wanders = np.abs(np.diff(values)).mean() < 0.15 * values.std()
        as_changes[name] = wanders and bool(plan.from_last_value or plan.lookahead)
    chosen = list(as_changes)[:MOST_DEFAULT_COLUMNS]
    return [own for own in chosen if not as_changes[own]], [
        own for own in chosen if as_changes[own]
    ]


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

"""Which features and columns a run uses: those that the config names, or those that suit it."""

import numpy as np

from pastcast.clock import DAY, MINUTE, WEEK, Clock
from pastcast.config.schema import ForecastConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import Plan
from pastcast.trainer.data.reading.names import is_id
from pastcast.trainer.features.catalogue import FEATURES
from pastcast.trainer.features.transforms import TRANSFORMS
from pastcast.trainer.task.task import Task

MOST_DEFAULT_COLUMNS = 64


def with_features(task: Task, forecast: ForecastConfig) -> Plan:
    """The plan with its built-in features and the file's past covariates."""
    plan, are_labels = task.plan, task.plan.timing.delay > 0
    features: list[str] = []
    columns: list[str] = []
    changes: list[str] = []
    if forecast.features is None:
        features = [] if are_labels else _from_targets(task)
        features += _from_calendar(task.layout.clock, plan)
        columns, changes = _other_columns(task)
    for name in [*(forecast.features or []), *forecast.extra_features]:
        column = _column_named(name, task)
        if column is None or column in plan.targets:
            features.append("target" if column else name)
        elif column not in (*plan.known, *plan.static):
            columns.append(column)
    features += ["days-ahead"] if plan.holidays else []
    if are_labels and (refused := sorted(x for x in features if FEATURES[x].reads_targets)):
        raise UserError(f"A label is not an input. Take {refused[0]} out of the features.")
    if not features + columns + changes + plan.known:
        raise UserError("Beside its labels, the data has no numeric column to forecast them from.")
    chosen = {
        # Networks that treat targets apart find them in the first inputs.
        "features": sorted(dict.fromkeys(features), key=lambda name: name != "target"),
        "columns": list(dict.fromkeys(columns)),
        "column_changes": changes,
    }
    return plan.model_copy(update=chosen)


def left_out_because(task: Task, name: str) -> str | None:
    """Why a numeric column is no input by default, or None if it is one."""
    roles, are_labels = task.layout.roles, task.plan.timing.delay > 0
    if not are_labels and name in roles.values():
        return "the default features for this target do not read it"
    if not are_labels and {"high", "low"} <= set(roles):
        return "beside bars, other columns are usually the vendor's bookkeeping"
    if is_id(name):
        return "it only names things"
    values = task.history.columns[name][task.training_rows]
    values = values[np.isfinite(values)]
    if len(values) < 3 or np.ptp(values) == 0:
        return "it is empty or constant in the training period"
    return None


def _column_named(name: str, task: Task) -> str | None:
    """None for a built-in feature. A column of the user's own wins over one of its name."""
    columns = task.history.columns
    matches = [column for column in columns if column.casefold() == name.casefold()]
    if name in FEATURES and set(matches) <= {*task.layout.roles.values(), *task.plan.targets}:
        return None
    if not matches:
        hint = did_you_mean(name, [*FEATURES, *columns])
        raise UserError(f"The feature {name!r} is neither built in nor a numeric column. {hint}")
    return name if name in matches else matches[0]


def _from_targets(task: Task) -> list[str]:
    plan, roles, transform = task.plan, task.layout.roles, TRANSFORMS[task.plan.transform]
    # From each row of the window, `seasons` reads a season further back.
    chosen = [name for name in transform.features if name != "seasons" or not plan.most_rows]
    if not transform.from_last_value:
        return chosen
    if not plan.prices:
        return [name for name in chosen if name != "rsi"]
    chosen += [role for role in ("open", "high", "low") if role in roles]
    chosen += ["range"] if {"high", "low"} <= set(roles) else []
    chosen += ["relative-volume"] if "volume" in roles else []
    return [*chosen, "ticks"] if _by_the_minute(task.layout.clock) else chosen


def _other_columns(task: Task) -> tuple[list[str], list[str]]:
    """Those to use as they are, and those to use as changes."""
    plan = task.plan
    takes_changes = TRANSFORMS[plan.transform].from_last_value or plan.timing.delay > 0
    as_changes = {}
    for name, values in task.history.columns.items():
        if name in (*plan.targets, *plan.known, *plan.static) or left_out_because(task, name):
            continue
        values = values[task.training_rows & np.isfinite(values)]
        # A column that wanders as a price does would tie the forecast to the price level.
        as_changes[name] = takes_changes and np.abs(np.diff(values)).mean() < 0.15 * values.std()
    chosen = list(as_changes)[:MOST_DEFAULT_COLUMNS]
    return [x for x in chosen if not as_changes[x]], [x for x in chosen if as_changes[x]]


def _from_calendar(clock: Clock, plan: Plan) -> list[str]:
    follows_seasons = TRANSFORMS[plan.transform].follows_seasons
    if clock.kind == "steps":
        return []
    if clock.step >= WEEK:
        return ["year"] if follows_seasons else []
    chosen = ["hour", "weekday"] if clock.step < DAY else ["weekday"]
    if follows_seasons:
        return [*chosen, "days-ahead"]
    return [*chosen, "minute"] if _by_the_minute(clock) else chosen


def _by_the_minute(clock: Clock) -> bool:
    return clock.kind != "steps" and clock.step <= 5 * MINUTE

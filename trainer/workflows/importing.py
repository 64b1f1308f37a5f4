"""What imported models settle for a run, and what a reader must be told about them."""

from datetime import datetime

import numpy as np

from pastcast.arrays import Array
from pastcast.config import Config
from pastcast.config.loading import with_settings
from pastcast.errors import UserError
from pastcast.terminal import log
from pastcast.trainer.data.table import Table, distinct_times, series_slices
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.networks.imported.scaler import Numbers, saw_later_rows
from pastcast.trainer.models.networks.imported.settings import Imported
from pastcast.trainer.task.origins import at_random
from pastcast.wording import counted, listed

CHECKED_ORIGINS, CHECKED_SERIES = 256, 100
FAR_OFF = 3  # times the error of no-change


def imported_models(config: Config) -> dict[str, Imported]:
    return {name: model for name, model in config.models.items() if isinstance(model, Imported)}


def suited_to_imported(config: Config, table: Table) -> Config:
    """With the window and the horizon of their shapes, and no scored row that they learnt from."""
    if not (models := imported_models(config)):
        return config
    changes, windows = _validation_start(config, table), {}
    horizon = config.forecast.horizon if "horizon" in config.forecast.model_fields_set else None
    for name, model in models.items():
        inputs = _checked_inputs(model, config, table)
        windows[name], steps = model.saved.window(inputs), model.saved.horizon(table.targets)
        if horizon is None and steps == len(inputs) > len(table.targets):
            log(
                f"The {steps} outputs of {name} are taken for steps ahead. If they are the next "
                "row of its inputs, list those in data.target."
            )
        if (horizon := horizon or steps) != steps:
            raise UserError(
                f"{name} forecasts {counted(steps, 'step')} ahead, and the run's horizon is "
                f"{horizon}. Remove forecast.horizon, and any model with another horizon."
            )
    window = config.forecast.window or max(2, *(rows or 0 for rows in windows.values()))
    for name, rows in windows.items():
        if rows is None and not config.forecast.window:
            raise UserError(f"{name} takes any number of rows. Give one as forecast.window.")
        if rows and rows > window:
            raise UserError(f"{name} reads {rows} rows, more than forecast.window. Remove that.")
    return with_settings(config, changes | {"forecast.window": window, "forecast.horizon": horizon})


def _checked_inputs(model: Imported, config: Config, table: Table) -> list[str]:
    columns = [name for name in table.columns if name not in table.rivals]
    inputs, file = model.columns_read(columns, table.targets), model.file.name
    reads_a_target = not set(inputs).isdisjoint(table.targets)
    if config.data.lookahead and reads_a_target:
        raise UserError(f"A label is not an input. Set inputs to the columns that {file} reads.")
    if not config.data.target and not reads_a_target:
        raise UserError(
            f"{file} reads {', '.join(inputs)}, and the target was taken to be "
            f"{', '.join(table.targets)}. Set data.target to the column that it forecasts."
        )
    model.saved.window(inputs)
    model.given_scales(inputs, table.targets)
    return inputs


def _validation_start(config: Config, table: Table) -> dict[str, object]:
    """As a setting, or none where the split gives it or the data starts after all training."""
    clock, split, times = table.clock, config.split, distinct_times(table.time)
    name, model = max(imported_models(config).items(), key=lambda x: x[1].first_unseen(clock))
    if not len(later := times[times >= model.first_unseen(clock)]):
        raise UserError(
            f"The data ends at {clock.spell(times[-1])}, so it has no row after the trained_until "
            f"of {name} to judge it on. Add newer rows."
        )
    first = clock.spell(later[0])
    for key in ("validation_start", "test_start"):
        moment = getattr(split, key)
        if moment is not None and clock.parse(moment, setting=f"split.{key}") <= max(
            times[times < later[0]], default=-np.inf
        ):
            raise UserError(
                f"split.{key} would score rows that {name} learnt from, up to its trained_until. "
                f"Remove it, or move it past {model.trained_until}."
            )
    start = split.train_start and clock.parse(split.train_start, setting="split.train_start")
    if split.validation_start is not None or later[0] <= max(start or times[0], times[0]):
        return {}
    if isinstance(first, str):
        moment = datetime.fromisoformat(first)
        return {"split.validation_start": moment.date() if clock.dates_only else moment}
    return {"split.validation_start": first}


def imported_caveats(config: Config, table: Table, dataset: Dataset) -> list[str]:
    found = []
    for name, model in imported_models(config).items():
        found.append(
            f"{name} was trained elsewhere, and is used as it is. That it learnt from no row after "
            f"{model.trained_until} is the author's word, which this test cannot check."
        )
        if columns := _scaled_by_later_rows(model, table):
            found.append(
                f"The scaler of {name} saw later rows: its numbers for "
                f"{listed(columns, 'column')} come from data after that date. That can flatter it."
            )
        if warning := _far_off(name, model, dataset):
            log(warning)
            found.append(warning)
    return found


def _scaled_by_later_rows(model: Imported, table: Table) -> list[str]:
    if not isinstance(scaler := model.scaler, Numbers):
        return []
    inputs = model.columns_read(list(table.columns), table.targets)
    is_later = table.time >= model.first_unseen(table.clock)
    # It may have been fitted on all the series, or on one.
    parts: list[Array | slice] = [np.argsort(table.time, kind="stable")]
    parts += series_slices(table.series)[:CHECKED_SERIES]
    return [
        name
        for name, pair in model.given_scales(inputs, table.targets).items()
        for values in [table.columns[name].to_numpy()]
        if any(
            saw_later_rows(pair, scaler.rule, values=values[x], is_later=is_later[x]) for x in parts
        )
    ]


def _far_off(name: str, model: Imported, dataset: Dataset) -> str | None:
    """Judged on rows that it learnt from, since a sound model may well fail on later ones."""
    task = dataset.task
    origins = task.origins["train" if task.can_train else "validation"]
    outcomes = task.actuals.after(at_random(origins, CHECKED_ORIGINS))
    point = model.without_bands(dataset).forecast(task.history, outcomes.origins).point
    error, of_no_change, of_a_constant = (
        np.abs(outcomes.actual - forecast).mean(axis=(0, 1))
        for forecast in (point, outcomes.last, np.median(outcomes.actual, axis=0))
    )
    for k in np.flatnonzero(error > np.maximum(FAR_OFF * of_no_change, of_a_constant)):
        return (
            f"The outputs of {name} are far off the scale of {task.plan.targets[k]}. Before the "
            f"test they run from {point[..., k].min():.4g} to {point[..., k].max():.4g}, and the "
            f"outcomes from {outcomes.actual[..., k].min():.4g} to "
            f"{outcomes.actual[..., k].max():.4g}. Check that its scaler and its inputs are those "
            "that it was trained with."
        )
    return None

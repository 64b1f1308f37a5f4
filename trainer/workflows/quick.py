"""Forecasts by the pretrained network, with no training, no split and no folder."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pastcast.config import Config
from pastcast.config.loading import with_settings
from pastcast.errors import UserError
from pastcast.forecasting.ahead import Ahead, Candidates, is_ready
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.dependence import Labels
from pastcast.formats.lineup import Lineup
from pastcast.formats.manifest import Periods
from pastcast.trainer.data.table import Table, distinct_times
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.pretrained.description import described, untuned
from pastcast.trainer.models.pretrained.settings import Pretrained, best_effects
from pastcast.trainer.task.history import layout_of
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.planning import make_plan
from pastcast.trainer.task.task import Task, actuals_of, check_outputs, scored_origins

NAME = "pretrained"
# Of the earlier forecasts that calibrate totals.
RECENT_HORIZONS, MOST_STEPS, FEWEST_TIMES, MOST_TIMES = 30, 30_000, 8, 60


def forecast(table: Table, config: Config) -> Ahead:
    table = _until_the_end(table, config)
    task = _task(table, _with_horizon(table, config))
    forecaster, lineup = _fitted(task), Lineup(models=[NAME])
    ahead = Ahead.of(task.everyone.history, Candidates.of(lineup, {NAME: forecaster})).required()
    return replace(
        ahead, lineup=partial(_with_errors, lineup, forecaster, task, table.declared_labels)
    )


def _with_errors(lineup: Lineup, forecaster: Forecaster, task: Task, labels: Labels) -> Lineup:
    """The network has learnt from none of these rows, so its recent errors are out of sample."""
    from pastcast.trainer.evaluation import totals

    history, plan = task.history, task.plan
    origins = scored_origins(task.actuals, task.periods.train_start, task.actuals.end)
    origins = origins[is_ready(forecaster, history, origins)]
    times = distinct_times(history.time[origins])
    times = times[len(times) // 2 :][-RECENT_HORIZONS * plan.horizon :]
    affordable = MOST_STEPS // (plan.horizon * len(plan.targets))
    series = at_random(np.unique(history.series[origins]), max(affordable // FEWEST_TIMES, 1))
    times = at_random(times, min(max(affordable // max(len(series), 1), 1), MOST_TIMES))
    origins = origins[
        np.isin(history.time[origins], times) & np.isin(history.series[origins], series)
    ]
    if not len(origins):
        return lineup
    found = totals.learnt(forecaster, history, task.actuals.after(origins), labels)
    return lineup.model_copy(update={"dependence": found})


def cross_validate(table: Table, config: Config, *, folds: int, step: int | None) -> pd.DataFrame:
    """From the last `folds` origins, `step` rows apart, that have a horizon of rows after them."""
    import pyarrow as pa

    from pastcast.trainer.workflows.predictions import prediction_rows

    table = _until_the_end(table, config)
    config, times = _with_horizon(table, config), distinct_times(table.time)
    horizon = config.forecast.horizon
    places = len(times) - 1 - horizon - (step or horizon) * np.arange(folds)
    if min(folds, step or 1) < 1 or places[-1] < 0:
        raise UserError(
            f"{folds} folds of {horizon} steps do not fit in {len(times):,} rows. Ask for at least "
            "one fold, and no more than fit."
        )
    task = _task(table.before(times[places[-1] + 1]), config)
    forecaster = _fitted(task)
    actuals = actuals_of(table, task.layout, task.plan, task.periods)
    history = actuals.history
    origins = np.flatnonzero(np.isin(history.time, times[places]) & ~history.ahead)
    origins = origins[is_ready(forecaster, history, origins)]
    origins = origins[history.start[origins + horizon] == history.start[origins]]
    if not len(origins):
        raise UserError("No series is long enough for these folds. Lower folds or the horizon.")
    scored = forecaster.forecast(history, origins), actuals.after(origins)
    rows = prediction_rows(table.clock, history.names, NAME, "test", *scored)
    return pa.concat_tables(rows).to_pandas()


def _until_the_end(table: Table, config: Config) -> Table:
    if (end := config.split.test_end) is None:
        return table
    return table.before(table.clock.parse(end, setting="split.test_end"))


def _periods(table: Table, config: Config) -> Periods:
    """Every row is learnt from."""
    start, end = table.span[0], table.span[1] + 1
    if config.split.train_start is not None:
        start = table.clock.parse(config.split.train_start, setting="split.train_start")
    return Periods(train_start=start, validation_start=end, test_start=end, test_end=end)


def _with_horizon(table: Table, config: Config) -> Config:
    """Where none is set, it is as long as the file's plan, or else one season."""
    if "horizon" in config.forecast.model_fields_set or config.data.lookahead:
        return config
    if table.known and table.ahead:
        horizon = len(distinct_times(table.ahead.time[table.ahead.time > table.span[1]]))
    else:
        horizon = min(make_plan(table, config, _periods(table, config)).cycles, default=1)
    return with_settings(config, {"forecast.horizon": max(horizon, 1)})


def _task(table: Table, config: Config) -> Task:
    periods = _periods(table, config)
    check_outputs(plan := make_plan(table, config, periods))
    layout = layout_of(table, plan, config.data)
    return Task.of(actuals_of(table, layout, plan, periods), layout, periods)


def _fitted(task: Task) -> Forecaster:
    dataset = Dataset.as_planned(task)
    Pretrained(kind=NAME).check(dataset, NAME)
    return untuned(described(dataset.signals, best_effects(dataset)))

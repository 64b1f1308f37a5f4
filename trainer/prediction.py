"""Forecasts past the end of a file, with a stored run."""

import tomllib
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import WEEK, Clock
from pastcast.config import DataConfig
from pastcast.decoding import QUANTILE_NAMES
from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import Manifest
from pastcast.formats.run import Run
from pastcast.terminal import log
from pastcast.trainer.data.calendar import later_times
from pastcast.trainer.data.reading import find_column, read_table
from pastcast.trainer.data.table import Grid
from pastcast.trainer.fitting.network import decoded, exact_runner
from pastcast.trainer.grid import to_grid
from pastcast.trainer.problem import Inputs
from pastcast.trainer.scaling import Scaling
from pastcast.trainer.series import SLOW_HALF_LIFE, Series


def predict_ahead(run: Run, path: Path, model: str | None) -> pd.DataFrame:
    manifest = run.manifest
    name, plan = model or manifest.headline, manifest.plan
    if name not in manifest.networks:
        raise UserError(f"The run has no network {name}. {did_you_mean(name, manifest.networks)}")
    series = Series(_read_like_the_run(manifest, path), plan)
    inputs, grid = Inputs.compute(series, Scaling(series, manifest.scalers)), series.grid
    origins, record = _last_whole_windows(series), manifest.networks[name]
    network = keras.saving.load_model(run.model_path(name), compile=False)
    outputs = exact_runner(network, inputs, stateful=record.mode == "stateful")(origins)
    widening = _widening_at(run, name, grid.time[origins])
    forecast = decoded(outputs, inputs, record, origins=origins, widening=widening)
    index, step, target = (own.ravel() for own in np.indices(forecast.point.shape))
    times = grid.time[origins, None]
    if not plan.lookahead:
        histories = (grid.time[grid.instrument == grid.instrument[row]] for row in origins)
        times = np.array([next_times(grid.clock, own, plan.horizon) for own in histories])
    bands = np.reshape(np.asarray(forecast.quantiles), (-1, len(QUANTILE_NAMES)))
    return pd.DataFrame(
        {
            "model": name,
            "instrument": np.array(grid.instruments)[grid.instrument[origins[index]]],
            "target": np.array(plan.targets)[target],
            "origin": [grid.clock.spell(time) for time in grid.time[origins[index]]],
            "step": step + 1,
            "time": [grid.clock.spell(time) for time in times[index, step]],
            "forecast": forecast.point.ravel(),
        }
        | dict(zip(QUANTILE_NAMES, bands.T, strict=True))
    )


def next_times(clock: Clock, times: Array, count: int) -> Array:
    """The times after these. Sessions keep to the hours and weekdays of the latest weeks."""
    if clock.kind != "sessions" or clock.step >= WEEK:
        return later_times(clock, time=times[-1:], steps=np.arange(1, count + 1))

    def slot(instants: Array) -> Array:
        return np.asarray(clock.local(instants).as_unit("us").asi8 % WEEK)

    usual = np.unique(slot(times[times > times[-1] - 8 * WEEK]))
    span = (count // len(usual) + 2) * WEEK
    candidates = np.arange(times[-1] + clock.step, times[-1] + span, clock.step)
    return np.asarray(candidates[np.isin(slot(candidates), usual)][:count])


def _read_like_the_run(manifest: Manifest, path: Path) -> Grid:
    plan = manifest.plan
    data = tomllib.loads(manifest.config).get("data", {}) | {"path": path}
    table = read_table(DataConfig.model_validate(data | {"target": plan.targets}))
    if (table.clock.months or table.clock.step) != (manifest.clock.months or manifest.clock.step):
        raise UserError(
            f"The rows of {path.name} are not as far apart as those the run learnt from."
        )
    wanted = [*plan.targets, *plan.columns, *plan.column_changes]
    spelling = {find_column(own, table.columns, setting="The run's column"): own for own in wanted}
    # A single instrument is named after its file, and a newer file may have another name.
    single = len(table.series_names) == len(manifest.instruments) == 1
    table = replace(
        table,
        clock=manifest.clock,
        series_names=manifest.instruments if single else table.series_names,
        columns=table.columns.rename(columns=spelling),
        targets=plan.targets,
        roles={role: spelling.get(own, own) for role, own in table.roles.items()},
    )
    return to_grid(table, window=plan.window, fill=not plan.lookahead)


def _last_whole_windows(series: Series) -> Array:
    grid, window = series.grid, series.plan.window
    ends = np.flatnonzero(np.append(np.diff(grid.instrument), 1))
    whole = (series.position[ends] >= window - 1) & np.isfinite(series.known[ends]).all(axis=1)
    short = ", ".join(grid.instruments[own] for own in grid.instrument[ends[~whole]])
    message = f"A forecast needs the last {window:,} rows with no long gap, which {short} lacks."
    if not whole.any():
        raise UserError(f"{message} Give a longer file.")
    if short:
        log(message)
    if series.position[ends[whole]].min() < SLOW_HALF_LIFE:
        log("Volatility and state build up over many rows. Give all the history that you have.")
    return np.asarray(ends[whole])


def _widening_at(run: Run, name: str, times: Array) -> Array:
    """The run's calibration as it stood at each time, or as it ended."""
    replay = run.replay()
    known = replay.time[replay.origins]
    order = np.argsort(known, kind="stable")
    latest = np.maximum(np.searchsorted(known[order], times, side="right") - 1, 0)
    return np.asarray(run.network_replay(name).widening[order[latest]])

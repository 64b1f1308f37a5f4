"""Forecasts as the long tables that users get."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.decoding import QUANTILE_NAMES
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.manifest import Split
from pastcast.trainer.forecaster import Forecast
from pastcast.trainer.task.outcomes import Outcomes

ENTRIES_PER_ROW_GROUP = 500_000


def write_predictions(
    writer: pq.ParquetWriter,
    clock: Clock,
    names: list[str],
    model: str,
    split: Split,
    forecast: Forecast,
    outcomes: Outcomes,
) -> None:
    """A row for each scored forecast. `names` are those of the series."""
    at_once = max(ENTRIES_PER_ROW_GROUP // forecast.point[0].size, 1)
    for start in range(0, len(outcomes.origins), at_once):
        index, step, target = np.nonzero(outcomes.weights[start : start + at_once])
        scored = index + start, step, target
        columns = {
            "model": pa.repeat(model, len(step)),
            "split": pa.repeat(split, len(step)),
            "instrument": pa.array(names).take(outcomes.series[scored[0]]),
            "target": pa.array(outcomes.plan.targets).take(target),
            "origin": pa.array(clock.stamps(outcomes.origin_time[scored[0]])),
            "step": pa.array(step + 1, pa.int32()),
            "time": pa.array(clock.stamps(outcomes.time[scored[:2]])),
            "actual": pa.array(outcomes.actual[scored]),
            "forecast": pa.array(forecast.point[scored]),
        }
        bands = None if forecast.quantiles is None else forecast.quantiles[scored]
        for level, name in enumerate(QUANTILE_NAMES):
            columns[name] = pa.nulls(len(step), pa.float64()) if bands is None else bands[:, level]
        writer.write_table(pa.table(columns, schema=writer.schema))


def steps_ahead(
    model: str, forecast: Forecast, history: History, layout: Layout, origins: Array
) -> pd.DataFrame:
    """The columns of `predict`."""
    index, step, target = (axis.ravel() for axis in np.indices(forecast.point.shape))
    rows = origins[index]
    times = {
        "step": step + 1,
        "time": spelt(layout.clock, history.time[rows + layout.timing.leads[step]]),
    }
    figures = {"forecast": forecast.point.ravel()} | _bands(forecast)
    keys = _keys(model, history, layout, rows=rows, targets=target)
    return pd.DataFrame(keys | times | figures | {"expected": forecast.expected.ravel()})


def totals_ahead(
    model: str, totals: Forecast, history: History, layout: Layout, origins: Array
) -> pd.DataFrame:
    """The columns of `predict --totals`."""
    index, _, target = (axis.ravel() for axis in np.indices(totals.point.shape))
    rows = origins[index]
    ends = zip(("first", "last"), layout.timing.leads[[0, -1]], strict=True)
    times = {name: spelt(layout.clock, history.time[rows + lead]) for name, lead in ends}
    keys = _keys(model, history, layout, rows=rows, targets=target)
    return pd.DataFrame(keys | times | {"total": totals.point.ravel()} | _bands(totals))


def _keys(
    model: str, history: History, layout: Layout, *, rows: Array, targets: Array
) -> dict[str, Any]:
    return {
        "model": model,
        "instrument": pd.Index(history.names).take(history.series[rows]),
        "target": pd.Index(layout.targets).take(targets),
        "origin": spelt(layout.clock, history.time[rows]),
    }


def _bands(forecast: Forecast) -> dict[str, Any]:
    if forecast.quantiles is None:
        return dict.fromkeys(QUANTILE_NAMES, np.nan)
    return dict(
        zip(QUANTILE_NAMES, forecast.quantiles.reshape(-1, len(QUANTILE_NAMES)).T, strict=True)
    )


def spelt(clock: Clock, times: Array) -> pd.Index:
    distinct, which = np.unique(times, return_inverse=True)
    return pd.Index([clock.spell(time) for time in distinct]).take(which)

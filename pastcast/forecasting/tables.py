"""Forecasts as the long tables that users get."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History

TIMES = ("origin", "time", "first", "last")
Stamp = Callable[[Array], pd.Index]  # from times as they are stored to what a table shows


def stamped(table: pd.DataFrame, stamp: Stamp) -> pd.DataFrame:
    return table.assign(**{x: stamp(table[x].to_numpy()) for x in TIMES if x in table})


def steps_ahead(
    model: str, forecast: Forecast, history: History, layout: Layout, origins: Array
) -> pd.DataFrame:
    """The columns of `predict`."""
    index, step, target = (axis.ravel() for axis in np.indices(forecast.point.shape))
    rows = origins[index]
    times = {
        "step": step + 1,
        "time": history.time[rows + layout.timing.leads[step]],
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
    times = {name: history.time[rows + lead] for name, lead in ends}
    keys = _keys(model, history, layout, rows=rows, targets=target)
    return pd.DataFrame(keys | times | {"total": totals.point.ravel()} | _bands(totals))


def _keys(
    model: str, history: History, layout: Layout, *, rows: Array, targets: Array
) -> dict[str, Any]:
    return {
        "model": model,
        "instrument": pd.Index(history.names).take(history.series[rows]),
        "target": pd.Index(layout.targets).take(targets),
        "origin": history.time[rows],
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

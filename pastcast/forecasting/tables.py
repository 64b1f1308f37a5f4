"""Forecasts as the long tables that users get."""

from collections.abc import Callable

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
    keys = {
        "model": model,
        "instrument": pd.Index(history.names).take(history.series[rows]),
        "target": pd.Index(layout.targets).take(target),
        "origin": history.time[rows],
        "step": step + 1,
        "time": history.time[rows + layout.timing.leads[step]],
    }
    figures = {"forecast": forecast.point.ravel()} | {
        name: np.nan if forecast.quantiles is None else forecast.quantiles[..., level].ravel()
        for level, name in enumerate(QUANTILE_NAMES)
    }
    return pd.DataFrame(keys | figures | {"expected": forecast.expected.ravel()})


def spelt(clock: Clock, times: Array) -> pd.Index:
    distinct, which = np.unique(times, return_inverse=True)
    return pd.Index([clock.spell(time) for time in distinct]).take(which)

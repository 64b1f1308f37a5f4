"""Invented prices, and plain views of a table."""

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, settings

from pastcast.config import DataConfig
from pastcast.forecasting.calendar import longest_bridged_gap
from pastcast.formats.forecaster import Layout
from pastcast.trainer.task.history import to_history

rewrites_its_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def bars(times, seed=0):
    random = np.random.default_rng(seed)
    close = (100 * np.exp(np.cumsum(random.normal(0, 0.01, len(times))))).round(2)
    opening = np.append(100, close[:-1])
    return pd.DataFrame(
        {
            "Date": times,
            "Open": opening,
            "High": np.maximum(opening, close) + 0.5,
            "Low": np.minimum(opening, close) - 0.5,
            "Close": close,
            "Volume": random.integers(100, 999, len(times)),
        }
    )


def daily_bars(days=300, seed=0):
    return bars(pd.bdate_range("2021-01-04", periods=days), seed)


def to_grid(table, *, window):
    """The evenly spaced rows that a model gets, without those ahead."""
    layout = Layout(
        reading=DataConfig(),
        clock=table.clock,
        targets=table.targets,
        horizon=1,
        longest_gap=longest_bridged_gap(window),
        roles=table.roles,
    )
    history, _ = to_history(table, layout)
    return history.take(np.flatnonzero(~history.ahead))


def labels(table):
    return [table.clock.spell(time) for time in table.time]


def values(table):
    return table.columns[table.targets[0]].tolist()

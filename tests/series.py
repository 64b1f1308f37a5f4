"""Generated data, and small configs to fit on it."""

import numpy as np
import pandas as pd

from pastcast.config import load_source
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.problem import prepare
from pastcast.trainer.task.planning import choose_periods

TINY_MODELS = {
    "lstm": '{kind = "stacked-lstm", units = [7, 5]}',
    "cnn-bilstm": '{kind = "cnn-bilstm", filters = [5], units = [6], dense = 5}',
    "gru": '{kind = "stateful-gru", units = [6, 5], chunk = 8}',
    "transformer": '{kind = "transformer", patch = 5, width = 8, blocks = 1}',
    "mlp": '{kind = "mlp", units = [8]}',
}


def tiny(*names):
    """Settings for a quick fit of these models."""
    models = [f"models.{name}={TINY_MODELS[name]}" for name in names]
    rates = [f"models.{name}.learning_rate=0.01" for name in names]
    return [*models, *rates, "forecast.window=16", "train.epochs=2"]


def bars(rows=600, *, seed=0, memory=0.0, freq="B", start="2020-01-01", price=100.0):
    """Open, high, low, close and volume. Each return repeats `memory` of the one before."""
    rng = np.random.default_rng(seed)
    returns = rng.normal(0, 0.01, rows)
    for row in range(1, rows):
        returns[row] += memory * returns[row - 1]
    close = price * np.exp(returns.cumsum())
    opening = np.append(price, close[:-1]) * np.exp(rng.normal(0, 0.002, rows))
    return pd.DataFrame(
        {
            "time": pd.date_range(start, periods=rows, freq=freq),
            "open": opening,
            "high": np.maximum(opening, close) * (1 + rng.uniform(0, 0.005, rows)),
            "low": np.minimum(opening, close) * (1 - rng.uniform(0, 0.005, rows)),
            "close": close,
            "volume": rng.lognormal(10, 0.5, rows).round(),
        }
    )


def panel(names, rows=600, **options):
    frames = [
        bars(rows, seed=seed, **options).assign(symbol=name) for seed, name in enumerate(names)
    ]
    return pd.concat(frames, ignore_index=True)


def demand(rows=24 * 60, *, seed=0):
    """An hourly series with a daily and a weekly season."""
    time = pd.date_range("2021-01-04", periods=rows, freq="h")
    daily = 200 * np.sin(2 * np.pi * time.hour / 24) - 150 * (time.day_of_week >= 5)
    noise = np.random.default_rng(seed).normal(0, 10, rows)
    return pd.DataFrame({"time": time, "demand": 1000 + np.asarray(daily) + noise})


def saved(frame, folder, name="series.csv"):
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / name, index=False)
    return folder / name


def problem_of(frame, folder, *settings):
    """The problem and the config that a run on this frame would have."""
    config = load_source(saved(frame, folder), settings=settings).config
    table = read_table(config.data)
    return prepare(table, config, choose_periods(table, config)), config

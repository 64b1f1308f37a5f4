"""Generated data, and small configs to fit on it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.config import load_source
from pastcast.forecasting.feed import Feed
from pastcast.trainer.evaluation.calibration import Conformity, calibrated
from pastcast.trainer.evaluation.scores import assess
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.models.baselines import BASELINES
from pastcast.trainer.models.method import Context
from pastcast.trainer.workflows.experiment import Experiment, run_experiment
from pastcast.trainer.workflows.train import Prepared

TINY_MODELS = {
    "lstm": '{kind = "stacked-lstm", units = [7, 5]}',
    "cnn-bilstm": '{kind = "cnn-bilstm", filters = [5], units = [6], dense = 5}',
    "gru": '{kind = "stateful-gru", units = [6, 5], chunk = 8}',
    "transformer": '{kind = "transformer", patch = 5, width = 8, blocks = 1}',
    "mlp": '{kind = "mlp", units = [8]}',
    "pretrained": '{kind = "pretrained", batches = 3}',
    "blend": '{kind = "blend", members = ["lstm", "gru", "mlp", "no-change"]}',
}


def tiny(*names):
    """Settings for a quick fit of these models."""
    models = [f"models.{name}={TINY_MODELS[name]}" for name in names]
    new = [name for name in names if name not in ("pretrained", "blend")]
    rates = [f"models.{name}.learning_rate=0.01" for name in new]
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


def counts(rows=500, *, mean=30, seed=0):
    time = pd.date_range("2021-01-04", periods=rows)
    return pd.DataFrame({"time": time, "orders": np.random.default_rng(seed).poisson(mean, rows)})


def prepared(frame, *settings):
    """What a run on this frame would start from."""
    return Prepared.of(load_source(frame, settings=settings))


def examples_of(run):
    """As a network that reads a window sees them."""
    return Examples(run.dataset.task, run.dataset.describe(past=run.dataset.past))


def feed_of(run):
    """The window's inputs on every row, the test's too."""
    return Feed(run.holdout.history, examples_of(run).description)


def window_inputs(run):
    """By name, for each row of the file."""
    feed = feed_of(run)
    names = [reading.name for reading in run.dataset.past]
    return pd.DataFrame(feed.past[~feed.history.ahead], columns=names)


def experiment_of(run):
    return run_experiment(run.dataset, run.source.config)


def baseline(run, name):
    """The forecaster that the test period would score, with no network beside it; or None."""
    task, train = run.dataset.task, run.source.config.train
    if not (fit := BASELINES[name].fit(run.dataset, Context(train))):
        return None
    conformity = {}
    if fit.calibrates:
        fit = replace(fit, forecaster=calibrated(fit.forecaster, task.history, task.validation))
        conformity[name] = Conformity.of(fit.forecaster, task.history, task.validation)
    scored = {
        name: assess(
            fit.forecaster.forecast(task.history, task.validation.origins), task.validation
        )
    }
    alone = Experiment(run.dataset, train, {name: BASELINES[name]}, {name: fit}, scored, conformity)
    return alone.test(run.holdout).forecasters[name]


def on_the_test(run, forecaster):
    return forecaster.forecast(run.holdout.history, run.holdout.outcomes.origins)

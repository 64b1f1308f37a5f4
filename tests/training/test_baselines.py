from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.config import load_source
from pastcast.forecasting.forecaster import load_forecasters
from pastcast.forecasting.keeping import kept_history
from pastcast.forecasting.models.smoothing import SEASON, Pass, Settings
from pastcast.trainer.models.baselines import BASELINES, chosen_baselines
from pastcast.trainer.models.method import Context
from pastcast.trainer.workflows.train import Prepared
from tests.series import bars, demand


def prepared(frame, *settings):
    return Prepared.of(load_source(frame, settings=settings))


def fitted(name, ready):
    return BASELINES[name].fit(ready.dataset, Context(ready.source.config.train)).forecaster


def errors(name, ready):
    """[origin, step] on the test period."""
    outcomes = ready.holdout.outcomes
    forecast = fitted(name, ready).forecast(ready.holdout.history, outcomes.origins)
    return np.abs(forecast.point - outcomes.actual)[..., 0]


def shops(count=3, rows=200):
    """Daily sales whose week grows with the level, with some days missing."""
    rng, day = np.random.default_rng(0), np.arange(rows)
    frames = []
    for shop in range(count):
        sales = 10**shop * (50 + day / 2) * (1 + 0.4 * (day % 7 > 4)) * rng.lognormal(0, 0.02, rows)
        time = pd.date_range("2022-01-03", periods=rows)
        frame = pd.DataFrame({"time": time, "shop": f"s{shop}", "sales": sales})
        frames.append(frame[day % 31 != 9 + shop])
    return pd.concat(frames)


def one_pass(values, lengths, weights, entry):
    settings = Settings(*np.tile([*weights, 1, 0, 0], (len(lengths), 1)).T)
    return Pass(values, np.ones(len(values), bool), np.array(lengths), settings, entry)


def test_the_recursions_are_those_of_statsmodels():
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    values, weights = demand(100).demand.to_numpy(), [0.3, 0.05, 0.2, 0.9]
    season = np.array([5.0, -20, 40, -25])
    theirs = ETSModel(
        pd.Series(values),
        trend="add",
        damped_trend=True,
        seasonal="add",
        seasonal_periods=4,
        initialization_method="known",
        initial_level=990,
        initial_trend=2,
        initial_seasonal=season,
    ).smooth(weights)
    settled = np.array([[990, 2, 0, 10**6, *season]])
    ours = one_pass(values, [100], weights, settled)
    np.testing.assert_allclose(
        ours.centre(np.arange(99), np.array([1]))[:, 0], theirs.fittedvalues[1:]
    )
    np.testing.assert_allclose(ours.centre(np.array([99]), np.arange(1, 4))[0], theirs.forecast(3))


@given(st.integers(1, 7), st.lists(st.integers(2, 30), min_size=1, max_size=4), st.data())
def test_runs_are_independent_and_resume_from_any_row(season, lengths, data):
    values = np.random.default_rng(sum(lengths)).normal(size=sum(lengths))
    values[0] = np.nan
    weights, leads = [0.2, 0.02, 0.1, 0.95], np.arange(1, 10)
    together = one_pass(values, lengths, weights, np.zeros((len(lengths), SEASON + season)))
    row = len(values) - data.draw(st.integers(1, lengths[-1]))
    resumed = one_pass(values[row:], [len(values) - row], weights, together.before(np.array([row])))
    alone = one_pass(values[-lengths[-1] :], lengths[-1:], weights, np.zeros((1, SEASON + season)))
    last = np.array([-1])
    for other in (resumed, alone):
        np.testing.assert_array_equal(other.centre(last, leads), together.centre(last, leads))
        np.testing.assert_array_equal(other.spread(last, 9), together.spread(last, 9))


@pytest.mark.parametrize("name", ["ets", "theta"])
def test_smoothing_follows_a_growing_season_and_goes_on_from_what_a_run_keeps(name, tmp_path):
    ready = prepared(shops(), "forecast.horizon=7")
    history, origins = ready.holdout.history, ready.holdout.outcomes.origins
    scored = ready.holdout.outcomes.weights[..., 0] > 0
    assert (
        errors(name, ready)[scored].mean() < 0.85 * errors("seasonal-naive", ready)[scored].mean()
    )
    forecaster = fitted(name, ready)
    forecaster.save(tmp_path / name)
    loaded = load_forecasters([name], tmp_path)[name]
    kept, rows = kept_history(history, [forecaster], origins)
    assert len(rows) < len(history.time) / 2
    whole = forecaster.forecast(history, origins).quantiles
    resumed = loaded.forecast(kept, np.searchsorted(rows, origins)).quantiles
    np.testing.assert_allclose(resumed, whole, rtol=1e-9)
    unseen = loaded.forecast(replace(history, names=["a", "b", "c"]), origins).quantiles
    np.testing.assert_allclose(unseen[..., 3], whole[..., 3], rtol=0.2)


def test_a_recent_median_is_as_good_as_zero_on_sparse_counts():
    sold = np.random.default_rng(0).poisson(0.2, 400)
    frame = pd.DataFrame({"time": pd.date_range("2022-01-01", periods=400), "sold": sold})
    ready = prepared(frame, "forecast.horizon=3")
    assert errors("recent-median", ready).mean() == ready.holdout.outcomes.actual.mean()


def test_the_trees_are_precise_at_short_steps():
    frame = demand(24 * 30)
    frame["demand"] += np.random.default_rng(1).normal(0, 5, len(frame)).cumsum().cumsum() / 10
    ready = prepared(frame, "forecast.horizon=12")
    assert (
        errors("boosted-trees", ready)[:, 0].mean() < 0.6 * errors("no-change", ready)[:, 0].mean()
    )


def test_only_baselines_that_suit_the_data_run_unless_they_are_named():
    sales, prices = (prepared(frame).dataset.task for frame in (shops(), bars()))
    assert BASELINES.keys() - chosen_baselines(None, sales) == {"ewma", "garch"}
    assert {"ets", "theta"} <= BASELINES.keys() - chosen_baselines(None, prices)
    assert list(chosen_baselines(["garch"], sales)) == ["no-change", "garch"]

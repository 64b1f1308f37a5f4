import numpy as np
import pandas as pd
import pytest

from pastcast.forecasting.forecaster import Forecast
from pastcast.trainer.evaluation.scores import assess, evaluate
from tests.series import bars, baseline, on_the_test, panel, prepared


def skill_of(frame, point):
    outcomes = prepared(frame).holdout.outcomes
    forecasts = {"model": Forecast(point(outcomes)), "last": Forecast(outcomes.last)}
    assessed = {name: assess(forecast, outcomes) for name, forecast in forecasts.items()}
    return evaluate(assessed, point_baseline="last", interval_baseline=None)["model"].skill


def test_a_late_copy_is_named_with_its_delay():
    outcomes = prepared(bars()).holdout.outcomes
    copy = bars()["close"].to_numpy()[outcomes.origins - 4, None, None] + 3
    assert assess(Forecast(copy), outcomes).figures["delayed_copy"] == 5


def test_a_smoothed_copy_is_named_and_plain_noise_is_not():
    outcomes, rng = prepared(bars(3000)).holdout.outcomes, np.random.default_rng(0)
    smoothed = bars(3000)[["close"]].rolling(15, win_type="triang").mean()
    copy = Forecast(0.9 * smoothed.to_numpy()[outcomes.origins, None])
    assert assess(copy, outcomes).figures["delayed_copy"] == pytest.approx(8, abs=1)
    noise = Forecast(rng.normal(100, 5, outcomes.actual.shape))
    assert assess(noise, outcomes).figures["delayed_copy"] is None


def test_a_dear_series_does_not_drown_a_cheap_one():
    frame = pd.concat([bars(price=1).assign(symbol="cheap"), bars(price=1e5).assign(symbol="dear")])
    only_cheap = skill_of(frame, lambda seen: np.where(seen.last < 100, seen.actual, seen.last))
    assert only_cheap.value == pytest.approx(0.5)


def test_a_series_that_has_stopped_at_zero_does_not_decide_the_verdict():
    frame = panel(["A", "gone"])[["time", "symbol", "close"]]
    frame.loc[900:, "close"] = 0
    skill = skill_of(frame, lambda seen: (seen.actual + seen.last) / 2 + 1e-3)
    assert (skill.verdict, skill.value) == ("better", pytest.approx(0.5, abs=0.01))


@pytest.mark.parametrize("transform", ["log-return", "minmax", "standard"])
def test_repeating_a_price_earns_no_correlation(transform):
    run = prepared(bars(), f"forecast.transform={transform}")
    repeated = on_the_test(run, baseline(run, "no-change"))
    assert assess(repeated, run.holdout.outcomes).figures["pearson"] is None

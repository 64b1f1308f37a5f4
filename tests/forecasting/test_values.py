"""Features, baselines and calibration give the values that their definitions do."""

import numpy as np
import pandas as pd
import pytest
from arch import arch_model

from pastcast.forecasting.decoding import QUANTILES, expected_value
from pastcast.forecasting.feed import Feed
from pastcast.trainer.evaluation.calibration import fit_shrinkage
from pastcast.trainer.models.baselines import BASELINES
from tests.series import (
    bars,
    baseline,
    counts,
    examples_of,
    experiment_of,
    on_the_test,
    prepared,
    window_inputs,
)


def covered(run, forecast):
    actual = run.holdout.outcomes.actual
    return (forecast.quantiles[..., 0] <= actual) & (actual <= forecast.quantiles[..., -1])


def test_rsi_is_wilders():
    frame = bars()
    changes = np.diff(frame["close"])
    gain, loss = np.maximum(changes[:14], 0).mean(), np.maximum(-changes[:14], 0).mean()
    for change in changes[14:]:
        gain, loss = (13 * gain + max(change, 0)) / 14, (13 * loss + max(-change, 0)) / 14
    found = window_inputs(prepared(frame, "forecast.transform=difference"))["close RSI"].iloc[-1]
    assert 50 + 50 * found == pytest.approx(100 - 100 / (1 + gain / loss), abs=0.02)


def test_garch_gives_the_volatility_that_arch_forecasts():
    rng, variance, returns = np.random.default_rng(1), 1.0, []
    for _ in range(3000):
        returns.append(shock := np.sqrt(variance) * rng.normal())
        variance = 0.05 + (0.05 + 0.1 * (shock < 0)) * shock**2 + 0.85 * variance
    frame = bars(3000)[["time"]].assign(close=100 * np.exp(np.cumsum(returns) / 100))
    run = prepared(frame)
    origins = run.holdout.outcomes.origins
    feed = Feed(run.holdout.history, baseline(run, "garch").description)
    model = arch_model(np.array(returns), mean="zero", p=1, o=1, q=1)
    forecast = model.fit(last_obs=2100, disp="off").forecast(start=origins[0])
    expected = np.sqrt(forecast.variance.to_numpy()[: len(origins), 0]) / 100
    np.testing.assert_allclose(feed.framing(origins).unit.ravel(), expected, rtol=0.02)


@pytest.mark.parametrize("transform", ["log-return", "difference", "standard"])
def test_drift_follows_a_straight_line(transform):
    frame = counts(300).assign(orders=2 * np.arange(300) + 10)
    run = prepared(frame, "forecast.horizon=5", f"forecast.transform={transform}")
    np.testing.assert_allclose(
        on_the_test(run, baseline(run, "drift")).point, run.holdout.outcomes.actual
    )


@pytest.mark.parametrize("value", [0, 1e-4, 5, -3, 5000])
@pytest.mark.parametrize(
    ("frame", "transform"),
    [
        (counts(), "seasonal"),
        (counts(), "log-return"),
        (bars(500)[["time", "close"]], "log-return"),
        (bars(500)[["time", "close"]], "difference"),
    ],
)
def test_no_single_value_collapses_a_forecast(frame, transform, value):
    frame = frame.astype({frame.columns[1]: float})
    usual = frame.iloc[465:470, 1].median() if "close" not in frame else frame.iloc[469, 1]
    frame.iloc[470, 1] = value
    run = prepared(frame, f"forecast.transform={transform}", "train.refit=never")
    forecast = baseline(run, "ridge").forecast(run.holdout.history, np.array([470]))
    low, *_, high = forecast.quantiles.ravel()
    assert low < usual < high


def test_a_price_that_stands_at_zero_for_some_rows_keeps_a_band():
    frame = bars(500)[["time", "close"]]
    frame.loc[470:472, "close"] = 0
    run = prepared(frame)
    bands = baseline(run, "ewma").forecast(run.holdout.history, np.arange(470, 474)).quantiles
    assert (bands[..., -1] > frame["close"][469] / 2).all()


@pytest.mark.parametrize("name", BASELINES)
def test_a_series_gets_negative_forecasts_only_once_it_has_been_negative(name):
    frame = counts(mean=0.7)
    frame.loc[470:, "orders"] -= 3
    run = prepared(frame, "forecast.horizon=3")
    if not (forecaster := baseline(run, name)):
        pytest.skip("It does not suit counts.")
    forecast, before = on_the_test(run, forecaster), run.holdout.outcomes.origins < 470
    lowest = forecast.point if forecast.quantiles is None else forecast.quantiles[..., 0]
    assert forecast.point[before].min() >= 0 and lowest[before].min() >= 0
    assert lowest[~before].min() < 0


@pytest.mark.parametrize("name", ["ridge", "ewma"])
def test_constant_series_leave_their_neighbours_bands_alone(name):
    moving = bars(800)[["time", "close"]].assign(symbol="moving")
    still = [moving.assign(symbol=f"still {level}", close=level) for level in (1.0, 5.0, 9.0)]
    widths = []
    for frame in (moving, pd.concat([moving, *still])):
        run = prepared(frame)
        bands = on_the_test(run, baseline(run, name)).quantiles[run.holdout.outcomes.series == 0]
        widths.append((bands[..., -1] - bands[..., 0]).mean())
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_calibration_follows_a_drift_that_the_model_cannot_see():
    """Standardised ridge has bands of one width, and the noise triples as the test begins."""
    noise = np.random.default_rng(0).normal(size=4000) * np.repeat([1, 3], [2400, 1600])
    split = "split={validation_start = 2100, test_start = 2400}"
    frame = pd.DataFrame({"step": range(4000), "y": noise})
    run = prepared(frame, split, "forecast.transform=standard", "forecast.window=4")
    hits = covered(run, on_the_test(run, baseline(run, "ridge")))
    assert hits[:15].mean() < 0.7
    assert hits[400:].mean() == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize(("horizon", "share"), [(1, 1.0), (30, 0.5)])
def test_a_true_forecast_is_kept_and_halved_where_it_cannot_be_tested(horizon, share):
    examples = examples_of(prepared(bars(), f"forecast.horizon={horizon}"))
    validation = examples.task.validation
    truth = examples.outcomes(validation.origins)
    assert fit_shrinkage(validation, scaled=truth, point=truth) == pytest.approx([share], abs=0.01)
    assert fit_shrinkage(validation, scaled=truth, point=-truth) == [0]


def test_the_expected_value_of_a_skewed_outcome_is_its_mean():
    exponential = -np.log(1 - QUANTILES)  # whose median is 0.69
    assert expected_value(point=None, quantiles=exponential) == pytest.approx(1, rel=0.04)


def test_the_trees_bands_are_wide_where_the_series_is_noisy():
    frame = counts(3000)
    noisy = frame["time"].dt.day_of_week == 0
    frame["orders"] = 100 + np.random.default_rng(0).normal(0, np.where(noisy, 10, 1))
    run = prepared(frame, "forecast.window=8")
    bands = on_the_test(run, baseline(run, "boosted-trees")).quantiles[:, 0, 0]
    widths, mondays = bands[:, -1] - bands[:, 0], noisy.to_numpy()[run.holdout.outcomes.origins + 1]
    assert widths[mondays].mean() / widths[~mondays].mean() == pytest.approx(10, rel=0.4)


def test_bands_with_no_width_do_not_stretch_those_of_slow_sellers():
    """Each part sells nothing until its launch, and so long its band has next to no width."""
    rng, months = np.random.default_rng(0), pd.date_range("2020", periods=50, freq="MS")
    sales = rng.poisson(rng.gamma(2, 0.36, (80, 1)), (80, 50))
    sales *= np.arange(50) >= rng.integers(0, 48, (80, 1))
    frame = pd.concat(
        pd.DataFrame({"part": f"p{n}", "time": months, "y": y}) for n, y in enumerate(sales)
    )
    models = [
        "forecast.baselines=['ridge']",
        "models.pretrained.fine_tune=false",
        "models.blend={}",
    ]
    run = prepared(frame, "forecast.horizon=6", *models)
    blend = experiment_of(run).test(run.holdout).forecasters["blend"]
    highest, raw = (
        on_the_test(run, x).quantiles[..., -1] for x in (blend, blend.calibrated(widening=[]))
    )
    assert highest.mean() == pytest.approx(raw.mean(), rel=0.2)
    assert (run.holdout.outcomes.actual <= highest).mean() == pytest.approx(0.95, abs=0.035)

"""What is known ahead reaches a forecast, in its true size."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pastcast.trainer.features.effects import fit_effect
from pastcast.trainer.features.scaling import values_of
from tests.series import experiment_of, prepared

ROWS, LEARNT = 700, 595  # the last are those before the test
TIME = pd.date_range("2021-01-04", periods=ROWS)
WEEK = 1 + 0.3 * (TIME.day_of_week >= 5)


def promoted(*, factor=2.0):
    """Promotions fall mostly on weekends, which sell more anyway."""
    rng = np.random.default_rng(0)
    promo = (rng.random(ROWS) < np.where(WEEK > 1, 0.2, 0.07)).astype(int)
    sales = rng.poisson(np.linspace(80, 140, ROWS) * WEEK * factor**promo)
    return pd.DataFrame({"time": TIME, "sales": sales, "promo": promo})


def effect_on(frame, known, *, multiplies):
    dataset = prepared(frame, "data.target=sales", f"data.known=['{known}']").dataset
    effect = fit_effect(dataset, dataset.signals.targets[0], multiplies=multiplies)
    return effect and values_of(dataset.task, effect.values)[:LEARNT]


@pytest.mark.parametrize("factor", [2.0, 1.0, 0.5])
def test_a_promotions_factor_is_told_from_the_weekend(factor):
    frame = promoted(factor=factor)
    found = effect_on(frame, "promo", multiplies=True)
    assert found == pytest.approx(factor ** frame.promo.to_numpy()[:LEARNT], rel=0.05)


def test_a_price_that_rises_with_the_trend_explains_nothing():
    price = np.linspace(1, 2, ROWS) + np.random.default_rng(1).normal(0, 0.1, ROWS)
    found = effect_on(promoted(factor=1).assign(price=price), "price", multiplies=True)
    assert found == pytest.approx(1, abs=0.06)


def test_heat_and_cold_both_raise_a_series_that_goes_below_zero():
    rng = np.random.default_rng(0)
    heat = rng.normal(size=ROWS)
    frame = pd.DataFrame({"time": TIME, "sales": 10 * abs(heat) - 8 + rng.normal(size=ROWS)})
    assert effect_on(frame.assign(heat=heat), "heat", multiplies=True) is None
    found = effect_on(frame.assign(heat=heat), "heat", multiplies=False)
    assert np.corrcoef(found, abs(heat[:LEARNT]))[0, 1] > 0.98
    assert 7 < np.polyfit(abs(heat[:LEARNT]), found, 1)[0] < 10.5


@pytest.fixture(scope="module")
def fitted():
    run = prepared(
        promoted(),
        "data.target=sales",
        "data.known=['promo']",
        "forecast.horizon=7",
        "forecast.baselines=['ridge', 'seasonal-naive']",
        "models.pretrained={}",
        "models.mlp.units=[16]",
        "models.blend={}",
        "train.epochs=4",
    )
    return run, experiment_of(run).forecasters


def with_column(history, name, rows, values):
    column = history.columns[name].copy()
    column[rows] = values
    return replace(history, columns=history.columns | {name: column})


@pytest.mark.parametrize("name", ["pretrained", "mlp", "blend"])
def test_a_promotion_that_doubles_sales_about_doubles_that_days_forecast(fitted, name):
    run, forecasters = fitted
    history, origins = run.holdout.history, run.holdout.outcomes.origins[::8]
    without, promotion = (
        forecasters[name].forecast(with_column(history, "promo", origins + 4, x), origins).point
        for x in (0, 1)
    )
    ratios = (promotion / without).mean(axis=0)[:, 0]
    assert ratios == pytest.approx([1, 1, 1, 2, 1, 1, 1], rel=0.15)


@pytest.mark.parametrize("name", ["pretrained", "mlp", "blend"])
def test_the_targets_future_reaches_no_forecast(fitted, name):
    run, forecasters = fitted
    history, origin = run.holdout.history, run.holdout.outcomes.origins[20:21]
    changed = with_column(history, "sales", slice(origin[0] + 1, None), 9999)
    before, after = (forecasters[name].forecast(x, origin).quantiles for x in (history, changed))
    assert (before == after).all()


def test_a_blend_leaves_out_members_that_ignore_the_promotions(fitted):
    weights = fitted[1]["blend"].model.weights
    assert max(weights, key=weights.get) == "pretrained"
    assert not {"no-change", "seasonal-naive"} & weights.keys()

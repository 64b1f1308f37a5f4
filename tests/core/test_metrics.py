import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.forecasting.decoding import QUANTILES, shrunk, to_change, to_units, widened
from pastcast.forecasting.feed import Framing
from pastcast.trainer import metrics

seeds = st.integers(0, 2**32)


def entries(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(8, 30), rng.integers(1, 4))
    weights = rng.uniform(0.1, 3, shape) * (rng.uniform(size=shape) > 0.2)
    weights[:3] = 1
    return {
        "actual": rng.normal(5, 2, shape),
        "forecast": rng.normal(5, 2, shape),
        "weights": weights,
    }


def looped(term, arrays):
    total = weight = 0.0
    for actual, forecast, own in zip(*(array.flat for array in arrays.values()), strict=True):
        total, weight = total + own * term(actual, forecast), weight + own
    return total / weight


SLOW = {
    "mae": lambda arrays: looped(lambda a, f: abs(f - a), arrays),
    "mse": lambda arrays: looped(lambda a, f: (f - a) ** 2, arrays),
    "rmse": lambda arrays: math.sqrt(looped(lambda a, f: (f - a) ** 2, arrays)),
    "mape": lambda arrays: looped(lambda a, f: 100 * abs(f - a) / abs(a), arrays),
    "bias": lambda arrays: looped(lambda a, f: f - a, arrays),
}


@pytest.mark.parametrize("name", metrics.POINT_METRICS)
@given(seeds)
def test_a_metric_equals_a_slow_loop(name, seed):
    assert metrics.POINT_METRICS[name](**entries(seed)) == pytest.approx(SLOW[name](entries(seed)))


@given(seeds)
def test_pearson_equals_a_slow_loop(seed):
    arrays = entries(seed)
    x, y = looped(lambda a, f: a, arrays), looped(lambda a, f: f, arrays)
    spreads = looped(lambda a, f: (a - x) ** 2, arrays) * looped(lambda a, f: (f - y) ** 2, arrays)
    expected = looped(lambda a, f: (a - x) * (f - y), arrays) / math.sqrt(spreads)
    assert metrics.pearson(**arrays) == pytest.approx(expected)


def test_undefined_scores_are_not_zero():
    weights, varied = np.array([1, 2, 0.5, 0]), np.array([0.0, 1, 2, 3])
    constant_where_scored = np.array([0.1, 0.1, 0.1, 9])
    assert metrics.pearson(actual=varied, forecast=constant_where_scored, weights=weights) is None
    assert metrics.mape(actual=varied, forecast=varied, weights=weights) is None


def test_pinball_weighs_a_miss_by_its_side():
    quantiles = np.array([[0.0, 0, 0, 0, 0, 0, 10]])
    expected = (sum(2 * level for level in QUANTILES[:-1]) + 8 * 0.05) / 7
    losses = metrics.pinball_losses(actual=np.array([2.0]), quantiles=quantiles)
    assert losses == pytest.approx([expected])


@given(seeds, st.booleans())
def test_decoded_quantiles_are_finite_and_never_cross(seed, logarithmic):
    rng = np.random.default_rng(seed)
    anchor = rng.normal(0, 50, (5, 2)) * (rng.uniform(size=(5, 2)) > 0.2)
    point, quantiles = shrunk(rng.normal(0, 100, (5, 3, 2, 8)), shrinkage=np.array([0.0, 0.5]))
    quantiles = widened(quantiles, widening=rng.uniform(0.1, 9, (5, 2, 3)))
    framing = Framing(anchor[:, None], rng.uniform(0, 5, (5, 1, 2)), logarithmic)
    point, quantiles = framing.to_units(point), framing.to_units(quantiles)
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles) >= 0).all()
    assert (point[..., 0] == anchor[:, None, 0]).all()


@given(st.floats(1e-5, 1e5), st.floats(-2, 2))
def test_a_log_change_is_the_log_return(price, change):
    anchor, value = np.array([price]), np.array([price * math.exp(change)])
    assert to_units(np.array([change]), anchor=anchor, logarithmic=True) == pytest.approx(value)
    assert to_change(value, anchor=anchor, logarithmic=True) == pytest.approx([change], abs=1e-9)

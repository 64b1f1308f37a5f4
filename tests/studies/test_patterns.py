"""Each condition is planted in generated data. It must be named, and the others must not."""

import numpy as np
import pandas as pd
import pytest

from tests.series import experiment_of, prepared

ROWS = 1500
VALIDATION = slice(int(0.7 * ROWS), int(0.85 * ROWS))
SMALL = [
    'models.net={kind = "mlp", units = [8], dropout = 0.0, learning_rate = 0.01}',
    "forecast.window=8",
    'forecast.features=["returns"]',
    'forecast.baselines=["ridge"]',
    "train.epochs=6",
]


def prices(name="A", *, memory=0.7, size=0.01, rows=ROWS):
    """`memory` and `size` are numbers, or give one for each row."""
    returns = np.random.default_rng(ord(name)).normal(size=rows) * size
    for row, share in enumerate(np.broadcast_to(memory, rows)[1:], 1):
        returns[row] += share * returns[row - 1]
    time = pd.date_range("2015-01-01", periods=rows)
    return pd.DataFrame({"time": time, "symbol": name, "close": 100 * np.exp(returns.cumsum())})


def in_validation(value, usual):
    values = np.full(ROWS, usual)
    values[VALIDATION] = value
    return values


def diagnosis_of(frames, *settings):
    return experiment_of(prepared(pd.concat(frames), *SMALL, *settings)).diagnoses()["net"]


def only(diagnosis, name):
    assert [pattern.name for pattern in diagnosis.patterns] == [name], diagnosis.patterns
    return diagnosis.patterns[0]


def test_a_healthy_fit_has_no_pattern_and_leans_on_the_planted_input():
    features = 'forecast.features=["returns", "weekday"]'
    diagnosis = diagnosis_of(map(prices, "ABC"), features)
    assert diagnosis.patterns == []
    assert diagnosis.penalty_share == 0
    planted, *others = diagnosis.features
    assert planted.name == "close return" and planted.loss_increase > 20
    assert all(abs(own.loss_increase) < 3 for own in others)
    *older, last = diagnosis.window_parts
    assert last.name == "the last row" and last.loss_increase > 20
    assert all(abs(own.loss_increase) < 5 for own in older)


def test_a_random_walk_has_no_signal_and_no_fault():
    only(diagnosis_of([prices(memory=0)]), "no-signal")


def test_a_large_network_on_little_noise_overfits():
    large = ["models.net.units=[128]", "models.net.batches=40", "forecast.window=32"]
    diagnosis = diagnosis_of([prices(memory=0, rows=400)], *large)
    assert "more L2" in only(diagnosis, "overfitting").next_step


def test_l2_is_blamed_where_it_costs_accuracy_and_the_advice_mends_it():
    def fitted(l2):
        settings = *SMALL, f"models.net.l2={l2}", "models.net.batches=60"
        experiment = experiment_of(prepared(prices(), *settings))
        history, outcomes = experiment.task.history, experiment.task.validation
        net, ridge = (
            np.abs(model.forecast(history, outcomes.origins).point - outcomes.actual).mean()
            for model in map(experiment.forecasters.get, ("net", "ridge"))
        )
        return net / ridge, experiment.diagnoses()["net"]

    # The planted series is linear, so ridge is as good as can be. The docs blame 3% over it.
    error, diagnosis = fitted(1000)
    pattern = only(diagnosis, "underfitting")
    assert error > 1.03
    assert "constant" in pattern.evidence and "less L2" in pattern.next_step
    error, diagnosis = fitted(10)
    assert error < 1.03 and diagnosis.patterns == []


def test_heavy_l2_on_noise_is_a_constant_output_and_not_underfitting():
    diagnosis = diagnosis_of([prices(memory=0)], "models.net.l2=10", "models.net.batches=60")
    only(diagnosis, "constant-output")
    assert diagnosis.gap == pytest.approx(diagnosis.baseline_gap, abs=1)


def test_a_gap_that_the_baseline_shares_is_a_shifted_period():
    frames = [prices(name, size=in_validation(0.03, 0.01)) for name in "ABC"]
    diagnosis = diagnosis_of(frames)
    assert "All 3 instruments" in only(diagnosis, "shifted-period").evidence
    assert diagnosis.gap > 5 and diagnosis.baseline_gap > 5


@pytest.mark.parametrize(
    "odd", [{"memory": in_validation(-0.5, 0.7)}, {"size": in_validation(0.04, 0.01)}]
)
def test_one_instrument_fails(odd):
    frames = [prices("A"), prices("B", **odd), prices("C")]
    assert "rows of B" in only(diagnosis_of(frames), "failing-instrument").evidence


def test_a_column_that_holds_the_next_close_is_named():
    frame = prices(memory=0).assign(hint=lambda own: own.close.shift(-1))
    diagnosis = diagnosis_of([frame], 'forecast.extra_features=["hint"]')
    assert "column hint" in only(diagnosis, "evaluation-mistake").evidence


def test_skill_from_a_noisy_leak_is_implausible():
    frame = prices(memory=0)
    noise = np.random.default_rng(1).normal(0, 0.003, ROWS)
    frame["hint"] = frame.close.pct_change().shift(-1) + noise
    diagnosis = diagnosis_of([frame], 'forecast.extra_features=["hint"]')
    assert "implausible" in only(diagnosis, "evaluation-mistake").evidence

"""Changing a value after a test forecast's origin never changes that forecast."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pastcast.config.models import KIND_SETTINGS, kind_of
from pastcast.trainer.baselines import BASELINES
from pastcast.trainer.experiment import run_experiment
from pastcast.trainer.features import FEATURES
from pastcast.trainer.networks import KINDS
from tests.series import TINY_MODELS, panel, problem_of, tiny

ROWS, FIRST_TEST_ROW = 500, 425
PRICES = ["open", "high", "low", "close"]
TRANSFORMS = ["log-return", "difference", "seasonal", "standard", "minmax"]


def original():
    frame = panel(["A", "B"], ROWS, freq="h", memory=0.4)
    frame["extra"] = np.random.default_rng(9).normal(size=len(frame))
    return frame.drop(index=[100, 440, 441, ROWS + 460])


def rewritten(frame, row, seed):
    """Everything after `row` is scrambled, with spikes and negative prices."""
    rng, cut = np.random.default_rng(seed), frame["time"][0] + np.timedelta64(row, "h")
    later, frame = frame["time"] > cut, frame.copy()
    factors = rng.choice([-1, 0.001, 0.9, 1.1, 500], later.sum(), p=[0.02, 0.03, 0.45, 0.45, 0.05])
    for name in [*PRICES, "extra"]:
        frame.loc[later, name] *= factors
    frame.loc[later, "volume"] *= np.abs(factors)
    return frame, cut.value // 1000


def assert_same_up_to(cut, problem, before, after):
    early = problem.inputs.grid.time[problem.origins["test"]] <= cut
    assert early.any()
    np.testing.assert_array_equal(before.point[early], after.point[early])
    assert np.isfinite(after.point).all()
    assert (before.point[~early] != after.point[~early]).any()
    if before.quantiles is not None:
        np.testing.assert_array_equal(before.quantiles[early], after.quantiles[early])
        assert np.isfinite(after.quantiles).all()


cuts = st.integers(FIRST_TEST_ROW - 1, ROWS - 30)


@pytest.mark.parametrize(
    "setting", [*(f"transform={own}" for own in TRANSFORMS), "volatility=range"]
)
@settings(max_examples=4)
@given(row=cuts, seed=st.integers(0, 99))
def test_no_feature_reads_ahead(tmp_path_factory, setting, row, seed):
    folder, (changed, cut) = tmp_path_factory.mktemp("leak"), rewritten(original(), row, seed)
    options = [f"forecast.features={[*FEATURES, 'extra']}", f"forecast.{setting}"]
    before, after = (problem_of(own, folder, *options)[0].inputs for own in (original(), changed))
    early = before.grid.time <= cut
    assert before.scalers == after.scalers
    for name in ("features", "anchor", "scale"):
        np.testing.assert_array_equal(getattr(before, name)[early], getattr(after, name)[early])
    assert (before.features[~early] != after.features[~early]).any()
    assert np.isfinite(after.features).all()


@pytest.mark.parametrize("name", BASELINES)
@settings(max_examples=3)
@given(row=cuts, horizon=st.sampled_from([1, 26]), transform=st.sampled_from(TRANSFORMS))
def test_no_baseline_reads_ahead(tmp_path_factory, name, row, horizon, transform):
    folder, (changed, cut) = tmp_path_factory.mktemp("leak"), rewritten(original(), row, 0)
    options = [f"forecast.horizon={horizon}", f"forecast.transform={transform}"]
    before, after = (problem_of(own, folder, *options)[0] for own in (original(), changed))
    assert_same_up_to(cut, before, BASELINES[name](before)("test"), BASELINES[name](after)("test"))


def test_no_network_reads_ahead_and_a_seed_repeats(tmp_path):
    changed, cut = rewritten(original(), 450, 0)
    options = [*tiny(*TINY_MODELS), "forecast.horizon=3", "forecast.baselines=[]", "train.epochs=1"]
    problem, config = problem_of(original(), tmp_path, *options)
    assert {kind_of(own) for own in config.models.values()} | {"custom"} == {*KINDS, *KIND_SETTINGS}
    before = run_experiment(problem, config)
    after = run_experiment(*problem_of(changed, tmp_path, *options))
    assert before.headline == after.headline
    for name, network in before.networks.items():
        assert network.record == after.networks[name].record
        forecasts = (own.forecasters[name]("test") for own in (before, after))
        assert_same_up_to(cut, problem, *forecasts)


@pytest.mark.parametrize("name", BASELINES)
def test_a_label_is_used_only_once_its_look_ahead_has_passed(tmp_path, name):
    frame = panel(["A"], ROWS + 6, freq="h").drop(index=range(447, 453)).reset_index(drop=True)
    frame["label"] = frame["close"].diff(-5)
    changed = frame.copy()
    changed.loc[446:, "label"] += 7  # the label of row 445 is the last one known at row 450
    options = ["data.target=label", "data.lookahead=5"]
    before, after = (problem_of(own, tmp_path, *options)[0] for own in (frame, changed))
    np.testing.assert_array_equal(before.inputs.features, after.inputs.features)
    forecasts = [BASELINES[name](own)("test") for own in (before, after)]
    early = before.origins["test"] <= 450
    np.testing.assert_array_equal(*(own.point[early] for own in forecasts))


def test_no_test_origin_precedes_a_validation_row(tmp_path):
    frame = panel(["halted", "open"], ROWS).drop(
        index=range(FIRST_TEST_ROW - 3, FIRST_TEST_ROW + 1)
    )
    problem, _ = problem_of(frame, tmp_path)
    first_origin = problem.inputs.grid.time[problem.origins["test"]].min()
    assert first_origin == problem.known_at(problem.origins["validation"]).max()


def test_the_market_does_not_show_how_long_anothers_gap_will_last(tmp_path):
    short, long = (
        problem_of(
            panel(["A", "B"], ROWS, freq="h").drop(index=range(ROWS + 450, ROWS + 450 + gap)),
            tmp_path,
            "forecast.features=['market']",
        )[0].inputs.features
        for gap in (5, 30)
    )
    np.testing.assert_array_equal(short[:455], long[:455])

"""Changing a value after a test forecast's origin never changes that forecast."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pastcast.config.models import KINDS, kind_of
from pastcast.trainer.features.catalogue import FEATURES
from pastcast.trainer.features.transforms import TRANSFORMS
from pastcast.trainer.models.baselines import BASELINES
from tests.series import (
    TINY_MODELS,
    baseline,
    experiment_of,
    feed_of,
    on_the_test,
    panel,
    prepared,
    tiny,
    window_inputs,
)

ROWS, FIRST_TEST_ROW = 500, 425
PRICES = ["open", "high", "low", "close"]
# The plan is known ahead, and so is never rewritten. The extra column is a past covariate.
COVARIATES = ["data.known=plan", "forecast.extra_features=['extra']"]


def original():
    frame, rng = panel(["A", "B"], ROWS, freq="h", memory=0.4), np.random.default_rng(9)
    frame[["extra", "plan"]] = rng.normal(size=(len(frame), 2))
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


def assert_same_up_to(cut, runs, forecasters):
    before, after = map(on_the_test, runs, forecasters)
    early = runs[0].holdout.outcomes.origin_time <= cut
    assert early.any()
    np.testing.assert_array_equal(before.point[early], after.point[early])
    assert np.isfinite(after.point).all()
    assert (before.point[~early] != after.point[~early]).any()
    if before.quantiles is not None:
        np.testing.assert_array_equal(before.quantiles[early], after.quantiles[early])
        assert np.isfinite(after.quantiles).all()


cuts = st.integers(FIRST_TEST_ROW - 1, ROWS - 30)


@pytest.mark.parametrize(
    "setting", [*(f"transform={name}" for name in TRANSFORMS), "volatility=range"]
)
@settings(max_examples=4)
@given(row=cuts, seed=st.integers(0, 99))
def test_no_feature_reads_ahead(setting, row, seed):
    changed, cut = rewritten(original(), row, seed)
    options = [f"forecast.features={[*FEATURES, 'extra']}", f"forecast.{setting}"]
    before, after = (feed_of(prepared(x, *options)) for x in (original(), changed))
    early = before.history.time <= cut
    assert before.description == after.description
    np.testing.assert_array_equal(before.past[early], after.past[early])
    for name in ("anchor", "unit"):
        frames = (feed.framing(np.flatnonzero(early)) for feed in (before, after))
        np.testing.assert_array_equal(*(getattr(frame, name) for frame in frames))
    assert (before.past[~early] != after.past[~early]).any()
    assert np.isfinite(after.past).all()


@pytest.mark.parametrize("name", BASELINES)
@settings(max_examples=3)
@given(
    row=cuts,
    horizon=st.sampled_from([1, 26]),
    transform=st.sampled_from(list(TRANSFORMS)),
    refit=st.sampled_from(["always", "never"]),
)
def test_no_baseline_reads_ahead(name, row, horizon, transform, refit):
    changed, cut = rewritten(original(), row, 0)
    options = [f"forecast.horizon={horizon}", f"forecast.transform={transform}", *COVARIATES]
    runs = [prepared(x, *options, f"train.refit={refit}") for x in (original(), changed)]
    assert_same_up_to(cut, runs, [baseline(run, name) for run in runs])


def test_no_network_reads_ahead_and_a_seed_repeats():
    changed, cut = rewritten(original(), 450, 0)
    options = [*tiny(*TINY_MODELS), "forecast.horizon=3", "forecast.baselines=[]", "train.epochs=1"]
    runs = [prepared(x, *options, *COVARIATES, "train.refit=always") for x in (original(), changed)]
    kinds = {kind_of(model) for model in runs[0].source.config.models.values()}
    assert {*KINDS} - kinds == {"custom", "imported"}  # which need a user's file
    before, after = experiments = list(map(experiment_of, runs))
    tested = [x.test(run.holdout).forecasters for x, run in zip(experiments, runs, strict=True)]
    assert before.headline == after.headline
    for name in TINY_MODELS:
        assert before.fits[name].summary == after.fits[name].summary
        assert_same_up_to(cut, runs, [forecasters[name] for forecasters in tested])


@pytest.mark.parametrize("name", [name for name in BASELINES if name not in ("ets", "theta")])
def test_a_label_is_used_only_once_its_look_ahead_has_passed(name):
    frame = panel(["A"], ROWS + 6, freq="h").drop(index=range(447, 453)).reset_index(drop=True)
    frame["label"] = frame["close"].diff(-5)
    changed = frame.copy()
    changed.loc[446:, "label"] += 7  # the label of row 445 is the last one known at row 450
    runs = [prepared(x, "data.target=label", "data.lookahead=5") for x in (frame, changed)]
    np.testing.assert_array_equal(*map(window_inputs, runs))
    forecasts = [on_the_test(run, baseline(run, name)) for run in runs]
    early = runs[0].holdout.outcomes.origins <= 450
    np.testing.assert_array_equal(*(forecast.point[early] for forecast in forecasts))


def test_no_test_origin_precedes_a_validation_row():
    halt = range(FIRST_TEST_ROW - 3, FIRST_TEST_ROW + 1)
    run = prepared(panel(["halted", "open"], ROWS).drop(index=halt))
    assert run.holdout.outcomes.origin_time.min() == run.dataset.task.validation.known_at.max()


def test_the_market_does_not_show_how_long_anothers_gap_will_last():
    short, long = (
        window_inputs(
            prepared(
                panel(["A", "B"], ROWS, freq="h").drop(index=range(ROWS + 450, ROWS + 450 + gap)),
                "forecast.features=['market']",
            )
        )
        for gap in (5, 30)
    )
    np.testing.assert_array_equal(short[:455], long[:455])

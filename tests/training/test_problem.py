import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.errors import UserError
from pastcast.formats.manifest import Plan
from pastcast.trainer.samples import origins_between
from tests.series import bars, demand, panel, problem_of

PRICES = ["open", "high", "low", "close"]


@given(
    lengths=st.lists(st.integers(1, 30), min_size=1, max_size=4),
    window=st.integers(2, 6),
    ahead=st.integers(1, 5),
    labelled=st.booleans(),
    start=st.integers(0, 20),
    span=st.integers(1, 20),
)
def test_origins_equal_a_slow_loop(lengths, window, ahead, labelled, start, span):
    time = np.concatenate([np.arange(length) for length in lengths])
    reach = {"horizon": 1, "lookahead": ahead} if labelled else {"horizon": ahead}
    plan = Plan(targets=["y"], window=window, transform="standard", **reach)
    expected, offset = [], 0
    for length in lengths:
        for row in range(window - 1, length - ahead):
            needed = range(row if labelled else row + 1, row + ahead + 1)
            if all(start <= own < start + span for own in needed):
                expected.append(offset + row)
        offset += length
    found = origins_between(start, start + span, time=time, position=time, plan=plan)
    assert found.tolist() == expected


@pytest.mark.parametrize(
    ("frame", "transform"),
    [
        (bars(), "log-return"),
        (bars(1500, memory=0.8), "log-return"),
        (bars().assign(close=lambda own: own["close"] - own["close"][100]), "difference"),
        (bars().assign(close=lambda own: own["close"].where(own.index != 590, -3)), "log-return"),
        (demand(), "seasonal"),
    ],
)
def test_the_transform_follows_the_rows_before_the_test(tmp_path, frame, transform):
    assert problem_of(frame, tmp_path)[0].plan.transform == transform


def test_default_inputs_do_not_depend_on_the_price_level(tmp_path):
    cheap, dear = (problem_of(bars(price=own), tmp_path)[0].inputs for own in (1e-5, 1e5))
    np.testing.assert_allclose(cheap.features, dear.features, atol=4e-3)


def test_a_bad_tick_reaches_neither_scaler_nor_sample(tmp_path):
    frame = bars(freq="min").drop(index=201)  # the absent minute is filled with the bad tick
    frame.loc[200, PRICES] = 0.06
    problem, _ = problem_of(frame, tmp_path, "forecast.transform=minmax")
    clean = frame["close"].loc[:419].drop(200)
    assert problem.inputs.scalers.columns["close"][""] == pytest.approx(
        (clean.min(), np.ptp(clean))
    )
    assert not {199, 200, 201} & set(problem.origins["train"])


def test_a_bad_tick_does_not_linger_in_the_volatility(tmp_path):
    spiked = bars()
    spiked.loc[200, PRICES] = 0.06
    clean, marked = (problem_of(own, tmp_path)[0].inputs.scale for own in (bars(), spiked))
    assert marked[420:] == pytest.approx(clean[420:], rel=0.03)


def test_filled_and_ineligible_rows_are_inputs_and_are_never_scored(tmp_path):
    frame = bars(freq="h").assign(ok=lambda own: own.index != 560, size=2.0).drop(index=[550, 551])
    problem, _ = problem_of(frame, tmp_path, "data.eligible=ok", "data.weight=size")
    origins = problem.origins["test"]
    assert set(range(origins[0], 599)) - set(origins) == {549, 550, 559}
    assert set(problem.weights(origins).flat) == {2.0}


@pytest.mark.parametrize("transform", ["log-return", "minmax"])
def test_instruments_may_start_late_or_end_early(tmp_path, transform):
    frame = panel(["A", "early", "late"])
    frame = frame.drop(index=[*range(900, 1200), *range(1200, 1720)])
    problem, _ = problem_of(
        frame, tmp_path, "forecast.window=20", f"forecast.transform={transform}"
    )
    grid = problem.inputs.grid
    found = {
        split: {grid.instruments[own] for own in grid.instrument[origins]}
        for split, origins in problem.origins.items()
    }
    assert found == {"train": {"A", "early"}, "validation": {"A"}, "test": {"A", "late"}}
    assert np.isfinite(problem.labels(problem.origins["test"])).all()


@pytest.mark.parametrize(("window", "horizon"), [(60, 1), (10, 12)])
def test_too_little_data_says_how_many_rows_are_enough(tmp_path, window, horizon):
    options = [f"forecast.window={window}", f"forecast.horizon={horizon}"]
    with pytest.raises(UserError, match="Too little data") as refusal:
        problem_of(bars(40), tmp_path, *options)
    enough = int(str(refusal.value).split("a file needs ")[1].split()[0])
    assert len(problem_of(bars(enough), tmp_path, *options)[0].origins["test"]) >= 2


def test_the_calendar_follows_the_time_zone_and_its_holidays(tmp_path):
    frame = demand().assign(time=lambda own: own["time"].dt.tz_localize("UTC"))
    options = [
        "data.timezone=Australia/Melbourne",
        "forecast.holidays=AU-VIC",
        "forecast.horizon=2",
    ]
    inputs = problem_of(frame, tmp_path, *options)[0].inputs
    table = pd.DataFrame(inputs.features, columns=inputs.names, index=frame["time"])
    # Australia Day began at 13:00 UTC on the 25th.
    assert table["holiday now"].idxmax() == pd.Timestamp("2021-01-25T13:00Z")
    assert table["holiday ahead"].idxmax() == pd.Timestamp("2021-01-25T11:00Z")
    assert table.loc["2021-01-25T13:00Z", "hour cosine"] == 1


def test_a_mistyped_feature_gets_the_nearest(tmp_path):
    with pytest.raises(UserError, match="Did you mean moving-average"):
        problem_of(bars(), tmp_path, "forecast.extra_features=['moving_average']")


def test_a_users_column_is_not_replaced_by_a_feature_of_its_name(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["rsi", "hour", "label"])
    frame = frame.assign(step=range(400), other_price=bars(400, memory=0.5)["close"])
    labels = ["data.time=step", "data.target=label", "data.lookahead=2"]
    for named in ([], ["forecast.extra_features=['rsi']"]):
        inputs = problem_of(frame, tmp_path, *labels, *named)[0].inputs
        assert inputs.names == ["rsi", "hour", "other_price change"]
        assert np.corrcoef(inputs.features[:, 0], frame["rsi"])[0, 1] > 0.999
    with pytest.raises(UserError, match="A label is not an input"):
        problem_of(frame, tmp_path, *labels, "forecast.features=['returns']")


def test_the_day_after_a_trading_friday_is_monday(tmp_path):
    inputs = problem_of(bars(), tmp_path, "forecast.holidays=US")[0].inputs
    table = pd.DataFrame(inputs.features, columns=inputs.names, index=bars()["time"])
    assert table["Monday ahead"].equals(table["Friday now"])
    assert table.loc["2020-05-22", "holiday ahead"] == 1


def test_a_season_that_the_data_cannot_show_is_refused(tmp_path):
    with pytest.raises(UserError, match="1,095 training rows"):
        problem_of(bars(), tmp_path, "forecast.season=365")


def test_volatility_by_range_sees_wide_bars_that_close_quietly(tmp_path):
    frame = bars()
    frame.loc[570:, "high"] *= 1.04
    by_changes, by_range = (
        problem_of(frame, tmp_path, f"forecast.volatility={own}")[0].inputs.scale[:, 0]
        for own in ("changes", "range")
    )
    assert by_range[569] == pytest.approx(by_changes[569], rel=0.2)
    assert by_range[-1] > 2 * by_changes[-1]

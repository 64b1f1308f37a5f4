from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.errors import UserError
from pastcast.formats.history import History
from pastcast.formats.timing import Timing
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.models import baselines
from pastcast.trainer.task import task as tasks
from pastcast.trainer.task.origins import origins_between, stride_for
from tests.series import bars, counts, demand, examples_of, prepared, window_inputs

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
    timing = Timing.of(horizon=ahead, lookahead=ahead if labelled else None)
    series, none = np.repeat(np.arange(len(lengths)), lengths), np.zeros(len(time), bool)
    history = History([], series, time, series, {}, ~none[:, None], filled=none, ahead=none)
    expected, offset = [], 0
    for length in lengths:
        for row in range(window - 1, length - ahead):
            needed = range(row if labelled else row + 1, row + ahead + 1)
            if all(start <= own < start + span for own in needed):
                expected.append(offset + row)
        offset += length
    found = origins_between(start, start + span, history=history, timing=timing, window=window)
    assert found.tolist() == expected


@pytest.mark.parametrize(
    ("frame", "transform"),
    [
        (bars(), "log-return"),
        (bars(1500, memory=0.8), "log-return"),
        (bars().assign(close=lambda own: own["close"] - own["close"][100]), "difference"),
        (bars().assign(close=lambda own: own["close"].where(own.index != 590, -3)), "log-return"),
        (demand(), "seasonal"),
        (counts(), "seasonal"),
    ],
)
def test_the_transform_follows_the_rows_before_the_test(frame, transform):
    assert prepared(frame).dataset.task.plan.transform == transform


def scale_of(run):
    return values_of(
        replace(run.dataset.task, actuals=run.holdout.actuals), run.dataset.signals.close.scale
    )[:-1]


def test_default_inputs_do_not_depend_on_the_price_level():
    cheap, dear = (window_inputs(prepared(bars(price=price))) for price in (1e-5, 1e5))
    np.testing.assert_allclose(cheap, dear, atol=4e-3)


def test_a_bad_tick_reaches_neither_scaler_nor_sample():
    frame = bars(freq="min").drop(index=201)  # the absent minute is filled with the bad tick
    frame.loc[200, PRICES] = 0.06
    run, clean = prepared(frame, "forecast.transform=minmax"), frame["close"].loc[:419].drop(200)
    framing = examples_of(run).feed.framing(np.array([500]))
    assert (framing.anchor.item(), framing.unit.item()) == pytest.approx(
        (clean.min(), np.ptp(clean))
    )
    assert not {199, 200, 201} & set(run.dataset.task.origins["train"])


@pytest.mark.parametrize("tick", [0.06, 50])
def test_a_bad_tick_does_not_linger_in_the_volatility(tick):
    spiked = bars()
    spiked.loc[200, PRICES] = tick
    clean, marked = (scale_of(prepared(frame)) for frame in (bars(), spiked))
    assert marked[420:] == pytest.approx(clean[420:], rel=0.03)


def test_filled_and_ineligible_rows_are_inputs_and_are_never_scored():
    frame = (
        bars(freq="h").assign(ok=lambda rows: rows.index != 560, size=2.0).drop(index=[550, 551])
    )
    outcomes = prepared(frame, "data.eligible=ok", "data.weight=size").holdout.outcomes
    assert set(range(outcomes.origins[0], 599)) - set(outcomes.origins) == {549, 550, 559}
    assert set(outcomes.weights.flat) == {2.0}


def test_a_fit_is_given_no_row_of_the_test_period():
    frame = bars()
    task = prepared(frame).dataset.task
    history = task.everyone.history
    later = history.time >= task.periods.test_start
    assert (later == history.ahead).all()
    assert all(np.isnan(values[later]).all() for values in history.columns.values())
    earlier = frame[frame.time < pd.Timestamp(task.periods.test_start, unit="us")]
    assert list(history.columns["close"][~later]) == list(earlier.close)


def test_the_baselines_are_chosen_without_the_tests_length(monkeypatch):
    monkeypatch.setattr(baselines, "LONGEST_SMOOTHED", 350)
    task = prepared(counts(400)).dataset.task
    assert {"ets", "theta"} <= baselines.chosen_baselines(None, task).keys()


def test_a_long_horizon_is_scored_at_evenly_spread_origins(monkeypatch):
    monkeypatch.setattr(tasks, "MOST_SCORED", 24 * 40)
    outcomes = prepared(demand(), "forecast.horizon=24").holdout.outcomes
    assert set(np.diff(outcomes.origins)) == {5}  # which visits every hour of the day
    assert outcomes.weights.size <= 24 * 40 and outcomes.overlap == 5


@pytest.mark.parametrize(("horizon", "message"), [(10**9, "10000"), (5000, "only 900 rows")])
def test_a_horizon_past_its_limit_is_refused(horizon, message):
    with pytest.raises(UserError, match=message):
        prepared(bars(900), f"forecast.horizon={horizon}")


def test_sales_read_their_price_and_no_traders_indicator_and_the_columns_are_listed():
    rng, walk = np.random.default_rng(0), bars(400, freq="D")
    frame = pd.DataFrame(
        {"date": walk["time"], "sales": walk["close"], "price": rng.uniform(4, 6, 400)}
    )
    run = prepared(frame.assign(vat=0.2, note=rng.choice(["dry", "wet"], 400)), "data.target=sales")
    assert "price" in window_inputs(run) and "sales RSI" not in window_inputs(run)
    uses = {use.name: use for use in run.columns}
    assert [name for name in uses if uses[name].used] == ["sales", "price"]
    assert "constant" in uses["vat"].note and "forecast.extra_features" in uses["vat"].note
    assert "data.known" in uses["note"].note


def test_an_explicit_window_keeps_longer_seasons_out():
    default, capped = (prepared(demand(), *x).dataset for x in ([], ["forecast.window=24"]))
    assert (default.task.plan.seasons, capped.task.plan.seasons) == ([24, 168], [24])
    # The anchor of the window's first row is the mean of a window too.
    assert capped.describe(past=capped.past).lookback().in_all < 2 * 24


def test_the_calendar_follows_the_time_zone_and_its_holidays():
    frame = demand().assign(time=lambda own: own["time"].dt.tz_localize("UTC"))
    options = [
        "data.timezone=Australia/Melbourne",
        "forecast.holidays=AU-VIC",
        "forecast.horizon=2",
    ]
    table = window_inputs(prepared(frame, *options)).set_index(frame["time"])
    # Australia Day began at 13:00 UTC on the 25th.
    assert table["holiday now"].idxmax() == pd.Timestamp("2021-01-25T13:00Z")
    assert table["holiday ahead"].idxmax() == pd.Timestamp("2021-01-25T11:00Z")
    assert table.loc["2021-01-25T13:00Z", "hour cosine"] == 1


def test_a_mistyped_feature_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean moving-average"):
        prepared(bars(), "forecast.extra_features=['moving_average']")


def test_a_users_column_is_not_replaced_by_a_feature_of_its_name():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["rsi", "hour", "label"])
    frame = frame.assign(step=range(400), other_price=bars(400, memory=0.5)["close"])
    labels = ["data.time=step", "data.target=label", "data.lookahead=2"]
    for named in ([], ["forecast.extra_features=['rsi']"]):
        inputs = window_inputs(prepared(frame, *labels, *named))
        assert list(inputs) == ["rsi", "hour", "other_price change"]
        assert np.corrcoef(inputs["rsi"], frame["rsi"])[0, 1] > 0.999
    with pytest.raises(UserError, match="A label is not an input"):
        prepared(frame, *labels, "forecast.features=['returns']")


def test_the_day_after_a_trading_friday_is_monday():
    table = window_inputs(prepared(bars(), "forecast.holidays=US")).set_index(bars()["time"])
    assert table["Monday ahead"].equals(table["Friday now"])
    assert table.loc["2020-05-22", "holiday ahead"] == 1


def test_a_season_that_the_data_cannot_show_is_refused():
    with pytest.raises(UserError, match="1,095 training rows"):
        prepared(bars(), "forecast.season=365")


def test_volatility_by_range_sees_wide_bars_that_close_quietly():
    frame = bars()
    frame.loc[570:, "high"] *= 1.04
    by_changes, by_range = (
        scale_of(prepared(frame, f"forecast.volatility={own}")) for own in ("changes", "range")
    )
    assert by_range[569] == pytest.approx(by_changes[569], rel=0.2)
    assert by_range[-1] > 2 * by_changes[-1]


@given(st.integers(1, 400), st.integers(0, 100))
def test_a_stride_avoids_the_seasons_and_leaves_enough_times(least, most):
    stride = stride_for(least=least, most=most, seasons=[7, 364])
    allowed = [n for n in range(1, max(most, 1) + 1) if n % 2 and n % 7 and n % 13]
    assert stride == min((n for n in allowed if n >= least), default=allowed[-1])


def jumping(factor, *, rows=slice(550, None), volume=1):
    frame = bars()
    frame.loc[rows, PRICES] *= factor
    frame.loc[rows.start, "volume"] *= volume
    return frame


@pytest.mark.parametrize("horizon", [1, 5])
@pytest.mark.parametrize("factor", [1 / 2, 2 / 3, 10])
def test_no_forecast_across_a_split_is_scored_and_prices_keep_their_units(factor, horizon):
    frame = jumping(factor)
    plain, split = (
        prepared(x, f"forecast.horizon={horizon}").holdout.outcomes for x in (bars(), frame)
    )

    def scored(outcomes):
        origin, step, _ = np.nonzero(outcomes.weights)
        return list(zip(outcomes.origins[origin], outcomes.origins[origin] + step + 1, strict=True))

    assert scored(split) == [(at, row) for at, row in scored(plain) if not at < 550 <= row]
    assert split.actual[split.weights > 0].tolist() == [frame.close[x] for _, x in scored(split)]


@pytest.mark.parametrize(
    "frame",
    [
        jumping(1 / 2, volume=30),
        jumping(0.58),
        jumping(1 / 2, rows=slice(550, 550)),
        jumping(1 / 2).assign(adj_close=lambda x: x.close),
    ],
    ids=["a rush to sell", "no round ratio", "a bad tick", "the adjusted close falls too"],
)
def test_a_crash_is_scored_and_is_known_only_with_the_row_after_it(frame):
    outcomes = prepared(frame).holdout.outcomes
    [at] = np.flatnonzero(outcomes.origins == 549)
    assert outcomes.weights[at].all()
    assert outcomes.known_at[at] == outcomes.origin_time[at + 2]

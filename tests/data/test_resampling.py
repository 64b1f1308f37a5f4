from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.audit import audit_table
from pastcast.trainer.data.reading import read_table
from tests.data.tables import bars, daily_bars, labels, values

DAYS = pd.date_range("2024-01-01", periods=120)


def read(frame, clock=None, **settings):
    return read_table(DataConfig(**settings), frame=frame, clock=clock)


def times_of(table, kind):
    return [finding.time for finding in table.findings if finding.kind == kind]


def orders(size=600, seed=0):
    random = np.random.default_rng(seed)
    days = DAYS[np.sort(random.integers(0, len(DAYS), size))]
    return pd.DataFrame(
        {
            "Row ID": range(size),
            "Order ID": np.arange(size) // 2 + 5000,
            "Ship Date": days + pd.to_timedelta(random.integers(0, 30, size), "D"),
            "Order Date": days,
            "Product": [f"P{n}" for n in random.integers(0, size // 4, size)],
            "Region": random.choice(["East", "West"], size),
            "Sales": random.integers(100, 9999, size) / 100,
        }
    )


def test_orders_are_refused_with_advice_that_gives_their_totals():
    with pytest.raises(UserError, match=r"data\.aggregate.*data\.step"):
        read(orders())
    table = read(orders(), aggregate="sum")
    totals = orders().groupby("Order Date").Sales.sum().reindex(DAYS, fill_value=0)
    assert (table.series_names, values(table)) == (["data"], list(totals.round(2)))
    weekly = read(orders(), aggregate="sum", step="1w")
    assert [finding.kind for finding in weekly.findings] == ["unfinished-period"]


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 40), st.integers(1, 3)), min_size=1)
)
def test_daily_sums_match_a_slow_loop(sales):
    frame = pd.DataFrame(
        [(shop, DAYS[day], n) for shop, day, n in sales], columns=["shop", "date", "y"]
    )
    totals = Counter()
    for shop, day, units in sales:
        totals[shop, day] += units
    end = max(day for _, day in totals)
    wanted = [
        totals[shop, day]
        for shop in sorted({shop for shop, _ in totals})
        for day in range(min(day for one, day in totals if one == shop), end + 1)
    ]
    assert values(read(frame, instrument="shop", target="y", step="1d", aggregate="sum")) == wanted


@pytest.mark.parametrize(
    ("rule", "wanted"), [("sum", [24, 24]), ("mean", [1] * 4), ("last", [1] * 4)]
)
def test_an_unfinished_period_is_named_and_left_out_of_a_sum(rule, wanted):
    hours = pd.date_range("2024-01-01 01:00", "2024-01-04 22:00", freq="h")
    table = read(pd.DataFrame({"time": hours, "y": 1}), step="1d", aggregate=rule)
    assert (values(table), times_of(table, "unfinished-period")) == (
        wanted,
        ["2024-01-01", "2024-01-04"],
    )


@pytest.mark.parametrize(
    ("times", "step", "rows"),
    [
        (pd.bdate_range("2024-01-01", "2024-03-29"), "1w", 13),
        (pd.bdate_range("2024-01-02", "2024-03-28"), "1w", 11),
        (pd.bdate_range("2023-01-02", "2024-03-29"), "1mo", 15),
        (pd.date_range("2023-01-02", "2024-03-30"), "1mo", 13),
        (pd.date_range("2020-02", "2023-11", freq="MS"), "3mo", 14),
        (pd.date_range("2020-01", "2023-12", freq="MS"), "1y", 4),
        (pd.date_range("2020-01", "2023-12", freq="ME"), "1mo", 47),
        (pd.date_range("2024-01-01 00:05", periods=100, freq="5min"), "15min", 32),
    ],
)
def test_a_period_is_whole_when_it_has_the_usual_rows(times, step, rows):
    assert len(read(pd.DataFrame({"time": times, "y": 1}), step=step, aggregate="sum").time) == rows


def test_a_day_is_a_local_one():
    hours = pd.date_range("2024-03-29", "2024-04-01 23:00", freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"time": hours.tz_convert("UTC"), "y": 1})
    table = read(frame, step="1d", aggregate="sum", timezone="Europe/Berlin")
    assert (labels(table)[0], values(table)) == ("2024-03-29", [24, 24, 23, 24])


def test_bars_keep_their_meaning():
    frame = daily_bars(50)
    table = read(frame, step="1w")
    rules = {"Open": "first", "High": "max", "Low": "min", "Close": "last", "Volume": "sum"}
    np.testing.assert_equal(
        table.columns.to_numpy(), frame.resample("W", on="Date").agg(rules).to_numpy()
    )
    minutes = pd.date_range("2024-01-01", periods=14 * 288, freq="5min")
    hourly = read(bars(minutes[minutes.hour.isin([9, 10, 11])]), step="1h", aggregate="sum")
    assert (hourly.clock.kind, len(hourly.time)) == ("sessions", 42)


def test_covariates_and_the_plan_come_to_the_same_step():
    frame = pd.DataFrame({"date": DAYS[:42], "y": 2.0, "price": 3.5, "event": "", "theirs": 3})
    frame.loc[[2, 36], "event"] = "fair"
    frame.loc[31:, "y"] = np.nan
    table = read(frame, step="1w", aggregate="sum", known=["price", "event"], rivals="theirs")
    assert table.columns[["y", "price", "event", "theirs"]].iloc[0].tolist() == [14, 3.5, 1, 21]
    assert list(map(table.clock.spell, table.ahead.time)) == ["2024-01-29", "2024-02-05"]
    assert table.ahead.columns[["price", "event"]].to_numpy().tolist() == [[3.5, 0], [3.5, 1]]


def test_an_empty_cell_is_no_zero_and_a_sum_that_lacks_one_is_named():
    frame = pd.DataFrame({"date": DAYS[[0, 0, 1, 3]], "y": [5, None, None, 7]})
    table = read(frame, aggregate="sum")
    assert (values(table), times_of(table, "partial-sum")) == ([5, 0, 7], ["2024-01-01"])


def till(rate=0.4):
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [["N", "S"], ["pot", "tea"], DAYS], names=["store", "item", "date"]
    )
    frame = pd.DataFrame({"units": random.poisson(rate, len(index))}, index).reset_index()
    frame.loc[frame.date == DAYS[0], "units"] = frame.loc[len(frame) - 1, "units"] = 1
    return frame


@pytest.mark.parametrize("rate", [0.15, 0.4, 2])
def test_a_till_that_omits_its_zeros_is_asked_about(rate):
    frame = till(rate)
    sold = frame[frame.units > 0]
    with pytest.raises(UserError, match=r"data\.absent"):
        read(sold)
    table = read(sold, absent="zero")
    assert (table.series_names, values(table)) == (
        ["N pot", "N tea", "S pot", "S tea"],
        list(frame.units),
    )
    assert len(read(sold, absent="last").time) == len(sold)
    assert values(read(sold, clock=table.clock, absent="zero")) == list(frame.units)


def test_a_slip_in_one_of_two_labels_makes_no_new_series():
    frame = till()
    frame.loc[5, "item"] = "POT"
    assert read(frame).series_names == ["N pot", "N tea", "S pot", "S tea"]


def test_gaps_among_zeros_or_large_counts_are_no_question():
    frame = till().iloc[::3].iloc[1:]
    assert len(read(frame).time) == len(frame)
    assert len(read(till(50)[1:120].sample(80, random_state=0)).time) == 80


@pytest.mark.parametrize(
    ("stretches", "step"),
    [
        ([("h", 100), ("min", 90)], "1h"),
        ([("h", 30), ("min", 900)], "1h"),
        ([("h", 9000), ("min", 60)], "1h"),
        ([("MS", 40), ("D", 400)], "1mo"),
        ([("W", 100), ("D", 30)], "1w"),
    ],
)
def test_mixed_steps_are_refused_with_a_step_that_works(stretches, step):
    times = pd.DatetimeIndex(["2020-01-01"])
    for spacing, rows in stretches:
        times = times.union(pd.date_range(times[-1], periods=rows, freq=spacing))
    frame = pd.DataFrame({"time": times, "y": 1.5})
    with pytest.raises(UserError, match=rf'data\.step.*"{step}".*data\.aggregate'):
        read(frame)
    with pytest.raises(UserError, match=r"data\.aggregate"):
        read(frame, step=step)
    assert set(values(read(frame, step=step, aggregate="mean"))) == {1.5}


def test_irregular_days_are_read_and_a_step_is_suggested():
    gaps = np.random.default_rng(0).choice([1, 2, 5, 6, 6, 12], 100).cumsum()
    table = read(pd.DataFrame({"date": DAYS[0] + pd.to_timedelta(gaps, "D"), "y": 1.5}))
    found = audit_table(table, periods=None, window=8)
    assert found.step == "1 day, around the clock"
    assert any('data.step to "1w"' in finding.message for finding in found.findings)


@pytest.mark.parametrize("step", ["0d", "1m", "daily", "1h30"])
def test_a_step_that_is_unclear_is_refused(step):
    with pytest.raises(ValueError, match="such as 15min"):
        DataConfig(step=step)


def test_a_step_too_fine_for_the_file_is_refused():
    with pytest.raises(UserError, match="no time of day"):
        read(orders(), step="1h", aggregate="sum")
    frame = pd.DataFrame({"time": DAYS + pd.Timedelta("1h"), "y": 1})
    with pytest.raises(UserError, match=r"longer data\.step"):
        read(frame, step="1s", aggregate="sum")

"""Paths, totals, service levels and chances."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pastcast import api
from pastcast.cli import app
from pastcast.errors import UserError
from pastcast.forecasting import paths
from pastcast.forecasting.decoding import NORMAL_QUANTILES, QUANTILE_NAMES, QUANTILES
from pastcast.forecasting.distribution import terms_of
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.dependence import Correlation
from pastcast.formats.run import Run
from tests.chain import UNTRAINED, chain

COLUMNS = ["model", "instrument", "target", "origin", "first", "last", "total", *QUANTILE_NAMES]


@pytest.fixture(scope="module")
def ahead():
    """From Friday 19 July to Thursday 15 August."""
    return api.forecast(chain(), horizon=28)


@pytest.mark.parametrize("period", [None, "1w", "1mo", "1y", 1, "5", 99])
@pytest.mark.parametrize("by", [[], ["item"], ["region", "item"]])
def test_totals_are_the_sums_of_the_expected_values(ahead, period, by):
    labels = chain(days=1).assign(instrument=lambda x: x["shop"] + " " + x["item"])
    steps = ahead.table.merge(labels[["instrument", "shop", "item", "region"]])
    steps["name"] = steps[by].agg(" ".join, axis=1) if by else "All"
    totals = ahead.totals(period=period, by=by, overall=not by)
    assert list(totals) == COLUMNS
    for row in totals.itertuples():
        own = steps[(steps["name"] == row.instrument) & steps["time"].between(row.first, row.last)]
        assert row.total == pytest.approx(own["expected"].sum())
        assert row.q05 < row.total < row.q95
    assert totals["total"].sum() == pytest.approx(steps["expected"].sum())


def test_periods_follow_the_calendar_and_partial_ones_are_named(ahead):
    weeks = ahead.totals(period="1w", overall=True)
    assert list(weeks["first"].dt.day) == [19, 22, 29, 5, 12]
    assert list(weeks["last"].dt.day) == [21, 28, 4, 11, 15]
    first, last = weeks.attrs["notes"]
    assert "2024-07-19 to 2024-07-21 is partial" in first and "2024-08-12 to 2024-08-15" in last
    assert not ahead.totals(period=7).attrs["notes"]
    assert "2024-08-08 to 2024-08-15" in ahead.totals(period=10).attrs["notes"][0]


def test_a_day_is_that_of_the_datas_own_clock():
    times = pd.date_range(end="2024-03-30 23:00", periods=400, freq="h", tz="Europe/Paris")
    frame = pd.DataFrame({"time": times, "load": np.random.default_rng(0).normal(9, 1, 400)})
    days = api.forecast(frame, horizon=47, settings=["data.timezone=Europe/Paris"]).totals(
        period="1d"
    )
    assert list((days["last"] - days["first"]) / pd.Timedelta("1h") + 1) == [23, 24]
    assert not days.attrs["notes"]


def test_a_series_that_lags_counts_at_its_own_times():
    frame = chain(shops=2, items=1).drop(columns=["item", "region"])[:-1]
    ahead = api.forecast(frame, horizon=4)
    totals = ahead.totals(period=1, overall=True)
    wanted = ahead.table.groupby("time")["expected"].sum()
    assert list(totals["first"]) == list(totals["last"]) == list(wanted.index)
    np.testing.assert_allclose(totals["total"], wanted)
    assert "1 of the 2 series end before" in totals.attrs["notes"][0]


def test_a_total_of_one_step_is_that_step(ahead):
    asked, names = {"quantiles": [0.01, 0.975], "above": 230}, [*QUANTILE_NAMES, "q01", "q975"]
    steps, totals = ahead.steps(**asked), ahead.totals(period=1, **asked)
    np.testing.assert_allclose(totals[names], steps[names])
    np.testing.assert_allclose(totals["chance_above"], steps["chance_above"], atol=1e-6)


@pytest.mark.parametrize("level", [1, 7, 50, 83, 98])
@pytest.mark.parametrize("of_totals", [False, True])
def test_the_chance_of_passing_a_quantile_is_what_its_level_leaves(ahead, level, of_totals):
    ask = (lambda **x: ahead.totals(overall=True, **x)) if of_totals else ahead.steps
    amount = ask(quantiles=[level / 100])[f"q{level:02}"][0]
    assert ask(above=amount)["chance_above"][0] == pytest.approx(1 - level / 100)


def test_paths_are_seeded_and_have_the_forecasts_margins(ahead):
    drawn = ahead.paths(1000)
    assert list(drawn) == ["path", "instrument", "target", "time", "value"]
    assert drawn.equals(ahead.paths(1000)) and not drawn.equals(ahead.paths(1000, seed=1))
    rows = drawn.merge(ahead.table, on=["instrument", "target", "time"])
    for name, level in zip(QUANTILE_NAMES, QUANTILES, strict=True):
        below = (rows["value"] <= rows[name]).groupby([rows["instrument"], rows["time"]]).mean()
        np.testing.assert_allclose(below, level, atol=0.002)


@pytest.mark.parametrize("shared, lasting", [(0, 0), (0.9, 1)])
def test_with_no_run_the_datas_own_errors_shape_the_paths_and_totals(shared, lasting):
    ahead = api.forecast(chain(days=400, shared=shared, lasting=lasting), horizon=14)
    values = ahead.paths(500)["value"].to_numpy().reshape(500, 8, 14)
    assert np.corrcoef(values[:, 0, 5], values[:, 1, 5])[0, 1] == pytest.approx(shared, abs=0.17)
    assert np.corrcoef(values[:, 0, 5], values[:, 0, 6])[0, 1] == pytest.approx(lasting, abs=0.25)
    over_steps = (np.arange(1, 15) ** 2).sum() if lasting else 14
    deviation = 5 * (over_steps * (8 + 56 * shared)) ** 0.5
    [total] = ahead.totals(overall=True).itertuples()
    assert 0.8 < (total.q95 - total.q05) / (3.29 * deviation) < 2


@pytest.mark.parametrize("series, between", [(1, 0.3), (5, 0.3), (200, 0.2), (200, 0)])
def test_sums_by_lanes_are_like_those_of_each_series_own_paths(series, between):
    random, correlation = (
        np.random.default_rng(0),
        Correlation(lasting=0.2, fading=0.5, between=between),
    )
    quantiles = random.lognormal(0, 1, (series, 1, 1, 1)) * np.exp(0.4 * NORMAL_QUANTILES)
    quantiles = quantiles.repeat(6, axis=1)
    terms = terms_of(Forecast(quantiles[..., 3], quantiles), floor=0, ceiling=np.inf)[:, :, 0]
    slow = paths.sample(terms, correlation, count=4000, random=random).sum(axis=(0, 1))
    zeros = np.zeros(series, int)
    [(_, sums)] = paths.Strands.of(terms, correlation, group=zeros, cohort=zeros).sums(
        np.zeros((1, 6), int)
    )
    wanted = np.quantile(slow, QUANTILES)
    np.testing.assert_allclose(np.quantile(sums, QUANTILES), wanted, atol=0.2 * slow.std())


def test_memory_does_not_grow_with_series_times_paths():
    series, quantiles = 20_000, np.broadcast_to(NORMAL_QUANTILES, (20_000, 2, 1, 7))
    terms = terms_of(Forecast(quantiles[..., 3], quantiles), floor=-np.inf, ceiling=np.inf)[:, :, 0]
    tracemalloc.start()
    for group in (np.zeros(series, int), np.arange(series)):
        strands = paths.Strands.of(terms, Correlation.prior(series), group=group, cohort=group * 0)
        assert sum(len(sums) for _, sums in strands.sums(np.zeros((1, 2), int))) == group.max() + 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < series * paths.PATHS * 8 * 0.7


def test_counts_never_go_under_zero():
    frame = chain().assign(sales=lambda x: np.random.default_rng(0).poisson(0.4, len(x)))
    ahead = api.forecast(frame, horizon=7)
    for table in (
        ahead.steps(quantiles=[0.01], above=-1),
        ahead.totals(period=2, quantiles=[0.01], above=-1),
    ):
        assert (table["q01"] >= 0).all() and (table["chance_above"] == 1).all()
    assert ahead.paths(200)["value"].min() == 0


@pytest.mark.parametrize(
    "question, message",
    [
        ({"period": "fortnight"}, "number of steps, or one of: 1d, 1w, 1mo"),
        ({"period": 0}, "number of steps"),
        ({"quantiles": [98]}, "0.98 for 98%"),
        ({"above": float("nan")}, "Give a number"),
        ({"by": "regoin"}, "Did you mean region"),
        ({"by": ["sales"]}, "one value for each series"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(ahead, question, message):
    with pytest.raises(UserError, match=message):
        ahead.totals(**question)


def test_the_command_asks_the_same_questions(ahead, tmp_path):
    chain().to_csv(tmp_path / "sales.csv", index=False)
    options = "--horizon 28 --period 1mo --by REGION --overall --quantile 0.98 --above 12000"
    result = CliRunner().invoke(app, ["forecast", str(tmp_path / "sales.csv"), *options.split()])
    got = pd.read_csv(io.StringIO(result.stdout))
    wanted = ahead.totals(period="1mo", by="region", overall=True, quantiles=[0.98], above=12000)
    assert list(got) == [*COLUMNS, "q98", "chance_above"]
    assert list(got["instrument"].unique()) == ["'=South", "North East", "All"]
    np.testing.assert_allclose(got.iloc[:, 6:], wanted.iloc[:, 6:])
    assert "only that part of its month" in result.stderr


def trained(frame, folder):
    settings = [*UNTRAINED, "forecast.horizon=7", "data.static=['region']"]
    settings += ["split.validation_start=2024-04-01", "split.test_start=2024-08-01"]
    return api.train(frame, out=folder, settings=settings)


@pytest.fixture(scope="module")
def wandering(tmp_path_factory):
    frame = chain(days=600, shared=0.5, lasting=0.9)
    return frame, trained(frame, tmp_path_factory.mktemp("wandering"))


def test_each_kind_of_total_holds_its_share_in_the_test_period(wandering):
    kinds = Run.open(wandering[1]).manifest.totals["sales"]
    assert {(x.level, x.column) for x in kinds} >= {
        ("series", None),
        ("group", "shop"),
        ("all", None),
    }
    assert {x.steps for x in kinds} == {1, 3, 7}
    for kind in kinds:
        assert 0.82 < kind.coverage < 0.97 and 0.7 < kind.mae / kind.baseline_mae < 1.3, kind


def test_a_baseline_has_totals_but_not_the_headlines_lean(wandering):
    frame, out = wandering
    [total] = api.predict(out, frame, model="no-change", overall=True).itertuples()
    assert total.total == pytest.approx(7 * frame["sales"][-8:].sum())
    own, other = (
        api.load(out, model=x).predictor.candidates.lineup for x in ("pretrained", "no-change")
    )
    leans = [np.any(x.dependence["sales"].corrections[-1].leans) for x in (own, other)]
    assert leans == [True, False]


def test_later_outcomes_never_change_a_total_but_do_widen_later_ones(wandering, tmp_path):
    frame, out = wandering
    is_later = frame["date"] > "2025-01-01"
    walk = np.random.default_rng(1).normal(0, 12, 600).cumsum().repeat(8)
    other = trained(frame.assign(sales=frame["sales"] + is_later * np.abs(walk)), tmp_path)
    one, same = (api.predict(x, frame[~is_later], by="region", period=3) for x in (out, other))
    pd.testing.assert_frame_equal(one, same)
    calm, wild = (Run.open(x).lineup.dependence["sales"].corrections[-1] for x in (out, other))
    assert wild.stretches[-1][-1] > calm.stretches[-1][-1]


def test_an_update_learns_from_new_totals_and_knows_a_new_series_groups(tmp_path):
    frame = chain(shops=5, days=300)
    out = trained(frame[(frame["date"] < "2024-10-01") & (frame["shop"] != "shop 4")], tmp_path)
    api.export(out)
    api.update(out, frame)
    run = Run.open(out)
    before, after = (x.dependence["sales"].corrections for x in (run.lineup, run.live.state.lineup))
    assert after[:-1] == before and after[-1].stretches != before[-1].stretches
    assert run.live.state.labels["region"]["shop 4 green tea 1"] == "=South"


def test_a_bias_that_many_series_share_moves_the_band_of_their_sum():
    """Each series' noise hides the trend from the network, and their sum shows it."""
    frame = chain(shops=30, items=5, days=150)
    day = (frame["date"] - frame["date"].min()).dt.days
    ahead = api.forecast(frame.assign(sales=frame["sales"] + 0.08 * day), horizon=4)
    [total] = ahead.totals(overall=True).itertuples()
    true = sum(200 + 10 * number + 0.08 * day for number in range(150) for day in range(150, 154))
    assert total.q05 < true < total.q95
    assert abs(total.q50 - true) < 0.7 * abs(total.total - true)

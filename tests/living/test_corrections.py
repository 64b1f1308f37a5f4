"""A later line corrects an earlier one, and a file that does not belong writes nothing."""

import time
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.formats import record
from pastcast.formats.live import Live
from pastcast.formats.record import Record
from tests.living.conftest import DAYS, FIRST_DAY, UNTRAINED, contents, file_of, set_day
from tests.series import bars, counts, demand, saved

QUICK = [*UNTRAINED, "forecast.horizon=3", "forecast.baselines=[]", "train.refit=never"]


@pytest.fixture(autouse=True)
def no_site(monkeypatch):
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)


def actuals(out):
    return Record(out).counted["actual"].dropna().tolist()


def since(frame, day):
    return frame["time"] >= FIRST_DAY + pd.Timedelta(days=day)


def scaled(frame, factor, *, day=0):
    return frame.assign(orders=frame["orders"].mask(since(frame, day), frame["orders"] * factor))


def test_a_revised_value_corrects_its_outcomes(out, bring):
    bring(DAYS + 1), bring(DAYS + 2)
    before, frame = contents(out / "record"), file_of(DAYS + 2)
    frame.loc[DAYS + 1, "orders"] = 77
    summary = bring(DAYS + 2, frame)
    assert (summary["scored"], summary["corrected"], actuals(out).count(77)) == (6, 2, 2)
    assert before.items() < contents(out / "record").items()
    assert bring(DAYS + 2)["corrected"] == 0 and 77 not in actuals(out)


def test_a_few_old_rows_correct_outcomes_only_on_request(out, bring):
    bring(DAYS + 115)
    row = file_of(DAYS + 1)[DAYS : DAYS + 1].assign(orders=77)
    with pytest.raises(UserError, match=r"older.*--revise"):
        bring(DAYS + 115, row)
    assert bring(DAYS + 115, row, revise=True)["corrected"] == actuals(out).count(77) == 1


def test_a_rescaled_history_is_scored_in_the_units_of_each_forecast(out, bring):
    bring(DAYS + 1)
    bring(DAYS + 2, scaled(file_of(DAYS + 2), 100))
    summary = bring(DAYS + 4, scaled(file_of(DAYS + 4, since=DAYS + 2), 100))
    rows = Record(out).counted.dropna(subset="actual")
    truth = file_of(DAYS + 4).astype({"time": str}).set_index(["shop", "time"])["orders"]
    factors = rows["actual"] / truth[list(zip(rows["instrument"], rows["time"], strict=True))].array
    assert list(factors.round(9)) == [1] * 12 + [100] * 4
    assert summary["corrected"] == 0 and "rescales" in summary["notes"][0]["message"]


@pytest.mark.parametrize("first", [0, 230])
def test_a_split_keeps_the_prices_of_earlier_forecasts(tmp_path, first):
    frame = bars(265)
    prices = ["open", "high", "low", "close"]
    frame[prices] = frame[prices].round(2)
    api.train(frame[:260], out=tmp_path, settings=QUICK)
    api.update(tmp_path, frame[:261])
    api.update(tmp_path, frame.assign(**(frame[prices] / 3).round(2))[first:])
    expected = frame["close"][[260, 261, 262, 261, 262, 263]]
    np.testing.assert_allclose(actuals(tmp_path), expected, atol=0.02)
    assert api.report(tmp_path)["record"]["corrected"] == 0
    assert Live(tmp_path / "live").history().columns["close"][0] < frame["close"].min() / 2


def test_an_unadjusted_split_gives_no_outcome_to_a_forecast_across_it(tmp_path):
    frame = bars(700)
    frame.loc[262:, ["open", "high", "low", "close"]] /= 2
    api.train(frame[:260], out=tmp_path, settings=QUICK)
    api.update(tmp_path, frame[260:264])
    assert actuals(tmp_path) == list(frame["close"][260:262])
    api.update(tmp_path, frame[264:690]), api.update(tmp_path, frame)
    assert actuals(tmp_path) == list(frame["close"][[260, 261, 264, 265, 266, 690, 691, 692]])


def test_a_record_with_no_scales_is_mended_across_a_split(tmp_path):
    frame = bars(270)
    split = frame.assign(**frame[["open", "high", "low", "close"]] / 2)
    api.train(frame[:260], out=tmp_path, settings=QUICK)
    api.update(tmp_path, frame[:261]), api.update(tmp_path, split[:263])
    # As the last release left it: no scale anywhere, and outcomes as they came.
    for path in tmp_path.glob("record/forecasts/*"):
        pd.read_csv(path).drop(columns="scale").to_csv(path, index=False)
    lines = pd.read_csv(path := max(tmp_path.glob("record/outcomes/*")))
    lines.assign(actual=lines["actual"] / 2).to_csv(path, index=False)
    live = Live(tmp_path / "live")
    intake = live.state.intake.model_copy(update={"scales": {}})
    live.write_state(live.state.model_copy(update={"intake": intake}))
    api.update(tmp_path, split[:266])
    expected = [*frame["close"][[260, 261, 262, 261, 262, 263]], *split["close"][263:266]]
    np.testing.assert_allclose(actuals(tmp_path), expected)


def test_sessions_that_no_file_has_reached_wait(tmp_path):
    frame = bars(265)
    api.train(frame[:260], out=tmp_path, settings=QUICK)
    api.update(tmp_path, frame[262:])
    assert actuals(tmp_path) == [frame["close"][262]]
    api.update(tmp_path, frame[260:262])
    assert actuals(tmp_path) == list(frame["close"][260:263])


def another_client(frame):
    return frame.assign(orders=frame["orders"] + np.random.default_rng(5).normal(0, 12, len(frame)))


NEW = file_of(DAYS + 3, since=DAYS)
STRAY = NEW[:1].assign(time=FIRST_DAY + pd.Timedelta(days=DAYS + 90))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (scaled(NEW, 100), "another unit"),
        (scaled(NEW, 0.001), "another unit"),
        (scaled(file_of(DAYS + 3), 100, day=DAYS), "another unit"),
        (NEW.assign(orders=NEW["orders"] * (1 + 99 * (NEW["shop"] == "north"))), "for north.*unit"),
        (another_client(file_of(DAYS + 3)), "unrelated"),
        (file_of(DAYS + 3).assign(orders=lambda x: x["orders"] + 1000), "unrelated"),
        (file_of(DAYS + 3).replace("north", "uptown"), "north as uptown"),
        (NEW.replace("north", "North"), "north as North"),
        (pd.concat([NEW, STRAY]), "far past"),
    ],
)
def test_a_file_that_does_not_belong_needs_revise(out, bring, frame, cause):
    before = contents(out)
    with pytest.raises(UserError, match=f"{cause}.*--revise"):
        bring(DAYS + 3, frame)
    assert contents(out) == before
    if cause != "far past":  # whose plan falls short
        assert bring(DAYS + 3, frame, revise=True)["scored"] == 6


@pytest.mark.parametrize("left", [0, 0.01, 0.1, 5])
def test_a_real_collapse_or_surge_is_accepted(bring, left):
    assert bring(DAYS + 3, scaled(NEW, left).round({"orders": 0}))["scored"] == 6


def test_todays_and_tomorrows_rows_are_taken_and_their_outcomes_wait(out, bring):
    assert bring(DAYS + 1, NEW)["scored"] == 2
    assert set(Live(out / "live").table("steps")["origin"]) == {f"{NEW['time'].iloc[2]:%F}"}
    assert bring(DAYS + 4, NEW)["scored"] == 2
    assert bring(DAYS + 4, file_of(DAYS + 4, since=DAYS + 3))["scored"] == 8


def test_of_several_forecasts_from_one_origin_the_last_live_one_counts(out, bring):
    def with_offer(offer):
        frame = file_of(DAYS)
        return frame.assign(offer=frame["offer"].mask(frame["orders"].isna(), offer))

    def published():
        return Live(out / "live").table("steps")["forecast"].to_numpy()

    bring(DAYS, with_offer(1))
    live = published()
    assert list(Record(out).counted["forecast"]) == list(live)
    bring(DAYS + 1, with_offer(0))
    assert list(Record(out).forecasts["forecast"][-6:]) == list(published()) != list(live)
    counted = Record(out).counted.sort_values(["instrument", "step"])
    assert list(counted["forecast"]) == list(np.where(counted["step"] == 1, live, published()))
    bring(DAYS + 3), bring(DAYS + 3, refit=True)
    summary = bring(DAYS + 6)
    assert (summary["issued"], summary["scored"], summary["live"]["count"]) == (18, 12, 12)


def test_a_file_with_nothing_new_changes_nothing(out, bring):
    bring(DAYS + 2)
    before = contents(out)
    bring(DAYS + 3, file_of(DAYS + 2, since=DAYS - 90))
    assert contents(out) == before


@pytest.mark.parametrize(("zone", "hours_east"), [("Asia/Tokyo", 9), ("America/Los_Angeles", -8)])
def test_times_with_no_zone_are_those_of_the_builds_computer(tmp_path, zone, hours_east):
    frame = demand(24 * 20 + 1)

    def at(patch, zone, row):
        """Half past that row's hour."""
        wall = frame["time"].iloc[-1] + pd.Timedelta(hours=row + 1.5 - hours_east)
        patch.setattr(record, "now", lambda: datetime.combine(wall.date(), wall.time(), UTC))
        patch.setenv("TZ", zone)
        time.tzset()

    try:
        with pytest.MonkeyPatch.context() as patch:
            at(patch, zone, 0)
            api.train(frame[:-1], out=tmp_path, settings=QUICK)
            at(patch, "UTC", 1)
            api.update(tmp_path, frame[-1:])
    finally:
        time.tzset()
    assert list(Record(tmp_path).forecasts["backfilled"]) == [True, False, False] * 2
    ahead = api.load(tmp_path).forecast(saved(frame, tmp_path / "newer")).table
    assert list(ahead["origin"]) == [frame["time"].iloc[-1]] * 3


def test_a_build_keeps_the_record_only_for_the_same_data(tmp_path, monkeypatch, capsys):
    set_day(monkeypatch, 999)
    out, time = tmp_path / "out", pd.date_range("2021-01-04", periods=700)
    season = 200 + 50 * np.sin(np.arange(700) * 2 * np.pi / 7)
    first, second = (
        pd.DataFrame({"time": time, "sales": season + np.random.default_rng(n).normal(0, 3, 700)})
        for n in (0, 1)
    )

    def keeps(frame, *settings, name="sales.csv"):
        before = contents(out / "record")
        window = "forecast.window=8"
        api.train(saved(frame, tmp_path, name), out=out, settings=[*QUICK, window, *settings])
        return before.items() <= contents(out / "record").items()

    keeps(first[:690])
    assert keeps(first.assign(sales=first["sales"] * 2), name="newer.csv")
    np.testing.assert_allclose(actuals(out), first["sales"][690:693])
    assert keeps(first, "data.step=1w", "data.aggregate=mean") and keeps(first)
    assert keeps(first[:150])
    assert keeps(first.assign(sales=first["sales"].round()))
    (out / "live" / "history.npz").unlink()
    assert keeps(first.assign(sales=first["sales"].round()))
    whole = contents(out / "record")
    assert not keeps(second) and "set-aside-1" in capsys.readouterr().err
    assert contents(out / "record-set-aside-1") == whole
    assert len(Record(out).forecasts) == 3 and Record(out).outcomes.empty


@pytest.mark.parametrize(("names", "is_kept"), [("a", True), ("abcd", True), ("acd", False)])
def test_one_series_in_common_does_not_make_the_same_data(tmp_path, names, is_kept):
    def shops(names):
        return pd.concat(counts(120, seed=ord(x)).assign(shop=x) for x in names)

    for frame in (shops("ab"), shops(names)):
        api.train(frame, out=tmp_path, settings=[*QUICK, "data.instrument=shop"])
    assert ("b" in set(Record(tmp_path).forecasts["instrument"])) == is_kept

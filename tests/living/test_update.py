import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.formats.live import Live
from pastcast.formats.record import Record
from tests.living.conftest import (
    DAYS,
    FIRST_DAY,
    SETTINGS,
    UNTRAINED,
    contents,
    file_of,
    set_day,
    shops,
)
from tests.series import bars, tiny


def ahead(out):
    return Live(out / "live").table("steps")


def tally(record):
    return record["issued"], record["scored"], record["backfilled"]


def test_a_build_issues_what_predict_gives_from_weights_that_know_the_newest_rows(out):
    predicted, issued = api.predict(out, file_of(DAYS)), Record(out).forecasts
    pd.testing.assert_frame_equal(ahead(out), predicted, rtol=1e-6)
    np.testing.assert_array_equal(issued["q95"], ahead(out)["q95"])
    assert list(issued["instrument"]) == list(predicted["instrument"])
    assert tally(api.report(out)["record"]) == (6, 0, 0)
    assert "'=south" in next((out / "record/forecasts").iterdir()).read_text()
    shutil.rmtree(out / "live"), shutil.rmtree(out / "run/ahead")
    assert (api.predict(out, file_of(DAYS))["forecast"] != predicted["forecast"]).all()


def test_updates_score_what_has_arrived_and_only_ever_add_to_the_record(out, bring):
    report, run, seen = api.report(out), contents(out / "run"), contents(out / "record")
    for day, expected in ((1, (12, 2, 0)), (2, (18, 6, 0)), (9, (24, 18, 0))):
        assert tally(record := bring(DAYS + day)) == expected
        assert seen.items() < contents(out / "record").items()
        seen = contents(out / "record")
    scored = Record(out).forecasts.merge(
        shops().astype({"time": str}), left_on=["instrument", "time"], right_on=["shop", "time"]
    )[:18]
    assert record["live"]["mae"] == pytest.approx(
        (scored["forecast"] - scored["orders"]).abs().mean()
    )
    assert record["live"]["coverage"] == pytest.approx(
        scored["orders"].between(scored["q05"], scored["q95"]).mean()
    )
    assert record["backfill"] is None and record["notes"] == []
    assert contents(out / "run") == run and api.report(out)["models"] == report["models"]


def test_new_rows_alone_do_what_the_whole_file_does(out, bring, shops_run):
    for day in (20, 40):
        bring(DAYS + day, file_of(DAYS + day, since=DAYS + day - 20))
    from_new_rows = ahead(out)
    pd.testing.assert_frame_equal(api.predict(out, file_of(DAYS + 40)), from_new_rows, rtol=1e-6)
    later = (api.predict(out, file_of(DAYS + 41, since=since)) for since in (0, DAYS + 40))
    pd.testing.assert_frame_equal(*later, rtol=1e-6)
    shutil.rmtree(out), shutil.copytree(shops_run, out)
    for day in (20, 40):
        assert bring(DAYS + day)["notes"] == []
    pd.testing.assert_frame_equal(ahead(out), from_new_rows, rtol=1e-6)


@pytest.mark.parametrize(("since", "refit"), [(0, True), (DAYS, False), (DAYS, True)])
def test_running_it_twice_changes_nothing(out, bring, since, refit):
    frame = file_of(DAYS + 5, since=since)
    record = bring(DAYS + 5, frame, refit=refit)
    assert [note["kind"] for note in record["notes"]] == ["model"] * refit
    once = contents(out)
    bring(DAYS + 6, frame, refit=refit)
    assert contents(out) == once


def test_the_bands_hold_again_after_the_series_gets_harder(out, bring):
    noise = np.random.default_rng(0).normal(0, 60, 2 * (DAYS + 120)).reshape(2, -1)

    def wild(day):
        frame = file_of(day)
        age = (frame["time"] - FIRST_DAY).dt.days
        more = np.abs(noise[1 * (frame["shop"] == "north"), age]) * (age >= DAYS)
        return frame.assign(orders=frame["orders"] + more)

    def coverage():
        model, days = api.load(out), range(DAYS + 70, DAYS + 118, 3)
        rows = pd.concat(model.forecast(wild(day)).table for day in days).merge(
            wild(DAYS + 120), left_on=["instrument", "time"], right_on=["shop", "time"]
        )
        return rows["orders"].between(rows["q05"], rows["q95"]).mean()

    before = coverage()
    bring(DAYS + 70, wild(DAYS + 70))
    # A band that holds 90% holds under 80% of these 96 outcomes about once in 500 times.
    assert before < 0.8 <= coverage()


@pytest.mark.parametrize("baseline", ["ridge", "boosted-trees"])
def test_a_refit_on_new_rows_alone_teaches_the_baseline(tmp_path, monkeypatch, baseline):
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)
    rng = np.random.default_rng(0)
    offer = rng.random(503) < 0.3
    # An offer adds 20 at first, and 60 in the new rows.
    lift = np.where(np.arange(503) < 400, 20, 60) * offer
    sales = pd.Series(100 + lift + rng.normal(0, 2, 503))
    frame = pd.DataFrame({"time": pd.date_range("2020-01-01", periods=503), "offer": 1 * offer})
    settings = [*UNTRAINED, "data.target=y", "data.known=offer", "forecast.horizon=3"]
    settings += [f"forecast.baselines=['{baseline}']", "forecast.window=8"]
    api.train(frame.assign(y=sales[:400])[:403], out=tmp_path, settings=settings)
    # The pretrained network would keep all of so short a history.
    live = Live(tmp_path / "live")
    live.write_history(replace(live.history(), began=live.history().began - 1))
    new = frame.assign(y=sales[:500], offer=frame["offer"].mask(frame.index >= 500, 1))[400:]
    for refit in (False, True):
        api.update(tmp_path, new, refit=refit)
    issued = Record(tmp_path).forecasts
    assert set(issued["baseline"]) == {baseline}
    before, after = issued["baseline_forecast"][-6:].to_numpy().reshape(2, 3).mean(axis=1)
    # The new rows say 40 more, and they are a fifth of all.
    assert before < after < before + 40 / 5


def test_a_late_forecast_is_backfilled_and_scored_apart(out, bring):
    assert tally(bring(DAYS + 7, file_of(DAYS + 5))) == (12, 6, 4)
    record = bring(DAYS + 9)
    assert (record["live"]["count"], record["backfill"]["count"]) == (8, 4)


def test_new_ended_and_late_series(out, bring):
    frame = file_of(DAYS + 20)
    north, south = (frame[frame["shop"] == name] for name in ("north", "=south"))
    bring(DAYS + 20, pd.concat([north, north.assign(shop="east"), north[-6:].assign(shop="west")]))
    skipped = Live(out / "live").state.skipped
    assert set(ahead(out)["instrument"]) == {"north", "east"}
    assert "ended" in skipped["=south"] and "has 3" in skipped["west"]
    record = bring(DAYS + 20, south[DAYS:])
    assert set(ahead(out)["instrument"]) == {"north", "east", "=south"}
    assert tally(record) == (15, 6, 0) and record["notes"] == []


@pytest.mark.parametrize("row", [5, DAYS])
def test_a_revision_is_reported_once_and_rewrites_nothing(out, bring, row):
    bring(DAYS + 2)
    before = contents(out / "record")
    for day in (3, 4):
        frame = file_of(DAYS + day)
        frame.loc[row, "orders"] = 12345
        (note,) = bring(DAYS + day, frame)["notes"]
    assert (
        note["kind"] == "revision" and "north" in note["message"] and "south" not in note["message"]
    )
    assert before.items() < contents(out / "record").items()
    assert (12345 in Record(out).counted["actual"].array) == (row == DAYS)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (file_of(DAYS - 5), "older than the forecast"),
        (file_of(DAYS + 5, since=DAYS).replace({"north": "A", "=south": "B"}), "shares no series"),
        (file_of(DAYS + 5).dropna(), "offer is known ahead"),
    ],
)
def test_a_file_of_no_use_is_refused_and_changes_nothing(out, bring, frame, message):
    before = contents(out)
    with pytest.raises(UserError, match=message):
        bring(DAYS + 5, frame)
    assert contents(out) == before


def test_a_crash_at_any_point_loses_no_entry(out, bring, shops_run, monkeypatch):
    frame = file_of(DAYS + 2, since=DAYS - 2)
    frame.loc[DAYS - 1, "orders"] += 1
    bring(DAYS + 2, frame)
    whole, crashes = contents(out / "record"), 0
    for point in range(20):
        shutil.rmtree(out), shutil.copytree(shops_run, out)
        left = iter(range(point))

        def fail_in_turn(move, left=left):
            def moved(source, target):
                if next(left, None) is None:
                    raise KeyboardInterrupt  # and so does every attempt to tidy up
                return move(source, target)

            return moved

        with monkeypatch.context() as patch:
            for name in ("rename", "replace"):
                patch.setattr(Path, name, fail_in_turn(getattr(Path, name)))
            try:
                bring(DAYS + 2, frame)
                break
            except KeyboardInterrupt:
                crashes += 1
        assert contents(out / "record").items() <= whole.items()
        bring(DAYS + 2, frame)
        assert contents(out / "record") == whole
    assert crashes >= 5


def test_a_new_build_keeps_the_record_and_marks_the_change_of_model(out, monkeypatch):
    before = contents(out / "record")
    set_day(monkeypatch, DAYS + 2)
    api.train(file_of(DAYS + 2), out=out, settings=[*SETTINGS, "train.refit=never"])
    record = api.report(out)["record"]
    assert before.items() < contents(out / "record").items()
    assert tally(record) == (12, 4, 0) and "changed from mlp" in record["notes"][0]["message"]


def test_a_damaged_entry_is_named_before_anything_changes(out, bring):
    entry = next((out / "record/forecasts").iterdir())
    entry.write_bytes(entry.read_bytes()[:-9])
    with pytest.raises(UserError, match=f"{entry.name} is damaged.*cannot be made again"):
        bring(DAYS + 1)


def test_sessions_are_matched_by_step_and_rows_after_the_test_wait_for_an_update(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)
    frame = bars(260).drop(index=251)  # a closure that nobody foresaw
    end = f"split.test_end={frame['time'][250]:%F}"
    api.train(
        frame,
        out=tmp_path,
        settings=[
            *tiny("mlp"),
            end,
            "forecast.horizon=3",
            "forecast.baselines=[]",
            "train.refit=never",
        ],
    )
    assert tally(api.report(tmp_path)["record"]) == (3, 0, 3)
    assert frame["close"][250] not in Live(tmp_path / "live").history().columns["close"]
    api.update(tmp_path, frame)
    outcomes = Record(tmp_path).outcomes
    assert list(outcomes["actual"]) == list(frame["close"][[250, 252, 253]])
    assert list(outcomes["time"]) == list(frame["time"][[250, 252, 253]].astype(str))


def test_a_tills_new_rows_count_the_sales_that_they_omit_as_zero(tmp_path, monkeypatch):
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)
    days = pd.date_range("2024-01-01", periods=207)
    slow = np.flatnonzero(np.random.default_rng(0).random(200) < 0.6)
    sold = pd.concat(
        pd.DataFrame({"day": days, "item": name, "units": np.arange(207) % 3 + 1})[kept]
        for name, kept in {
            "tea": np.r_[:207],
            "jam": np.r_[slow, 205],
            "ink": slow,
        }.items()
        for kept in [np.isin(np.arange(207), np.arange(207)[kept])]
    )
    settings = [
        *tiny("mlp"),
        "data.absent=zero",
        "forecast.horizon=7",
        "forecast.baselines=[]",
        "train.refit=never",
    ]
    api.train(sold[sold["day"] < days[200]], out=tmp_path, settings=settings)
    api.update(tmp_path, sold[sold["day"] >= days[200]])
    units = Record(tmp_path).outcomes.groupby("instrument")["actual"].agg(list)
    assert (units["jam"], units["ink"]) == ([0, 0, 0, 0, 0, 2, 0], [0] * 7)
    pd.testing.assert_frame_equal(ahead(tmp_path), api.predict(tmp_path, sold), rtol=1e-6)

"""`pastcast forecast`, `api.forecast` and `api.cross_validate`."""

import gc
import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pastcast import api
from pastcast.errors import UserError
from tests.shops import WEEK, shops

KNOWN = {"data.known": ["promo"]}


def beside(table, frame):
    return table.merge(frame, left_on=["instrument", "time"], right_on=["unique_id", "ds"])


def test_it_carries_each_series_on_and_prints_and_writes_nothing(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = api.forecast(shops(), horizon=14).table
    truth = beside(table, shops(days=154))
    assert len(truth) == len(table) == 42
    assert np.abs(truth.forecast / truth.y - 1).mean() < 0.03
    assert (table.q05 < table.forecast).all() and (table.forecast < table.q95).all()
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())


def test_the_horizon_is_by_default_the_plan_or_a_season():
    assert api.forecast(shops()).table.step.max() == 7
    assert api.forecast(shops(lift=0.5, planned=10), settings=KNOWN).table.step.max() == 10


def test_a_known_column_moves_its_own_days_and_needs_a_plan():
    frame = shops(lift=0.5, planned=14)
    rows = beside(api.forecast(frame, settings=KNOWN).table, frame)
    level = (
        rows.forecast / WEEK[rows.time.dt.day_of_week] / (rows.unique_id.str[-1].astype(int) + 1)
    )
    assert rows.promo.any()
    assert list(level) == pytest.approx(list(100 + 50 * rows.promo), rel=0.06)
    with pytest.raises(UserError, match="promo is known ahead, and shop 0 has no value"):
        api.forecast(frame, horizon=15, settings=KNOWN)


@pytest.mark.parametrize("freq", ["h", "D", "MS"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_times_come_back_as_they_were_given(freq, zone):
    whole = shops(1, 62, freq=freq)
    whole["ds"] = whole.ds.dt.tz_localize(zone)
    table = api.forecast(whole[:60], horizon=2).table
    assert list(table.time) == list(whole.ds[60:]) and set(table.origin) == {whole.ds[59]}
    assert table.time.dt.tz == whole.ds.dt.tz


@pytest.mark.parametrize("offset", ["", "+00:00"])
def test_text_times_get_a_zone_only_if_they_had_one(offset):
    whole = shops(1, 62, freq="h")
    whole["ds"] = whole.ds.astype(str) + offset
    table = api.forecast(whole[:60], horizon=2).table
    assert list(table.time.astype(str)) == list(whole.ds[60:])


def test_each_series_goes_on_from_its_own_end_and_one_too_short_is_named():
    lengths = {"long": 90, "short": 30, "new": 2}
    frame = pd.concat(
        pd.DataFrame({"unique_id": name, "ds": np.arange(1, n + 1), "y": 5.0 + np.arange(n)})
        for name, n in lengths.items()
    )
    ahead = api.forecast(frame, horizon=1)
    assert dict(zip(ahead.table.instrument, ahead.table.time, strict=True)) == {
        "long": 91,
        "short": 31,
    }
    assert "needs the last 4 rows, and new has 2" in ahead.skipped["new"]


def test_the_plot_shows_history_forecast_and_bands(tmp_path):
    frame = shops(10).replace("shop 0", "$shop_0$")
    ahead = api.forecast(frame, horizon=7)
    figure = ahead.plot(tmp_path / "plot.svg")
    assert len(figure.axes) == 8 and "first 8 of 10" in figure.get_supxlabel()
    [axes] = ahead.plot(series=["shop 9"]).axes
    history, forecast = (list(line.get_ydata()) for line in axes.lines)
    assert history == list(frame.y[-60:]) and forecast[1:] == list(ahead.table.forecast[-7:])
    assert len(axes.collections) == 2 and "$shop_0$" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(UserError, match=r"End it in \.png"):
        ahead.plot(tmp_path / "plot.docx")


def test_folds_repeat_the_forecast_from_each_earlier_end():
    frame = shops()
    rows = api.cross_validate(frame, horizon=7, folds=3)
    assert len(rows) == 3 * 3 * 7 and rows.time.max() == frame.ds.max()
    assert (beside(rows, frame).y == rows.actual).all()
    for origin, fold in rows.groupby("origin"):
        ahead = api.forecast(frame[frame.ds <= origin], horizon=7).table
        np.testing.assert_allclose(fold[["forecast", "q95"]], ahead[["forecast", "q95"]], rtol=1e-5)
    with pytest.raises(UserError, match="30 folds of 7 steps do not fit in 140 rows"):
        api.cross_validate(frame, horizon=7, folds=30)


def test_folds_stop_at_the_end_that_is_set():
    frame = shops()
    end = frame.ds.max() - pd.Timedelta(days=20)
    rows = api.cross_validate(frame, horizon=7, settings=[f"split.test_end={end:%Y-%m-%d}"])
    pd.testing.assert_frame_equal(rows, api.cross_validate(frame[frame.ds < end], horizon=7))


@settings(max_examples=3)
@given(day=st.integers(118, 132))
def test_no_later_value_changes_a_fold(day):
    frame = shops(lift=0.5)
    cut = frame.ds[day]
    changed = frame.assign(y=frame.y.where(frame.ds <= cut, frame.y * (3 - 2 * frame.promo)))
    one, two = (api.cross_validate(x, horizon=7, settings=KNOWN) for x in (frame, changed))
    early = one.origin <= cut
    assert early.any() and (one.forecast[early] == two.forecast[early]).all()


def test_a_pipe_gets_csv_and_a_terminal_a_table(tmp_path):
    shops(1).to_csv(tmp_path / "sales.csv", index=False)
    command = [sys.executable, "-m", "pastcast", "forecast", "sales.csv", "--horizon=2"]
    piped = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    rows = pd.read_csv(StringIO(piped.stdout))
    assert list(rows.time) == ["2024-05-20", "2024-05-21"]
    assert list(rows) == list(api.forecast(shops(1)).table)
    screen, terminal = os.openpty()
    subprocess.run([*command, "--plot=sales.png"], cwd=tmp_path, stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    assert "2024-05-21" in shown and "95%" in shown and "pretrained," not in shown
    assert (tmp_path / "sales.png").read_bytes().startswith(b"\x89PNG")


def test_a_forecast_frees_its_features_with_no_garbage_collection():
    """Commands seldom collect, and many series would fill the memory with their parts."""
    ahead = api.forecast(shops(days=2000)).parts[0].ahead
    [(_, forecaster, rows)], history = ahead.origins, ahead.history
    forecaster.forecast(replace(history), rows)
    gc.disable()
    tracemalloc.start()
    try:
        forecaster.forecast(replace(history), rows)
        kept, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < most / 20

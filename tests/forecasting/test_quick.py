"""`pastcast forecast`, `api.forecast`, `api.cross_validate` and `api.load`."""

import os
import subprocess
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pastcast import api
from pastcast.errors import UserError

WEEK = np.array([1.0, 0.9, 1.0, 1.1, 1.3, 1.8, 0.6])
KNOWN = {"data.known": ["promo"]}


def shops(count=3, days=140, *, start="2024-01-01", freq="D", lift=0.0, planned=0):
    """In Nixtla's layout. Shop n sells 100 (n + 1) times the weekday's share."""
    random, frames = np.random.default_rng(0), []
    for number in range(count):
        promo = (random.random(days + planned) < 0.15) * 1.0
        mean = 100 * (number + 1) * np.resize(WEEK, len(promo)) * (1 + lift * promo)
        y = np.where(np.arange(len(promo)) < days, mean * random.normal(1, 0.02, len(mean)), np.nan)
        ds = pd.date_range(start, periods=len(promo), freq=freq)
        frame = pd.DataFrame({"unique_id": f"shop {number}", "ds": ds, "y": y})
        frames.append(frame.assign(promo=promo) if lift else frame)
    return pd.concat(frames, ignore_index=True)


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


@settings(max_examples=3)
@given(day=st.integers(118, 132))
def test_no_later_value_changes_a_fold(day):
    frame = shops(lift=0.5)
    cut = frame.ds[day]
    changed = frame.assign(y=frame.y.where(frame.ds <= cut, frame.y * (3 - 2 * frame.promo)))
    one, two = (api.cross_validate(x, horizon=7, settings=KNOWN) for x in (frame, changed))
    early = one.origin <= cut
    assert early.any() and (one.forecast[early] == two.forecast[early]).all()


def test_a_small_build_and_all_that_follows_it_never_start_keras(tmp_path):
    shops(2, 100).to_csv(tmp_path / "old.csv", index=False)
    folds = api.cross_validate(shops(2, 100), horizon=3, folds=13, step=1)
    folds.to_parquet(tmp_path / "folds.parquet")
    shops(2, 103).to_csv(tmp_path / "new.csv", index=False)
    script = """
import sys
from pastcast import api
api.forecast("old.csv").plot("plot.png")
out = api.build("old.csv", settings=["forecast.horizon=3", "rivals.quick.path=folds.parquet"])
api.update(out, "new.csv")
assert len(api.load(out).forecast("new.csv").table) == 6
assert "quick" in api.report(out)["models"]
assert not {"keras", "tensorflow"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_loaded_forecaster_gives_predicts_rows_with_real_times(trained):
    frame, forecaster = pd.read_csv(trained.parent / "series.csv"), api.load(trained)
    for rows in (frame, frame[frame.time < frame.time.iloc[-5]], frame):
        table, texts = forecaster.forecast(rows).table, api.predict(trained, rows)
        times = {name: pd.to_datetime(texts[name]) for name in ("origin", "time")}
        pd.testing.assert_frame_equal(table, texts.assign(**times), check_dtype=False)


def test_a_series_that_has_ended_is_left_out_by_predict_as_on_the_site(trained):
    frame = pd.read_csv(trained.parent / "series.csv")
    ahead = api.load(trained).forecast(frame[:-11])
    assert set(ahead.table.instrument) == {"AAA"} and "It ended at" in ahead.skipped["BBB"]
    assert not api.load(trained).forecast(frame[:-10]).skipped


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


def test_a_dask_frame_is_forecast_on_its_cluster():
    import dask.dataframe as dd
    from distributed import Client, get_task_stream

    frame = shops(5)
    by_time = dd.from_pandas(frame.sort_values("ds", ignore_index=True), npartitions=3)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **options), get_task_stream() as tasks:
        table = api.forecast(by_time, horizon=7).table
    assert sum("on_partition" in str(task["key"]) for task in tasks.data) == 3
    table = table.sort_values(["instrument", "step"], ignore_index=True)
    pd.testing.assert_frame_equal(table, api.forecast(frame, horizon=7).table, rtol=1e-5)

"""The quick calls, where they meet a stored run or a cluster."""

import subprocess
import sys

import pandas as pd

from pastcast import api
from tests.shops import shops


def test_a_small_build_and_all_that_follows_it_never_start_keras(tmp_path):
    new = shops(2, 103)
    old = new[new.ds < new.ds[100]]
    old.to_csv(tmp_path / "old.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    api.cross_validate(old, horizon=3, folds=13, step=1).to_parquet(tmp_path / "folds.parquet")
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

"""A saved forecaster, given newer files."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.record import Record
from pastcast.formats.run import Run
from tests.series import bars, counts, saved, tiny

FIGURES = ["forecast", *QUANTILE_NAMES]


@pytest.fixture(scope="module")
def data(trained):
    return pd.read_csv(trained.parent / "series.csv", parse_dates=["time"])


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A run on one series, which is named after its file."""
    folder = tmp_path_factory.mktemp("alone")
    features = "forecast.features=['target', 'open', 'extra']"
    settings = [*tiny("mlp"), "forecast.transform=minmax", features, "forecast.baselines=[]"]
    frame = bars(320).assign(extra=np.sin(np.arange(320)))
    return api.train(
        saved(frame[:300], folder, "AAPL.csv"), out=folder / "out", settings=settings
    ), frame


def test_every_model_repeats_the_runs_forecast_from_a_cut_file(trained, data):
    origin, run = data["time"][850], Run.open(trained)
    for name in run.manifest.models:
        found = api.predict(trained, data[data["time"] <= origin], model=name)
        expected = run.predictions(name).query("origin == @origin")
        assert list(pd.to_datetime(found["time"])) == list(expected["time"])
        np.testing.assert_allclose(found[FIGURES], expected[FIGURES], rtol=1e-6, err_msg=name)
    assert not list(trained.rglob("*.pkl"))


@pytest.mark.parametrize("model", [None, "gru", "drift", "boosted-trees"])
def test_a_file_that_continues_the_run_forecasts_as_the_whole_history_does(trained, data, model):
    times = pd.bdate_range(data["time"].max(), periods=4)[1:]
    new = pd.concat(rows.tail(3).assign(time=times) for _, rows in data.groupby("symbol"))
    whole = pd.concat([data, new])
    expected = api.predict(trained, whole, model=model)
    for rows in (
        new,
        whole[whole["time"] > data["time"][880]],
        whole[whole["time"] > data["time"][300]],
    ):
        found = api.predict(trained, rows, model=model)
        pd.testing.assert_frame_equal(found, expected, rtol=1e-7)


def test_another_file_is_forecast_only_where_it_is_long_enough(trained):
    other = bars(200, seed=7, start="2031-01-01").assign(symbol="CCC")
    with pytest.raises(UserError, match=r"last 116 rows, and CCC has 60"):
        api.predict(trained, other[:60], model="lstm")
    mixed = pd.concat([other[:60], other[:116].assign(symbol="DDD")])
    assert set(api.predict(trained, mixed, model="lstm")["instrument"]) == {"DDD"}


def test_a_renamed_file_with_other_letter_case_is_the_same_series(alone, tmp_path):
    out, frame = alone
    expected = api.predict(out, saved(frame, tmp_path, "AAPL.csv"))
    for rows in (frame, frame[300:]):
        renamed = saved(rows.rename(columns=str.title), tmp_path, "newer.csv")
        pd.testing.assert_frame_equal(api.predict(out, renamed), expected)


def test_one_new_row_is_read_as_the_runs_file_was(tmp_path):
    frame = counts(393).assign(order_id=range(7000, 7393), invoice_no=range(393))  # to 31 January
    frame = frame.assign(orders=frame["orders"] + 1000.5).rename(columns={"time": "Datum"})
    frame.to_csv(
        path := tmp_path / "a.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False
    )
    out = api.train(path, out=tmp_path / "out", settings=["forecast.baselines=[]"])
    assert not {"order_id", "invoice_no"} & {*Run.open(out).manifest.plan.columns}
    path.write_text("Datum;orders;order_id;invoice_no\n01/02/2022;1.031;1;1\n")
    [ahead] = api.predict(out, path, model="no-change").itertuples()
    assert (ahead.time, ahead.forecast) == ("2022-02-02", 1031)
    api.update(out, path)
    assert Record(out).counted["actual"].dropna().tolist() == [1031]


def test_another_series_keeps_its_own_name(alone, tmp_path):
    out, other = alone[0], bars(320, seed=5).assign(extra=0.0)
    for file in (
        saved(other, tmp_path, "MSFT.csv"),
        saved(other.assign(ticker="MSFT"), tmp_path, "AAPL.csv"),
    ):
        assert set(api.predict(out, file)["instrument"]) == {"MSFT"}


def test_totals_add_up_the_expected_values(trained, data):
    steps, totals = (api.predict(trained, data, totals=wanted) for wanted in (False, True))
    np.testing.assert_allclose(totals["total"], steps.groupby("instrument")["expected"].sum())
    assert list(totals["last"]) == list(steps.groupby("instrument")["time"].max())
    assert ((totals["q05"] < totals["total"]) & (totals["total"] < totals["q95"])).all()


def test_a_plan_reaches_the_forecast_and_must_cover_the_horizon(tmp_path):
    frame = counts(403).assign(
        offer=np.random.default_rng(1).choice(["none", "sale"], 403, p=[0.8, 0.2])
    )
    frame["orders"] = frame["orders"] * (1.0 + (frame["offer"] == "sale"))
    frame.loc[400:, ["orders", "offer"]] = [
        [np.nan, "none"],
        [np.nan, "sale"],
        [np.nan, "unheard of"],
    ]
    settings = [
        *tiny("mlp"),
        "data.known=offer",
        "forecast.horizon=3",
        "forecast.baselines=['ridge']",
        "train.refit=never",
    ]
    with pytest.raises(UserError, match=r"offer is known ahead.* at 2022-02-10"):
        api.train(frame[:402], out=tmp_path, settings=settings)
    api.train(frame, out=tmp_path, settings=settings)
    usual, sale, unseen = api.predict(tmp_path, frame, model="ridge")["forecast"]
    assert (usual, sale) == pytest.approx((30, 60), rel=0.15) and 20 < unseen < 70
    with pytest.raises(UserError, match=r"offer is known ahead.* from 2022-02-08 to 2022-02-10"):
        api.predict(tmp_path, frame[:400], model="ridge")


@pytest.mark.parametrize(
    "name",
    [
        "run.json",
        "history.npz",
        *(f"models/mlp/{x}" for x in ("model.json", "model.npz", "forecaster.json")),
    ],
)
def test_a_damaged_file_of_the_run_is_named(alone, tmp_path, name):
    out, frame = alone
    file = shutil.copytree(out / "run", tmp_path / "run") / name
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(UserError, match=f"{file.name} is damaged.*Train again"):
        api.predict(tmp_path, frame)


def test_every_function_takes_a_dataframe_and_a_dict(tmp_path):
    frame = bars(200).set_index("time")
    settings = {
        "forecast": {"window": 8, "baselines": []},
        "models.mlp": {"units": [4]},
        "train": {"epochs": 1, "refit": "never"},
    }
    assert api.audit(frame, settings=settings).instruments[0].rows == 200
    config = api.init(frame, out=tmp_path / "frame.toml", settings=settings)
    out = api.train(
        config, data=frame, out=tmp_path / "out", settings={"split.test_start": frame.index[170]}
    )
    assert api.report(out)["periods"]["test_start"] == "2020-08-26"
    assert api.report(out)["plan"]["window"] == 8
    assert list(api.predict(out, frame)["origin"]) == ["2020-10-06"]
    with pytest.raises(UserError, match="DataFrame, not a list"):
        api.train([1, 2, 3])


def test_jax_trains_predicts_and_exports_with_no_tensorflow(tmp_path):
    script = f"""
import sys
sys.modules["tensorflow"] = None
from pastcast import api
from tests.series import bars, tiny
settings = [*tiny("mlp"), "train.epochs=1", "forecast.baselines=[]", "train.refit=never"]
out = api.train(bars(300), out={str(tmp_path)!r}, settings=settings)
api.export(out)
print(api.report(out)["device"], len(api.predict(out, bars(300))))
"""
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.stdout.strip().endswith("jax 1"), done.stderr

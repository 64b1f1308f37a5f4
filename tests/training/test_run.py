"""What a finished run holds, and what can be done with it."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.clock import DAY, HOUR, Clock
from pastcast.decoding import QUANTILE_NAMES, QUANTILES
from pastcast.errors import UserError
from pastcast.trainer.prediction import next_times
from tests.series import TINY_MODELS, bars, saved, tiny


@pytest.fixture(scope="module")
def predictions(trained):
    return pd.read_parquet(trained / "run" / "predictions.parquet")


@pytest.fixture(scope="module")
def data(trained):
    return pd.read_csv(trained.parent / "series.csv", parse_dates=["time"])


def test_every_model_is_scored_on_the_same_true_rows(predictions, data):
    first = [
        "model",
        "split",
        "instrument",
        "target",
        "origin",
        "step",
        "time",
        "actual",
        "forecast",
    ]
    assert list(predictions) == [*first, *QUANTILE_NAMES]
    keys = predictions.groupby(["split", "instrument", "origin", "step"])
    assert set(keys.size()) == {predictions["model"].nunique()}
    close = data.set_index(["symbol", "time"])["close"]
    at = {
        name: close[pd.MultiIndex.from_frame(predictions[["instrument", name]])].to_numpy()
        for name in ("origin", "time")
    }
    np.testing.assert_allclose(predictions["actual"], at["time"])
    repeats = predictions["model"] == "no-change"
    np.testing.assert_allclose(predictions["forecast"][repeats], at["origin"][repeats])
    times = predictions.groupby("split")["time"]
    assert times.max()["validation"] < times.min()["test"]


def test_the_report_follows_from_the_predictions(trained, predictions):
    report, pinballs = api.report(trained), {}
    last = predictions.query("model == 'no-change'").set_index("split")["forecast"]
    for (name, split), rows in predictions.groupby(["model", "split"]):
        model, error = report["models"][name], rows["forecast"] - rows["actual"]
        assert model["baseline"] == (name not in TINY_MODELS) == ("verdict" not in model)
        assert model[split]["mae"] == pytest.approx(error.abs().mean())
        assert model[split]["bias"] == pytest.approx(error.mean())
        if name in TINY_MODELS:
            quantiles = rows[QUANTILE_NAMES].to_numpy()
            assert (np.diff(quantiles) >= 0).all()
            miss = np.log(rows[["actual"]].to_numpy() / quantiles)
            pinballs[split, name] = (
                1e4 * np.maximum(QUANTILES * miss, (QUANTILES - 1) * miss).mean()
            )
            assert model[split]["pinball"] == pytest.approx(pinballs[split, name])
            moved, called = (
                np.sign(rows[own] - last[split].to_numpy()) for own in ("actual", "forecast")
            )
            assert model[split]["direction"]["hit_rate"] == pytest.approx((moved == called).mean())
    assert report["headline"] == min(TINY_MODELS, key=lambda name: pinballs["validation", name])


@pytest.mark.parametrize("name", TINY_MODELS)
def test_predict_on_a_cut_file_repeats_the_runs_forecast(
    trained, predictions, data, tmp_path, name
):
    origin = data["time"][850]
    found = api.predict(trained, saved(data[data["time"] <= origin], tmp_path), model=name)
    expected = predictions[(predictions["model"] == name) & (predictions["origin"] == origin)]
    assert list(pd.to_datetime(found["time"])) == list(expected["time"])
    columns = ["forecast", *QUANTILE_NAMES]
    np.testing.assert_allclose(found[columns], expected[columns], rtol=1e-6)


def test_predict_takes_a_renamed_file_with_other_letter_case(tmp_path):
    features = "forecast.features=['target', 'open', 'extra']"
    settings = [*tiny("mlp"), "forecast.transform=minmax", features, "forecast.baselines=[]"]
    frame = bars(300).assign(extra=np.sin(np.arange(300)))
    out = api.train(saved(frame, tmp_path), out=tmp_path / "out", settings=settings)
    renamed = saved(frame.rename(columns=str.title), tmp_path, "newer.csv")
    assert api.predict(out, renamed).equals(api.predict(out, tmp_path / "series.csv"))


def test_predict_refuses_a_file_that_is_too_short(trained, data, tmp_path):
    with pytest.raises(UserError, match="last 16 rows"):
        api.predict(trained, saved(data[:10], tmp_path))


@pytest.mark.parametrize(
    ("clock", "past", "coming"),
    [
        (
            {"months": 1, "step": 30 * DAY},
            ["2024-01-31", "2024-02-29"],
            ["2024-03-31", "2024-04-30"],
        ),
        (
            {"months": 3, "step": 91 * DAY},
            ["2024-01-01", "2024-04-01"],
            ["2024-07-01", "2024-10-01"],
        ),
        (
            {"step": HOUR},
            ["2024-01-01 09:00", "2024-01-01 10:00", "2024-01-05 09:00", "2024-01-05 10:00"],
            ["2024-01-08 09:00", "2024-01-08 10:00"],
        ),
    ],
)
def test_the_times_ahead_keep_to_the_calendar(clock, past, coming):
    past, coming = (pd.to_datetime(own).as_unit("us").asi8 for own in (past, coming))
    assert list(next_times(Clock(kind="sessions", **clock), past, 2)) == list(coming)


def test_looks_count_different_configurations_and_a_failure_keeps_the_run(tmp_path):
    path, out = saved(bars(300), tmp_path), tmp_path / "out"

    def looks(*settings):
        api.train(path, out=out, settings=[*tiny("mlp"), "forecast.baselines=[]", *settings])
        return api.report(out)["looks"]

    assert [looks(), looks("title=Other"), looks("train.seed=1")] == [1, 1, 2]
    before = api.report(out)
    with pytest.raises(UserError, match="NaN"):
        looks("models.mlp.learning_rate=1e30")
    assert api.report(out) == before
    assert sorted(own.name for own in out.iterdir()) == ["run", "test-looks.json"]


def test_a_run_from_a_newer_release_is_refused(trained, tmp_path):
    shutil.copytree(trained / "run", tmp_path / "run")
    manifest = tmp_path / "run" / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="newer pastcast"):
        api.report(tmp_path)


def test_the_gru_comes_close_to_the_best_score_of_the_docs_example(tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parents[2] / "docs/examples", tmp_path / "own")
    )
    best = runpy.run_path("two_targets.py")["NOISE"] ** 2
    out = api.train("two-targets.toml")
    scores = api.report(out)["models"]["gru"]["test"]
    assert [own["mse"] for own in scores["by_target"].values()] == pytest.approx(
        [best] * 2, rel=0.1
    )
    rows = pd.read_parquet(out / "run" / "predictions.parquet").query(
        "model == 'gru' & split == 'test'"
    )
    rows = rows.merge(
        pd.read_csv("two-targets.csv").astype({"stream": str}),
        left_on=["instrument", "time"],
        right_on=["stream", "step"],
    )
    assert rows["eligible"].all()
    squared = (
        rows["forecast"] - rows["quick"].where(rows["target"] == "quick", rows["lasting"])
    ) ** 2
    assert scores["mse"] == pytest.approx(np.average(squared, weights=rows["weight"]))

"""What a finished run holds, and what can be done with it."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.forecasting.decoding import QUANTILE_NAMES, QUANTILES
from pastcast.trainer.workflows import train
from tests.series import TINY_MODELS, bars, saved, tiny

QUICK = ["forecast.baselines=[]", "train.refit=never"]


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
    assert report["headline"] in (
        "blend",
        min(TINY_MODELS, key=lambda x: pinballs["validation", x]),
    )


def test_looks_count_different_configurations_and_a_failure_keeps_the_run(tmp_path):
    path, out = saved(bars(300), tmp_path), tmp_path / "out"

    def looks(*settings):
        api.train(path, out=out, settings=[*tiny("mlp"), *QUICK, *settings])
        return api.report(out)["looks"]

    assert [looks(), looks("title=Other"), looks("train.seed=1")] == [1, 1, 2]
    before = api.report(out)
    with pytest.raises(UserError, match="NaN"):
        looks("models.mlp.learning_rate=1e30")
    assert api.report(out) == before
    kept = {".gitattributes", "live", "record", "run", "test-looks.json"}
    assert {own.name for own in out.iterdir()} == kept


@pytest.mark.parametrize("name", ["test-looks.json", "run/.pastcast-files.json", "checkpoint"])
def test_a_damaged_file_is_named_before_any_training(tmp_path, monkeypatch, name):
    settings, out = [*tiny("mlp"), "forecast.baselines=[]"], tmp_path / "out"

    def interrupt(*arguments, watch, **options):
        with watch("mlp") as hooks:
            hooks.checkpoint.write_bytes(b"PK")
        raise KeyboardInterrupt

    monkeypatch.setattr(train, "run_experiment", interrupt)
    if name == "checkpoint":
        with pytest.raises(KeyboardInterrupt):
            api.train(bars(300), out=out, settings=settings)
    else:
        (out / name).parent.mkdir(parents=True)
        (out / name).write_text("[{")
    with pytest.raises(UserError, match=f"{Path(name).name}.* is damaged"):
        api.train(bars(300), out=out, settings=settings)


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

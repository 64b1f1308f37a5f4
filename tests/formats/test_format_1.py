"""`format-1/` was written by the first release. It must open whole in every later one."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.config import load_source
from pastcast.errors import UserError
from pastcast.forecasting.forecaster import load_forecasters
from pastcast.formats.run import FORMAT, Run
from pastcast.formats.studies import Backtest, Sweep, read_study

OLD = Path(__file__).parent / "format-1"


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(OLD / "out", tmp_path / "out")


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def test_the_report_and_the_studies_keep_their_numbers(out):
    stored, report = json.loads((OLD / "out/run/run.json").read_text()), api.report(out)
    assert Run.open(out).stored["format"] == FORMAT
    assert report["headline"] == stored["headline"]
    for name, model in stored["models"].items():
        for score in ("mae", "pinball", "coverage", "count"):
            assert report["models"][name]["test"][score] == model["test"][score]
    assert len(read_study(out, Backtest).folds) == 1 and len(read_study(out, Sweep).trials) == 2
    for config in (OLD / "prices.toml", OLD / "out/sweep/winner.toml"):
        assert list(load_source(config).config.models) == ["lstm", "gru"]


def test_predict_and_the_replay_give_the_numbers_of_then(out):
    expected = pd.read_csv(OLD / "predicted.csv")
    found = pd.concat(api.predict(out, OLD / "prices.csv", model=name) for name in ("lstm", "gru"))
    pd.testing.assert_frame_equal(found[list(expected)].reset_index(drop=True), expected, rtol=1e-6)
    run = Run.open(out)
    scored = run.test_origins()
    for name in ("lstm", "gru"):
        replayed = load_forecasters([name], *run.editions)[name].forecast(
            run.history(), scored.origins
        )
        high = replayed.quantiles[..., -1][scored.weights > 0]
        np.testing.assert_allclose(high, run.predictions(name)["q95"], rtol=1e-6)
    with pytest.raises(UserError, match="build again"):
        api.predict(out, OLD / "prices.csv", model="ewma")


def test_it_exports_and_builds_a_site_with_its_studies(out):
    api.export(out)
    page = (api.site(out) / "index.html").read_text()
    assert "A run of format 1" in page and "models.lstm.units" in page


def test_its_settings_get_the_defaults_of_then(out):
    api.report(out)
    config = tomllib.loads(Run.open(out).manifest.config)
    assert (config["train"]["refit"], config["forecast"]["transform"]) == ("never", "log-return")


def test_an_interrupted_migration_leaves_the_old_folder_whole(out, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "write_test_origins", interrupt)
        api.report(out)
    assert contents(out) == contents(OLD / "out")
    assert api.report(out)["title"] == "A run of format 1"


@pytest.mark.parametrize("name", ["replay.npz", "predictions.parquet", "models/gru/replay.npz"])
def test_a_damaged_file_is_named(out, name):
    (out / "run" / name).write_bytes(b"PK")
    with pytest.raises(UserError, match=f"{Path(name).name} is damaged"):
        api.report(out)

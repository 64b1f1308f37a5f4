"""Backtests and sweeps, with real fits in real worker processes."""

import json
import shutil
import tomllib

import numpy as np
import pytest
from typer.testing import CliRunner

from pastcast.api.stages import train
from pastcast.api.studies import backtest, sweep
from pastcast.cli import app
from pastcast.config import load_source
from pastcast.errors import UserError
from pastcast.formats.studies import Backtest, Sweep, read_study, winner_path, write_study
from tests.series import panel, saved

MODELS = """
import os
import keras

def linear(shape):
    rows = keras.Input((shape.window, shape.features))
    return keras.Model(rows, keras.layers.Dense(shape.outputs)(keras.layers.Flatten()(rows)))

def crash(shape):
    os._exit(1)
"""
# The sixth time that any worker runs the model's file, it ends itself.
FATAL_ONCE = """
with open({tally!r}, "ab", buffering=0) as tally:
    tally.write(b".")
    if tally.tell() == 6:
        tally.write(b"!")
        os._exit(1)
"""
CONFIG = """
data.path = "series.csv"
forecast = {window = 4, features = ["returns"], baselines = ["ewma"]}
models.own = {kind = "models.py:linear", learning_rate = 0.05}
train.epochs = 3
"""
FRAME = panel(["AAA", "BBB"], rows=400, memory=0.7)


def project(folder, frame=FRAME):
    saved(frame, folder)
    (folder / "models.py").write_text(MODELS)
    (folder / "config.toml").write_text(CONFIG)
    return folder / "config.toml"


def printed(command, config, *options):
    arguments = [command, str(config), "--out", str(config.parent / "out"), *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def kept(config):
    return {path: path.stat().st_mtime_ns for path in (config.parent / "out/fits").glob("*.json")}


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    """A config, and what its backtest printed with one worker."""
    config = project(tmp_path_factory.mktemp("serial"))
    return config, printed("backtest", config, "--json", "--workers", "1")


def test_a_backtest_finds_the_signal_and_pools_its_folds(serial):
    config, text = serial
    result = json.loads(text)
    folds, pooled = [fold["models"]["own"] for fold in result["folds"]], result["pooled"]["own"]
    counts = [fold["count"] for fold in folds]
    assert len(folds) == 3 and pooled["count"] == sum(counts) == 2 * int(0.4 * 340)
    assert pooled["mae"] == pytest.approx(np.average([f["mae"] for f in folds], weights=counts))
    assert pooled["skill"]["verdict"] == "better"
    assert pooled["no_change_skill"] == pytest.approx(pooled["skill"]["value"])
    assert result["folds"][-1]["periods"]["scored_end"] == str(FRAME.time[340].date())
    assert {path.name for path in (config.parent / "out").iterdir()} == {"backtest", "fits"}
    assert "pooled" in printed("backtest", config)


def test_neither_the_test_period_nor_the_workers_change_a_backtest(serial, tmp_path):
    frame = FRAME.copy()
    frame.loc[frame.time >= FRAME.time[340], ["open", "high", "low", "close"]] *= 3
    assert printed("backtest", project(tmp_path, frame), "--json", "--workers", "2") == serial[1]


def test_a_stopped_study_fits_only_what_it_lacks(serial):
    config, text = serial
    (lost, _), *others = kept(config).items()
    lost.unlink()
    assert printed("backtest", config, "--json") == text
    assert lost.exists() and set(others) < set(kept(config).items())


def test_a_damaged_fit_is_named_before_any_other_runs(serial, tmp_path):
    fits = shutil.copytree(serial[0].parent / "out/fits", tmp_path / "fits")
    damaged, lost, *_ = fits.iterdir()
    damaged.write_text(damaged.read_text()[:20])
    lost.unlink()
    with pytest.raises(UserError, match=f"(?s){damaged.name} is damaged.*Delete it"):
        backtest(serial[0], out=tmp_path)
    assert not lost.exists()


def test_a_study_is_shown_only_beside_a_run_of_its_subject(serial, tmp_path):
    config, record = serial[0], read_study(serial[0].parent / "out", Backtest)
    train(config, out=tmp_path, settings=["train.epochs=1"])
    assert read_study(tmp_path, Sweep) is None

    def is_shown(**changes):
        subject = record.subject.model_copy(update=changes)
        write_study(tmp_path, record.model_copy(update={"subject": subject}))
        return read_study(tmp_path, Backtest) is not None

    assert is_shown() and is_shown(horizon=None)
    for change in ({"fingerprint": ""}, {"targets": ["open"]}, {"test_start": 1}, {"horizon": 2}):
        assert not is_shown(**change)


def test_a_sweep_ranks_its_trials_reports_failures_and_writes_the_winner(tmp_path, monkeypatch):
    config, out = project(tmp_path), tmp_path / "out"
    options = [
        "--try=models.own.learning_rate=[1e-6, 0.05, -1, 0.05]",
        '--set=sweep.together."forecast.window"=[4]',
        "--set=sweep.seeds=2",
    ]
    text = printed("sweep", config, *options)
    record = read_study(out, Sweep)
    best, same, idle, failed = record.trials
    assert [trial.number for trial in record.trials] == [2, 4, 1, 3]
    assert best.seeds == same.seeds and len(kept(config)) == 4
    assert best.mean.score < record.baseline_score < idle.mean.score
    assert best.seeds[0].score != best.seeds[1].score
    assert "learning_rate" in failed.error and "Trial 3 failed" in text and "Trial 2 wins" in text
    assert {path.name for path in out.iterdir()} == {"sweep", "fits"}
    monkeypatch.chdir(out)
    winner = load_source(winner_path(out)).config
    assert winner.model_dump() == load_source(config, settings=["title=config"]).config.model_dump()

    shutil.rmtree(out / "sweep")
    (out / "sweep").mkdir()
    winner_path(out).write_text("title = 'Mine'")
    with pytest.raises(UserError, match="did not write it"):
        printed("sweep", config, *options)
    assert tomllib.loads(winner_path(out).read_text()) == {"title": "Mine"}


def test_trials_share_their_rows_and_outlive_one_that_ends_its_worker(tmp_path):
    late = FRAME[(FRAME.symbol == "AAA") | (FRAME.time >= FRAME.time[290])]
    kinds = [f"{tmp_path / 'models.py'}:{name}" for name in ("crash", "linear", "linear")]
    settings = [
        f"sweep.together.models.own.kind={kinds}",
        "sweep.together.forecast.window=[4, 4, 20]",
        "sweep.seeds=1",
    ]
    record = sweep(project(tmp_path, late), out=tmp_path / "out", settings=settings, workers=1)
    assert [trial.error is None for trial in record.trials] == [True, True, False]
    assert "worker died" in record.trials[-1].error
    # AAA's 60 validation rows, and those of BBB's 50 that follow the longer window.
    assert record.count == 60 + 50 - 20


def test_a_cluster_that_loses_a_worker_midway_gives_the_serial_result(serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    config, tally = project(tmp_path), tmp_path / "tally"
    (tmp_path / "models.py").write_text(MODELS + FATAL_ONCE.format(tally=str(tally)))
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        study = backtest(config, out=tmp_path / "out", scheduler=cluster.scheduler_address)
    assert tally.read_text().count("!") == 1
    assert study.results() == json.loads(serial[1])


def test_a_fold_meets_no_change_though_validation_chose_another_baseline(tmp_path):
    options = ["--set", "forecast.baselines=['ridge']", "--set", "backtest.folds=1", "--json"]
    pooled = json.loads(printed("backtest", project(tmp_path), *options, "--workers", "1"))[
        "pooled"
    ]
    assert pooled["own"]["skill"]["baseline"] == "ridge"
    assert pooled["own"]["no_change_skill"] > pooled["own"]["skill"]["value"] + 0.1

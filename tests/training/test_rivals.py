import json
import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast.config import load_source
from pastcast.errors import UserError
from pastcast.formats.run import Run
from pastcast.reporting.run import report_json
from pastcast.trainer.rivals.scoring import find_doubts
from tests.rivals import HORIZON, cross_validation, towns
from tests.series import bars, counts, panel, prepared, saved

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def contests(frame, table, folder, *settings, file="rival.csv"):
    if file.endswith("parquet"):
        table.to_parquet(folder / file)
    else:
        table.to_csv(folder / file)
    options = [f"forecast.horizon={HORIZON}", f"rivals.mine.path={folder / file}", *settings]
    return prepared(frame, *options).rivals


def entries(contest):
    covered = contest.splits["test"]
    scored = covered.outcomes.weights > 0
    return covered.forecast.point[scored], covered.outcomes.actual[scored]


@pytest.fixture
def run(rivalled):
    return Run.open(rivalled)


def test_each_rival_is_compared_on_the_rows_that_both_forecast(run):
    manifest, keys = run.manifest, ["instrument", "origin", "time"]
    assert list(manifest.rivals) == ["plan", "ridge (rival)", "Sharp", "Blunt"]
    assert not {"plan", "ridge"} & {name.split()[0] for name in manifest.inputs}
    for name, rival in manifest.rivals.items():
        both = run.predictions(name).merge(run.predictions("mlp")[[*keys, "forecast"]], on=keys)
        record = manifest.models[name]
        assert record.test.count == len(both) and f"on the {len(both)} " in record.sentence
        assert record.test.mae == pytest.approx((both.forecast_x - both.actual).abs().mean())
        assert rival.headline_mae == pytest.approx((both.forecast_y - both.actual).abs().mean())
        assert rival.origins == len(both.groupby(["instrument", "origin"]))
        assert rival.steps == sorted(set(both.step))
        assert rival.headline_skill.low < rival.headline_skill.value < rival.headline_skill.high
    assert (manifest.rivals["plan"].steps, manifest.rivals["ridge (rival)"].steps) == ([2], [1])


def test_each_rival_has_its_own_sentence(run):
    models = report_json(run.manifest)["models"]
    assert models["plan"]["sentence"].startswith("The model beats plan: ")
    assert models["Sharp"]["sentence"].startswith("The model loses to Sharp: ")
    assert "from 28 of the 116 starting points" in models["Sharp"]["sentence"]
    assert "time is not after their origin" in models["Sharp"]["sentence"]
    assert "suspiciously equal" in models["ridge (rival)"]["sentence"]
    assert [name for name, x in run.manifest.rivals.items() if x.suspect] == ["ridge (rival)"]
    assert (models["Sharp"]["verdict"], models["plan"]["verdict"]) == ("better", "worse")


def test_a_band_keeps_its_edges_and_no_local_path_is_stored(run):
    rows = run.predictions("Sharp")
    offsets = rows[["q05", "q25", "q50", "q95"]].sub(rows.forecast, axis=0)
    np.testing.assert_allclose(offsets, [[-8, -8 * 0.6745 / 1.6449, 0, 9]] * len(rows), atol=1e-3)
    assert run.predictions("Blunt").q05.isna().all()
    assert str(run.folder.parent.parent) not in json.dumps(run.stored)


def test_a_runs_own_predictions_come_back_as_they_were(run):
    options = [f"forecast.horizon={HORIZON}", f"rivals.before.path={run.predictions_path}"]
    rivals = prepared(towns(), *options, "rivals.before.model=mlp", "forecast.window=16").rivals
    forecast, rows = rivals["before"].splits["test"].forecast, run.predictions("mlp")
    np.testing.assert_array_equal(forecast.point.ravel(), rows.forecast)
    np.testing.assert_array_equal(forecast.quantiles.reshape(-1, 7), rows.loc[:, "q05":"q95"])
    assert rivals["before"].notes == []


@pytest.mark.parametrize("file", ["rival.csv", "rival.parquet"])
@pytest.mark.parametrize("clock", ["zoned", "local", "months", "sessions", "steps"])
def test_times_are_matched_on_any_clock(clock, file, tmp_path):
    freq = {"months": "ME", "sessions": "B"}.get(clock, "h")
    frame = panel(["7", "8"], 400, freq=freq, start="1990-03-20")[["time", "symbol", "close"]]
    if clock in ("zoned", "local"):
        frame["time"] = frame.time.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
    if clock == "steps":
        frame["time"] = frame.index % 400
    table = cross_validation(frame, series="symbol", target="close", noise=0, first=340)
    table["unique_id"] = table.unique_id.astype(int)
    for name in ("ds", "cutoff"):
        if clock == "local":
            table[name] = table[name].dt.tz_localize(None)
        if clock == "months":
            table[name] -= pd.offsets.MonthBegin()
    settings = ["data.instrument=symbol", *["data.timezone=Europe/Berlin"] * (clock == "local")]
    rival = contests(frame, table.sample(frac=1, random_state=0), tmp_path, *settings, file=file)
    forecast, actual = entries(rival["mine"])
    assert len(forecast) == len(table)
    np.testing.assert_allclose(forecast, actual)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.drop(columns="cutoff"), "needs the columns"),
        (lambda x: x.drop(columns="unique_id"), "several series"),
        (lambda x: x.assign(unique_id="Z"), "Z, which the data lacks"),
        (lambda x: x.assign(y=np.log(x.y)), "outcomes are not the data's"),
        (lambda x: x.assign(cutoff=x.ds), "not after their origin"),
        (lambda x: x[:3], "none of the test's forecasts"),
        (lambda x: x[["unique_id", "ds", "cutoff", "y"]], "no column of forecasts"),
        (lambda x: pd.concat([x, x.assign(Sharp=0)]), "different forecasts"),
        (lambda x: x.assign(ds="soon"), "soon"),
    ],
)
def test_a_table_that_cannot_be_compared_is_refused_before_training(change, message, tmp_path):
    with pytest.raises(UserError, match=message):
        contests(towns(), change(cross_validation(towns())), tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["rivals.plan.step=1"], "Add plan to data.rivals"),
        (["data.rivals=plan", "rivals.plan.step=2"], "Raise forecast.horizon to 2"),
        (["rivals.x.path=nowhere.csv"], "no file"),
        (["rivals.x.paht=a.csv"], "rivals.x.path"),
        (["rivals.x={}"], "give a path"),
    ],
)
def test_a_mistake_in_the_config_is_named(settings, message):
    with pytest.raises(UserError, match=message):
        prepared(counts().assign(plan=3.5), "data.target=orders", *settings)


def test_a_path_is_relative_to_its_config(tmp_path):
    saved(bars(), tmp_path)
    (tmp_path / "a.toml").write_text('data.path = "series.csv"\nrivals.x.path = "x.csv"')
    assert load_source(tmp_path / "a.toml").config.rivals["x"].path == tmp_path / "x.csv"


@pytest.mark.parametrize("mean", [0.1, 1, 4])
def test_an_honest_forecast_of_small_counts_is_not_suspect(mean):
    frame = counts(mean=mean).assign(plan=round(mean))
    covered = prepared(frame, "data.rivals=plan").rivals["plan"].splits["test"]
    assert find_doubts(covered, skill=0) == []


def example(name):
    return runpy.run_path(str(EXAMPLES / f"rival_{name}.py"))


def test_the_statsforecast_examples_cutoffs_are_origins_of_the_test(run):
    rows = run.predictions("mlp")
    asked = example("statsforecast")["windows"](rows)
    # `cross_validation` counts its windows back from the end of the data.
    steps_back = asked["h"] + asked["step_size"] * np.arange(asked["n_windows"])
    cutoffs = rows.time.max() - pd.to_timedelta(steps_back, "h")
    assert cutoffs.isin(rows.origin).all() and 15 < len(cutoffs) <= 30


def test_the_chronos_example_shows_no_later_row_and_writes_a_rival(run, tmp_path):
    def repeat(past, *, prediction_length, quantile_levels, **columns):
        last = past.groupby("series").tail(1)
        return pd.concat(
            last.assign(time=last.time + pd.Timedelta(hours=n + 1), predictions=last.y).assign(
                **{str(level): last.y + level for level in quantile_levels}
            )
            for n in range(prediction_length)
        )

    data = saved(towns().rename(columns={"town": "series", "demand": "y"}), tmp_path)
    table = example("chronos")["forecasts"](data, run.predictions_path, repeat)
    covered = contests(towns(), table, tmp_path)["mine"].splits["test"]
    assert np.count_nonzero(covered.outcomes.weights) == len(table)
    np.testing.assert_allclose(covered.forecast.quantiles[..., 0] - covered.outcomes.last, 0.05)


@pytest.mark.parametrize(("name", "arguments"), [("statsforecast", ["24"]), ("chronos", [])])
def test_an_example_runs_in_its_own_environment(name, arguments, request, tmp_path):
    if not (python := os.environ.get(f"{name.upper()}_PYTHON")):
        pytest.skip(f"{name.upper()}_PYTHON names no environment.")
    run, out = request.getfixturevalue("run"), tmp_path / "theirs.parquet"
    data = saved(towns().rename(columns={"town": "series", "demand": "y"}), tmp_path)
    script = EXAMPLES / f"rival_{name}.py"
    subprocess.run([python, script, data, run.predictions_path, *arguments, out], check=True)
    rival = contests(towns(), pd.read_parquet(out), tmp_path)["mine"]
    forecast, actual = entries(rival)
    assert len(actual) == len(pd.read_parquet(out)) and rival.notes == []
    assert np.abs(forecast - actual).mean() < 30

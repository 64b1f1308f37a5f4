"""Many series are learnt from a sample and forecast in parts. Here twelve count as many."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.forecasting.keeping import kept_history
from pastcast.formats import history as histories
from pastcast.formats.run import Run
from pastcast.trainer.models.baselines import BASELINES
from pastcast.trainer.models.method import Context
from pastcast.trainer.task import outcomes, task
from pastcast.trainer.workflows.living.update import update
from pastcast.wording import caveats
from tests.rivals import cross_validation
from tests.series import counts, panel, prepared, tiny

NAMES, ROWS, SAMPLED = [f"s{number:02}" for number in range(12)], 160, 4


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    for name, value in {"MANY_SERIES": 5, "MANY_ROWS": 500, "ROWS_IN_A_PART": 500}.items():
        monkeypatch.setattr(histories, name, value)
    monkeypatch.setattr(outcomes, "SAMPLED_ROWS", 0)
    monkeypatch.setattr(outcomes, "FEWEST_SAMPLED_SERIES", SAMPLED)


def shops(rows=ROWS):
    frames = (counts(ROWS + 5, mean=3 * 2**n, seed=n)[:rows] for n in range(len(NAMES)))
    return pd.concat(x.assign(shop=name) for x, name in zip(frames, NAMES, strict=True))


@pytest.mark.parametrize("name", BASELINES)
def test_parts_give_what_the_whole_history_would(name, monkeypatch):
    settings = ["forecast.horizon=3", "forecast.extra_features=['market']", "forecast.window=16"]
    run = prepared(panel(NAMES, ROWS), *settings)
    forecaster = BASELINES[name].fit(run.dataset, Context(run.source.config.train)).forecaster
    history, rows = run.holdout.history, run.holdout.outcomes.origins
    assert len(history.parts) > 2

    def results(history):
        kept = kept_history(history, [forecaster], rows)[0]
        return vars(forecaster.forecast(history, rows)), kept.states, kept.given

    in_parts = results(history)
    monkeypatch.setattr(histories, "MANY_SERIES", 100)
    whole = replace(history)
    assert len(whole.parts) == 1
    for found, expected in zip(in_parts, results(whole), strict=True):
        assert found.keys() == expected.keys()
        for key in (key for key in found if expected[key] is not None):
            np.testing.assert_allclose(found[key], expected[key], rtol=1e-9, atol=1e-12)


def test_a_series_outside_the_sample_still_has_its_own_scale_and_trend(monkeypatch):
    def fitted():
        run = prepared(shops(), "forecast.transform=standard")
        context = Context(run.source.config.train)
        scale = run.dataset.signals.targets[0].anchor.operation.values
        theta = BASELINES["theta"].fit(run.dataset, context).forecaster.model
        return len(run.dataset.task.history.last_rows), scale, theta

    sampled, scale, theta = fitted()
    monkeypatch.setattr(histories, "MANY_SERIES", 100)
    everyone, full_scale, _ = fitted()
    assert (sampled, everyone) == (SAMPLED, len(NAMES))
    assert scale == full_scale
    assert theta.series == NAMES
    assert len(np.unique(theta.settings[:-1, 0, -2])) == len(NAMES)


def test_no_test_value_reaches_what_is_fitted():
    frame, settings = shops(), ["forecast.transform=standard", "forecast.horizon=2"]
    run = prepared(frame, *settings)
    is_test = frame.time >= pd.Timestamp(run.dataset.task.periods.test_start, unit="us")
    other = prepared(frame.assign(orders=frame.orders + 99 * is_test), *settings)
    for part in other.dataset.task.every_series():
        assert part.actuals.end <= part.periods.test_start
    one, two = (
        BASELINES["ets"].fit(x.dataset, Context(x.source.config.train)).forecaster
        for x in (run, other)
    )
    assert one.description == two.description
    np.testing.assert_array_equal(one.model.settings, two.model.settings)


def test_a_run_tests_every_series_says_what_it_left_out_and_lives_on(tmp_path, monkeypatch):
    monkeypatch.setattr(task, "MOST_SCORED", 300)
    table = cross_validation(shops(), series="shop", target="orders", every=1, first=100)
    table.to_parquet(tmp_path / "rival.parquet")
    settings = [*tiny("mlp"), "models.blend={}", "forecast.horizon=3", "forecast.baselines=['ets']"]
    settings.append(f"rivals.mine.path={tmp_path / 'rival.parquet'}")
    run = Run.open(out := api.train(shops(), out=tmp_path / "out", settings=settings))

    rows = pd.read_parquet(run.predictions_path)
    pairs = pd.Series(zip(rows.instrument, rows.origin, strict=True))
    scored = pairs.groupby([rows.split, rows.model]).agg(set)
    for split, count in {"validation": SAMPLED, "test": len(NAMES)}.items():
        assert len(scored[split]) == 5
        assert all(origins == scored[split]["blend"] for origins in scored[split])
        assert len({name for name, _ in scored[split]["blend"]}) == count
    known = rows.merge(shops(), left_on=["instrument", "time"], right_on=["shop", "time"])
    assert len(known) == len(rows) and (known.actual == known.orders).all()
    assert set(np.diff(np.unique(rows[rows.split == "test"].origin))) == {pd.Timedelta(days=3)}
    said = " ".join(caveats(run.manifest))
    assert "on 4 of the 12 shops" in said and "one time in every 3" in said

    ahead = api.predict(out, shops())
    monkeypatch.setattr(histories, "MANY_SERIES", 100)
    pd.testing.assert_frame_equal(ahead, api.predict(out, shops()), rtol=1e-5)
    monkeypatch.setattr(histories, "MANY_SERIES", 5)
    update(out, Run.open(out).live, shops(ROWS + 5), refit=True, wish=None, rivals={})
    record = api.report(out)["record"]
    assert (record["issued"], record["scored"]) == (2 * 3 * len(NAMES), 3 * len(NAMES))


def test_rows_are_found_by_series_and_time():
    random = np.random.default_rng(0)
    frame = shops()
    history = prepared(
        frame[frame.time.dt.day_of_year > frame.shop.str[1:].astype(int)]
    ).holdout.history
    places = {pair: row for row, pair in enumerate(zip(history.series, history.time, strict=True))}
    series = random.integers(-1, len(NAMES), 2000)
    time = random.choice(history.time, 2000) + random.choice([0, 0, 1, -(10**14)], 2000)
    expected = [places.get(pair, -1) for pair in zip(series, time, strict=True)]
    assert history.rows_at(series, time).tolist() == expected
    assert 500 < expected.count(-1) < 1500

"""The shipped network on series whose future is known, and the defaults that are built on it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.features import lookback
from pastcast.trainer.features.expressions import column, graph_of
from pastcast.trainer.models.defaults import chosen_models, default_models
from pastcast.trainer.models.method import Context
from pastcast.trainer.models.pretrained import pretrain
from pastcast.trainer.models.pretrained.description import zero_shot
from pastcast.trainer.models.pretrained.examples import describe, examples, history_of
from pastcast.trainer.models.pretrained.inputs import seasonal_inputs
from pastcast.trainer.models.pretrained.network import pinball_loss
from pastcast.trainer.models.pretrained.shipped import FOLDER, shipped_network
from tests.series import bars, counts, demand, experiment_of, on_the_test, prepared

LAYOUT = describe(None, None).layout
LOW, MEDIAN, HIGH = 0, 3, 6


@pytest.fixture(scope="module")
def model():
    return zero_shot(LAYOUT, []).model


@pytest.fixture(scope="module")
def ahead(model):
    """The quantiles [step, quantile] from the last of some values."""

    def forecast(values, cycles=(), horizon=7):
        description = zero_shot(LAYOUT.model_copy(update={"horizon": horizon}), cycles).description
        history = history_of(np.array([values], float))
        origin = np.array([len(values) - 1])
        return Forecaster(description, model).forecast(history, origin).quantiles[0, :, 0]

    return forecast


def test_the_shipped_weights_belong_to_todays_inputs_and_generator(model):
    ports, outcomes = examples(np.random.default_rng(1), 6)
    statistics = model.network.predict(*(ports[x] for x in model.network.ports))
    held = (outcomes[:, 0] >= statistics[:, 1]) & (outcomes[:, 0] <= statistics[:, -1])
    assert 0.86 < held.mean() < 0.94
    assert np.mean(pinball_loss(outcomes, statistics)) < 0.65 * np.abs(outcomes).mean()
    assert (FOLDER / "weights.npz").stat().st_size < 1e6


def test_pretraining_writes_weights_that_load(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrain, "GROUPS", 1)
    monkeypatch.setattr(pretrain, "BATCH", 512)
    pretrain.pretrain(rounds=1, out=tmp_path)
    assert (
        shipped_network(tmp_path).graph.weights["head_forecasts/kernel"].any()
    )  # they start at zero


@pytest.mark.parametrize(
    ("cycles", "seasons"),
    [
        ([4], 3),
        ([12], 2),
        ([52], 3),
        ([5, 260], 8),
        ([7, 35], 8),
        ([24, 168], 4),
        ([1440, 10080], 3),
    ],
)
def test_it_carries_a_season_on(ahead, cycles, seasons):
    season = cycles[0]
    clean = 100 + 30 * np.sin(2 * np.pi * np.arange(season * (seasons + 1)) / season)
    values = clean + np.random.default_rng(0).normal(0, 1, len(clean))
    quantiles = ahead(values[:-season], cycles, horizon=season)
    assert np.abs(quantiles[:, MEDIAN] - clean[-season:]).mean() < 3


def test_it_finds_the_weekend_among_missing_rows(ahead):
    values = demand(24 * 34).demand.to_numpy(copy=True)
    values[:-24][np.random.default_rng(0).random(len(values) - 24) < 0.15] = np.nan
    quantiles = ahead(values[:-24], [24, 168], horizon=24)
    assert np.abs(quantiles[:, MEDIAN] - values[-24:]).mean() < 25  # a Saturday is 150 lower


@pytest.mark.parametrize("cycles", [[], [7, 364], [24, 168]])
@pytest.mark.parametrize("last", [0, 300, np.nan])
def test_one_odd_value_at_the_origin_does_not_lose_the_level(ahead, cycles, last):
    quantiles = ahead([*counts().orders, last], cycles)
    assert (quantiles[:, LOW] < 30).all() and (quantiles[:, HIGH] > 30).all()


def test_a_constant_a_line_and_a_slow_seller(ahead):
    assert ahead([5.0] * 40, [7]) == pytest.approx(5, abs=1e-3)
    assert ahead(2 * np.arange(12) + 10)[0, MEDIAN] == pytest.approx(34, abs=0.5)
    slow = ahead(counts(mean=0.2).orders, [7, 364])
    assert slow.min() == 0 and slow[:, MEDIAN].max() < 0.1 and slow[:, HIGH].min() > 0.7


def test_a_walks_band_grows_with_the_root_of_the_distance(ahead):
    walk = 1000 + np.random.default_rng(0).normal(size=3000).cumsum()
    quantiles = ahead(walk, horizon=3000)[[0, 99, 2999]]
    exact = 2 * 1.645 * np.sqrt([1, 100, 3000])
    widths = (quantiles[:, HIGH] - quantiles[:, LOW]) / exact
    assert (widths > 0.7).all() and (widths < [1.5, 1.7, 1.7]).all()  # it cannot rule out a trend
    assert (np.abs(quantiles[:, MEDIAN] - walk[-1]) < exact / 2).all()


def seasonal(cycles, rows):
    """The means, and values with noise."""
    means = 100 + 20 * np.sin(2 * np.pi * np.arange(rows) / (cycles or [np.inf])[0])
    return means, means * np.random.default_rng(rows).normal(1, 0.04, rows)


@pytest.mark.parametrize(
    ("cycles", "rows"), [([], 80), ([12], 67), ([52], 170), ([7, 364], 200), ([24, 168], 900)]
)
@pytest.mark.parametrize("factor", [0, 10, 1000])
def test_one_wild_last_row_barely_moves_the_median(ahead, cycles, rows, factor):
    means, values = seasonal(cycles, rows)
    values[-8] *= factor
    assert ahead(values[:-7], cycles)[:, MEDIAN] == pytest.approx(means[-7:], rel=0.15)


@pytest.mark.parametrize(
    ("cycles", "rows", "since"), [([], 80, 8), ([7, 364], 500, 10), ([24, 168], 900, 72)]
)
@pytest.mark.parametrize("factor", [0.5, 3])
def test_a_level_that_has_stayed_is_followed(ahead, cycles, rows, since, factor):
    means, values = seasonal(cycles, rows)
    values[-7 - since :] *= factor
    assert ahead(values[:-7], cycles)[:, MEDIAN] == pytest.approx(means[-7:] * factor, rel=0.15)


@pytest.mark.parametrize(("cycles", "horizon"), [([12], 4), ([52], 13), ([7, 364], 28)])
def test_a_slump_is_a_season_only_if_it_recurs(ahead, cycles, horizon):
    year = cycles[-1]
    means, values = seasonal(cycles, 5 * year)
    shares = []
    for years_ago in range(1, 5):
        values[-horizon - years_ago * year :][:horizon] *= 0.2
        median = ahead(values[:-horizon], cycles, horizon)[:, MEDIAN]
        shares.append(np.median(median / means[-horizon:]))
    assert shares[0] > 0.9 and shares[-1] < 0.4


def test_a_known_column_may_move_two_series_in_opposite_ways():
    """The shared regression finds nothing here."""
    random, time = np.random.default_rng(0), pd.date_range("2024", periods=300)
    heat = random.normal(size=300)
    frame = pd.concat(
        pd.DataFrame({"time": time, "item": item, "heat": heat, "y": 100 + slope * heat})
        for item, slope in (("ice", 10), ("soup", -10))
    )
    means = frame.y[frame.time > time[-15]]
    frame["y"] = (frame.y + random.normal(0, 2, 600)).where(frame.time <= time[-15])
    table = api.forecast(frame, settings=["data.known=['heat']", "data.instrument=item"]).table
    assert np.abs(table.forecast - means.to_numpy()).mean() < 0.35 * np.abs(means - 100).mean()


def test_the_unit_of_measure_changes_nothing(ahead):
    values = counts().orders.to_numpy()
    assert ahead(values * 1e6, [7]) == pytest.approx(ahead(values, [7]) * 1e6, rel=1e-4)


@pytest.mark.parametrize("within", [1, 2, 25, 169, 400])
def test_no_input_reaches_past_a_cap(within):
    guides = [column("price", "known")]
    inputs = seasonal_inputs(column("y"), season=24, long_season=168, within=within, guides=guides)
    nodes = [*inputs.ports.values(), *inputs.guided.values(), inputs.anchor, inputs.scale]
    assert lookback(graph_of(nodes), {node.id: 0 for node in nodes}).in_all == within - 1


def test_the_defaults_suit_the_data():
    def names(frame):
        return list(default_models(prepared(frame).dataset))

    assert names(bars()) == ["lstm"]
    assert names(counts()) == names(demand(24 * 150)) == ["pretrained"]


def test_five_years_of_months_are_enough_for_a_year_ahead():
    month = np.arange(60)
    sales = (200 + 2 * month) * (1 + 0.3 * np.sin(np.pi * month / 6))
    sales += np.random.default_rng(0).normal(0, 4, 60)
    frame = pd.DataFrame({"time": pd.date_range("2020", periods=60, freq="MS"), "sales": sales})
    run = prepared(frame, "forecast.horizon=12", "forecast.baselines=['seasonal-naive']")
    experiment = experiment_of(run)
    forecasters = experiment.test(run.holdout).forecasters
    error, naive = (
        np.abs(on_the_test(run, forecasters[name]).point - run.holdout.outcomes.actual).mean()
        for name in (experiment.headline, "seasonal-naive")
    )
    assert error < 0.6 * naive


def test_fine_tuning_takes_on_a_past_covariate_and_a_refit_leaves_its_start_alone():
    frame, visits = counts(900), np.random.default_rng(1).normal(size=900)
    frame = frame.assign(visits=visits, orders=frame.orders + 50 + 12 * np.roll(visits, 1))
    run = prepared(frame, "data.target=orders", "models.pretrained={}")
    settings, task = chosen_models(run.source.config, run.dataset)["pretrained"], run.dataset.task
    context = Context(run.source.config.train)
    tuned = settings.fit(run.dataset, context).forecaster
    plain = settings.model_copy(update={"fine_tune": False}).fit(run.dataset, context).forecaster
    before = on_the_test(run, tuned).point
    refitted = settings.refit(tuned, task.learning_from(task.actuals), context)
    errors = [
        np.abs(on_the_test(run, forecaster).point - run.holdout.outcomes.actual).mean()
        for forecaster in (plain, tuned, refitted)
    ]
    assert max(errors[1:]) < 0.75 * errors[0] and errors[1] != errors[2]
    again = tuned.forecast(replace(run.holdout.history), run.holdout.outcomes.origins)
    assert (again.point == before).all()


def test_labels_are_refused():
    run = prepared(bars(), "data.target=close", "data.lookahead=2", "models.pretrained={}")
    with pytest.raises(UserError, match="label column is no input"):
        run.source.config.models["pretrained"].check(run.dataset, "pretrained")

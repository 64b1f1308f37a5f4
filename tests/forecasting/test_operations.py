"""Each operation equals a slow loop, and a graph can be carried on from a stored state."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from sklearn.ensemble import HistGradientBoostingRegressor

from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.models.trees import Trees
from pastcast.forecasting.rows import row_values, states_before
from pastcast.forecasting.steps import step_values
from pastcast.formats.features import Graph, lookback
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.features.catalogue import FEATURES
from pastcast.trainer.features.expressions import column, graph_of
from tests.series import feed_of, panel, prepared

CLOCK, HORIZON = Clock(kind="steps", step=1), 5
LAYOUT = Layout(reading=DataConfig(), clock=CLOCK, targets=["y"], horizon=HORIZON, longest_gap=0)
cells = st.one_of(st.integers(-9, 9).map(float), st.just(np.nan))
sequences = st.lists(st.lists(cells, min_size=1, max_size=15), min_size=1, max_size=3)
y = column("y")


def history_of(parts):
    sequence = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    values, none = np.concatenate(parts), np.zeros(len(sequence), bool)
    time = np.arange(len(values))
    return History(["a"], 0 * sequence, time, sequence, {"y": values}, ~none[:, None], none, none)


def stored(expression):
    adapter = TypeAdapter(Graph)
    return adapter.validate_json(adapter.dump_json(graph_of([expression]))), [expression.id]


def over_finite(statistic, values):
    finite = [value for value in values if np.isfinite(value)]
    return statistic(finite) if finite else np.nan


def smoothed(past):
    weights = 0.5 ** (np.arange(len(past))[::-1] / 3) * np.isfinite(past)
    return np.nansum(weights * past) / weights.sum() if weights.any() else np.nan


@pytest.mark.parametrize(
    ("expression", "slowly"),
    [
        (y.lag(2), lambda past: past[-3] if len(past) > 2 else np.nan),
        (y.rolling(4, "mean"), lambda past: over_finite(np.mean, past[-4:])),
        (y.rolling(4, "max"), lambda past: over_finite(max, past[-4:])),
        (
            y.rolling(5, "quantile", 0.9),
            lambda past: over_finite(lambda x: np.quantile(x, 0.9), past[-5:]),
        ),
        (y.decay(1), np.nansum),
        (y.smoothed(3), smoothed),
    ],
)
@given(parts=sequences)
def test_a_row_node_equals_a_loop_over_its_own_sequence(expression, slowly, parts):
    expected = [slowly(part[: row + 1]) for part in parts for row in range(len(part))]
    found = row_values(history_of(parts), CLOCK, *stored(expression))[0]
    np.testing.assert_allclose(found, expected, atol=1e-9)


@given(
    parts=sequences,
    lag=st.integers(-2, 4),
    season=st.integers(1, 4),
    span=st.integers(1, 3),
    within=st.one_of(st.none(), st.integers(1, 6)),
)
def test_past_equals_a_loop_and_never_passes_the_origin(parts, lag, season, span, within):
    expected = []
    for part in parts:
        for origin in range(len(part)):
            for step in range(1, HORIZON + 1):
                end = (
                    max(
                        row
                        for row in range(origin - season, origin + 1)
                        if (origin + step - row) % season == 0
                    )
                    - lag
                )
                rows = range(
                    max(end - span + 1, 0, origin - (within or 99) + 1), min(end, origin) + 1
                )
                expected.append(over_finite(np.mean, [part[row] for row in rows]))
    history = history_of(parts)
    node = y.past([lag], season=season, span=span, within=within)
    found = step_values(history, LAYOUT, *stored(node), origins=history.time)[0]
    np.testing.assert_allclose(
        np.broadcast_to(found, (len(history.time), HORIZON, 1)).ravel(), expected
    )


def test_only_what_is_known_ahead_can_be_read_ahead():
    assert (column("price", "known").lag(1) * 2).ahead().kind == "step"
    with pytest.raises(TypeError, match="known or static"):
        (column("price", "known") * y).ahead()


def test_a_graph_that_could_not_be_carried_on_is_refused():
    graph, (node,) = stored(y.smoothed(3).lag(1).smoothed(3))
    with pytest.raises(ValueError, match="cannot be resumed"):
        lookback(graph, {node: 0})


@pytest.mark.parametrize("transform", ["log-return", "difference", "seasonal"])
def test_every_feature_goes_on_from_a_state_as_from_the_whole_history(transform):
    frame = panel(["A"], 900, freq="h").drop(index=[640, 641])
    run = prepared(frame, f"forecast.features={list(FEATURES)}", f"forecast.transform={transform}")
    whole, origin = feed_of(run), np.array([880])
    description, needs = whole.description, whole.description.lookback()
    state = origin - needs.state
    states = states_before(whole.history, description.layout.clock, description.graph, state)
    first = origin[0] - needs.in_all
    kept = replace(whole.history, state_rows=state, states=states).take(np.arange(first, 881))
    assert first > 250
    window = description.inputs.window
    found = Feed(kept, description).windows(origin - first, length=window)
    np.testing.assert_allclose(found, whole.windows(origin, length=window), atol=1e-6)
    forgetful = Feed(replace(kept, states={}), description).windows(origin - first, length=window)
    assert np.abs(forgetful - found).max() > 0.01


@pytest.mark.parametrize("signal", [0, 1])
def test_stored_trees_predict_what_scikit_learn_does(signal):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 4)).round(1)
    outcome = signal * (x[:, 0] * x[:, 3] + rng.normal(size=2000))
    model = HistGradientBoostingRegressor(max_iter=20, min_samples_leaf=5).fit(x, outcome)
    found = Trees.of(model, start=None, spread=None).predict(x[:, :2], x[:, None, 2:])
    np.testing.assert_allclose(found[:, 0], model.predict(x), atol=1e-12)

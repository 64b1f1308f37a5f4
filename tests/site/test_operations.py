"""Each operation of the stored features gives in JavaScript what it gives in Python."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.clock import DAY, HOUR, MONTH, Clock
from pastcast.config import DataConfig
from pastcast.forecasting import decoding
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.feed import Limits
from pastcast.forecasting.public_holidays import holidays_of
from pastcast.forecasting.rows import row_values, states_before
from pastcast.forecasting.steps import step_values
from pastcast.formats import features as ops
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.features import expressions as ex
from tests.site.node import ScriptError

# Each starts shortly before a clock change, a holiday or a leap day.
CLOCKS = [
    (Clock(kind="continuous", step=HOUR, timezone="Europe/Berlin"), "2021-03-27"),
    (Clock(kind="continuous", step=HOUR, timezone="America/New_York"), "2021-11-06"),
    (Clock(kind="continuous", step=DAY), "2020-02-10"),
    (Clock(kind="sessions", step=DAY, calendar="XNYS"), "2020-12-14"),
    (Clock(kind="continuous", step=MONTH, months=1), "2019-10-31"),
]
NAMES = ["a", "__proto__", "constructor"]
HISTORIES = """all.map(one => ({
    ...one,
    time: Float64Array.from(one.time),
    start: Int32Array.from(one.start),
    columns: new Map(Object.entries(one.columns).map(([k, x]) => [k, Float64Array.from(x)])),
    observed: [Float64Array.from(one.observed)],
    given: new Map(),
    states: new Map(Object.entries(one.states).map(([k, x]) => [k, Float64Array.from(x)])),
}))"""
X, Y, PLAN, WILD = ex.column("x"), ex.column("y"), ex.column("plan", "known"), ex.column("wild")
OPERANDS = {"where": 3} | dict.fromkeys(get_args(ops.Function)[:11], 2)
ROW_NODES = [
    *(ex.apply(name, *[WILD, Y, X][: OPERANDS.get(name, 1)]) for name in get_args(ops.Function)),
    *(ex.calendar(field, steps) for field in get_args(ops.CalendarField) for steps in (0, 3)),
    *(X.rolling(rows, name, 0.9) for rows in (1, 4, 30) for name in ("mean", "max", "quantile")),
    *(ex.holiday("US", steps) for steps in (0, 2)),
    *(ex.holiday("US", name=x, days=(-6, 1)) for x in ("", "Christmas Day", "None such")),
    *(ex.holiday("US", months=months) for months in (1, 3)),
    *(ex.observed(0), ex.by_series({"a": 2.0, "__proto__": 3.0}, 5.0), ex.constant(np.nan)),
    *(X.lag(1), X.lag(7), X.decay(0.9), Y.decay(1, across_gaps=True), X.smoothed(3)),
    *(X.across_series(), (X - X.across_series()).smoothed(2).across_series()),
]
RECENT = X.past(range(4), season=3)
STEP_NODES = [
    *(X.past([0, 2, -1], season=s, span=n) for s in (1, 3, 7) for n in (1, 4)),
    *(X.past([0, 5], season=3, span=n, within=6) for n in (1, 4)),
    *(PLAN.ahead([0, 1, 9]), ex.calendar("weekday").ahead(), ex.step()),
    *(RECENT.summary("mean"), RECENT.summary("median"), RECENT / ex.step() - Y.past() + 2),
    ex.join([Y.past(), RECENT, ex.constant(1)]),
]


def random_history(seed, clock, first):
    """Three series with long gaps, filled rows, flat runs, zeros and missing values."""
    rng, rows = np.random.default_rng(seed), 60
    steps = [np.cumsum(1 + 5 * (rng.random(rows) < 0.05)) for _ in NAMES]
    breaks = np.concatenate([np.diff(x, prepend=-9) > 1 for x in steps])
    count = len(breaks)

    def column(values, odd):
        values = np.where(rng.random(count) < 0.25, rng.choice(odd, count), values)
        return values[np.maximum.accumulate(np.arange(count) * (rng.random(count) < 0.7))]

    wild = rng.normal(size=count) * 10.0 ** rng.integers(-9, 7, count)
    start = np.array(pd.Timestamp(first).as_unit("us").asm8.view("int64"))
    return History(
        names=NAMES,
        series=np.repeat(np.arange(len(NAMES)), rows),
        time=later_times(clock, time=start, steps=np.concatenate(steps)),
        sequence=np.cumsum(breaks),
        columns={
            "x": column(rng.normal(0, 50, count), [0, np.nan]),
            "y": column(rng.integers(-3, 4, count), [0, np.nan]),
            "plan": column(rng.normal(size=count), [np.nan]),
            "wild": column(wild, [0, 1, np.nan, np.inf, -np.inf, 65519, 65520, 2049, 2**-25]),
        },
        observed=rng.random((count, 1)) < 0.8,
        filled=np.zeros(count, bool),
        ahead=np.zeros(count, bool),
    )


def as_json(history, clock, graph):
    parts = [history.take(np.flatnonzero(history.series == n)) for n in range(len(NAMES))]
    holidays = holidays_of("US", range(2018, 2032))
    return {
        "all": [
            {"name": name, "observed": x.observed[:, 0] * 1, "stateRows": x.state_rows}
            | {field: getattr(x, field) for field in ("time", "start", "columns", "states")}
            for name, x in zip(NAMES, parts, strict=True)
        ],
        "features": {
            "graph": {node: operation.model_dump() for node, operation in graph.items()},
            "clock": clock.model_dump() | {"closed_days": clock.closed_days(2019, 2032)},
            "holidays": {f"US/{name}".rstrip("/"): days for name, days in holidays.items()},
        },
    }


def test_every_operation_is_among_those_tried():
    tried = {type(operation) for operation in ex.graph_of([*ROW_NODES, *STEP_NODES]).values()}
    assert tried == set(get_args(get_args(ops.Operation)[0]))


@given(seed=st.integers(0, 10**6), calendar=st.sampled_from(CLOCKS), resumes=st.booleans())
def test_row_nodes_match_python(node, seed, calendar, resumes):
    history, clock = random_history(seed, *calendar), calendar[0]
    graph, nodes = ex.graph_of(ROW_NODES), [x.id for x in ROW_NODES]
    if resumes:  # from states that the rows alone would not give
        rows = np.arange(3, len(history.time), 25)
        states = {key: x + 1 for key, x in states_before(history, clock, graph, rows).items()}
        history = replace(history, state_rows=rows, states=states)
    script = f"sharedAcross({HISTORIES}, features).map(one => rowValues(one, features, nodes))"
    got = np.concatenate(node(script, nodes=nodes, **as_json(history, clock, graph)), axis=1)
    for name, values, wanted in zip(
        nodes, got, row_values(history, clock, graph, nodes), strict=True
    ):
        noise = 0 if graph[name].op == "arithmetic" else 1e-10
        np.testing.assert_allclose(
            values, wanted.astype(float), rtol=1e-12, atol=noise, err_msg=str(graph[name])
        )


@given(
    seed=st.integers(0, 10**6),
    timing=st.sampled_from([(1, None), (5, None), (1, 2)]),
)
def test_step_nodes_match_python(node, seed, timing):
    clock, (horizon, lookahead) = CLOCKS[0][0], timing
    history, graph = random_history(seed, *CLOCKS[0]), ex.graph_of(STEP_NODES)
    spans = {"horizon": horizon, "lookahead": lookahead}
    layout = Layout(reading=DataConfig(), clock=clock, targets=["x"], longest_gap=0, **spans)
    nodes, origins = [x.id for x in STEP_NODES], np.arange(60 - horizon)
    script = f"""origins.map(origin =>
        new StepValues({HISTORIES}[0], features, timingOf(spans), origin).of(nodes)
            .map(block => joined([block], spans.horizon).cells))"""
    got = node(script, nodes=nodes, origins=origins, spans=spans, **as_json(history, clock, graph))
    for index, wanted in enumerate(step_values(history, layout, graph, nodes, origins=origins)):
        wanted = np.broadcast_to(wanted, (len(origins), horizon, wanted.shape[2]))
        values = np.reshape([at_origin[index] for at_origin in got], wanted.shape)
        np.testing.assert_allclose(values, wanted, 1e-12, 1e-10, err_msg=str(graph[nodes[index]]))


def test_edited_rows_give_what_those_rows_would_have(node):
    clock, smooth = CLOCKS[0][0], X.smoothed(5)
    history, graph, rows = random_history(1, *CLOCKS[0]), ex.graph_of([smooth]), np.array([5, 40])
    stored = replace(history, state_rows=rows, states=states_before(history, clock, graph, rows))
    script = f"rowValues(edited({HISTORIES}[0], ['x'], [edit]), features, [node])[0]"
    arguments = as_json(stored, clock, graph) | {"node": smooth.id}
    got = node(script, edit={"column": "x", "row": 38, "value": 1e3}, **arguments)

    changed = np.where(np.arange(len(history.time)) == 38, 1e3, history.columns["x"])
    [wanted] = row_values(replace(history, columns={"x": changed}), clock, graph, [smooth.id])
    np.testing.assert_allclose(got, wanted[:60], rtol=1e-12)
    with pytest.raises(ScriptError, match="Only rows 5 to 59 can change"):
        node(script, edit={"column": "x", "row": 4, "value": 1}, **arguments)


@given(seed=st.integers(0, 10**6), logarithmic=st.booleans(), rises=st.booleans())
def test_decoding_matches_python(node, seed, logarithmic, rises):
    rng = np.random.default_rng(seed)
    outputs = rng.normal(0, 5, (1, 3, 1, 8))  # quantiles cross, and logs overflow
    anchor, unit, shrinkage = rng.normal(0, 50, 3), rng.uniform(0.1, 3, 3), rng.uniform()
    widening = rng.uniform(0.3, 3, (1, 1, 3))
    point, quantiles = decoding.shrunk(outputs, shrinkage=shrinkage)
    both = np.column_stack([point[0], decoding.widened(quantiles, widening=widening)[0, :, 0]])
    wanted = decoding.to_units(
        both * unit[:, None], anchor=anchor[:, None], logarithmic=logarithmic
    )
    floor, ceiling = rng.choice([0, -np.inf], 3), rng.choice([0, 40, np.inf], 3)
    limits = [
        {"floor": x, "ceiling": y, "rises": rises} for x, y in zip(floor, ceiling, strict=True)
    ]
    got = node(
        "decode(outputs, framing, calibration)",
        outputs=outputs[0, :, 0],
        framing={"anchor": anchor, "unit": unit, "logarithmic": logarithmic, "limits": limits},
        calibration={"shrinkage": shrinkage, "widening": widening[0, 0]},
    )
    values = np.column_stack([got["point"], got["quantiles"]])
    held = Limits(floor[None, :, None], ceiling[None, :, None], np.array(rises)).held(wanted[None])
    np.testing.assert_allclose(values, held[0], rtol=1e-9)

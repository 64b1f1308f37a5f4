"""Turns a fitted experiment into the tables and arrays of a run directory."""

import numpy as np
import pyarrow as pa

from pastcast.arrays import Array
from pastcast.decoding import QUANTILE_NAMES
from pastcast.formats.run import NetworkReplay, Replay
from pastcast.trainer.fitting import inference
from pastcast.trainer.fitting.network import FittedNetwork, exact_runner
from pastcast.trainer.forecast import Forecast
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import evenly, leads, runs

CHECKS = 4
STATE_INTERVAL = 256


def prediction_columns(
    problem: Problem, forecast: Forecast, *, origins: Array
) -> dict[str, pa.Array]:
    """A row for each scored forecast, with every column but the model's and the split's."""
    grid = problem.inputs.grid
    scored = np.nonzero(problem.weights(origins))
    index, step, target = scored
    rows = origins[index]
    columns = {
        "instrument": pa.array(grid.instruments).take(grid.instrument[rows]),
        "target": pa.array(problem.plan.targets).take(target),
        "origin": pa.array(grid.clock.stamps(grid.time[rows])),
        "step": pa.array(step + 1, pa.int32()),
        "time": pa.array(grid.clock.stamps(grid.time[rows + leads(problem.plan)[step]])),
        "actual": pa.array(problem.actual(origins)[scored]),
        "forecast": pa.array(forecast.point[scored]),
    }
    for level, name in enumerate(QUANTILE_NAMES):
        if forecast.quantiles is None:
            columns[name] = pa.nulls(len(rows), pa.float64())
        else:
            columns[name] = pa.array(forecast.quantiles[..., level][scored])
    return columns


def replay_rows(problem: Problem) -> Array:
    """In each sequence, the rows from the first test window to the last row forecast."""
    tested = runs(problem.origins["test"], by=problem.inputs.grid.sequence)
    before, after = problem.plan.window - 1, leads(problem.plan)[-1]
    return np.concatenate([np.arange(own[0] - before, own[-1] + after + 1) for own in tested])


def make_replay(problem: Problem) -> Replay:
    inputs, rows, origins = problem.inputs, replay_rows(problem), problem.origins["test"]
    return Replay(
        instrument=inputs.grid.instrument[rows],
        time=inputs.grid.time[rows],
        sequence=inputs.grid.sequence[rows],
        observed=inputs.grid.observed[rows],
        values=inputs.series.values[rows],
        anchor=inputs.anchor[rows],
        scale=inputs.scale[rows],
        features=inputs.features[rows],
        origins=np.searchsorted(rows, origins),
        weights=problem.weights(origins),
    )


def make_network_replay(network: FittedNetwork) -> NetworkReplay:
    inputs, rows = network.problem.inputs, replay_rows(network.problem)
    checks = evenly(network.problem.origins["test"], CHECKS)
    stateful = network.record.mode == "stateful"
    state_rows, states = np.empty(0, int), np.empty((0, 0), np.float32)
    if stateful:
        sequence = inputs.grid.sequence[rows]
        into = np.arange(len(rows)) - np.searchsorted(sequence, sequence)
        state_rows = np.flatnonzero(into % STATE_INTERVAL == 0)
        stepper = inference.with_explicit_state(network.model)
        states = inference.states_before(stepper, inputs, rows=rows[state_rows])
    return NetworkReplay(
        widening=network.test_widening,
        check_origins=np.searchsorted(rows, checks),
        check_outputs=exact_runner(network.model, inputs, stateful=stateful)(checks),
        state_rows=state_rows,
        states=states,
    )

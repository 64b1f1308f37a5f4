"""Three ways to run a network over many origins. Each gives [origin, step, target, statistic]."""

import math

import keras
import numpy as np

from pastcast.arrays import Array
from pastcast.decoding import STATISTICS
from pastcast.trainer.problem import Inputs

ROWS_AT_ONCE = 32_768
OUTPUTS_AT_ONCE = 16_000_000
SEQUENCES_AT_ONCE, BLOCK = 64, 512


def output_shape(inputs: Inputs) -> tuple[int, int, int]:
    return inputs.plan.horizon, len(inputs.plan.targets), STATISTICS


def in_batches(items: Array, *, length: int) -> list[Array]:
    """Splits items, each of which stands for `length` rows, into parts that run at once."""
    return np.array_split(items, min(-(-len(items) * length // ROWS_AT_ONCE), len(items)))


def run_batches(model: keras.Model, inputs: Inputs, *, ends: Array, length: int) -> Array:
    """The model's raw outputs for the `length` rows up to each of `ends`."""
    parts = in_batches(ends, length=length)
    return np.concatenate(
        [model.predict_on_batch(inputs.windows(own, length=length)) for own in parts]
    )


def by_windows(model: keras.Model, inputs: Inputs, *, origins: Array) -> Array:
    """A window of its own for each origin, as the browser does it."""
    outputs = run_batches(model, inputs, ends=origins, length=inputs.plan.window)
    return outputs.reshape(-1, *output_shape(inputs))


def carried(every_step: keras.Model, inputs: Inputs, *, origins: Array) -> Array:
    """Reads one window, and then carries its state over a long stretch of ascending origins."""
    window, shape = inputs.plan.window, output_shape(inputs)
    stretch = max(2 * window, 256)
    # Stretches are counted from a sequence's start, so that no later row can move one.
    into = (inputs.series.position[origins] - (window - 1)) % stretch
    firsts, which = np.unique(origins - into, return_inverse=True)
    offsets = np.arange(1 - window, stretch)
    at_once = int(np.clip(OUTPUTS_AT_ONCE // (len(offsets) * max(math.prod(shape), 128)), 1, 256))
    outputs = np.empty((len(origins), *shape), np.float32)
    for start in range(0, len(firsts), at_once):
        rows = np.minimum(firsts[start : start + at_once, None] + offsets, len(inputs.features) - 1)
        every = every_step.predict_on_batch(inputs.features[rows])
        own = (which >= start) & (which < start + at_once)
        outputs[own] = every[which[own] - start, into[own] + window - 1].reshape(-1, *shape)
    return outputs


def with_explicit_state(model: keras.Model) -> keras.Model:
    """A chain of GRUs as a function from (rows, *states) to (outputs, *states) at every row."""
    rows = x = keras.Input((None, model.inputs[0].shape[-1]))
    before, after = [], []
    for layer in model.layers:
        if isinstance(layer, keras.layers.GRU):
            before.append(keras.Input((layer.units,)))
            x = keras.layers.GRU(layer.units, return_sequences=True)(x, initial_state=before[-1])
            after.append(x)
        elif isinstance(layer, keras.layers.Dense):
            x = keras.layers.Dense(layer.units)(x)
    stepper = keras.Model([rows, *before], [x, *after])
    stepper.set_weights(model.get_weights())
    return stepper


def replayed(stepper: keras.Model, inputs: Inputs, *, rows: Array) -> tuple[Array, Array]:
    """Runs each sequence from its start, and gives the outputs and the states at `rows`.

    rows [wanted], ascending. The states are [wanted, unit], with the layers joined in order.
    """
    sizes = [state.shape[-1] for state in stepper.inputs[1:]]
    position = inputs.series.position[rows]
    starts, sequence = np.unique(rows - position, return_inverse=True)
    outputs = np.empty((len(rows), *output_shape(inputs)), np.float32)
    states = np.empty((len(rows), sum(sizes)), np.float32)
    for first in range(0, len(starts), SEQUENCES_AT_ONCE):
        group = starts[first : first + SEQUENCES_AT_ONCE]
        members = np.flatnonzero((sequence >= first) & (sequence < first + len(group)))
        state = [np.zeros((len(group), size), np.float32) for size in sizes]
        for done in range(0, position[members].max() + 1, BLOCK):
            block = np.minimum(group[:, None] + done + np.arange(BLOCK), len(inputs.features) - 1)
            every, *layers = stepper.predict_on_batch([inputs.features[block], *state])
            state = [layer[:, -1] for layer in layers]
            own = members[position[members] // BLOCK == done // BLOCK]
            at = (sequence[own] - first, position[own] - done)
            outputs[own] = every[at].reshape(-1, *outputs.shape[1:])
            states[own] = np.concatenate([layer[at] for layer in layers], axis=-1)
    return outputs, states


def states_before(stepper: keras.Model, inputs: Inputs, *, rows: Array) -> Array:
    """[row, unit] for ascending rows: zero at the start of a sequence."""
    at_start = inputs.series.position[rows] == 0
    states = replayed(stepper, inputs, rows=rows - ~at_start)[1]
    return np.where(at_start[:, None], np.float32(0), states)

"""Three ways to run a network over many origins. Each gives [origin, step, target, statistic]."""

import math
from collections.abc import Callable

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.network import Network
from pastcast.formats.network import Graph, Value

ROWS_AT_ONCE = 32_768
OUTPUTS_AT_ONCE = 16_000_000
SEQUENCES_AT_ONCE, BLOCK = 64, 512


def output_shape(feed: Feed) -> tuple[int, int, int]:
    return *feed.output_shape, STATISTICS


def in_batches(items: Array, *, length: int, outputs: int) -> list[Array]:
    """Splits items, each of `length` rows and so many outputs, into parts that run at once."""
    parts = math.ceil(len(items) * max(length / ROWS_AT_ONCE, outputs / OUTPUTS_AT_ONCE))
    return np.array_split(items, min(parts, len(items)))


def run_batches(
    predict: Callable[[Array], Array], feed: Feed, *, ends: Array, length: int, rows_out: int = 1
) -> Array:
    """The outputs for the `length` rows up to each of `ends`: those of `rows_out` origins each."""
    parts = in_batches(ends, length=length, outputs=rows_out * math.prod(output_shape(feed)))
    return np.concatenate([predict(feed.windows(x, length=length)) for x in parts])


def by_windows(network: Network, feed: Feed, *, origins: Array) -> Array:
    """A window of its own for each origin, as the browser does it."""
    return run_batches(network.predict, feed, ends=origins, length=feed.description.inputs.window)


def stretch_of(feed: Feed) -> int:
    return max(2 * feed.description.inputs.window, 256)


def can_carry(feed: Feed) -> bool:
    """Whether the outputs at every row of a stretch fit in memory."""
    return 2 * stretch_of(feed) * math.prod(output_shape(feed)) <= 4 * OUTPUTS_AT_ONCE


def carried(every_step: Network, feed: Feed, *, origins: Array) -> Array:
    """Reads one window, and then carries its state over a long stretch of ascending origins."""
    window, shape, stretch = feed.description.inputs.window, output_shape(feed), stretch_of(feed)
    # Stretches are counted from a sequence's start, so that no later row can move one.
    into = (feed.history.position[origins] - (window - 1)) % stretch
    firsts, which = np.unique(origins - into, return_inverse=True)
    offsets = np.arange(1 - window, stretch)
    at_once = int(np.clip(OUTPUTS_AT_ONCE // (len(offsets) * max(math.prod(shape), 128)), 1, 256))
    outputs = np.empty((len(origins), *shape), np.float32)
    for start in range(0, len(firsts), at_once):
        rows = np.minimum(firsts[start : start + at_once, None] + offsets, len(feed.past) - 1)
        every = every_step.predict(feed.past[rows])
        due = (which >= start) & (which < start + at_once)
        outputs[due] = every[which[due] - start, into[due] + window - 1].reshape(-1, *shape)
    return outputs


def with_explicit_state(chain: Graph) -> Network:
    """A chain of GRUs as a function from (rows, *states) to (outputs, *states) at every row."""
    graph, states = Graph(), []

    def new_input(*shape: int | None) -> Value:
        graph.inputs.append(graph.add("InputLayer", [], shape, dtype="float32"))
        return graph.inputs[-1]

    x = new_input(None, chain.inputs[0].shape[-1])
    for node in chain.nodes:
        shape, config = (None, node.shapes[0][-1]), node.config
        if node.kind == "Recurrent":
            config = config | {"return_sequences": True, "stateful": False}
            x = graph.add(
                node.kind, [x, new_input(shape[1])], shape, weights=node.weights, **config
            )
            states.append(x)
        elif node.kind == "Dense":
            x = graph.add(node.kind, [x], shape, weights=node.weights, **config)
    graph.outputs = {f"output-{number}": y for number, y in enumerate([x, *states])}
    return Network(graph)


def _state_sizes(stepper: Network) -> list[int]:
    return [state.shape[-1] or 0 for state in stepper.graph.inputs[1:]]


def by_layer(stepper: Network, states: Array) -> list[Array]:
    """From joined states [row, unit] to each layer's own."""
    return np.split(states, np.cumsum(_state_sizes(stepper))[:-1], axis=1)


def replayed(stepper: Network, feed: Feed, *, rows: Array, key: str = "") -> tuple[Array, Array]:
    """Runs each sequence from its start, and gives the outputs and the states at `rows`.

    Where the history holds a state under `key` within the sequence, it runs on from that.
    rows [wanted], ascending. The states are [wanted, unit], with the layers joined in order.
    """
    shape, sizes = output_shape(feed), _state_sizes(stepper)
    begins, entry_states = _entries(feed, rows, key, units=sum(sizes))
    starts, first_member, run = np.unique(begins, return_index=True, return_inverse=True)
    position = rows - begins
    outputs = np.empty((len(rows), *shape), np.float32)
    states = np.empty((len(rows), sum(sizes)), np.float32)
    at_once = int(np.clip(4 * OUTPUTS_AT_ONCE // (BLOCK * math.prod(shape)), 1, SEQUENCES_AT_ONCE))
    for first in range(0, len(starts), at_once):
        group = starts[first : first + at_once]
        members = np.flatnonzero((run >= first) & (run < first + len(group)))
        state = by_layer(stepper, entry_states[first_member[first : first + at_once]])
        for done in range(0, position[members].max() + 1, BLOCK):
            block = np.minimum(group[:, None] + done + np.arange(BLOCK), len(feed.past) - 1)
            every, *layers = stepper.run(feed.past[block], *state)
            state = [layer[:, -1] for layer in layers]
            due = members[position[members] // BLOCK == done // BLOCK]
            at = (run[due] - first, position[due] - done)
            outputs[due] = every[at].reshape(-1, *shape)
            states[due] = np.concatenate([layer[at] for layer in layers], axis=-1)
    return outputs, states


def states_before(stepper: Network, feed: Feed, *, rows: Array, key: str = "") -> Array:
    """[row, unit] for ascending rows."""
    units = sum(_state_sizes(stepper))
    begins, entry_states = _entries(feed, rows, key, units=units)
    later = begins < rows
    if later.any():
        entry_states[later] = replayed(stepper, feed, rows=rows[later] - 1, key=key)[1]
    return entry_states


def _entries(feed: Feed, rows: Array, key: str, *, units: int) -> tuple[Array, Array]:
    """For each row, the latest one from which it can be reached, and the state before that."""
    history = feed.history
    begins, states = history.start[rows], np.zeros((len(rows), units), np.float32)
    if key in history.states and len(history.state_rows):
        latest = np.searchsorted(history.state_rows, rows, side="right") - 1
        resumes = (latest >= 0) & (history.state_rows[latest] >= begins)
        begins[resumes] = history.state_rows[latest[resumes]]
        states[resumes] = history.states[key][latest[resumes]]
    return begins, states

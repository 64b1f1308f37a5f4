"""The least of a history that some forecasters need, to forecast from some origins."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.forecasters import runnable
from pastcast.exporter.bundle.records import Reach
from pastcast.forecasting.forecaster import Forecasters
from pastcast.formats.features import BySeries, Column, Decay, Graph, needed
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History


@dataclass(frozen=True, eq=False)
class Excerpt:
    history: History  # with no row, column, node or state that the forecasters do not read
    forecasters: Forecasters
    origins: Array  # [origin], ascending rows of the excerpt
    taken: Array  # [row]: its place in the whole history
    graph: Graph  # the nodes that are computed
    reach: Reach

    @classmethod
    def of(
        cls, history: History, forecasters: Forecasters, origins: Array, *, last_rows: Array
    ) -> "Excerpt":
        """last_rows [origin]: the last row that may be published for its sake."""
        described = [runnable(x) for x in forecasters.values()]
        read: Graph = {}
        for description in described:
            read |= needed(description.graph, description.outputs, given=history.given)
        graph = {node: op for node, op in read.items() if node not in history.given}
        keys = [x.model.state_key for x in forecasters.values() if x.model.state_key]
        lookback = reduce(or_, (x.lookback(given=history.given) for x in described))
        layout = described[0].layout
        reach = Reach(**vars(lookback), ahead=layout.timing.rows_ahead, stateful=bool(keys))
        keys += [node for node, op in graph.items() if isinstance(op, Decay)]
        columns = [*layout.targets, *(op.name for op in graph.values() if isinstance(op, Column))]
        whole = replace(
            history,
            columns={name: history.columns[name] for name in columns},
            given={node: values for node, values in history.given.items() if node in read},
            states={key: history.states[key] for key in keys},
            state_rows=history.state_rows if keys else history.state_rows[:0],
        )
        firsts = np.flatnonzero(np.diff(history.series[origins], prepend=-1))
        starts, first_states = _beginnings(whole, origins[firsts], reach)
        stops = np.maximum.reduceat(np.maximum(last_rows, origins), firsts) + 1
        rows = np.concatenate(list(map(np.arange, starts, stops)))
        # An earlier state would only tell of rows that are left out.
        earliest = np.zeros(len(history.names), int)
        earliest[history.series[starts]] = first_states
        useful = whole.state_rows >= earliest[history.series[whole.state_rows]]
        states = {key: values[useful] for key, values in whole.states.items()}
        excerpt = replace(whole, state_rows=whole.state_rows[useful], states=states).take(rows)
        return cls(excerpt, forecasters, np.searchsorted(rows, origins), rows, graph, reach)

    @property
    def layout(self) -> Layout:
        return next(iter(self.forecasters.values())).description.layout

    @cached_property
    def by_series(self) -> dict[str, BySeries]:
        return {node: op for node, op in self.graph.items() if isinstance(op, BySeries)}

    @cached_property
    def values(self) -> Array:
        """[row, target]"""
        return np.column_stack([self.history.columns[name] for name in self.layout.targets])

    @cached_property
    def row_bounds(self) -> Array:
        """[series + 1]: the first row of each series that it holds, and then its end."""
        series = self.history.series
        return np.append(np.flatnonzero(np.diff(series, prepend=-1)), len(series))

    @cached_property
    def origin_bounds(self) -> Array:
        """The same among its origins."""
        return np.searchsorted(self.origins, self.row_bounds)

    @cached_property
    def names(self) -> list[str]:
        return [self.history.names[x] for x in self.history.series[self.row_bounds[:-1]].tolist()]


def _beginnings(history: History, origins: Array, reach: Reach) -> tuple[Array, Array]:
    """For the first origin of each series: the first row to keep, and that of the first state."""
    earliest = np.searchsorted(history.series, history.series[origins])
    first, state = origins - reach.rows, earliest
    if len(history.state_rows):
        latest = np.searchsorted(history.state_rows, origins - reach.state, side="right") - 1
        state = np.maximum(np.where(latest < 0, 0, history.state_rows[latest]), earliest)
        # A stateful network reads its inputs from its state on, and not only in its window.
        run_up = max(reach.run_up, (reach.rows - reach.state) * reach.stateful)
        first = np.minimum(first, state - run_up)
    return np.maximum(first, earliest), state

"""The part of a history that is stored: what some forecasts read, and states for the rest."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.rows import row_values
from pastcast.formats.features import Across, Lookback
from pastcast.formats.history import History

STATE_INTERVAL = 256


def kept_history(
    history: History, forecasters: Iterable[Forecaster], origins: Array
) -> tuple[History, Array]:
    """Enough to forecast from these origins and from each series' end. Also gives the rows kept."""
    parts = [part for forecaster in forecasters for part in forecaster.parts]
    lookback = Lookback(rows=max(part.description.fewest_rows for part in parts) - 1)
    for part in parts:
        lookback |= part.lookback
    ends = history.last_rows
    beginnings = np.searchsorted(history.series, history.series[ends])
    earliest = np.union1d(origins, ends)
    earliest = earliest[np.searchsorted(earliest, beginnings)]
    # A stored history starts at a row of the file, so that its gaps can be filled again.
    unfilled = np.maximum.accumulate(np.arange(len(history.time), dtype=np.int32) * ~history.filled)
    firsts = unfilled[np.maximum(earliest - lookback.in_all, beginnings)]
    stops = np.searchsorted(history.series, history.series[ends], side="right")
    rows = np.concatenate(list(map(np.arange, firsts, stops)))
    first_states = np.maximum(earliest - lookback.state, beginnings)
    spans = zip(first_states, ends + 1, strict=True)
    state_rows = np.concatenate([np.arange(*span, STATE_INTERVAL) for span in spans])
    state_rows = np.union1d(state_rows, np.maximum(ends - lookback.state, beginnings))
    given: dict[str, Array] = {}
    for part in parts:
        graph, clock = part.description.graph, part.description.layout.clock
        # The page loads one series at a time.
        shared = [node for node, operation in graph.items() if isinstance(operation, Across)]
        given |= zip(shared, row_values(history, clock, graph, shared), strict=True)
    began = np.zeros(len(history.names), np.int64)
    began[history.series[ends]] = history.time[beginnings]
    whole = replace(
        history,
        columns={name: history.columns[name] for name in columns_read(parts)},
        began=history.began if len(history.began) else began,
        given=given,
        state_rows=state_rows,
        states=_states(history, parts, state_rows),
    )
    return whole.take(rows), rows


def _states(history: History, forecasters: list[Forecaster], rows: Array) -> dict[str, Array]:
    def states(history: History, rows: Array) -> dict[str, Array]:
        found = (forecaster.states_before(history, rows) for forecaster in forecasters)
        return {key: values for by_key in found for key, values in by_key.items()}

    parts = history.by_parts(states, rows)
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def columns_read(forecasters: Iterable[Forecaster]) -> list[str]:
    """The targets first. A filled bar takes its prices from the close, so that goes with them."""
    descriptions = [part.description for forecaster in forecasters for part in forecaster.parts]
    layout = descriptions[0].layout
    names = [*layout.targets, *(name for x in descriptions for name in x.columns())]
    if any(layout.roles.get(role) in names for role in ("open", "high", "low")):
        names.append(layout.roles["close"])
    return list(dict.fromkeys(names))

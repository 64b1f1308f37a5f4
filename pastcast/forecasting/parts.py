"""A forecast as signed parts that add up to it. `site/forecaster/parts.ts` mirrors this.

A cause's part is how far the forecast falls without it: with a known column at its usual value,
or with a holiday or the date taken off the calendar. The forecast without any cause
is split into a level and seasons. The rest is what causes do only together, and where there is no
season, how far the forecast moves from its level.
"""

import warnings
from dataclasses import replace

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.public_holidays import ANY, holiday_counts, holidays_around
from pastcast.forecasting.rows import local_times, row_values
from pastcast.formats.features import Calendar, Graph, Holiday
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History

LEVEL, SEASONS, DATE, REST = "level", "seasons", "date", "rest"
# What the rows forecast hold without a cause: [origin, step] by column, and by node.
Without = tuple[dict[str, Array], dict[str, Array]]


def parts_of(forecaster: Forecaster, history: History, origins: Array) -> dict[str, Array]:
    """By name, each [origin, step, target]. No two origins are of one series."""
    layout = forecaster.description.layout
    graph = {x: op for part in forecaster.parts for x, op in part.description.graph.items()}
    rows = origins[:, None] + layout.timing.leads

    def changed(columns: dict[str, Array], nodes: dict[str, Array]) -> History:
        old = dict(zip(nodes, row_values(history, layout.clock, graph, list(nodes)), strict=True))
        return replace(
            history,
            columns=history.columns | _with(history.columns, rows, columns),
            given=history.given | _with(old, rows, nodes),
        )

    read = {name for part in forecaster.parts for name in part.description.columns()}
    usual = {x: _usual(history, layout, x, origins) for x in layout.known if x in read}
    days = {x: np.array(np.nan) for x, op in graph.items() if op == Calendar(field="day")}
    holidays = _without_holidays(history, layout, graph, rows)
    no_dates = days | holidays.pop(ANY, {})
    causes: dict[str, Without] = {DATE: ({}, days)} if days else {}
    causes |= {name: ({}, nodes) for name, nodes in holidays.items()}
    for name, value in usual.items():
        is_taken = name in (LEVEL, SEASONS, DATE, REST, *holidays)
        causes[f"{name} (column)" if is_taken else name] = ({name: value}, {})
    whole = forecaster.forecast(history, origins).point
    parts = {x: whole - forecaster.forecast(changed(*causes[x]), origins).point for x in causes}
    plain = changed(usual, no_dates) if causes else history
    if layout.season > 1:
        base = forecaster.forecast(plain, origins).point
        level = _level(_recent_targets(history, layout, origins), base, season=layout.season)
        parts = {LEVEL: level, SEASONS: base - level} | parts
    else:
        anchor = forecaster.outputs(plain, origins).framing.anchor[:, :1]
        parts = {LEVEL: np.broadcast_to(anchor, whole.shape)} | parts
    return parts | {REST: whole - sum(parts.values())}


def _with(tables: dict[str, Array], rows: Array, changes: dict[str, Array]) -> dict[str, Array]:
    changed = {name: tables[name].astype(float) for name in changes}
    for name, values in changes.items():
        changed[name][rows] = values
    return changed


def _recent(history: History, layout: Layout, values: Array, origins: Array) -> Array:
    """[origin, row], up to the origin. NaN before the start of its sequence."""
    rows = origins[:, None] + np.arange(1 - layout.recent_rows, 1)
    return np.where(rows >= history.start[origins, None], values[rows.clip(0)], np.nan)


def _recent_targets(history: History, layout: Layout, origins: Array) -> Array:
    """[origin, row, target]"""
    targets = zip(layout.targets, history.observed.T, strict=True)
    seen = (np.where(observed, history.columns[name], np.nan) for name, observed in targets)
    return np.stack([_recent(history, layout, values, origins) for values in seen], axis=-1)


def _usual(history: History, layout: Layout, name: str, origins: Array) -> Array:
    """[origin, 1]: 0 for a flag, no category or else the commonest, and a number's median."""
    recent = np.sort(_recent(history, layout, history.columns[name], origins))
    if categories := layout.categories.get(name):
        codes = np.unique(recent[(recent >= 0) & bool(categories[0])])
        counts = np.column_stack([0 * origins, *((recent == x).sum(axis=1) for x in codes)])
        return np.asarray(np.append(0, codes)[counts.argmax(axis=1, keepdims=True)])
    count = np.isfinite(recent).sum(axis=1, keepdims=True)
    is_flag = np.isin(recent, (0, 1)).sum(axis=1, keepdims=True) == count
    return np.where(is_flag, 0, np.take_along_axis(recent, (count - 1) // 2, axis=1))


def _without_holidays(
    history: History, layout: Layout, graph: Graph, rows: Array
) -> dict[str, dict[str, Array]]:
    """For each holiday that these rows feel, and for all at once: the nodes that it changes."""
    without: dict[str, dict[str, Array]] = {}
    for node, operation in graph.items():
        if isinstance(operation, Holiday) and not operation.steps:
            local = local_times(history, layout.clock, 0)[rows.ravel()]
            holidays = holidays_around(operation.place, local)
            counted = holidays.get(operation.name, [])
            counts = holiday_counts(operation, local, counted)
            for name, days in holidays.items():
                fewer = holiday_counts(operation, local, sorted({*counted} - {*days}))
                if (fewer != counts).any():
                    without.setdefault(name, {})[node] = fewer.reshape(rows.shape)
    return without


def _level(recent: Array, base: Array, *, season: int) -> Array:
    """The mean over a season around each step, with its trend. Arrays are [origin, row, target].

    That season lies within the forecast, or reaches back into the recent rows if it must.
    """
    steps = np.arange(horizon := base.shape[1])
    values = np.pad(recent, [(0, 0), (2 * season, 0), (0, 0)], constant_values=np.nan)
    values = np.concatenate([values, base], axis=1)
    firsts = np.minimum((steps - season // 2).clip(0), horizon - season)
    distinct, which = np.unique(firsts + values.shape[1] - horizon, return_inverse=True)
    with warnings.catch_warnings(action="ignore"):  # that there is no earlier season
        means = np.stack([np.nanmean(values[:, x : x + season], axis=1) for x in distinct], axis=1)
        changes = (values[:, season:] - values[:, :-season])[:, -max(horizon, season) :]
        slope = np.nan_to_num(np.nanmedian(changes, axis=1, keepdims=True)) / season
    return np.asarray(means[:, which] + slope * (steps - firsts - (season - 1) / 2)[:, None])

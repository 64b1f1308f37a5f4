"""From the rows that a file has to the evenly spaced rows that a model gets."""

import numpy as np

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.forecasting.calendar import later_times, longest_bridged_gap
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.manifest import Plan
from pastcast.trainer.data.ignoring import ignored_spans, ignoring
from pastcast.trainer.data.reading.limits import MAX_ROWS
from pastcast.trainer.data.table import Table


def layout_of(table: Table, plan: Plan, data: DataConfig) -> Layout:
    return Layout(
        reading=data.model_copy(update={"path": None, "how_to_get": None}),
        clock=table.clock,
        targets=plan.targets,
        horizon=plan.horizon,
        lookahead=plan.lookahead,
        longest_gap=longest_bridged_gap(plan.window),
        time_columns=table.time_columns,
        series_columns=table.series_columns,
        sequence_column=table.setting_columns.get("data.sequence"),
        file=table.file_layout,
        roles=table.roles,
        known=table.known,
        static=table.static,
        categories=table.categories,
        ignored=ignored_spans(table.clock, data),
        season=1 if plan.prices or plan.lookahead else max(plan.seasons, default=1),
    )


def to_history(table: Table, layout: Layout) -> tuple[History, Array]:
    """Fills short gaps forward, starts a sequence after each long one, and adds the rows ahead.

    Sessions and step numbers keep their own rows, so there a short gap is only stepped over.
    Also gives each row's weight, which is 0 where the file has no such row.
    """
    table = ignoring(table, layout.ignored)
    source, steps_on, starts, ahead = _copies(table, layout)
    is_copy = steps_on > 0
    filled = is_copy & ~ahead
    time = table.time[source]
    time[is_copy] = later_times(layout.clock, time=time[is_copy], steps=steps_on[is_copy])
    columns = {
        name: _filled_forward(values=table.columns[name].to_numpy(), starts=starts)[source]
        for name in table.columns
        if name not in table.rivals
    }
    for role, name in layout.roles.items():
        if role != "close" and name in columns and name not in layout.targets:
            columns[name][filled] = (
                0 if role == "volume" else columns[layout.roles["close"]][filled]
            )
    for name in columns.keys() - layout.static:
        columns[name][ahead] = np.nan
    history = History(
        names=table.series_names,
        series=table.series.astype(np.int32)[source],
        time=time,
        sequence=(np.cumsum(starts, dtype=np.int32) - 1)[source],
        columns=columns,
        observed=table.columns[layout.targets].notna().to_numpy()[source] & ~is_copy[:, None],
        filled=filled,
        ahead=ahead,
    )
    if (plan := table.ahead) and (known := [x for x in layout.known if x in plan.columns]):
        rows = history.rows_at(plan.series, plan.time)
        due = (rows >= 0) & history.ahead[rows]
        for name in known:
            columns[name][rows[due]] = plan.columns[name].to_numpy()[due]
    return history, ~is_copy if table.weight is None else ~is_copy * table.weight[source]


def _copies(table: Table, layout: Layout) -> tuple[Array, Array, Array, Array]:
    """Each row of a history is a row of the table, or a copy of one, some steps on.

    Gives that row and the steps [row], what starts a sequence [table row], and what is ahead [row].
    """
    absent, first = table.absent_before, np.diff(table.series, prepend=-1) != 0
    starts = first | (absent > layout.longest_gap)
    if table.sequence is not None:
        starts[1:] |= np.diff(table.sequence) != 0
    fills = layout.timing.fills_gaps and layout.clock.kind == "continuous"
    last = np.roll(first, -1)
    count = 1 + np.roll(np.where(starts, 0, absent) * fills, -1) + last * layout.timing.rows_ahead
    if count.sum() > 2 * MAX_ROWS:
        raise UserError(
            f"Filling the gaps and the horizon would make {count.sum():,} rows, over the limit of "
            f"{2 * MAX_ROWS:,}. Set data.step to a longer step, or shorten forecast.window or "
            "forecast.horizon."
        )
    source = np.repeat(np.arange(len(count)), count)
    steps_on = np.arange(len(source)) - (np.cumsum(count) - count)[source]
    return source, steps_on, starts, last[source] & (steps_on > 0)


def _filled_forward(*, values: Array, starts: Array) -> Array:
    """values, starts: [row]. Nothing is carried into a row that starts a sequence."""
    empty = np.isnan(values)
    if not empty.any():
        return values
    latest = np.maximum.accumulate(np.where(~empty | starts, np.arange(len(values)), 0))
    return np.asarray(values[latest])

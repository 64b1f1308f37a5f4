"""Adds to the record: the outcomes that have arrived, and the forecast that is issued now."""

from datetime import datetime

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, WEEK, Clock
from pastcast.forecasting.ahead import is_ready
from pastcast.forecasting.tables import spelt
from pastcast.formats import record as records
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.manifest import NO_CHANGE
from pastcast.formats.record import KEY, Record
from pastcast.trainer.data.calendar import describe, later_times, weekday
from pastcast.trainer.workflows.living.live import Living


def times_of(clock: Clock, texts: pd.Series) -> Array:
    if clock.kind == "steps":
        return np.asarray(texts.astype("int64"))
    stamps = pd.to_datetime(texts, utc=True, format="ISO8601")
    return np.asarray(stamps.dt.as_unit("us").astype("int64"))


def every(clock: Clock) -> str:
    """Without the hours, which a longer file may show otherwise."""
    return describe(clock).partition(", ")[0]


def settle(record: Record, history: History, layout: Layout) -> int:
    """Records the outcomes that a history holds of open forecasts, and gives their number."""
    clock, issued = layout.clock, record.forecasts.drop_duplicates(KEY)
    settled = pd.MultiIndex.from_frame(issued[KEY]).isin(
        pd.MultiIndex.from_frame(record.outcomes[KEY])
    )
    due = issued[
        ~settled & (issued["every"] == every(clock)) & issued["target"].isin(layout.targets)
    ]
    rows = _rows_forecast(due, history, layout)
    target = pd.Index(layout.targets).get_indexer(due["target"])
    arrived = (rows >= 0) & history.observed[rows, target]
    rows, target = rows[arrived], target[arrived]
    values = np.column_stack([history.columns[name] for name in layout.targets])
    outcomes = due[arrived].assign(
        recorded=records.now().isoformat(),
        time=spelt(clock, history.time[rows]).astype(str),
        actual=values[rows, target],
    )
    record.append("outcomes", outcomes)
    return len(outcomes)


def _rows_forecast(due: pd.DataFrame, history: History, layout: Layout) -> Array:
    """-1 where the history has no such row."""
    clock, series = layout.clock, pd.Index(history.names).get_indexer(due["instrument"])

    def row_at(column: str) -> Array:
        rows = history.rows_at(series, times_of(clock, due[column]))
        return np.where(history.ahead[rows], -1, rows)

    if clock.kind != "sessions" and not clock.only_orders:
        return row_at("time")
    # The third session ahead is the third that took place, whatever closure came between.
    origins = row_at("origin")
    later = np.minimum(
        origins + layout.timing.first_lead + due["step"].to_numpy() - 1, len(history.time) - 1
    )
    in_step = (origins >= 0) & (history.start[later] == history.start[origins])
    return np.where(in_step, later, row_at("time"))


def issue(record: Record, living: Living, *, seen_until: dict[str, int]) -> int:
    """Records the forecast ahead, but for what this model has issued already; gives the rows added.

    seen_until: by series, the last time at which the user's file had a value.
    """
    state, clock, steps = living.state, living.layout.clock, living.steps
    if steps is None:
        return 0
    issued_at, before = records.now(), record.forecasts
    rows = steps.astype({"origin": str, "time": str}).assign(
        issued=issued_at.isoformat(), model_id=state.model_id, every=every(clock)
    )
    rows = rows.join(_beside(living), on=["instrument", "target", "step"])
    times = times_of(clock, rows["time"])
    known_at = later_times(clock, time=times, steps=np.array(living.layout.timing.delay))
    was_seen = known_at <= rows["instrument"].map(seen_until).to_numpy()
    key = pd.MultiIndex.from_frame(rows[KEY])
    was_seen |= key.isin(pd.MultiIndex.from_frame(record.outcomes[KEY]))
    rows["backfilled"] = was_seen | _has_ended(clock, known_at, by=issued_at)
    mine = before[before["model_id"] == state.model_id]
    rows = rows[~key.isin(pd.MultiIndex.from_frame(mine[KEY]))]
    if len(rows) and len(before) and before["model_id"].iloc[-1] != state.model_id:
        old, new = before.iloc[-1], f"{state.headline} ({state.model_id})"
        record.note("model", f"The model changed from {old['model']} ({old['model_id']}) to {new}.")
    record.append("forecasts", rows)
    return len(rows)


def _beside(living: Living) -> pd.DataFrame:
    """The last value and the baseline's forecast, by series, target and step."""
    history, layout, name = living.history, living.layout, living.state.baseline
    origins = np.sort(np.concatenate([rows for _, _, rows in living.ahead.origins]))
    last = np.column_stack(
        [history.columns[x][origins - layout.timing.delay] for x in layout.targets]
    )
    last = np.repeat(last[:, None], layout.horizon, axis=1)
    point, ready = last.copy(), is_ready(living.forecasters[name], history, origins)
    if ready.any():
        point[ready] = living.forecasters[name].forecast(history, origins[ready]).point
    series = pd.Index(history.names).take(history.series[origins])
    index = pd.MultiIndex.from_product([series, range(1, layout.horizon + 1), layout.targets])
    columns = {
        "last_value": last.ravel(),
        "baseline_forecast": point.ravel(),
        "baseline": np.where(ready, name, NO_CHANGE).repeat(last[0].size),
    }
    return pd.DataFrame(columns, index.swaplevel())


def _has_ended(clock: Clock, times: Array, *, by: datetime) -> Array:
    """Whether the period of each row was over. Step numbers say nothing about that."""
    if clock.kind == "steps":
        return np.zeros(len(times), bool)
    if not clock.dates_only:
        return np.asarray(times + clock.step <= clock.parse(by, setting="The time"))
    # A week or a month may be dated by its last day. In doubt it is, so that none passes for live.
    if clock.months or clock.month_days:
        starts_period = np.asarray(clock.stamps(times).day <= 4)
    else:
        starts_period = (weekday(times) == 0) & (clock.step >= WEEK)
    ends = np.where(starts_period, later_times(clock, time=times, steps=np.array(1)), times + DAY)
    local = pd.Timestamp(by).tz_convert(clock.timezone)
    return np.asarray(ends <= clock.parse(local, setting="The time"))

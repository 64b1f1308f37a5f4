"""Adds to the record: the outcomes that have arrived or changed, and the forecast issued now."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.forecasting.ahead import is_ready
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.forecasting.tables import spelt
from pastcast.formats import record as records
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.manifest import NO_CHANGE
from pastcast.formats.record import KEY, Record
from pastcast.trainer.data.calendar import describe
from pastcast.trainer.data.splits import split_rows
from pastcast.trainer.task.ending import Present
from pastcast.trainer.workflows.living.kinship import SERIES, by_name, values_at
from pastcast.trainer.workflows.living.live import Living
from pastcast.trainer.workflows.living.stored import Stored

ROUNDING = 5e-3  # how far a value may move by being rescaled and rounded again
SPLIT = 1.2  # a price that is revised by more has been rescaled
FEWEST_ROWS_BEFORE = 10  # a jump, to tell whether it is a split


def every(clock: Clock) -> str:
    """Without the hours, which a longer file may show otherwise."""
    return describe(clock).partition(", ")[0]


def settle(
    record: Record, stored: Stored, *, known_until: dict[str, int], older: History | None = None
) -> tuple[int, int]:
    """Records each outcome that is new, or is no longer what the record has. Gives both counts.

    Up to `known_until`, by series, one that the history lacks is taken back. `older` may have rows
    from before the history.
    """
    history, layout, clock = stored.history, stored.layout, stored.layout.clock
    entries = record.counted
    entries = entries[(entries["every"] == every(clock)) & entries["target"].isin(layout.targets)]
    due = entries.assign(
        instrument=entries["instrument"].replace(stored.intake.renamed),
        origin=clock.times(entries["origin"]),
        time=clock.times(entries["outcome_time"]),
    )
    series = pd.Index(history.names).get_indexer(due["instrument"])
    origins = history.rows_at(series, due["origin"].to_numpy())
    due["time"] = _outcome_times(due, origins, stored)
    value = values_at(history, layout.targets, due)
    is_stored = due["time"] >= history.time[np.searchsorted(history.series, series)]
    if older:
        value = value.where(is_stored, values_at(older, layout.targets, due))
    value = value.mask(due["time"] >= by_name(due, stored.intake.open_from))
    factor = _into_units_of_issue(due, value, stored)
    actual, recorded = value * factor, due["actual"]
    if layout.roles.get("close") in layout.targets:
        actual = actual.mask(_crosses_a_split(due.assign(arrived=actual), origins, stored))
    differs = ~np.isclose(actual, recorded, rtol=np.where(factor == 1, 1e-6, ROUNDING), atol=0)
    is_changed = actual.notna() & differs
    # Without its origin, nothing tells the units of a forecast that bears no scale.
    is_changed &= recorded.isna() | due["scale"].notna() | (origins >= 0)
    was_known = is_stored & (due["time"] <= by_name(due, known_until))
    is_changed |= recorded.notna() & actual.isna() & was_known
    outcomes = entries[is_changed].assign(
        recorded=records.now().isoformat(),
        time=spelt(clock, due["time"][is_changed].to_numpy()).astype(str),
        actual=actual[is_changed],
    )
    record.append("outcomes", outcomes)
    corrected = int(recorded[is_changed].count())
    return len(outcomes) - corrected, corrected


def _outcome_times(due: pd.DataFrame, origins: Array, stored: Stored) -> Array:
    """The third session ahead is the third that took place, whatever closure came between."""
    history, layout = stored.history, stored.layout
    if layout.clock.kind != "sessions" and not layout.clock.only_orders:
        return np.asarray(due["time"])
    later = origins + layout.timing.first_lead + due["step"].to_numpy() - 1
    later = np.minimum(later, len(history.time) - 1)
    in_step = (origins >= 0) & (history.start[later] == history.start[origins])
    for after, before in stored.intake.holes:
        in_step &= (history.time[later] <= after) | (history.time[origins] >= before)
    return np.asarray(np.where(in_step, history.time[later], due["time"]))


def _crosses_a_split(due: pd.DataFrame, origins: Array, stored: Stored) -> Array:
    """Once too few rows are kept to tell, a jump that was never scored stays so."""
    history, layout = stored.history, stored.layout
    splits = split_rows(history.columns, layout.roles, series=history.series)
    ends = history.rows_at(history.series[origins], due["time"].to_numpy())
    passed = np.searchsorted(splits, [origins, np.maximum(ends, origins)], side="right")
    is_early = (origins < 0) | (history.position[origins] < FEWEST_ROWS_BEFORE)
    is_jump = ~(due["arrived"] / due["last_value"]).between(1 / SPLIT, SPLIT)
    return np.asarray(np.where(is_early, is_jump & due["actual"].isna(), passed[0] < passed[1]))


def _into_units_of_issue(due: pd.DataFrame, value: pd.Series, stored: Stored) -> pd.Series:
    """What today's values are multiplied by, to compare them with each forecast."""
    factor = due["scale"].fillna(1) / stored.intake.scales_of(due)
    at_origin = values_at(stored.history, stored.layout.targets, due.assign(time=due["origin"]))
    ratio = (due["last_value"] / at_origin).where(at_origin * due["last_value"] > 0)
    if stored.layout.timing.delay:
        return factor
    # The rows may have come in today's unit before the older ones were rescaled to match.
    is_unchanged = pd.Series(np.isclose(ratio, 1, rtol=1e-6), due.index)
    factor = factor.mask(is_unchanged, 1)
    # A forecast with no scale has one if all before it changed too, and by a ratio that recurs.
    old = due.assign(ratio=ratio, is_unchanged=is_unchanged)[due["scale"].isna() & ratio.notna()]
    origins = old.sort_values("origin")
    outcomes = old.assign(origin=old["time"], ratio=old["actual"] / value)
    seen = pd.concat([origins, outcomes], ignore_index=True).round({"ratio": 3})
    recurs = seen.groupby([*SERIES, "ratio"])["origin"].transform("nunique")[: len(origins)] > 1
    is_split = ~origins["ratio"].between(1 / SPLIT, SPLIT) & bool(stored.layout.roles)
    is_rescaled = (is_split | recurs.to_numpy()) & ~origins.groupby(SERIES)["is_unchanged"].cummax()
    factor.update(origins["ratio"][is_rescaled])
    return factor


def issue(
    record: Record, living: Living, steps: pd.DataFrame | None, *, seen_until: dict[str, int]
) -> int:
    """Records the forecast ahead, but for what was last issued just so. Gives the rows added.

    seen_until: by series, the last time at which the user's file had a value.
    """
    if steps is None:
        return 0
    state, layout, before = living.state, living.layout, record.forecasts
    present = Present(records.now(), layout, state.intake.zone)
    rows = steps.astype({"origin": str, "time": str}).assign(
        issued=present.moment.isoformat(),
        model_id=state.model_id,
        every=every(layout.clock),
        scale=state.intake.scales_of(steps),
    )
    figures = ["forecast", *QUANTILE_NAMES]
    last = rows[KEY].merge(before.drop_duplicates(KEY, keep="last"), how="left")
    is_same = np.isclose(rows[figures], last[figures], rtol=1e-6, equal_nan=True).all(axis=1)
    is_same &= last["model_id"] == state.model_id
    if is_same.all():
        return 0
    rows["backfilled"] = _are_late(rows, record, present, seen_until)
    rows = rows.join(_beside(living), on=["instrument", "target", "step"])[~is_same]
    if len(before) and before["model_id"].iloc[-1] != state.model_id:
        old, new = before.iloc[-1], f"{state.headline} ({state.model_id})"
        record.note("model", f"The model changed from {old['model']} ({old['model_id']}) to {new}.")
    record.append("forecasts", rows)
    return len(rows)


def issued_so_far(record: Record, layout: Layout, steps: pd.DataFrame | None) -> pd.DataFrame:
    """The model's forecasts of this data, with the `steps` that it is about to issue."""
    rows, step = record.forecasts, every(layout.clock)
    rows = rows[(rows["every"] == step) & rows["target"].isin(layout.targets)]
    new = None if steps is None else steps.astype({"origin": str, "time": str}).assign(every=step)
    return pd.concat([rows, new], ignore_index=True)


def issue_rival(record: Record, name: str, rows: pd.DataFrame, living: Living) -> int:
    """Records someone's forecasts, but for what they last gave just so. Gives the rows added."""
    present = Present(records.now(), living.layout, living.state.intake.zone)
    before = record.rivals[record.rivals["model"] == name].drop_duplicates(KEY, keep="last")
    is_new = (
        rows["forecast"].to_numpy() != rows[KEY].merge(before, how="left")["forecast"].to_numpy()
    )
    is_late = _are_late(rows, record, present, living.history.last_times)
    rows = rows.assign(issued=present.moment.isoformat(), model=name, backfilled=is_late)
    record.append("rivals", rows[is_new])
    return int(is_new.sum())


def _are_late(
    rows: pd.DataFrame, record: Record, present: Present, seen_until: dict[str, int]
) -> Array:
    """Whether each forecast's outcome could be known by now."""
    clock, delay = present.layout.clock, np.array(present.layout.timing.delay)
    known_at = later_times(clock, time=clock.times(rows["time"]), steps=delay)
    was_seen = known_at <= by_name(rows, seen_until)
    was_seen |= rows[KEY].merge(record.counted, how="left")["actual"].notna().to_numpy()
    return np.asarray(was_seen | present.has_ended(known_at))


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

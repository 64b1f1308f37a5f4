"""Brings new rows into a living forecast, with no new test.

Each step can be repeated, and they run in an order that a crash may cut anywhere: the outcomes and
any revision are recorded, `live/` is replaced, and then its forecast is recorded.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pastcast.errors import UserError
from pastcast.forecasting.keeping import columns_read
from pastcast.formats.history import History
from pastcast.formats.live import Live
from pastcast.formats.record import Record
from pastcast.reporting.forecast import log_skipped
from pastcast.terminal import log
from pastcast.trainer.task.continuation import Continuation
from pastcast.trainer.task.rereading import read_like
from pastcast.trainer.workflows.living import recording
from pastcast.trainer.workflows.living.arrivals import Arrivals
from pastcast.trainer.workflows.living.learning import actuals_of, recalibrated, refitted
from pastcast.trainer.workflows.living.live import Living


def update(out: Path, live: Live, data: "pd.DataFrame | str", *, refit: bool) -> None:
    record, before = Record(out), Living.load(live)
    record.check()
    layout, forecasters = before.layout, before.forecasters.values()
    table = read_like(layout, columns_read(forecasters), data)
    continuation = Continuation(before.history, table, layout).named()
    arrivals = Arrivals(continuation, before.state)
    arrivals.check()
    history = continuation.merged()
    state = before.state.model_copy(update=arrivals.fingerprints)
    living = replace(before, history=history, state=state)
    if living.ahead.unplanned:
        raise UserError(living.ahead.unplanned)
    actuals = actuals_of(living)
    living = recalibrated(living, actuals, since=before.history.last_times)
    if refit:
        living = refitted(living, actuals)
    if revision := arrivals.revision(record):
        log(f"{revision} Forecasts and outcomes stay in the record as they were.")
        record.note("revision", revision)
    scored = recording.settle(record, history, layout)
    if living.state == before.state and _same_rows(living.latest_rows, before.history):
        living = before
    else:
        living.save(out)
    issued = recording.issue(Record(out), living, seen_until=history.last_times)
    log_skipped(living.ahead.skipped)
    log(f"New rows: {arrivals.count:,}. Outcomes: {scored:,}. Forecasts issued: {issued:,}.")


def _same_rows(one: History, other: History) -> bool:
    return np.array_equal(one.time, other.time) and all(
        np.array_equal(values, other.columns[name], equal_nan=True)
        for name, values in one.columns.items()
    )

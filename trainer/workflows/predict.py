"""Forecasts past the end of a file, with a stored run."""

import pandas as pd

from pastcast.errors import UserError
from pastcast.formats.run import Run
from pastcast.terminal import log
from pastcast.trainer.task.continuation import Continuation
from pastcast.trainer.task.rereading import read_like
from pastcast.trainer.workflows.ahead import Ahead, stored_candidates
from pastcast.trainer.workflows.keeping import columns_read

MOST_NAMED = 10


def predict(
    run: Run, data: "pd.DataFrame | str", *, model: str | None, totals: bool
) -> pd.DataFrame:
    candidates = stored_candidates(run, model)
    forecasters = [forecaster for _, forecaster in candidates]
    layout = forecasters[0].description.layout
    table = read_like(layout, columns_read(forecasters), data)
    reach = max(forecaster.lookback.state for forecaster in forecasters)
    stored = run.history()
    if run.live and all(name in run.live.state.models for name, _ in candidates):
        latest = run.live.history()  # which updates have carried on
        stored = latest if table.span[1] > max(stored.last_times.values()) else stored
    history = Continuation(stored, table, layout).named().history(state_reach=reach)
    ahead = Ahead.of(history, candidates)
    if ahead.unplanned or not ahead.origins:
        raise UserError(ahead.unplanned or next(iter(ahead.skipped.values())))
    log_skipped(ahead.skipped)
    return ahead.totals() if totals else ahead.steps()


def log_skipped(skipped: dict[str, str]) -> None:
    for name, reason in list(skipped.items())[:MOST_NAMED]:
        log(f"No forecast for {name}. {reason}")
    if others := list(skipped)[MOST_NAMED:]:
        log(f"Nor for: {', '.join(others)}.")

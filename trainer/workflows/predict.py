"""Forecasts past the end of a file, with a stored run."""

import pandas as pd

from pastcast.errors import UserError
from pastcast.forecasting.ahead import Ahead, Candidates
from pastcast.forecasting.keeping import columns_read
from pastcast.formats.history import History
from pastcast.formats.run import Run
from pastcast.terminal import log
from pastcast.trainer.task.continuation import Continuation
from pastcast.trainer.task.rereading import read_like

MOST_NAMED, MOST_LISTED = 10, 100


def predict(
    run: Run, data: "pd.DataFrame | str", *, model: str | None, totals: bool
) -> pd.DataFrame:
    candidates = Candidates.stored(run, model)
    ahead = Ahead.of(_history(run, data, candidates), candidates)
    if ahead.unplanned or not ahead.origins:
        raise UserError(ahead.unplanned or next(iter(ahead.skipped.values())))
    log_skipped(ahead.skipped)
    return ahead.totals() if totals else ahead.steps()


def _history(run: Run, data: "pd.DataFrame | str", candidates: Candidates) -> History:
    forecasters, layout = candidates.forecasters, candidates.layout
    table = read_like(layout, columns_read(forecasters), data)
    reach = max(forecaster.lookback.state for forecaster in forecasters)
    stored = run.history()
    is_newer = table.span[1] > max(stored.last_times.values())
    if is_newer and run.live and run.live.state.models.keys() >= set(candidates.lineup.models):
        stored = run.live.history()  # which updates have carried on
    return Continuation(stored, table, layout).named().history(state_reach=reach)


def log_skipped(skipped: dict[str, str]) -> None:
    for name, reason in list(skipped.items())[:MOST_NAMED]:
        log(f"No forecast for {name}. {reason}")
    if others := list(skipped)[MOST_NAMED:]:
        more = f", and {len(others) - MOST_LISTED:,} more" * (len(others) > MOST_LISTED)
        log(f"Nor for: {', '.join(others[:MOST_LISTED])}{more}.")

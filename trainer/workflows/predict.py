"""Forecasts past the end of a file, with a stored run."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pastcast.forecasting.ahead import Ahead, Candidates
from pastcast.forecasting.keeping import columns_read
from pastcast.formats.history import History
from pastcast.formats.run import Run
from pastcast.trainer.data.table import Table
from pastcast.trainer.task.continuation import Continuation
from pastcast.trainer.task.rereading import read_like


@dataclass(frozen=True, eq=False)
class Predictor:
    """It loads its models and rows once."""

    run: Run
    candidates: Candidates

    def ahead(self, data: "pd.DataFrame | str") -> tuple[Ahead, Table]:
        forecasters, layout = self.candidates.forecasters, self.candidates.layout
        table = read_like(layout, columns_read(forecasters), data)
        is_newer = table.span[1] > max(self._trained_on.last_times.values())
        continuation = Continuation(self._updated if is_newer else self._trained_on, table, layout)
        reach = max(forecaster.lookback.state for forecaster in forecasters)
        history = continuation.named().history(state_reach=reach)
        return Ahead.of(history, self.candidates).required(), table

    @cached_property
    def _trained_on(self) -> History:
        return self.run.history()

    @cached_property
    def _updated(self) -> History:
        """The rows that updates have carried on, where they hold these models' states."""
        live = self.run.live
        has_them = live and live.state.models.keys() >= set(self.candidates.lineup.models)
        return live.history() if live and has_them else self._trained_on

"""Forecasts past the end of a file, with a stored run."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pastcast.forecasting.ahead import Ahead, Candidates
from pastcast.forecasting.keeping import columns_read
from pastcast.formats import record
from pastcast.formats.history import History
from pastcast.formats.intake import Intake
from pastcast.formats.live import Live
from pastcast.formats.run import Run
from pastcast.trainer.data.table import Table
from pastcast.trainer.task.continuation import Continuation, with_lone_name
from pastcast.trainer.task.ending import Present
from pastcast.trainer.task.orders.pieces import Pieces
from pastcast.trainer.task.rereading import fingerprint, read_like


@dataclass(frozen=True, eq=False)
class Predictor:
    """It loads its models and rows once."""

    run: Run
    candidates: Candidates

    def ahead(self, data: "pd.DataFrame | str") -> tuple[Ahead, Table]:
        forecasters, layout = self.candidates.forecasters, self.candidates.layout
        table = read_like(layout, columns_read(forecasters), data)
        valued = table.time[table.columns[table.targets].notna().any(axis=1)]
        is_newer = valued.max() > max(self._trained_on.last_times.values())
        stored = self._updated if is_newer else self._trained_on
        if table.entries:
            alone = Pieces(table, layout)
            table = (is_newer and self._continued(alone, data)) or alone.table
        reach = max(forecaster.lookback.state for forecaster in forecasters)
        history = Continuation(stored, table, layout).named().history(state_reach=reach)
        return Ahead.of(history, self.candidates).required(), table

    def _continued(self, alone: Pieces, data: "pd.DataFrame | str") -> Table | None:
        """The file's series as `update` would have them, if its orders go on from the run's."""
        stored, live = self._updated, self._live
        intake = live.state.intake if live else Intake()
        pieces = Pieces(
            with_lone_name(alone.entries, stored.names),
            alone.layout,
            stored,
            live.tallies() if live else None,
            intake,
            Present(record.now(), alone.layout, intake.zone),
            given_before=fingerprint(data) in intake.files,
        )
        goes_on = pieces.given_before or pieces.overlap.repeats or pieces.action == "add"
        return pieces.own_table if goes_on else None

    @cached_property
    def _trained_on(self) -> History:
        return self.run.history()

    @cached_property
    def _live(self) -> Live | None:
        """What updates have carried on, if it holds these models' states."""
        live = self.run.live
        has_them = live and live.state.models.keys() >= set(self.candidates.lineup.models)
        return live if has_them else None

    @cached_property
    def _updated(self) -> History:
        return self._live.history() if self._live else self._trained_on

"""The living forecast: its models and latest rows, and the forecast that they give."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.ahead import Ahead, Candidates
from pastcast.forecasting.forecaster import Forecaster, load_forecasters
from pastcast.forecasting.keeping import kept_history
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.live import Live, LiveState
from pastcast.formats.staging import staged
from pastcast.trainer.data.table import Table
from pastcast.trainer.evaluation.calibration import Conformity

ORIGINS_KEPT = 64  # beyond those still open, so that a refit on new rows alone has some to learn


@dataclass(frozen=True)
class Living:
    state: LiveState
    forecasters: dict[str, Forecaster]
    conformity: dict[str, Conformity]  # of those that issue forecasts
    history: History

    @classmethod
    def load(cls, live: Live) -> "Living":
        state = live.state
        return cls(
            state,
            forecasters=load_forecasters(state.models, live.folder / "models"),
            conformity={name: Conformity(**live.conformity(name)) for name in state.lineup.models},
            history=live.history(),
        )

    @property
    def layout(self) -> Layout:
        return self.forecasters[self.state.headline].description.layout

    @cached_property
    def ahead(self) -> Ahead:
        return Ahead.of(self.history, Candidates.of(self.state.lineup, self.forecasters))

    @cached_property
    def steps(self) -> pd.DataFrame | None:
        return self.ahead.steps() if self.ahead.origins else None

    @cached_property
    def latest_rows(self) -> History:
        history, ends = self.history, self.history.last_rows
        beginnings = np.searchsorted(history.series, history.series[ends])
        earliest = np.maximum(ends - self.layout.timing.reach - ORIGINS_KEPT, beginnings)
        return kept_history(history, self.forecasters.values(), earliest)[0]

    def save(self, out: Path) -> None:
        with staged(out / "live") as folder:
            live = Live(folder)
            for name, forecaster in self.forecasters.items():
                forecaster.save(live.forecaster(name).folder)
            for name, scores in self.conformity.items():
                live.write_conformity(name, vars(scores))
            live.write_history(self.latest_rows)
            if self.steps is not None:
                live.write_table("steps", self.steps)
                live.write_table("totals", self.ahead.totals())
            live.write_state(self.state.model_copy(update={"skipped": self.ahead.skipped}))


def checksums(names: list[str], *, series: Array, time: Array, values: Array) -> dict[str, int]:
    """By series, a sum to which rows can be added. values [row, target]"""
    # Single precision, since a file that is saved again may differ in its last digits.
    cells = pd.DataFrame(values.astype(np.float32) + 0).assign(time=time)
    hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy() >> np.uint64(40)
    sums = np.bincount(series, hashes * np.isfinite(values).any(axis=1), len(names))
    return dict(zip(names, map(int, sums), strict=True))


def table_checksums(table: Table, rows: Array | slice = slice(None)) -> dict[str, int]:
    values = table.columns[table.targets].to_numpy()[rows]
    return checksums(
        table.series_names, series=table.series[rows], time=table.time[rows], values=values
    )

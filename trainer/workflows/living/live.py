"""The living forecast: its models and latest rows, and the forecast that they give."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pastcast.forecasting.ahead import Ahead, Candidates
from pastcast.forecasting.forecaster import Forecaster, load_forecasters
from pastcast.forecasting.keeping import kept_history
from pastcast.forecasting.question import Question
from pastcast.forecasting.tables import stamped
from pastcast.formats.dependence import Labels, merged_labels
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.intake import OWN_COLUMNS, SERIES, TIME, Tallies
from pastcast.formats.live import Live, LiveState
from pastcast.formats.staging import staged
from pastcast.trainer.evaluation.calibration import Conformity
from pastcast.trainer.workflows.living.stored import Stored, checksums

ORIGINS_KEPT = 64  # beyond those still open, so that a refit on new rows alone has some to learn


@dataclass(frozen=True)
class Living:
    state: LiveState
    forecasters: dict[str, Forecaster]
    conformity: dict[str, Conformity]  # of those that issue forecasts
    history: History
    tallies: Tallies | None

    @classmethod
    def load(cls, live: Live) -> "Living":
        state = live.state
        return cls(
            state,
            forecasters=load_forecasters(state.models, live.folder / "models"),
            conformity={name: Conformity(**live.conformity(name)) for name in state.lineup.models},
            history=live.history(),
            tallies=live.tallies(),
        )

    @property
    def layout(self) -> Layout:
        return self.forecasters[self.state.headline].description.layout

    @property
    def stored(self) -> Stored:
        sums = checksums(self.history, self.layout.targets)
        earlier = {x: total - sums.get(x, 0) for x, total in self.state.checksums.items()}
        return Stored(self.layout, self.history, self.tallies, self.state.intake, earlier)

    def with_data(self, data: Stored) -> "Living":
        state = self.state.model_copy(update={"intake": data.intake, "checksums": data.checksums})
        return replace(self, state=state, history=data.history, tallies=data.tallies)

    def with_labels(self, newer: Labels) -> "Living":
        """A series keeps its groups until a file gives it others."""
        labels = merged_labels(self.state.labels, newer)
        return replace(self, state=self.state.model_copy(update={"labels": labels}))

    def is_like(self, other: "Living") -> bool:
        """Whether it would be stored as another was, but for the list of files."""
        intake = self.state.intake.model_copy(update={"files": other.state.intake.files})
        tallies = [x and x.cells.set_index(SERIES) for x in (self.latest_tallies, other.tallies)]
        rows = [
            pd.DataFrame(x.columns, x.time).assign(**{SERIES: x.series})
            for x in (self.latest_rows, other.history)
        ]
        return (
            self.state.model_copy(update={"intake": intake}) == other.state
            and _are_close(*rows)
            and _are_close(*tallies)
        )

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

    @property
    def latest_tallies(self) -> Tallies | None:
        """Of the latest rows and their columns, and of any period after them."""
        if not self.tallies:
            return None
        rows, cells = self.latest_rows, self.tallies.cells
        firsts = pd.Series(rows.time).groupby(pd.Index(rows.names)[rows.series]).min()
        columns = [x for x in cells if x in rows.columns or x in OWN_COLUMNS]
        is_older = cells[TIME] < firsts.reindex(cells[SERIES]).to_numpy()
        return replace(self.tallies, cells=cells.loc[~is_older, columns])

    def save(self, out: Path) -> None:
        with staged(out / "live") as folder:
            live = Live(folder)
            for name, forecaster in self.forecasters.items():
                forecaster.save(live.forecaster(name).folder)
            for name, scores in self.conformity.items():
                live.write_conformity(name, vars(scores))
            live.write_history(self.latest_rows)
            if tallies := self.latest_tallies:
                live.write_tallies(tallies)
            if self.steps is not None:
                live.write_table("steps", self.steps)
                totals = self.ahead.outlook({}).totals(Question())
                live.write_table("totals", stamped(totals, self.ahead.spelt))
            live.write_state(self.state.model_copy(update={"skipped": self.ahead.skipped}))


def _are_close(one: pd.DataFrame | None, other: pd.DataFrame | None) -> bool:
    """Sums that were taken in another order differ in their last digits."""
    if one is None or other is None:
        return one is other
    is_aligned = one.index.equals(other.index) and set(one) == set(other)
    return is_aligned and np.allclose(one, other[list(one)], rtol=1e-13, atol=0, equal_nan=True)

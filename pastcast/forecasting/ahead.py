"""Forecasts from the end of each series, by the first of some forecasters that can make one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError, did_you_mean
from pastcast.forecasting import tables
from pastcast.forecasting.calendar import later_times
from pastcast.forecasting.distribution import KNOT_LEVELS, KNOTS, Distribution, terms_of
from pastcast.forecasting.forecaster import Forecaster, Forecasters, load_forecasters
from pastcast.forecasting.keeping import columns_read
from pastcast.forecasting.outlook import Outlook
from pastcast.forecasting.parts import REST, parts_of
from pastcast.forecasting.question import Question
from pastcast.forecasting.tables import Stamp
from pastcast.formats.dependence import Labels
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.lineup import Lineup
from pastcast.formats.run import Run


@dataclass(frozen=True)
class Candidates:
    """A lineup's forecasters, by name, in the order in which they are tried."""

    lineup: Lineup
    entries: list[tuple[str, Forecaster]]

    @classmethod
    def of(cls, lineup: Lineup, forecasters: Forecasters) -> "Candidates":
        return cls(lineup, [(name, forecasters[name]) for name in lineup.models])

    @classmethod
    def stored(cls, run: Run, model: str | None = None) -> "Candidates":
        """The run's lineup, or else the model named."""
        known, lineup = run.manifest.models, run.live.state.lineup if run.live else run.lineup
        if model and model not in known:
            raise UserError(f"The run has no model {model}. {did_you_mean(model, known)}")
        if model and model not in run.manifest.networks and model not in run.saved:
            raise UserError(
                f"The run holds the scores of {model}, but no forecaster: it is a rival, or an "
                "earlier pastcast did not save its baselines. For a baseline, build again."
            )
        lineup = lineup.only(model) if model else lineup
        newest, entries = load_forecasters(lineup.models, *run.editions), []
        for name in lineup.models:
            # A blend that was not refitted itself must not take up members that were.
            learnt = [bool(part.description.learnt_until) for part in newest[name].parts]
            if learnt[0] or not any(learnt):
                entries.append((name, newest[name]))
            if any(learnt):
                entries.append((name, load_forecasters([name], run.editions[-1])[name]))
        return cls(lineup, entries)

    @property
    def forecasters(self) -> list[Forecaster]:
        return [forecaster for _, forecaster in self.entries]

    @property
    def layout(self) -> Layout:
        return self.forecasters[0].description.layout


@dataclass(frozen=True)
class Ahead:
    history: History
    origins: list[tuple[str, Forecaster, Array]]  # the rows that each candidate forecasts from
    skipped: dict[str, str]  # by series, why it gets no forecast
    unplanned: str | None  # what the plan lacks for the first series that is still going
    lineup: Callable[[], Lineup]  # a call, since with no run its errors are yet to be measured

    @classmethod
    def of(cls, history: History, candidates: Candidates) -> "Ahead":
        layout, ends = candidates.layout, history.last_rows
        known = [x for x in columns_read(candidates.forecasters) if x in layout.known]
        lacks, times = plan_gaps(history, layout, known), history.time[ends]
        going = [reason for row, reason in lacks.items() if history.time[row] == times.max()]
        if (patience := candidates.lineup.ended_after) is not None:
            ended = later_times(layout.clock, time=times, steps=np.array(patience)) < times.max()
            for row in ends[ended].tolist():
                lacks[row] = f"It ended at {layout.clock.spell(history.time[row])}."
        left, origins = ends[~np.isin(ends, list(lacks))], []
        for name, forecaster in candidates.entries:
            able = is_ready(forecaster, history, left)
            if able.any():
                origins.append((name, forecaster, left[able]))
            left = left[~able]
        lacks |= {
            row: _too_short(candidates.forecasters[-1], history, row) for row in left.tolist()
        }
        skipped = {history.names[history.series[row]]: lacks[row] for row in sorted(lacks)}
        return cls(
            history, origins, skipped, going[0] if going else None, lambda: candidates.lineup
        )

    @property
    def layout(self) -> Layout:
        return self.origins[0][1].description.layout

    def required(self) -> "Ahead":
        """Itself, unless no series has a forecast or a plan falls short."""
        if self.unplanned or not self.origins:
            raise UserError(self.unplanned or next(iter(self.skipped.values())))
        return self

    def steps(self, stamp: Stamp | None = None) -> pd.DataFrame:
        """Times are ISO 8601, unless `stamp` gives them another form."""
        history = self.history
        parts = [
            tables.steps_ahead(name, model.forecast(history, rows), history, self.layout, rows)
            for name, model, rows in self.origins
        ]
        table = pd.concat(parts, ignore_index=True)
        order = pd.Index(history.names).get_indexer(table["instrument"]).argsort(kind="stable")
        return tables.stamped(table.take(order).reset_index(drop=True), stamp or self.spelt)

    def spelt(self, times: Array) -> pd.Index:
        return tables.spelt(self.layout.clock, times)

    def by_step(self, question: Question) -> pd.DataFrame:
        """Further quantiles and the chance, for each row of `steps`."""
        knots = self._terms()[..., KNOTS].reshape(-1, len(KNOT_LEVELS))
        return Distribution(KNOT_LEVELS, knots).answers(question.quantiles, question.above)

    def outlook(self, labels: Labels) -> Outlook:
        dependence = self.lineup().dependence_or_prior(self.layout, series=len(self.history.names))
        models = pd.concat([pd.Series(name, rows) for name, _, rows in self.origins]).sort_index()
        return Outlook.of(self.history, models, self._terms(), self.layout, labels, dependence)

    def _terms(self) -> Array:
        """[series, step, target, term]"""
        parts = []
        for _, model, rows in self.origins:
            floor, ceiling, _ = model.outputs(self.history, rows).limits
            parts.append(terms_of(model.forecast(self.history, rows), floor=floor, ceiling=ceiling))
        order = np.concatenate([rows for _, _, rows in self.origins]).argsort()
        return np.concatenate(parts)[order] if parts[1:] else parts[0]

    def parts(self) -> pd.DataFrame:
        """The signed parts of the forecast, for each row of `steps`."""
        found = []
        for _, model, rows in self.origins:
            parts = {x: y.ravel() for x, y in parts_of(model, self.history, rows).items()}
            found.append(pd.DataFrame(parts, rows.repeat(len(parts[REST]) // len(rows))))
        return pd.concat(found).sort_index(kind="stable").add_prefix("part_")

    def recent(self, rows: int, stamp: Stamp) -> pd.DataFrame:
        """The latest values of each series that has a forecast, as a long table."""
        history, targets = self.history, self.layout.targets
        ends = np.sort(np.concatenate([origins for _, _, origins in self.origins]))
        firsts = np.searchsorted(history.series, history.series[ends])
        shown = np.concatenate(list(map(np.arange, np.maximum(ends - rows + 1, firsts), ends + 1)))
        index, target = np.nonzero(history.observed[shown])
        values = np.column_stack([history.columns[name][shown] for name in targets])
        columns = {
            "instrument": pd.Index(history.names).take(history.series[shown[index]]),
            "target": pd.Index(targets).take(target),
            "time": stamp(history.time[shown[index]]),
            "actual": values[index, target],
        }
        return pd.DataFrame(columns)


def plan_gaps(history: History, layout: Layout, known: list[str]) -> dict[int, str]:
    """By the last row of each series whose plan falls short: the column and the times needed."""
    ends, lacks = history.last_rows, {}
    rows = ends[:, None] + layout.timing.leads
    for name in reversed(known):
        empty = np.isnan(history.columns[name][rows])
        for index in np.flatnonzero(empty.any(axis=1)).tolist():
            first, last = map(layout.clock.spell, history.time[rows[index, empty[index]][[0, -1]]])
            when = f"at {first}" if first == last else f"from {first} to {last}"
            series = history.names[history.series[ends[index]]]
            lacks[int(ends[index])] = (
                f"{name} is known ahead, and {series} has no value for it {when}. Add a row for "
                f"each step ahead, with {name} filled in and {layout.targets[0]} empty."
            )
    return lacks


def is_ready(forecaster: Forecaster, history: History, ends: Array) -> Array:
    description = forecaster.description
    rows = ends + 1 - np.searchsorted(history.series, history.series[ends])
    delay = description.layout.timing.delay
    ready = (rows >= description.fewest_rows) & (
        history.position[ends] >= max(description.inputs.window - 1, delay)
    )
    for name in description.layout.targets:
        ready &= np.isfinite(history.columns[name][ends - delay * ready])
    learnt = [description.learnt_until.get(name, -np.inf) for name in history.names]
    ready &= history.time[ends] >= np.array(learnt)[history.series[ends]]
    return np.asarray(ready)


def _too_short(forecaster: Forecaster, history: History, end: int) -> str:
    description, name = forecaster.description, history.names[history.series[end]]
    rows = end + 1 - np.searchsorted(history.series, history.series[end])
    window = description.inputs.window
    if rows < description.fewest_rows:
        return (
            f"A forecast needs the last {description.fewest_rows:,} rows, and {name} has {rows:,}. "
            "Give a longer file, or one that goes on from the run's own data."
        )
    if history.position[end] + 1 < window:
        return (
            f"A forecast needs the last {window:,} rows with no long gap, and {name} has "
            f"{history.position[end] + 1:,} since its last."
        )
    return f"{name} has no known value of every target since its last long gap."

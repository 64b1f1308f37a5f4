"""Joins a newer file to the rows that a run kept, where the file goes on from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.calendar import absent_rows
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.data.table import RowsAhead, Table, series_slices
from pastcast.trainer.task.history import to_history

AGREEMENT = 0.5  # the share of common rows that a file must repeat, to be the same series


def with_lone_name(table: Table, names: list[str]) -> Table:
    """A lone series is named after its file, and a newer file may have another name."""
    is_lone = len(table.series_names) == len(names) == 1 and not table.series_columns
    return replace(table, series_names=names) if is_lone else table


@dataclass(frozen=True)
class _Part:
    """The rows that make one series."""

    stored: Array
    file: slice
    resumes: bool  # whether it goes on from a stored state


@dataclass(frozen=True)
class Continuation:
    stored: History
    table: Table  # from `read_like`
    layout: Layout

    def named(self) -> "Continuation":
        """A lone series takes the run's name only if it is the same series."""
        renamed = replace(self, table=with_lone_name(self.table, self.stored.names))
        return renamed if renamed.table is not self.table and renamed.continues(0) else self

    def continues(self, series: int) -> bool:
        """Whether a series of the file repeats the run's rows, or starts right after them."""
        kept, rows = self.kept_rows(series), self._file_rows[series]
        if not len(kept):
            return False
        before, now = self.stored.time[kept], self.table.time[rows]
        if now[0] > before[-1]:
            pair = np.array([before[-1], now[0]])
            absent = absent_rows(self.layout.clock, series=np.zeros(2, int), time=pair)
            return bool(absent[1] <= self.layout.longest_gap)
        _, there, here = np.intersect1d(before, now, assume_unique=True, return_indices=True)
        old, new = self._stored_targets[kept[there]], self._file_targets[rows][here]
        same = np.isclose(old, new, rtol=1e-6, atol=0)[np.isfinite(old) & np.isfinite(new)]
        return bool(len(same) and same.mean() >= AGREEMENT)

    def has_all_of(self, series: int) -> bool:
        """Whether the file reaches back to the first row of a series that the run knows."""
        kept, began = self.kept_rows(series), self.stored.began
        first = self.table.time[self._file_rows[series].start]
        return bool(len(kept) and len(began) and first <= began[self.stored.series[kept[0]]])

    def kept_rows(self, series: int) -> Array:
        """The stored rows, filled ones aside, of a series of the file."""
        return self._kept.get(self.table.series_names[series], np.empty(0, int))

    def history(self, *, state_reach: int) -> History:
        """The file's series, after the run's rows wherever that gives what their whole history
        would. A forecast reads the state `state_reach` rows before its origin.
        """
        stored, parts = self.stored, {}
        for series, rows in self._file_rows.items():
            kept, now = self.kept_rows(series), self.table.time[rows]
            resumes = len(stored.began) and not self.has_all_of(series) and self.continues(series)
            if resumes:
                state_row = stored.state_rows[np.searchsorted(stored.state_rows, kept[0])]
                resumes = stored.time[min(state_row + state_reach, kept[-1])] <= now[-1]
            earlier = kept[stored.time[kept] < now[0]] if resumes else kept[:0]
            parts[self.table.series_names[series]] = _Part(earlier, rows, bool(resumes))
        return self._joined(parts, plan=None)

    def merged(self) -> History:
        """Every series of either. Where both have a row, the file's counts."""
        stored = self.stored
        parts = {name: _Part(kept, slice(0, 0), True) for name, kept in self._kept.items()}
        for series, rows in self._file_rows.items():
            kept, now = self.kept_rows(series), self.table.time[rows]
            before = stored.time[kept]
            replaces = len(kept) and now[0] <= before[0] and not self.continues(series)
            resumes = len(kept) and not replaces and not self.has_all_of(series)
            others = kept[~np.isin(before, now) if resumes else before > now[-1]]
            parts[self.table.series_names[series]] = _Part(others, rows, bool(resumes))
        return self._joined(parts, plan=np.flatnonzero(stored.ahead))

    def _joined(self, parts: dict[str, _Part], *, plan: Array | None) -> History:
        """plan: the stored rows ahead, which serve where the file has no plan of its own."""
        stored, table, names = self.stored, self.table, list(parts)
        # The stored rows and then the file's, in one numbering.
        time, chosen = np.append(stored.time, table.time), []
        for name, part in parts.items():
            rows = np.append(
                part.stored, len(stored.time) + np.arange(part.file.start, part.file.stop)
            )
            rows = rows[np.argsort(time[rows], kind="stable")]
            chosen.append(rows[time[rows] >= time[self._kept[name][0]]] if part.resumes else rows)
        rows = np.concatenate(chosen)
        old = dict.fromkeys(table.columns, np.full(len(stored.time), np.nan)) | stored.columns
        old |= zip(self.layout.targets, self._stored_targets.T, strict=True)
        sequence, is_stored = None, rows < len(stored.time)
        if table.sequence is not None:  # the file's first row goes on with the last stored sequence
            steps = np.diff(np.append(stored.sequence, table.sequence)[rows], prepend=0) != 0
            sequence = np.cumsum(steps & (is_stored == np.roll(is_stored, 1)))
        joined = replace(
            table,
            series_names=names,
            series=np.repeat(np.arange(len(names)), list(map(len, chosen))),
            time=time[rows],
            columns=pd.DataFrame(
                {x: np.append(old[x], table.columns[x])[rows] for x in table.columns}
            ),
            sequence=sequence,
            weight=None,
            ahead=self._plan(names, plan),
        )
        return self._with_states(to_history(joined, self.layout)[0], parts)

    def _plan(self, names: list[str], stored_rows: Array | None) -> RowsAhead | None:
        stored, ahead, index = self.stored, self.table.ahead, pd.Index(names)
        known, plans = [name for name in self.layout.known if name in self.table.columns], []
        if ahead is not None:
            series = index.get_indexer(self.table.series_names)[ahead.series]
            plans.append(ahead.columns[known].set_index([series, ahead.time]))
        if stored_rows is not None:
            series = index.get_indexer(stored.names)[stored.series[stored_rows]]
            columns = {name: stored.columns[name][stored_rows] for name in known}
            plans.append(pd.DataFrame(columns, index=[series, stored.time[stored_rows]]))
        if not known or not plans:
            return None
        plan = pd.concat(plans).groupby(level=[0, 1]).first()
        series, time = (plan.index.get_level_values(level).to_numpy() for level in (0, 1))
        return RowsAhead(series, time, plan.reset_index(drop=True))

    def _with_states(self, history: History, parts: dict[str, _Part]) -> History:
        stored = self.stored
        series = np.flatnonzero([part.resumes for part in parts.values()])
        firsts = np.array([self._kept[history.names[number]][0] for number in series], int)
        began = history.time[np.searchsorted(history.series, np.arange(len(parts)))]
        began[series] = stored.began[stored.series[firsts]]
        states = np.searchsorted(stored.state_rows, firsts)
        rows = history.rows_at(series, stored.time[stored.state_rows[states]])
        # The file may have dropped the very row that a state precedes.
        carried = {key: values[states[rows >= 0]] for key, values in stored.states.items()}
        return replace(history, began=began, state_rows=rows[rows >= 0], states=carried)

    @cached_property
    def _kept(self) -> dict[str, Array]:
        stored = self.stored
        rows = np.flatnonzero(~stored.filled & ~stored.ahead)
        parts = (rows[part] for part in series_slices(stored.series[rows]))
        return {stored.names[stored.series[part[0]]]: part for part in parts}

    @cached_property
    def _file_rows(self) -> dict[int, slice]:
        return {
            int(self.table.series[rows.start]): rows for rows in series_slices(self.table.series)
        }

    @cached_property
    def _stored_targets(self) -> Array:
        """[row, target]; NaN where a value was filled, unless the first row carries it in."""
        values = np.column_stack([self.stored.columns[name] for name in self.layout.targets])
        first = np.diff(self.stored.series, prepend=-1) != 0
        return np.where(self.stored.observed | first[:, None], values, np.nan)

    @cached_property
    def _file_targets(self) -> Array:
        return np.asarray(self.table.columns[self.layout.targets])

"""What a file brings to a living forecast: new rows, revised ones, or nothing of use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.formats.live import LiveState
from pastcast.formats.record import Record
from pastcast.trainer.task.continuation import Continuation
from pastcast.trainer.workflows import identity
from pastcast.trainer.workflows.living.live import checksums, table_checksums
from pastcast.trainer.workflows.living.recording import every, times_of

MOST_NAMED = 5


@dataclass(frozen=True)
class Arrivals:
    continuation: Continuation
    state: LiveState

    def check(self) -> None:
        stored, table = self.continuation.stored, self.continuation.table
        if not set(table.series_names) & set(stored.names):
            raise UserError(
                f"The file shares no series with the run: it has {_some(table.series_names)}, "
                f"and the run has {_some(stored.names)}. Give a newer file of the run's series, "
                "under their names. For other series, use pastcast predict."
            )
        latest = max(stored.last_times.values())
        if not self.count and table.span[1] < latest and self._fingerprint != self.state.last_file:
            ends = map(table.clock.spell, (table.span[1], latest))
            raise UserError(
                "The file is older than the forecast: it ends at {}, and the rows so far at {}. "
                "Give a newer file.".format(*ends)
            )

    @cached_property
    def count(self) -> int:
        return int(self._is_new.sum())

    @property
    def fingerprints(self) -> dict[str, Any]:
        """What the next update needs, to tell whether its file revises these rows."""
        table, stored = self.continuation.table, self.continuation.stored
        kept = self._stored_rows[self._stored_rows >= 0]
        replaced = checksums(
            stored.names, series=stored.series[kept], time=stored.time[kept], values=self._old
        )
        added = table_checksums(table, self._is_new | (self._stored_rows >= 0))
        sums, whole = self.state.checksums, table_checksums(table)
        sums = sums | {x: sums.get(x, 0) - replaced.get(x, 0) + added[x] for x in added}
        return {
            "checksums": sums | {x: whole[x] for x in self._whole},
            "last_file": self._fingerprint,
        }

    def revision(self, record: Record) -> str | None:
        """Whose earlier values the file changes. This is published, so it quotes none."""
        table = self.continuation.table
        if self._fingerprint == self.state.last_file:
            return None
        rows = np.flatnonzero(self._stored_rows >= 0)
        changed = ~np.isclose(self._old, self._values[rows], rtol=1e-6, atol=0) & np.isfinite(
            self._old
        )
        rows = np.union1d(rows[changed.any(axis=1)], self._against_the_record(record))
        names = [table.series_names[series] for series in np.unique(table.series[rows])]
        before = table_checksums(table, ~self._is_new)
        older = [x for x in self._whole if x not in names and before[x] != self.state.checksums[x]]
        if not names + older:
            return None
        found = f"The file that ends at {table.clock.spell(table.span[1])} revises earlier values"
        if older:
            return f"{found} of {_some(names + older)}."
        first, last = map(table.clock.spell, (table.time[rows].min(), table.time[rows].max()))
        when = f"at {first}" if first == last else f"from {first} to {last}"
        return f"{found} of {_some(names)}: {len(rows):,} row{'s' * (len(rows) > 1)}, {when}."

    def _against_the_record(self, record: Record) -> Array:
        """The file's rows, older than those kept, that differ from a recorded outcome."""
        table, outcomes = self.continuation.table, record.outcomes
        outcomes = outcomes[
            (outcomes["every"] == every(table.clock)) & outcomes["target"].isin(table.targets)
        ]
        series = pd.Index(table.series_names).get_indexer(outcomes["instrument"])
        wanted = pd.MultiIndex.from_arrays([series, times_of(table.clock, outcomes["time"])])
        rows = pd.MultiIndex.from_arrays([table.series, table.time]).get_indexer(wanted)
        values = self._values[rows, pd.Index(table.targets).get_indexer(outcomes["target"])]
        differs = ~np.isclose(outcomes["actual"], values, rtol=1e-6, atol=0)
        unchecked = ~np.isin(table.series[rows], [table.series_names.index(x) for x in self._whole])
        return np.asarray(rows[(rows >= 0) & differs & (self._stored_rows[rows] < 0) & unchecked])

    @cached_property
    def _fingerprint(self) -> str:
        return identity.data_fingerprint(self.continuation.table)

    @cached_property
    def _whole(self) -> list[str]:
        """The series of which the file has the whole history."""
        names = self.continuation.table.series_names
        return [name for series, name in enumerate(names) if self.continuation.has_all_of(series)]

    @cached_property
    def _stored_rows(self) -> Array:
        """For each row of the file, the stored one of the same series and time, or -1."""
        stored, table = self.continuation.stored, self.continuation.table
        rows = np.flatnonzero(~stored.filled & ~stored.ahead)
        series = pd.Index(stored.names).get_indexer(table.series_names)[table.series]
        places = pd.MultiIndex.from_arrays([stored.series[rows], stored.time[rows]])
        found = places.get_indexer(pd.MultiIndex.from_arrays([series, table.time]))
        return np.where(found >= 0, rows[found], -1)

    @cached_property
    def _is_new(self) -> Array:
        """[row of the file]: later than the first stored row of its series, and not stored."""
        stored, table = self.continuation.stored, self.continuation.table
        starts = np.flatnonzero(np.diff(stored.series, prepend=-1))
        first = {stored.names[stored.series[row]]: stored.time[row] for row in starts}
        since = np.array([first.get(name, np.iinfo(np.int64).min) for name in table.series_names])
        return np.asarray((self._stored_rows < 0) & (table.time > since[table.series]))

    @cached_property
    def _values(self) -> Array:
        return np.asarray(self.continuation.table.columns[self.continuation.table.targets])

    @cached_property
    def _old(self) -> Array:
        """The stored targets [row, target] of those of the file's rows that were stored."""
        stored, rows = self.continuation.stored, self._stored_rows[self._stored_rows >= 0]
        values = np.column_stack(
            [stored.columns[x][rows] for x in self.continuation.layout.targets]
        )
        return np.where(stored.observed[rows], values, np.nan)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more

"""Joins a newer file to the rows that a run kept, where the file goes on from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.data.calendar import absent_rows
from pastcast.trainer.data.reading import find_column, read_table
from pastcast.trainer.data.table import Table, series_slices
from pastcast.trainer.task.history import to_history

AGREEMENT = 0.5  # the share of common rows that a file must repeat, to be the same series


def read_like(layout: Layout, columns: list[str], data: "pd.DataFrame | str") -> Table:
    """A file's table with these columns of a run, under the run's names and category codes."""
    is_frame = isinstance(data, pd.DataFrame)
    unused = dict.fromkeys(("rivals", "weight", "eligible"))
    reading = layout.reading.model_dump() | unused | {"target": layout.targets}
    config = type(layout.reading)(**reading | {"path": None if is_frame else data})
    table = read_table(config, frame=data if is_frame else None, clock=layout.clock)
    in_role = {layout.roles[x]: name for x, name in table.roles.items() if x in layout.roles}
    in_role |= zip(layout.targets, table.targets, strict=True)
    found = {
        name: in_role.get(name) or find_column(name, table.columns, setting="The run's column")
        for name in columns
    }

    def as_the_run(values: pd.DataFrame) -> pd.DataFrame:
        coded = {
            x: _recoded(values[found[x]], x, table.categories.get(found[x]), layout) for x in found
        }
        return pd.DataFrame(coded, copy=False)

    ahead = table.ahead and replace(table.ahead, columns=as_the_run(table.ahead.columns))
    return replace(table, columns=as_the_run(table.columns), targets=layout.targets, ahead=ahead)


def _recoded(values: pd.Series, name: str, categories: list[str] | None, layout: Layout) -> Array:
    if name not in layout.categories:
        if categories:
            raise UserError(
                f"{name} holds text, such as {categories[-1]!r}, and the run's held numbers."
            )
        return np.asarray(values)
    known = pd.Index(layout.categories[name])
    if categories is None:  # a few rows of a text column can all be empty, or look like numbers
        return np.asarray(known.get_indexer(values.map("{:g}".format).replace("nan", "")), float)
    codes = np.append(known.get_indexer(categories), np.nan)
    return np.asarray(codes[values.fillna(-1).astype(int)])


@dataclass(frozen=True)
class Continuation:
    stored: History
    table: Table  # from `read_like`
    layout: Layout

    def named(self) -> "Continuation":
        """A lone series is named after its file, and a newer file may have another name.

        It takes the run's name only if it is the same series.
        """
        table, alone = self.table, len(self.table.series_names) == len(self.stored.names) == 1
        renamed = replace(self, table=replace(table, series_names=self.stored.names))
        if alone and not table.series_columns and renamed.continues(0):
            return renamed
        return self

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
        old, new = self.common_values(series)
        return bool(len(old) and np.isclose(old, new, rtol=1e-6, atol=0).mean() >= AGREEMENT)

    def common_values(self, series: int) -> tuple[Array, Array]:
        """The targets' values that both have: the run's, and the file's."""
        kept, rows = self.kept_rows(series), self._file_rows[series]
        _, there, here = np.intersect1d(self.stored.time[kept], self.table.time[rows], True, True)
        old, new = self._stored_targets[kept[there]], self._file_targets[rows][here]
        both = np.isfinite(old) & np.isfinite(new)
        return old[both], new[both]

    def kept_rows(self, series: int) -> Array:
        """The stored rows, filled ones aside, of a series of the file."""
        return self._kept.get(self.table.series_names[series], np.empty(0, int))

    def history(self, *, state_reach: int) -> History:
        """The file's rows, after the run's wherever that gives what the whole history would.

        A forecast reads the state `state_reach` rows before its origin.
        """
        stored, table = self.stored, self.table
        # Rows of the stored history, and then rows of the table, in one numbering.
        chosen, resumed, offset = [], {}, len(stored.time)
        for series, rows in self._file_rows.items():
            numbers, now = np.arange(rows.start, rows.stop), table.time[rows]
            state = self._first_state(series, state_reach)
            if state is not None and self.continues(series):
                kept, resumed[series] = self.kept_rows(series), state
                chosen.append((series, kept[stored.time[kept] < now[0]]))
                numbers = numbers[now >= stored.time[kept[0]]]
            chosen.append((series, offset + numbers))
        history = to_history(self._joined(chosen), self.layout)[0]
        states = np.array(list(resumed.values()), int)
        places = pd.MultiIndex.from_arrays([history.series, history.time])
        wanted = pd.MultiIndex.from_arrays([list(resumed), stored.time[stored.state_rows[states]]])
        state_rows = places.get_indexer(wanted) if resumed else states
        if (state_rows < 0).any():  # the file has dropped the very row that a state precedes
            states, state_rows = states[state_rows >= 0], state_rows[state_rows >= 0]
        began = table.time[np.searchsorted(table.series, np.arange(len(table.series_names)))]
        began[list(resumed)] = stored.began[
            stored.series[stored.state_rows[list(resumed.values())]]
        ]
        carried = {key: values[states] for key, values in stored.states.items()}
        return replace(history, began=began, state_rows=state_rows, states=carried)

    def _first_state(self, series: int, reach: int) -> int | None:
        """None where the file has the whole history itself, or ends too early for any state."""
        stored, kept, now = (
            self.stored,
            self.kept_rows(series),
            self.table.time[self._file_rows[series]],
        )
        if not len(kept) or not len(stored.began) or now[0] <= stored.began[stored.series[kept[0]]]:
            return None
        state = int(np.searchsorted(stored.state_rows, kept[0]))
        return (
            state
            if stored.time[min(stored.state_rows[state] + reach, kept[-1])] <= now[-1]
            else None
        )

    def _joined(self, chosen: list[tuple[int, Array]]) -> Table:
        stored, table = self.stored, self.table
        rows = np.concatenate([numbers for _, numbers in chosen])
        is_stored = rows < len(stored.time)
        if not is_stored.any():
            old = {name: np.full(len(stored.time), np.nan) for name in table.columns}
        else:
            old = stored.columns | dict(
                zip(self.layout.targets, self._stored_targets.T, strict=True)
            )
        columns = {name: np.append(old[name], table.columns[name])[rows] for name in table.columns}
        sequence = None
        if table.sequence is not None:  # the file's first row goes on with the last stored sequence
            steps = np.diff(np.append(stored.sequence, table.sequence)[rows], prepend=0) != 0
            sequence = np.cumsum(steps & (is_stored == np.roll(is_stored, 1)))
        return replace(
            table,
            series=np.concatenate([np.full(len(numbers), series) for series, numbers in chosen]),
            time=np.append(stored.time, table.time)[rows],
            columns=pd.DataFrame(columns, copy=False),
            sequence=sequence,
            weight=None,
        )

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

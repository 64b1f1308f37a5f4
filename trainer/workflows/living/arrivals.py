"""What a file brings to a living forecast: new rows, revised ones, or nothing that belongs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pastcast.errors import UserError
from pastcast.forecasting.calendar import later_times
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.trainer.data.table import Table, distinct_times
from pastcast.trainer.task.continuation import Continuation, with_lone_name
from pastcast.trainer.task.ending import Present
from pastcast.trainer.task.history import to_history
from pastcast.trainer.task.orders.overlap import FEWEST_COVERED
from pastcast.trainer.task.orders.pieces import Pieces, Wish
from pastcast.trainer.task.orders.traffic import Hole, without
from pastcast.trainer.workflows.living import refusals
from pastcast.trainer.workflows.living.kinship import Kinship, by_name, values_of
from pastcast.trainer.workflows.living.refusals import some
from pastcast.trainer.workflows.living.stored import Stored, checksums

MOST_FILES = 400


@dataclass(frozen=True, eq=False)
class Arrivals:
    before: Stored
    table: Table  # from `read_like`
    fingerprint: str
    present: Present
    wish: Wish
    notes: list[str] = field(default_factory=list)  # they are published, so they quote no value

    def accepted(self) -> Self:
        """With the stored rows under the file's names and in its units. Or else it is refused."""
        self._refuse(refusals.stray(self.table, self._stored_times, self.present))
        arrivals = self._named()._without_strays()
        arrivals._check_order()
        if arrivals._is_spent:
            return arrivals
        if not (arrivals._pieces and arrivals._pieces.action == "add"):
            arrivals = arrivals._compared()
        self._refuse(refusals.other_unit(arrivals.before.values, arrivals._new_values))
        return arrivals

    @cached_property
    def after(self) -> Stored:
        before, pieces = self.before, self._pieces
        if self._is_spent:
            return before
        history = Continuation(
            before.history, pieces.table if pieces else self.table, self._layout
        ).merged()
        files = [x for x in before.intake.files if x != self.fingerprint] + [self.fingerprint]
        changes = {
            "files": files[-MOST_FILES:],
            "open_from": pieces.open_from if pieces else self._open_from(history),
            "holes": pieces.holes if pieces else self._holes,
        }
        intake = before.intake.model_copy(update=changes)
        return before.followed_by(history, pieces.tallies if pieces else None, intake)

    @cached_property
    def said(self) -> History:
        """The file's own rows, or the periods in which it has orders."""
        table = self._pieces.totals if self._pieces else self.table
        return to_history(replace(table, ahead=None), self._layout)[0]

    @property
    def count(self) -> int:
        """Of the rows that the history has gained."""
        old, new = self.before.history, self.after.history
        rows = np.flatnonzero(~new.filled & ~new.ahead)
        series = pd.Index(old.names).get_indexer(new.names)[new.series[rows]]
        found = old.rows_at(series, new.time[rows])
        firsts = old.time[np.searchsorted(old.series, series)]
        is_later = (series < 0) | (new.time[rows] > firsts)
        return int((is_later & ((found < 0) | old.filled[found] | old.ahead[found])).sum())

    @property
    def revision(self) -> str | None:
        """Whose earlier values the file changes."""
        before, after, spell = self.before, self.after, self._layout.clock.spell
        rows = replace(self._kinship, history=after.history).revised
        starts = by_name(rows, before.intake.open_from)
        rows = rows[~(rows["time"] >= starts)].drop_duplicates(["instrument", "time"])
        names, found = list(rows["instrument"].unique()), f"{self._the_file} revises earlier values"
        earlier = checksums(after.history, self._layout.targets, before=before.history)
        older = [
            x
            for x in after.whole
            if x not in names and before.earlier.get(x, earlier[x]) != earlier[x]
        ]
        if older:
            return f"{found} of {some(names + older)}."
        if not names:
            return None
        first, last = spell(rows["time"].min()), spell(rows["time"].max())
        when = f"at {first}" if first == last else f"from {first} to {last}"
        return f"{found} of {some(names)}: {len(rows):,} row{'s' * (len(rows) > 1)}, {when}."

    @property
    def waiting(self) -> list[str]:
        """What has no outcomes yet, and why."""
        after, spell, lines = self.after, self._layout.clock.spell, []
        ends, intake = after.history.last_times, after.intake
        start = max(intake.open_from.values(), default=self._span[1] + 1)
        if start <= self.said.time[self.said.last_rows].max():
            lines.append(f"The rows from {spell(start)} may not be final, so their outcomes wait.")
        for hole in sorted(set(intake.holes) - set(self.before.intake.holes)):
            lines.append("No file has the rows between {} and {}.".format(*map(spell, hole)))
        latest = max(ends.values())
        if self._pieces and (late := [name for name, end in ends.items() if end < latest]):
            lines.append(f"The latest rows of {some(late)} are absent, so their outcomes wait.")
        return lines

    def _refuse(self, cause: str | None) -> None:
        if cause and self.wish != "replace":
            raise UserError(f"{cause} If the file is right as it is, pass --revise.")

    def _with(self, before: Stored, note: str | None = None) -> Self:
        return replace(self, before=before, notes=[*self.notes, *filter(None, [note])])

    def _named(self) -> Self:
        table, names = self.table, self.before.history.names
        if (lone := with_lone_name(table, names)) is not table:
            return replace(self, table=lone)
        if not set(table.series_names) - set(names) or self._is_spent:
            return self
        if renamed := self._kinship.renamed:
            pairs = some([f"{old} as {new}" for old, new in renamed.items()])
            self._refuse(
                f"The file seems to have renamed series: it has {pairs}. Restore the names."
            )
            return self._with(self.before.renamed(renamed), f"{self._the_file} has {pairs}.")
        if not set(table.series_names) & set(names):
            self._refuse(
                f"The file shares no series with the run: it has {some(table.series_names)}, and "
                f"the run has {some(names)}. For other series, use pastcast predict."
            )
        return self

    def _compared(self) -> Self:
        if unrelated := self._kinship.unrelated:
            self._refuse(
                f"The file has another history for {some(unrelated)}: its values are unrelated to "
                "those so far. Check that it is the right file. For other data, use pastcast build."
                + " If it has only late orders, pass --append."
                * bool(self._pieces)
            )
        if (factors := self._kinship.factors).empty:
            return self
        names = some(list(factors.index.unique("instrument")))
        note = f"{self._the_file} rescales the history of {names}, as after a split."
        return self._with(self.before.rescaled(factors), note)

    def _without_strays(self) -> Self:
        """A whole file takes back strays that were let in, and with `--revise` other last rows."""
        before, times, (start, end) = self.before, self._stored_times, self._span
        later, step = times[times > end], self._layout.clock.step
        if not len(later) or start >= before.history.began.min() + step:
            return self
        own = distinct_times(self.said.time[~self.said.filled & ~self.said.ahead])
        is_far = later[0] - end > refusals.far_apart(own, step)
        are_strays = is_far and len(later) <= refusals.MOST_STRAYS < len(own)
        is_cut = self.wish == "replace" and np.isin(times, own).mean() > 0.5
        if not (are_strays or is_cut):
            return self
        before = before.until(end, self.table.series_names)
        if self._pieces and (times <= end).sum() < FEWEST_COVERED:
            # Little but the zeros up to a stray was stored, so the file is all there is to go by.
            history = to_history(Pieces(self.table, self._layout).table, self._layout)[0]
            began = history.time[np.diff(history.series, prepend=-1) != 0]
            alone = replace(before, history=replace(history, began=began), tallies=None)
            before = alone.until(int(own[-2]), history.names)
        return self._with(before)

    def _check_order(self) -> None:
        pieces, spell = self._pieces, self._layout.clock.spell
        if pieces and pieces.action == "doubtful":
            raise UserError(
                f"The file has rows from {spell(self._span[0])}, a time that earlier files have "
                "reached, and does not repeat theirs. Pass --append if it has only new rows, to be "
                "added to the stored ones, or --revise if it has all the rows of its periods."
            )
        if pieces and pieces.action == "add" and pieces.too_early.any():
            raise UserError(
                f"The file has a row at {spell(self._span[0])}, too long ago to be added to its "
                "period's total. Give the whole file."
            )
        if self._is_older and not self._is_spent:
            ends = map(spell, (self._span[1], self._stored_times[-1]))
            self._refuse(
                "The file is older than the forecast: it ends at {}, and the rows so far at {}. "
                "Give a newer file.".format(*ends)
            )

    @property
    def _layout(self) -> Layout:
        return self.before.layout

    @cached_property
    def _span(self) -> tuple[int, int]:
        """Of the file's values."""
        times = self.table.time[self.table.columns[self.table.targets].notna().any(axis=1)]
        return int(times.min()), int(times.max())

    @property
    def _the_file(self) -> str:
        return f"The file that ends at {self._layout.clock.spell(self._span[1])}"

    @cached_property
    def _stored_times(self) -> np.ndarray:
        """Distinct, and without those that only absent rows fill."""
        values = self.before.values
        if self._layout.absent_is_zero and values["value"].any():
            values = values[values["value"] != 0]
        return distinct_times(values["time"].to_numpy())

    @cached_property
    def _pieces(self) -> Pieces | None:
        before, given_before = self.before, self.fingerprint in self.before.intake.files
        if not self.table.entries:
            return None
        stored = before.history, before.tallies, before.intake
        return Pieces(self.table, self._layout, *stored, self.present, given_before, self.wish)

    @cached_property
    def _is_older(self) -> bool:
        if self._pieces:
            return self._pieces.is_older
        values, said = self.before.values, self._kinship
        if self._span[1] >= self._stored_times[-1]:
            return False
        firsts = values.groupby("instrument")["time"].min().reindex(self.table.series_names)
        own = values_of(self.said, self._layout.targets, since=firsts.fillna(-np.inf).min())
        return int((~(own["time"] < by_name(own, firsts))).sum()) == len(said.pairs)

    @cached_property
    def _is_spent(self) -> bool:
        """Whether it was given before, and others have come since."""
        if self._pieces:
            return self._pieces.action == "skip"
        return self.fingerprint in self.before.intake.files and self._is_older and not self.wish

    @cached_property
    def _kinship(self) -> Kinship:
        layout = self._layout
        return Kinship(self.before.values, self.said, layout.targets, bool(layout.roles))

    @property
    def _new_values(self) -> pd.DataFrame:
        ends = self.before.history.last_times
        new = values_of(self.said, self._layout.targets, since=min(ends.values()) + 1)
        new = new[new["time"] > by_name(new, ends)]
        return new.assign(is_open=new["time"] >= by_name(new, self.after.intake.open_from))

    def _open_from(self, history: History) -> dict[str, int]:
        before, names = self.before.intake.open_from, set(self.table.series_names)
        if self.fingerprint in self.before.intake.files:  # it says no more for being read later
            return before
        start = self.present.open_from(history.time[~history.ahead])
        waiting = {x: start for x, end in history.last_times.items() if x in names and end >= start}
        return {x: time for x, time in before.items() if x not in names} | waiting

    @property
    def _holes(self) -> list[Hole]:
        """Where outcomes are matched by session, a hole would pass for a holiday."""
        clock, (first, last) = self._layout.clock, self._span
        if clock.kind != "sessions":
            return []
        holes = without(
            [*self.before.intake.holes, (int(self._stored_times[-1]), first)], first, last
        )
        return [
            (after, before)
            for after, before in holes
            if max(
                later_times(clock, time=np.array(after), steps=np.array(1)), self._stored_times[0]
            )
            < before
        ]

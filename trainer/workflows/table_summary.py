"""What a run needs of the user's table at its end, so that the table itself can be let go."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from pastcast.config import Source
from pastcast.formats import record
from pastcast.formats.audit import Audit
from pastcast.formats.dependence import Labels
from pastcast.formats.intake import Tallies
from pastcast.trainer.data.audit import audit_table, patterns
from pastcast.trainer.data.table import Table, series_slices
from pastcast.trainer.task.categories import with_categories
from pastcast.trainer.task.orders.pieces import Pieces
from pastcast.trainer.task.rereading import fingerprint
from pastcast.trainer.task.task import Task
from pastcast.trainer.workflows.identity import data_fingerprint


@dataclass(frozen=True)
class TableSummary:
    fingerprint: str
    series_noun: str
    labels: Labels
    audit: Audit
    seen_until: dict[str, int]  # by series, its last time
    read_at: datetime
    has_zone: bool
    # Of the rows before the end of the test period, with which `live/` starts.
    files: list[str]  # the file's fingerprint, if those are all its rows
    tallies: Tallies | None
    open_from: int  # a period that they leave unfinished, or else a later time

    @classmethod
    def of(cls, table: Table, task: Task, source: Source) -> "TableSummary":
        end, tallies, starts = task.periods.test_end, None, []
        is_whole = table.span[1] < end
        if table.entries and task.layout.is_aggregated:
            entries = with_categories(table.entries, task.layout.categories)
            entries = entries.take(np.flatnonzero(is_whole | (entries.time < end)))
            pieces = Pieces(entries, task.layout)
            tallies, starts = pieces.tallies, list(pieces.open_from.values())
        data = source.config.data.path if source.frame is None else source.frame
        ends = [rows.stop - 1 for rows in series_slices(table.series)]
        is_set = source.config.forecast.holidays is not None
        holidays = patterns.of_holidays(table, task.plan.holidays, is_set=is_set)
        return cls(
            data_fingerprint(table),
            _series_noun(table),
            table.declared_labels,
            audit_table(table, periods=task.periods, window=task.plan.window, holidays=holidays),
            {table.series_names[table.series[row]]: int(table.time[row]) for row in ends},
            record.now(),
            table.has_zone,
            files=[fingerprint(data)] if is_whole and data is not None else [],
            tallies=tallies,
            open_from=min(starts, default=end),
        )


def _series_noun(table: Table) -> str:
    """The data's own word for a series, where a column has one."""
    words = (
        table.series_columns[0].replace("_", " ").lower().split() if table.series_columns else []
    )
    words = [word for word in words if word not in ("id", "name", "code", "nbr", "no", "unique")]
    is_plain = len(table.series_columns) == 1 and 0 < len(words) < 3 and "".join(words).isalpha()
    return " ".join(words) if is_plain else "series"

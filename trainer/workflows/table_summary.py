"""What a run needs of the user's table at its end, so that the table itself can be let go."""

from dataclasses import dataclass

from pastcast.formats.audit import Audit
from pastcast.trainer.data.audit import audit_table
from pastcast.trainer.data.table import Table, series_slices
from pastcast.trainer.task.task import Task
from pastcast.trainer.workflows.identity import data_fingerprint
from pastcast.trainer.workflows.living.live import table_checksums


@dataclass(frozen=True)
class TableSummary:
    fingerprint: str
    series_noun: str
    audit: Audit
    seen_until: dict[str, int]  # by series, its last time
    # Of the rows before the end of the test period.
    used_fingerprint: str
    used_checksums: dict[str, int]

    @classmethod
    def of(cls, table: Table, task: Task) -> "TableSummary":
        used, fingerprint = table.before(task.periods.test_end), data_fingerprint(table)
        ends = [rows.stop - 1 for rows in series_slices(table.series)]
        return cls(
            fingerprint,
            _series_noun(table),
            audit_table(table, periods=task.periods, window=task.plan.window),
            {table.series_names[table.series[row]]: int(table.time[row]) for row in ends},
            used_fingerprint=fingerprint if used is table else data_fingerprint(used),
            used_checksums=table_checksums(used),
        )


def _series_noun(table: Table) -> str:
    """The data's own word for a series, where a column has one."""
    words = (
        table.series_columns[0].replace("_", " ").lower().split() if table.series_columns else []
    )
    words = [word for word in words if word not in ("id", "name", "code", "nbr", "no", "unique")]
    is_plain = len(table.series_columns) == 1 and 0 < len(words) < 3 and "".join(words).isalpha()
    return " ".join(words) if is_plain else "series"

"""What is in a table, and what is suspect."""

from pastcast.audit_record import Audit, InstrumentSummary
from pastcast.config import Config
from pastcast.trainer.table import Table


def audit_table(table: Table, config: Config) -> Audit:
    summaries = []
    for index, name in enumerate(table.instruments):
        mine = table.instrument == index
        time, values = table.time[mine], table.columns[table.targets[0]].to_numpy()[mine]
        first, last = table.clock.label(time[0]), table.clock.label(time[-1])
        summaries.append(
            InstrumentSummary(
                name=name,
                rows=len(time),
                first=first,
                last=last,
                first_value=values[0],
                last_value=values[-1],
            )
        )
    return Audit(instruments=summaries, findings=table.findings)

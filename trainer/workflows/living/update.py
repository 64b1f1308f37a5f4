"""Brings new rows into a living forecast, with no new test.

Each step can be repeated, and they run in an order that a crash may cut anywhere: the outcomes and
any revision are recorded, `live/` is replaced, and then its forecast is recorded.
"""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pastcast.errors import UserError
from pastcast.forecasting.keeping import columns_read
from pastcast.formats import record as records
from pastcast.formats.live import Live
from pastcast.formats.record import Record
from pastcast.reporting.forecast import log_skipped
from pastcast.terminal import log
from pastcast.trainer.data.audit.patterns import of_a_history
from pastcast.trainer.rivals.overrides import read_overrides
from pastcast.trainer.task.ending import Present
from pastcast.trainer.task.orders.pieces import Wish
from pastcast.trainer.task.rereading import fingerprint, read_like
from pastcast.trainer.workflows.living import recording
from pastcast.trainer.workflows.living.arrivals import Arrivals
from pastcast.trainer.workflows.living.learning import actuals_of, recalibrated, refitted
from pastcast.trainer.workflows.living.live import Living

Rivals = Mapping[str, pd.DataFrame | Path]


def update(
    out: Path, live: Live, data: "pd.DataFrame | str", *, refit: bool, wish: Wish, rivals: Rivals
) -> dict[str, int]:
    """Gives the counts of what it added."""
    record, before = Record(out), Living.load(live)
    record.check()
    table = read_like(before.layout, columns_read(before.forecasters.values()), data)
    present = Present(records.now(), before.layout, before.state.intake.zone)
    arrivals = Arrivals(before.stored, table, fingerprint(data), present, wish).accepted()
    living = before.with_data(arrivals.after).with_labels(table.declared_labels)
    if living.ahead.unplanned:
        raise UserError(living.ahead.unplanned)
    actuals = actuals_of(living)
    living = recalibrated(living, actuals, since=arrivals.before.history.last_times)
    if refit:
        living = refitted(living, actuals)
    is_same = living.is_like(before)
    living, steps = (before, live.table("steps")) if is_same else (living, living.steps)
    overrides = _read(rivals, record, living, steps)
    for note in filter(None, [*arrivals.notes, arrivals.revision]):
        log(note)
        record.note("revision", note)
    outcomes, corrected = recording.settle(
        record, arrivals.after, known_until=before.history.last_times, older=arrivals.said
    )
    if not is_same:
        living.save(out)
    issued = recording.issue(Record(out), living, steps, seen_until=living.history.last_times)
    log_skipped(living.ahead.skipped)
    findings = of_a_history(living.history, living.layout)
    for line in [*arrivals.waiting, *(finding.message for finding in findings)]:
        log(line)
    count = arrivals.count
    log(
        f"New rows: {count:,}. Outcomes: {outcomes:,}. "
        + f"Corrected: {corrected:,}. " * bool(corrected)
        + f"Forecasts issued: {issued:,}."
    )
    added = {"rows": count, "outcomes": outcomes, "corrected": corrected, "forecasts": issued}
    return added | _record(overrides, out, living)


def add_rivals(out: Path, live: Live, rivals: Rivals) -> dict[str, int]:
    """An update with no new data."""
    record, living = Record(out), Living.load(live)
    record.check()
    added = dict.fromkeys(["rows", "outcomes", "corrected", "forecasts"], 0)
    return added | _record(_read(rivals, record, living, None), out, living)


def _read(
    rivals: Rivals, record: Record, living: Living, steps: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    if not rivals:
        return {}
    layout, labels = living.layout, living.state.labels
    issued = recording.issued_so_far(record, layout, steps)
    return {name: read_overrides(name, x, issued, layout, labels) for name, x in rivals.items()}


def _record(overrides: dict[str, pd.DataFrame], out: Path, living: Living) -> dict[str, int]:
    record = Record(out)
    return {"overrides": sum(recording.issue_rival(record, *x, living) for x in overrides.items())}

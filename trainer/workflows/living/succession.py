"""A build into a folder that has a record: whether that belongs to its data, and how it goes on."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from pastcast.config import Source
from pastcast.errors import UserError
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.intake import Intake
from pastcast.formats.live import Live
from pastcast.formats.migrations import migrate
from pastcast.formats.record import Record
from pastcast.terminal import log
from pastcast.trainer.task.history import to_history
from pastcast.trainer.task.orders.pieces import Pieces
from pastcast.trainer.task.rereading import read_like
from pastcast.trainer.workflows import identity
from pastcast.trainer.workflows.living.kinship import SERIES, Kinship, values_of
from pastcast.trainer.workflows.living.recording import every

MOST_OPENINGS, OPENING_ROWS = 20, 16


def inherited(out: Path, source: Source, history: History, layout: Layout) -> Intake:
    """What a build takes over from the last one. The record of other data is set aside."""
    record, fresh = Record(out), Intake(openings=_openings(history, layout))
    if record.forecasts.empty:
        return fresh
    known, before, read_as = _known(out, record, layout)
    if _meaning(read_as) != _meaning(layout):
        # Other settings make other series of the same file, so it is read as it was then.
        with suppress(UserError):
            history, layout = _read_again(source, read_as), read_as
    lone = known["instrument"].unique()
    is_lone = len(lone) == len(history.names) == 1 and not layout.series_columns
    kinship = Kinship(known, history, layout.targets, bool(layout.roles))
    renamed = {lone[0]: history.names[0]} if is_lone else kinship.renamed
    known = known.assign(instrument=known["instrument"].replace(renamed))
    kinship = Kinship(known, history, layout.targets, bool(layout.roles))
    if len(same := kinship.verdicts["same"]):
        # Two clients may share a public series. A cut or a grown file shares most of the fewer.
        names = set(known["instrument"]), set(history.names)
        is_same = min(same.mean(), len(names[0] & names[1]) / min(map(len, names))) > 0.5
    else:  # it may have been cut off before the rows that are known
        is_same = bool(set(before.openings) & set(_openings(history, layout)))
    if is_same and _meaning(read_as) == _meaning(layout):
        before = before.with_names(renamed).with_factors(kinship.factors)
        return fresh.model_copy(update={"scales": before.scales, "renamed": before.renamed})
    log(
        f"The record in {out} is that of other data. It is now in {record.set_aside()}, which is "
        "not published, and a new record starts."
    )
    return fresh


def _meaning(layout: Layout) -> tuple[object, ...]:
    """What must be the same for two histories' values to be compared. One target is enough."""
    return every(layout.clock), layout.targets[0], layout.series_columns


def _known(out: Path, record: Record, layout: Layout) -> tuple[pd.DataFrame, Intake, Layout]:
    """The values that `live/` has, and how it read them. If it is lost, those of the record."""
    with suppress(UserError):
        migrate(out)
        live = Live(out / "live")
        read_as = live.forecaster(live.state.headline).record.description.layout
        return values_of(live.history(), read_as.targets), live.state.intake, read_as
    entries = record.counted[record.counted["every"] == every(layout.clock)]
    scales = entries["scale"].fillna(1)
    latest = scales.groupby([entries["target"], entries["instrument"]])
    values = pd.concat(
        entries[SERIES].assign(
            time=layout.clock.times(entries[time]),
            value=entries[value] * latest.transform("last") / scales,
        )
        for time, value in (("origin", "last_value"), ("outcome_time", "actual"))
    )
    values = values.dropna().groupby([*SERIES, "time"], as_index=False).last()
    return values, Intake().with_factors(latest.last()), layout


def _read_again(source: Source, layout: Layout) -> History:
    data = str(source.config.data.path) if source.frame is None else source.frame
    table = read_like(layout.model_copy(update={"known": []}), layout.targets, data)
    return to_history(Pieces(table, layout).table if table.entries else table, layout)[0]


def _openings(history: History, layout: Layout) -> list[str]:
    firsts = np.flatnonzero(np.diff(history.series, prepend=-1))[:MOST_OPENINGS]
    values, found = history.columns[layout.targets[0]].astype(np.float32), []
    for rows in (slice(first, first + OPENING_ROWS) for first in firsts):
        if len(np.unique(values[rows])) > 2:  # a run of zeros is anybody's
            found.append(identity.digest(history.time[rows].tolist(), values[rows].tolist()))
    return found

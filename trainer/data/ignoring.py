"""`data.ignore`: times whose values no model reads or learns from."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.table import Table

Spans = list[tuple[int, int]]  # first and last times


def ignored_spans(clock: Clock, data: DataConfig) -> Spans:
    """One that ends at a date holds all of that day."""
    spans = []
    for first, last in data.ignore or []:
        start, end = (clock.parse(edge, setting="data.ignore") for edge in (first, last))
        if type(last) is date and last < date.max:
            end = clock.parse(last + timedelta(days=1), setting="data.ignore") - 1
        if start > end:
            raise UserError(f"data.ignore goes from {first} back to {last}. Swap the two.")
        spans.append((start, end))
    return spans


def ignoring(table: Table, spans: Spans) -> Table:
    """With only known and static values in those rows. They stay, so that no sequence breaks."""
    if not spans:
        return table
    columns, is_ignored = table.columns.copy(), np.zeros(len(table.time), bool)
    for first, last in spans:
        is_ignored |= (table.time >= first) & (table.time <= last)
    measured = columns.columns.difference([*table.known, *table.static])
    columns.loc[is_ignored, measured] = np.nan
    return replace(table, columns=columns)

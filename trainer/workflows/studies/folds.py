"""Rolling-origin folds. With T for training, V for validation and S for scored times:

expanding    TTTTVVSS....|test        sliding    TTTTVVSS....|test
             TTTTTTVVSS..|test                   ..TTTTVVSS..|test
             TTTTTTTTVVSS|test                   ....TTTTVVSS|test
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pastcast.config.studies import BacktestConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import Periods
from pastcast.trainer.data.table import Table, distinct_times


@dataclass(frozen=True)
class Cut:
    """The rows of one fit. Its "test" period is a fold's scored rows, or else empty."""

    periods: Periods
    held_out: tuple[int, ...] = ()  # indices into the table's series

    @property
    def is_fold(self) -> bool:
        return self.periods.test_start < self.periods.test_end

    def from_time(self, start: int) -> "Cut":
        return replace(self, periods=self.periods.model_copy(update={"train_start": start}))


def without_test(periods: Periods) -> Cut:
    return Cut(periods.model_copy(update={"test_end": periods.test_start}))


def make_folds(table: Table, periods: Periods, config: BacktestConfig) -> list[Cut]:
    """`periods` are the run's. Only times are read, never values."""
    times = distinct_times(table.time)
    times = times[(times >= periods.train_start) & (times < periods.test_start)]
    scored, validation = int(config.scored * len(times)), int(config.validation * len(times))
    if scored < config.folds or validation < 1:
        raise UserError(
            f"The {len(times):,} rows before the test period are too few for {config.folds} folds. "
            "Lower backtest.folds, raise backtest.scored or backtest.validation, or use more data."
        )
    edges = [len(times) - scored + n * scored // config.folds for n in range(config.folds + 1)]
    times = np.append(times, periods.test_start)
    folds = []
    for index, (start, end) in enumerate(pairwise(edges)):
        fold = Periods(
            train_start=times[start - edges[0] if config.mode == "sliding" else 0],
            validation_start=times[start - validation],
            test_start=times[start],
            test_end=times[end],
        )
        folds.append(Cut(fold, _held_out(table, fold, config, index)))
    return folds


def _held_out(
    table: Table, periods: Periods, config: BacktestConfig, index: int
) -> tuple[int, ...]:
    if not config.hold_out:
        return ()
    start, end = periods.bounds("test")
    present = np.flatnonzero(np.bincount(table.series[(table.time >= start) & (table.time < end)]))
    if isinstance(config.hold_out, list):
        held = sorted({_index_of(name, table) for name in config.hold_out})
    else:  # in turns, and never all at once
        turns = min(max(config.folds, 2), len(present))
        held = present[index % turns :: turns].tolist()
    if np.isin(table.series[table.time < periods.validation_start], held).all():
        raise UserError(
            "backtest.hold_out leaves no instrument to train on. It needs data with several "
            "instruments, and must not name them all."
        )
    return tuple(held)


def _index_of(name: str, table: Table) -> int:
    if name not in table.series_names:
        hint = did_you_mean(name, table.series_names)
        raise UserError(f"backtest.hold_out: {name!r} is not an instrument. {hint}")
    return table.series_names.index(name)

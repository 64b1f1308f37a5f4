"""The cells of a table of forecasts, read as the run's data was."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.data.reading import zones
from pastcast.trainer.data.reading.cells import Sheet, as_text
from pastcast.trainer.data.reading.layout.time_format import time_format
from pastcast.trainer.data.reading.numbers import number_formats, read_numbers
from pastcast.trainer.data.reading.times import read_times
from pastcast.trainer.data.table import NONE

# By pastcast's name for a column, Nixtla's.
NIXTLA = {"instrument": "unique_id", "origin": "cutoff", "time": "ds", "actual": "y"}
_NAMES = {x: key for key, theirs in NIXTLA.items() for x in (key, theirs)}
_NAMES |= {"forecast": "forecast", "target": "target"}
_WITH_ZONE = re.compile(r"^(origin|time) \(.+\)$")  # as the workbook heads them


class ForecastSheet:
    def __init__(self, sheet: Sheet, clock: Clock, aliases: dict[str, str] | None = None) -> None:
        """aliases: names that stand for one of pastcast's, where no column has that."""
        cells = sheet.cells.rename(columns=_ours)
        others = {_ours(x).lower(): y for x, y in (aliases or {}).items() if y not in cells}
        cells = cells.rename(columns=lambda name: others.get(name.lower(), name))
        self.cells, self.clock = cells.loc[:, ~cells.columns.duplicated()], clock
        self.formats = number_formats(self.cells, separator=sheet.separator, given=None)

    def numbers(self, name: str) -> Array:
        if self.cells[name].isna().all():
            return np.full(len(self.cells), np.nan)
        if (numbers := read_numbers(self.cells[name], self.formats.get(name))) is None:
            raise UserError(f"{name} holds text. It needs numbers.")
        return numbers

    def typed(self, name: str) -> Array:
        """Numbers that someone may have typed, so that a slip must not pass for an empty cell."""
        if name not in self.cells:
            raise UserError(f"It lacks the column {name}.")
        numbers, text = self.numbers(name), as_text(self.cells[name])
        if (is_bad := np.isnan(numbers) & (text != "")).any():
            raise UserError(f"Its column {name} holds {text[is_bad].iloc[0]!r}. It needs a number.")
        return numbers

    def targets(self, targets: list[str]) -> Array:
        fix = "The run has several targets. Add a column target, which names one."
        return self._named("target", targets, fix=fix)

    def series(self, names: list[str]) -> Array:
        fix = "The data has several series. Add a column instrument or unique_id."
        return self._named("instrument", names, fix=fix)

    def _named(self, column: str, names: list[str], *, fix: str) -> Array:
        """[row], an index into names, or -1. A lone one may have any name, such as its file's."""
        if column not in self.cells or (len(names) == 1 and self.cells[column].nunique() < 2):
            if len(names) > 1:
                raise UserError(fix)
            return np.zeros(len(self.cells), int)
        if ((numbers := self.places(column, names)) < 0).all() and len(numbers):
            first = _spelt(self.cells[column].iloc[0])
            raise UserError(
                f"It forecasts {first}, which the data lacks. {did_you_mean(first, names)}"
            )
        return numbers

    def places(self, column: str, names: list[str]) -> Array:
        """[row], an index into names, or -1. A spreadsheet turns 007 into 7, and =a into '=a."""
        which, given = pd.factorize(self.cells[column], use_na_sentinel=False)
        exact = {name: n for n, name in enumerate(names)}
        loose = {name.lstrip("0'"): n for name, n in exact.items()}
        found = [exact.get(x, loose.get(x.lstrip("0'"), -1)) for x in map(_spelt, given)]
        return np.asarray(np.take(found, which), int)

    def times(self, column: str, *, order: str = "", ambiguous: Any = "NaT") -> Array:
        """One with no offset is in the data's time zone. order: of day and month, if it fits."""
        clock, cells = self.clock, self.cells[[column]]
        form = time_format(cells, self.formats, "steps" if clock.kind == "steps" else None, order)
        wall, offset, *_ = read_times(cells, form, self.formats)
        if (wall == NONE).any() or (form == "steps") != (clock.kind == "steps"):
            cell = self.cells[column].iloc[int(np.argmax(wall == NONE))]
            raise UserError(
                f"Its {column} or {NIXTLA[column]} holds {cell!r}. Write times as the data does."
            )
        if clock.kind == "steps":
            return wall
        if clock.dates_only:
            return zones.local_dates(wall=wall, offset=offset, usable=wall != NONE, zone=None)
        local = pd.DatetimeIndex(wall.astype("datetime64[us]"))
        instants = local.tz_localize(clock.timezone, ambiguous=ambiguous, nonexistent="NaT").asi8
        return np.where(offset == NONE, instants, wall - offset)


def time_keys(clock: Clock, time: Array) -> Array:
    """What times are matched by. Any day of a month stands for that month."""
    if clock.months:
        return time.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)
    return time


def _ours(heading: str) -> str:
    return _NAMES.get(_WITH_ZONE.sub(r"\1", heading.lower()), heading)


def _spelt(cell: object) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell % 1 == 0 else str(cell).strip()

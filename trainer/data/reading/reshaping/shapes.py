"""The shapes of a table with time across its columns: a row for each series, or a grid."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal

import pandas as pd

from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.cells import matches, mostly
from pastcast.trainer.data.reading.dates import (
    EVEN_SPACING,
    YEAR,
    is_month_name,
    is_quarter,
    looks_like_date,
    read_clock,
)

_NUMBERS_A_TIME = names.WHEN | {"", "h", "he", "hh", "m", "d", "w", "kw", "interval"}
# With and without the 25th hour of the day when clocks go back.
_MINUTES_BY_COUNT = {24: 60, 25: 60, 48: 30, 50: 30, 96: 15, 100: 15}
_PERIOD_BY_COUNT = {12: "M", 52: "W", 53: "W"}
is_year = re.compile(rf"{YEAR}(\.0)?").fullmatch
Kind = Literal["date", "clock", "month", "number"]
FEWEST: dict[Kind, int] = {"date": 3, "clock": 4, "month": 4, "number": 8}
# `Y1961`, `FY 2020`, `1975 [YR1975]` and `2023*`
_YEAR = re.compile(rf"(?:[A-Za-z]{{1,2}} ?)?({YEAR})(?:\.0| ?\[.*\]| ?\(.*\)|\*)?")
_PACKED = re.compile(r"(?:19|20)\d\d(?:[-/]?\d\d|\d{4})")
_SERIAL = re.compile(r"[34]\d{4}|5[0-4]\d{3}")  # 1982 to 2050
_SERIAL_ZERO = date(1899, 12, 30)
_CLOCK = re.compile(r"\D*(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?|\d\d? ?[AaPp][Mm]\b)")
_HOURS = re.compile(r"([01]?\d|2[0-3]) ?[-–] ?\d\d? ?h?")
_NUMBERED = re.compile(r"(\D*)(\d{1,6})(?:\.0|[Aa])?")  # `3A` comes before `3B`


@dataclass(frozen=True)
class Run:
    kind: Kind
    labels: dict[int, str]  # by position in the header
    prefix: str = ""  # of numbers, as in `d_1`


def _date(name: str) -> str | None:
    if year := _YEAR.fullmatch(name):
        return year[1]
    name = re.sub(r"^X(?=\d)", "", name)  # as R writes it
    return name if _PACKED.fullmatch(name) or looks_like_date(name) else None


def _clock(name: str) -> str | None:
    if hours := _HOURS.fullmatch(name):
        return f"{hours[1]}:00"
    return clock[1] if (clock := _CLOCK.match(name)) else None


def part_of_year(name: str) -> str | None:
    """The name of a month or a quarter."""
    return name if is_month_name(name) or is_quarter(name) else None


def header_run(header: Sequence[str]) -> Run | None:
    """The longest run. One name may come twice, as an hour does when clocks go back."""
    readers: dict[Kind, Callable[[str], str | None]]
    readers = {"date": _date, "clock": _clock, "month": part_of_year}
    runs = [
        Run(kind, {at: label for at, name in enumerate(header) if (label := read(name))})
        for kind, read in readers.items()
    ]
    run = max([*runs, _serials(header), _numbered(header)], key=lambda run: len(run.labels))
    distinct = len(set(run.labels.values()))
    return run if distinct >= max(FEWEST[run.kind], len(run.labels) - 1) else None


def _serials(header: Sequence[str]) -> Run:
    """Dates that lost their format in a spreadsheet, if they are days, weeks or months apart."""
    days = {at: int(name) for at, name in enumerate(header) if _SERIAL.fullmatch(name)}
    gaps = [later - earlier for earlier, later in pairwise(days.values())]
    is_even = len(days) >= FEWEST["number"] and max(gaps) <= EVEN_SPACING * min(gaps)
    if not (is_even and min(gaps) in (1, 7, 28, 29, 30)):
        return Run("date", {})
    return Run("date", {at: str(_SERIAL_ZERO + timedelta(day)) for at, day in days.items()})


def _numbered(header: Sequence[str]) -> Run:
    matches = {at: match for at, name in enumerate(header) if (match := _NUMBERED.fullmatch(name))}
    [(prefix, _)] = Counter(match[1] for match in matches.values()).most_common(1) or [("", 0)]
    numbers = {at: int(match[2]) for at, match in matches.items() if match[1] == prefix}
    # The hour that comes twice may stand among the others, under a name of its own.
    shifts = sorted({at - number for at, number in numbers.items()})
    is_unbroken = len({number - at for at, number in enumerate(numbers.values())}) == 1
    counts_up = is_unbroken and (len(shifts) == 1 or (len(shifts) == 2 and len(numbers) == 24))
    if not counts_up or prefix == "column ":
        return Run("number", {})
    return Run("number", {at: str(number) for at, number in numbers.items()}, prefix)


@dataclass(frozen=True)
class Shape:
    """Each cell's time is its row's text, if any, and then its column's."""

    by_row: pd.Series | None
    by_column: dict[int, str]
    time: tuple[str, ...] = ("date",)  # the columns that it becomes


def series_by_times(run: Run) -> Shape | None:
    if run.kind == "number":
        skipped = int(min(map(int, run.labels.values())) == 2)  # the names took the first
        return Shape(None, {at: str(int(n) - skipped) for at, n in run.labels.items()}, ("step",))
    return Shape(None, run.labels) if run.kind == "date" else None


def _years_and_their_parts(run: Run, rows: pd.Series, _: pd.DataFrame) -> Shape | None:
    """Years down and months or quarters across, or the other way round."""
    is_turned = mostly(rows, part_of_year, 0.7) and all(map(is_year, run.labels.values()))
    if is_turned or (run.kind == "month" and mostly(rows, is_year)):
        return Shape(rows, {at: f" {label}" for at, label in run.labels.items()})
    return None


def _years_by_numbers(run: Run, rows: pd.Series, _: pd.DataFrame) -> Shape | None:
    letter = _PERIOD_BY_COUNT.get(_count(run))
    if letter and mostly(rows, is_year):
        return Shape(rows, {at: f" {letter}{n}" for n, at in enumerate(run.labels, 1)})
    return None


def _months_by_days(run: Run, rows: pd.Series, _: pd.DataFrame) -> Shape | None:
    if _count(run) == 31 and mostly(rows, re.compile(r"\d{4}[- ]\w+|\w+[- ]\d{4}").fullmatch, 0.7):
        months = rows.str.replace(r"^(\w+)[- ](\d{4})$", r"\2-\1", regex=True)
        return Shape(months, {at: f"-{n}" for n, at in enumerate(run.labels, 1)})
    return None


def _days_by_hours(run: Run, rows: pd.Series, cells: pd.DataFrame) -> Shape | None:
    last = max(run.labels)
    if mostly(rows, re.compile(r"[1-9]0?:|:0?[1-9]").search, 0):
        return None  # rows have a time of day already
    if run.kind == "clock":
        *others, end = ((read_clock(label) or (-1,))[0] for label in run.labels.values())
        midnight = {last: "24:00"} if end == 0 and others == sorted(others) else {}
        return Shape(rows, run.labels | midnight, ("date", "time"))
    # Fifty columns are a day's half hours only if the last is kept for when clocks go back.
    if _count(run) in (50, 100) and matches(cells.iloc[:, [last]], "[1-9]").mean() > 0.5:
        return None
    # A spreadsheet's serial has five digits, and so may a step number.
    shortest = 5 if names.key_of(str(rows.name)) in names.DATE - names.PERIOD else 6
    if (minutes := _MINUTES_BY_COUNT.get(_count(run))) and rows.str.len().min() >= shortest:
        clocks = {at: clock_text(n * minutes) for n, at in enumerate(run.labels)}
        return Shape(rows, clocks, ("date", "time"))
    return None


# Each takes the header's times, the rows' times and the cells. The first that fits decides.
GRIDS = (_years_and_their_parts, _years_by_numbers, _months_by_days, _days_by_hours)


def _count(run: Run) -> int:
    """How many numbered columns there are, which says what they number. 0 if it is no time."""
    starts = run.kind == "number" and run.labels[min(run.labels)] in ("0", "1")
    return len(run.labels) if starts and names.key_of(run.prefix) in _NUMBERS_A_TIME else 0


def clock_text(minutes: int) -> str:
    return f"{minutes // 60}:{minutes % 60:02}"

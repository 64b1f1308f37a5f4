"""Chooses the column, or the columns, that say when each row is."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names, times, zones
from pastcast.trainer.data.reading.cells import matches, mostly
from pastcast.trainer.data.reading.dates import YEAR, looks_like_date, read_clock
from pastcast.trainer.data.reading.layout.time_format import kind_of_times, says_period
from pastcast.trainer.data.reading.numbers import Formats, counts_rows, holds_words, read_numbers
from pastcast.trainer.data.table import NONE

ROWS_JUDGED = 2000
# The columns that may follow a year's. The first such run that a table has is read.
_CALENDARS = [
    [names.MONTH, names.DAY_OF_MONTH, names.HOUR, names.MINUTE, names.SECOND],
    [names.DAY_OF_YEAR, names.HOUR],
    [names.SHORT_WEEK],
    [names.QUARTER],
    [names.PERIOD],
    [names.DAY_OF_MONTH, names.HOUR],  # with no month, the day of the year
]
# Past these, `KW` holds kilowatts, and `week` or `day` counts on through the years.
_LARGEST: dict[object, int] = {names.SHORT_WEEK: 53, names.DAY_OF_MONTH: 366}
_CLOCK_MARK = re.compile(r"\d\d?[:h]\d\d|\d\d? ?[AaPp]\.?[Mm]")
_BARE_CLOCK = re.compile(times.PACKED_CLOCK.pattern + r"|\d\d?\.[0-5]\d(\.\d\d)?")


def time_columns(cells: pd.DataFrame, numbers: Formats, data: DataConfig) -> list[str]:
    """One column; a date and a time of day; or a year, a month and so on."""
    head = cells.iloc[:ROWS_JUDGED]
    found = names.columns_of(data, "time", head)
    if isinstance(data.time, list):
        return found
    found = found or next(filter(None, (find(head, numbers, data) for find in FINDERS)), [])
    if not found:
        raise UserError(
            "No column holds dates, times or step numbers. Add one, or set data.time to one of: "
            f"{', '.join(head.columns[:15])}."
        )
    date = head[found[0]]
    is_dated = "%" in (data.date_format or "") or _holds_times(date, numbers)
    has_clock = matches(head[found], r"[1-9]\d?:|:0?[1-9]|\d{9}").any()
    if found[1:] or has_clock or not is_dated:
        return found
    clocks = [name for name in head if name not in found and _holds_clock(head, name, found[0])]
    halves = [name for name in head if clocks and names.key_of(name) == "ampm"]
    return [*found, *clocks[:1], *halves[:1]]


def _dates(head: pd.DataFrame, numbers: Formats, _: DataConfig) -> list[str]:
    dated = [name for name in head if _holds_times(head[name], numbers)]
    # A meter's number may pass for an epoch, and an order's for a date. `Data` is a date in
    # Italian, and in English a column of numbers that go up and down.
    for is_likely in (
        lambda name: not names.is_id(name),
        lambda name: _is_in_order(head[name], numbers),
        lambda name: holds_words(head[name], numbers) or head[name].nunique() > 1,
    ):
        dated = list(filter(is_likely, dated)) or dated
    return _most_telling(head[dated])


def _fitting_the_format(head: pd.DataFrame, numbers: Formats, data: DataConfig) -> list[str]:
    if (form := data.date_format or "").count("%") < 2:  # any number may pass for a year or a day
        return []
    read = {name: times.read_times(head[[name]].iloc[:50], form, numbers).wall for name in head}
    return _most_telling(head[[name for name in head if (read[name] != NONE).mean() > 0.9]])


def _year_and_parts(head: pd.DataFrame, numbers: Formats, data: DataConfig) -> list[str]:
    if data.date_format == "steps":
        return []
    parts = {}
    for name in reversed(head.columns):
        part = times.part_of_date(head[name])
        values = read_numbers(head[name], numbers.get(name)) if part in _LARGEST else None
        if values is None or ((values > _LARGEST[part]) | (values % 1 > 0)).mean() < 0.05:
            parts[part] = name
    runs = (list(takewhile(bool, map(parts.get, [names.YEAR, *run]))) for run in _CALENDARS)
    return next((list(map(str, run)) for run in runs if len(run) > 1), [])


def _steps(head: pd.DataFrame, numbers: Formats, data: DataConfig) -> list[str]:
    taken = names.named_by(data, "instrument", "sequence")
    free = [name for name in head if name.casefold() not in taken]
    # One that is named as a time and could not be read comes first, and gets its own message.
    for found in (
        [name for name in free if names.key_of(name) in names.WHOLE_DATE],
        [name for name in free if names.key_of(name) in names.WHEN | names.STEP],
        [name for name in free if names.mentions(name, names.STEP - {"t"} | {"date", "time"})],
        [name for name in free[:1] if counts_rows(read_numbers(head[name], numbers.get(name)))],
    ):
        if found:
            return [str(head[found].nunique().idxmax())]
    return []


# Each gives the columns of one kind of time, or none. The first that finds some decides.
FINDERS = (_dates, _fitting_the_format, _year_and_parts, _steps)


def is_about_time(column: pd.Series) -> bool:
    """Whether a column reads as part of a time, such as a quarter or `09:30`."""
    key = names.key_of(str(column.name))
    if key in names.WHEN - {"tag", "data"} | {"hours"}:
        return True
    if key in names.IDENTIFIER:  # whose codes may look like dates
        return False
    return mostly(column, lambda cell: looks_like_date(cell) or _CLOCK_MARK.match(cell))


def _holds_times(column: pd.Series, numbers: Formats) -> bool:
    name = str(column.name)
    if column.dtype.kind == "M" or holds_words(column, numbers):
        return kind_of_times(column, numbers) is not None
    if not (names.mentions(name, names.WHEN) or says_period(name) or names.is_unnamed(name)):
        return False
    kind = kind_of_times(column, numbers)
    if kind in (None, "steps") or times.part_of_date(column) == names.YEAR:
        return False
    # A volume can be as large as an epoch, and a price as a serial.
    return names.key_of(name) in names.WHEN or name == "column 1" or _is_in_order(column, numbers)


def _is_in_order(column: pd.Series, numbers: Formats) -> bool:
    """Whether a column of numbers mostly rises or mostly falls. Other columns pass."""
    if (values := read_numbers(column, numbers.get(str(column.name)))) is None:
        return True
    gaps = np.diff(values[~np.isnan(values)])
    return bool(max((gaps >= 0).sum(), (gaps <= 0).sum()) >= 0.9 * len(gaps))


def _most_telling(dated: pd.DataFrame) -> list[str]:
    """Of several columns of times, the one that is named as such and tells most rows apart."""
    if dated.shape[1] < 2 or names.is_unnamed(dated.columns[0]):
        return list(dated.columns[:1])
    named = [name for name in dated if names.key_of(name) in names.WHEN]
    starts = [name for name in named or dated if not names.mentions(name, names.LATER_TIME)]
    counts = dated[starts or list(dated)].nunique()
    best = list(counts.index[counts == counts.max()])
    best = [name for name in best if zones.offset_in_header(name) == 0] or best
    # A code such as 1.12.2 reads as a date only with a short year.
    best = [x for x in best if not named and mostly(dated[x], re.compile(YEAR).search)] or best
    if len(best) > 1 and not named and not dated[best].nunique(axis=1).le(1).all():
        raise UserError(f"Several columns hold times. Set data.time to one of: {', '.join(best)}.")
    return best[:1]


def _holds_clock(head: pd.DataFrame, name: str, date: str) -> bool:
    """Whether a column gives the time of day: 09:30 beside the date, or 930 under such a name."""
    of_what, date_of_what = (set(names.words_of(one)) - names.WHEN for one in (name, date))
    is_named = names.mentions(name, names.TIME) and of_what in (set(), date_of_what)
    is_named |= names.key_of(name) in names.TIME
    is_beside = abs(head.columns.get_loc(name) - head.columns.get_loc(date)) == 1
    if (is_named or is_beside) and mostly(head[name], _CLOCK_MARK.match):
        return mostly(head[name], read_clock)
    return is_named and mostly(head[name], _BARE_CLOCK.fullmatch, 0.9) and not head[date].is_unique

"""Reads times in a given format: text, epochs, spreadsheet serials or step numbers."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from pastcast.arrays import Array
from pastcast.clock import DAY, SECOND
from pastcast.errors import UserError
from pastcast.trainer.data.reading import dates, names
from pastcast.trainer.data.reading.cells import (
    MANY_ROWS,
    TEXT,
    as_text,
    is_text,
    joined_text,
    mostly,
    sample_of,
)
from pastcast.trainer.data.reading.labels import factorized
from pastcast.trainer.data.reading.numbers import Formats, read_numbers
from pastcast.trainer.data.table import NONE, taken

NUMBER_FORMATS = ("epoch", "excel", "steps")
PACKED_CLOCK = re.compile(r"\d{1,6}(\.0)?|0\.\d+")
_LETTERS = {names.MONTH: "M", names.SHORT_WEEK: "W", names.QUARTER: "Q"}
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4"}
_MODERN_SECONDS = (6e8, 4.2e9)  # 1989 to 2103
_SERIAL_OF_1970 = 25_569
_EARLIEST, _LATEST = -62e9 * SECOND, 253.402e9 * SECOND  # the years 5 and 9999
_HALVES_BEFORE_THE_CLOCK = {"AM": r"a\.?m\.?|오전|上午|午前", "PM": r"p\.?m\.?|오후|下午|午後"}


class Stamps(NamedTuple):
    wall: Array  # [row], what the clock showed, in microseconds; or a step number
    offset: Array  # [row], microseconds east of UTC


def _stamps(wall: Array, offset: int = NONE) -> Stamps:
    return Stamps(wall, np.broadcast_to(np.int64(offset), wall.shape))


def read_times(cells: pd.DataFrame, form: str, numbers: Formats) -> Stamps:
    """cells: one column, a date and a time of day, or a year and its parts."""
    cells = parts_joined(cells)
    if cells.shape[1] > 1 and re.search("%[HI]", form):
        return _from_text(joined_text(cells), form)
    column = cells.iloc[:, 0]
    if column.dtype.kind == "M":
        stamps = _from_datetimes(column)
    elif len(column) > MANY_ROWS and len(set(some := sample_of(column, 1000))) < 0.99 * len(some):
        # In a table of many series each time comes many times, and is read once.
        codes, distinct = factorized(column)
        once = _from_cells(distinct.rename(column.name), form, numbers)
        stamps = Stamps(once.wall[codes], taken(once.offset, codes))
    else:
        stamps = _from_cells(column, form, numbers)
    return stamps if cells.shape[1] == 1 else _with_clocks(stamps.wall, _clock_text(cells))


def part_of_date(column: pd.Series) -> frozenset[str] | None:
    """The names of the part of a date that a column holds: a year, a month and so on."""
    name, first = str(column.name), column.iloc[:60]
    if named := names.date_part(name):
        return named
    if names.is_unnamed(name) and mostly(first, re.compile(dates.YEAR).fullmatch):
        return names.YEAR
    numbers = {cell.lstrip("0") for cell in sample_of(first) if names.is_unnamed(name)}
    if mostly(first, dates.is_month_name, 0.7) or numbers == set(map(str, range(1, 13))):
        return names.MONTH
    return names.QUARTER if mostly(first, dates.is_quarter, 0.7) or numbers == {*"1234"} else None


def parts_joined(cells: pd.DataFrame) -> pd.DataFrame:
    """One column for a year and the columns that divide it. Other columns stay as they are."""
    if cells.shape[1] == 1 or part_of_date(cells.iloc[:, 0]) != names.YEAR:
        return cells
    year, part, *finer = (joined_text(cells[[name]]) for name in cells)
    # An office may write each year only once.
    year = year.mask((year == "") & (part != "")).ffill().fillna("")
    kind = part_of_date(cells.iloc[:, 1])
    if kind in (names.DAY_OF_YEAR, names.DAY_OF_MONTH):
        text = _by_pattern(year + " " + part, "%Y %j").dt.tz_localize(None)
        for hour in finer:
            text += pd.to_timedelta(pd.to_numeric(hour, errors="coerce").astype(float), unit="h")
    elif kind == names.MONTH and finer:
        month, day, *clock = (one.str.zfill(2) for one in (part, *finer))
        hour, minute, second = [*clock, "00", "00", "00"][:3]
        text = year + "-" + month + "-" + day + " " + hour + ":" + minute + ":" + second
    else:
        # A bare number under `Period` could be a month, a quarter or a week, and stays unread.
        letter = next((one for its, one in _LETTERS.items() if its == kind), "P")
        text = year + " " + part.replace(_ROMAN).str.replace(r"^(\d+)$", letter + r"\1", regex=True)
    return pd.DataFrame({" ".join(cells): text})


def _microseconds(stamps: pd.Series) -> Array:
    return np.asarray(stamps.dt.tz_localize(None).dt.as_unit("us")).view("int64")


def _from_datetimes(column: pd.Series) -> Stamps:
    column = pa.array(column).to_pandas(date_as_object=False)  # Arrow's own dates too
    wall = _microseconds(column)
    if column.dt.tz is None:
        return _stamps(wall)
    return Stamps(wall, wall - _microseconds(column.dt.tz_convert("UTC")))


def _from_cells(column: pd.Series, form: str, numbers: Formats) -> Stamps:
    if re.fullmatch(r"%Y\.%[mUVW]", form) and not is_text(column):
        return _from_text(as_text(column.map("{:.2f}".format)), form)  # 2019.10 became 2019.1
    is_number = form in NUMBER_FORMATS or re.fullmatch(r"(%\w)+", form)
    values = read_numbers(column, numbers.get(str(column.name))) if is_number else None
    if values is not None or form in NUMBER_FORMATS:
        return from_numbers(np.full(len(column), np.nan) if values is None else values, form)
    return _from_text(column if is_text(column) else as_text(column), form)


def from_numbers(values: Array, form: str) -> Stamps:
    """values: [row], float64."""
    known = values[~np.isnan(values)]
    if form == "epoch" and len(known):
        return _stamps(_whole(values * _epoch_units(values, known)), 0)
    if form == "excel":
        return _stamps(_whole(np.round((values - _SERIAL_OF_1970) * 86_400) * SECOND))
    if "%" in form:
        width = len(pd.Timestamp("2000-01-01").strftime(form.replace("%q", "1")))
        return _from_pattern(as_text(pd.Series(_whole(values))).str.zfill(width), form)
    if len(broken := known[known % 1 != 0]):
        raise UserError(
            f"Its time column holds {broken[0]:g}, which is neither a time nor a whole step "
            "number. Set data.time to another column, or number the rows."
        )
    return _stamps(_whole(values))


def _whole(values: Array) -> Array:
    usable = (values > _EARLIEST) & (values < _LATEST)
    return np.where(usable, np.rint(np.where(usable, values, 0)).astype(np.int64), NONE)


def _epoch_units(values: Array, known: Array) -> Array | float:
    """Microseconds per unit: for each row where a series changes its unit on the way."""
    size = np.quantile(np.abs(known[:: max(len(known) // 1000, 1)]), 0.9, method="lower")
    thousands = int(np.searchsorted([1e11, 1e14, 1e17], size))
    if known.max() < 100 * known.min():
        return float(SECOND / 1000**thousands)
    edges = [seconds * 1000**power for power in range(4) for seconds in _MODERN_SECONDS]
    place = np.searchsorted(edges, values)
    modern = place % 2 == 1
    is_mixed = modern.sum() > 0.9 * len(known)
    return np.asarray(SECOND / 1000.0 ** np.where(modern & is_mixed, place // 2, thousands))


def _from_text(text: pd.Series, form: str) -> Stamps:
    if "%" in form:
        stamps = _from_pattern(text.str.strip(), form)
        is_read = stamps.wall != NONE
        if is_read.all() or (is_read.any() and re.search("%[HIXcT]|%.[ ,]", form)):
            return stamps
        # The pattern may be right about the date, and only leave out the seconds.
        form = re.split("[T ,]*%[HIXcT]", form)[0]
    elif iso := from_iso(text):
        return iso
    days, clocks = dates_and_clocks(text)
    # A column has few distinct dates and few times of day, so each is read once.
    day_of, distinct = factorized(days)
    if form in dates.SPELLINGS:
        midnights = dates.read_dates(distinct.tolist(), form).astype("datetime64[us]").view("int64")
    else:
        midnights = _from_pattern(distinct, form).wall
    return _with_clocks(midnights[day_of], clocks)


def dates_and_clocks(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    text = pa.array(column.str.strip())
    # Cutting at a fixed place is ten times quicker than the pattern, which gets the other cells.
    is_usual = compute.match_substring_regex(text, r"^[\d./-]{10}[T ]\d\d?:\d\d[^ ]*$")
    days, clocks = (
        pd.Series(compute.utf8_slice_codeunits(text, *cut), dtype=TEXT) for cut in ([0, 10], [11])
    )
    if len(others := np.flatnonzero(compute.invert(is_usual))):
        unusual = text.filter(compute.invert(is_usual))
        for half, spellings in _HALVES_BEFORE_THE_CLOCK.items():
            leading = rf"(?i) (?:{spellings}) (\d\d?:[\d:]+)"
            unusual = compute.replace_substring_regex(unusual, leading, rf" \1 {half}")
        parts = compute.extract_regex(unusual, dates.DATE_AND_CLOCK)
        date, clock, year = (
            pd.Series(compute.struct_field(parts, part), dtype=TEXT).fillna("")
            for part in ("date", "clock", "year")
        )
        days.iloc[others], clocks.iloc[others] = (date + year).array, clock.array
    return days, clocks


def _clock_text(cells: pd.DataFrame) -> pd.Series:
    """What follows the date: `093000` for an hour, an HHMM, an HHMMSS or a fraction of a day."""
    text = joined_text(cells.iloc[:, 1:])
    if not mostly(text, PACKED_CLOCK.fullmatch, 0.9):
        return text
    numbers = pd.to_numeric(text, errors="coerce").astype("float64")
    if 0 < numbers.max() < 1:
        seconds = pd.to_datetime((numbers * 86_400).round(), unit="s")
        return seconds.dt.strftime("%H%M%S").fillna(text)
    width = int(text[numbers.notna()].str.len().max())
    return text.str.zfill(width + width % 2).str.pad(6, side="right", fillchar="0")


def _with_clocks(days: Array, clocks: pd.Series) -> Stamps:
    """Adds the text of a time of day to each midnight. days: [row]."""
    clock_of, distinct = pd.factorize(clocks)
    readings = [dates.read_clock(clock) or (NONE, NONE) for clock in distinct]
    since_midnight, offsets = np.array(readings, dtype=np.int64).reshape(-1, 2).T
    # In 08:00-09:00, 09:00-10:00 and so on, what reads as an offset is the end of a period.
    ends = ((since_midnight + offsets) % DAY)[offsets != NONE]
    if len(ends) > 2 and (ends == ends[0]).all():
        offsets[:] = NONE
    since_midnight = since_midnight[clock_of]
    is_read = (days != NONE) & (since_midnight != NONE)
    return Stamps(np.where(is_read, days + since_midnight, NONE), offsets[clock_of])


def from_iso(text: pd.Series) -> Stamps | None:
    """Arrow's quick way, for ISO 8601 that is all in UTC or has no offset at all."""
    for ending in ("", "Z", "+00:00"):
        kind = pa.timestamp("us", "UTC" if ending else None)
        try:
            pa.array(text.iloc[:100]).cast(kind)  # a failure is slow, so meet it early
            if not ending or text.str.endswith(ending).all():
                stamps = pa.array(text).cast(kind).cast(pa.int64()).fill_null(NONE)
                return _stamps(np.array(stamps), 0 if ending else NONE)
        except pa.ArrowInvalid:
            continue
    return None


def _from_pattern(text: pd.Series, pattern: str) -> Stamps:
    utc = _microseconds(_by_pattern(text, pattern))
    if "%z" not in pattern.lower():
        return _stamps(utc)
    wall = _microseconds(_by_pattern(text, re.sub("%[zZ]", "", pattern).strip(), exact=False))
    return Stamps(np.where(utc == NONE, NONE, wall), wall - utc)


def _by_pattern(text: pd.Series, pattern: str, *, exact: bool = True) -> pd.Series:
    """Times in UTC, NaT where a cell does not fit. Leading zeros may be left out."""
    pattern = re.sub(r"%[-#](?=\w)", "%", pattern)
    if "%V" in pattern:
        pattern = pattern.replace("%Y", "%G")
    if re.search("%[UVW]", pattern) and not re.search("%[aAuwdj]", pattern):
        # strptime ignores a week that has no day.
        text, pattern = text + (" 0" if "%U" in pattern else " 1"), pattern + " %w"
    parse = partial(pd.to_datetime, format=pattern.replace("%q", "%m"), errors="coerce", utc=True)
    try:
        times = parse(text, exact=exact)
        if "%y" in pattern and times.isna().any():
            padded = text.map(partial(re.sub, r"(?<!\d)(\d)(?!\d)", r"0\1"))
            times = times.fillna(parse(padded))
    except (ValueError, re.error) as error:
        raise UserError(f"data.date_format is not a pattern such as %d/%m/%Y: {error}") from None
    if "%q" in pattern:  # which was read as a month
        months = {"year": times.dt.year, "month": 3 * times.dt.month - 2, "day": 1}
        return pd.to_datetime(months, errors="coerce", utc=True)
    return times

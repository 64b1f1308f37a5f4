"""Decides how a column spells its times, and refuses one that reads in two ways."""

import re

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.data.reading import dates, names, times
from pastcast.trainer.data.reading.cells import as_text, mostly, rows_matching, share_of, spread
from pastcast.trainer.data.reading.numbers import Formats, holds_words, read_numbers
from pastcast.trainer.data.reading.stacked_periods import finest_periods
from pastcast.trainer.data.table import NONE

ROWS_JUDGED = 10_000
SMALLEST_EPOCH = 1e8
_SERIAL_DAYS = (10_000, 80_000)  # 1927 to 2119
_PACKED = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SAYS_WEEK = re.compile("|".join([*names.WEEK, r"(?<![a-z])(?:kw|wk)\b", "ww"]))
_SAYS_QUARTER = re.compile("|".join([*names.QUARTER, "yyyyq"]))


def time_format(
    cells: pd.DataFrame,
    numbers: Formats,
    given: str | None,
    earlier: str = "",
    *,
    have_hours: bool = False,
) -> str:
    """The format for `read_times`. An `earlier` file's is kept if it reads every cell."""
    if given and "%" not in given and given not in times.NUMBER_FORMATS:
        raise UserError(
            f'data.date_format is "{given}". Give a pattern such as "%d/%m/%Y", where %d is the '
            'day, %m the month and %Y the year, or else "epoch", "excel" or "steps".'
        )
    finest = cells[finest_periods(cells)[0]]
    some = times.parts_joined(pd.DataFrame({x: spread(finest[x], ROWS_JUDGED) for x in cells}))
    column, name = some.iloc[:, 0], some.columns[0]
    if name not in cells:  # a year and its parts
        given = None
    if not given and earlier not in ("", *times.NUMBER_FORMATS):
        numbered = some[rows_matching(some[[name]], r"\d")]
        if len(numbered) and (times.read_times(numbered, earlier, numbers).wall != NONE).all():
            return earlier
    form = given or kind_of_times(column, numbers) or dates.PLAIN
    if form == "steps" and not given and names.key_of(name) in names.WHOLE_DATE:
        _refuse_packed_dates(column)
    if form == "steps" and some.shape[1] > 1:
        raise UserError(f"data.time needs a date first, and {name} holds step numbers.")
    text = as_text(column)
    if form not in (dates.PLAIN, "weeks") or column.dtype.kind == "M" or times.from_iso(text):
        return form
    days, clocks = times.dates_and_clocks(text)
    texts = days.unique().tolist()
    if form == "weeks" or mostly(days, lambda day: names.mentions(day, names.SHORT_WEEK)):
        # The first numbering that has every week. They differ in the years that have a 53rd.
        options = list(dates.WEEKS)[bool(re.search(r"(?i)mmwr|(?<![a-z])epi", name)) :]
        return min(options, key=lambda one: np.isnat(dates.read_dates(texts, one)).sum())
    hours = clocks.nunique() + some.iloc[:, 1:].nunique().sum()
    return _order(texts, have_hours=have_hours or bool(hours > 3))


def kind_of_times(column: pd.Series, numbers: Formats) -> str | None:
    """A format that leaves open the order of day and month. None for a column with no times."""
    name = str(column.name)
    if column.dtype.kind == "M":
        return dates.PLAIN
    if periods := _periods(column):
        return periods
    if holds_words(column, numbers):
        return dates.PLAIN if mostly(column, dates.looks_like_date) else None
    values = read_numbers(column, numbers.get(name))
    if values is None or not len(values := values[~np.isnan(values)]):
        return None
    if names.mentions(name, names.STEP - {"t"}):
        return "steps"
    is_whole = not (values % 1).any()
    if is_whole and (pattern := _packed_pattern(values, name)):
        return pattern
    if np.median(np.abs(values)) >= SMALLEST_EPOCH:
        return "epoch"
    is_serial = _SERIAL_DAYS[0] < np.quantile(values, 0.02) and np.median(values) < _SERIAL_DAYS[1]
    return "excel" if is_serial and (names.mentions(name, names.DATE) or not is_whole) else "steps"


def says_period(name: str) -> bool:
    return any(says.search(names.plain(name)) for says in (_SAYS_WEEK, _SAYS_QUARTER))


def _periods(column: pd.Series) -> str | None:
    """What `2019-03` or `201923` counts, where it is no month."""
    if not mostly(column, dates.year_and_part, 0.8):
        return None
    texts, name = as_text(column).unique().tolist(), names.plain(str(column.name))
    years, parts = np.array(list(filter(None, map(dates.year_and_part, texts)))).T
    has_years = len(set(years)) > 2
    if has_years and (parts == (years + 1) % 100).all():
        return "financial years"
    has_four = parts.max() == 4 and has_years and not names.mentions(name, names.MONTH)
    if parts.max() <= 4 and (_SAYS_QUARTER.search(name) or has_four):
        return "quarters"
    are_serials = share_of(texts, lambda text: len(text) == 5 and text.isdecimal()) > 0.5
    are_weeks = _SAYS_WEEK.search(name) or (parts > 13).mean() > 0.1
    return "weeks" if are_weeks and parts.max() <= 53 and not are_serials else None


def _packed_pattern(values: Array, name: str) -> str | None:
    """The pattern of digits such as 20240131, where the numbers are dates of that kind."""
    digits = str(int(np.median(values)))
    pattern = _PACKED.get(len(digits))
    # Ten digits that start with 17 are seconds since 1970.
    if pattern is None or not ("1900" if len(digits) == 10 else "1600") <= digits[:4] <= "2100":
        return None
    if pattern == "%Y" and not names.mentions(name, names.YEAR | names.WHOLE_DATE):
        may_be_years = names.mentions(name, names.PERIOD) or names.is_unnamed(name)
        if not (may_be_years and 1600 < values.min() < values.max() < 2200):
            return None
    some = values[:: max(len(values) // 1000, 1)]
    return pattern if (times.from_numbers(some, pattern).wall != NONE).mean() > 0.9 else None


def _refuse_packed_dates(column: pd.Series) -> None:
    if mostly(column, lambda cell: len(cell) > 4):
        raise UserError(
            f"{column.name} holds {as_text(column).iloc[0]}, which reads in several ways. Set "
            'data.date_format to a pattern such as "%y%m%d" or "%d%m%Y", or to "steps".'
        )


def _order(texts: list[str], *, have_hours: bool) -> str:
    """That of day and month. Dates that `have_hours` of rows each follow one another."""
    orders = dates.ORDERS[:2] if all(re.search(r"\d{4}", x) for x in texts) else dates.ORDERS
    readings = {order: dates.read_dates(texts, order) for order in orders}
    valid = {order: ~np.isnat(days) for order, days in readings.items()}
    readable = np.any(list(valid.values()), axis=0)
    whole = [order for order in readings if (valid[order] == readable).all()]
    if not whole:
        first, second = (texts[(readable & ~valid[order]).argmax()] for order in ("mdy", "dmy"))
        raise UserError(
            f"Its dates mix the order of day and month, as in {first} and {second}. "
            "Export them again in one order, or set data.date_format to the one to keep."
        )
    distinct = list({readings[order].tobytes(): order for order in reversed(whole)}.values())
    if len(distinct) == 1:
        _refuse_yearless(texts, readings[distinct[0]])
        # Where any order would do, this file settles none for later ones.
        is_plain = whole[1:] and not np.isnat(dates.read_dates(texts, dates.PLAIN)[readable]).any()
        return dates.PLAIN if is_plain else distinct[0]
    # Nearly every 29.01.24 is also a 2029-01-24, but read so, a file jumps back and forth.
    for test in [_is_even] + [_is_daily] * have_hours + [_is_sorted] * ("ymd" in distinct):
        if len(passing := [order for order in distinct if test(readings[order][readable])]) == 1:
            return passing[0]
    one, other = sorted(distinct)[:2]
    at = int((readable & (readings[one] != readings[other])).argmax())
    raise UserError(
        f"The date {texts[at]} could be {readings[one][at]} or {readings[other][at]}, and the "
        f'rest of the column does not say which. Set data.date_format to "'
        f'{_pattern_for(texts[at], one)}" or to "{_pattern_for(texts[at], other)}".'
    )


def _is_even(days: Array) -> bool:
    gaps = np.diff(np.unique(days)).astype(int)
    return len(gaps) > 0 and bool(gaps.max() <= dates.EVEN_SPACING * gaps.min())


def _is_daily(days: Array) -> bool:
    return _is_even(days) and int(np.diff(np.unique(days)).astype(int).min()) == 1


def _is_sorted(days: Array) -> bool:
    gaps = np.diff(days).astype(int)
    return bool((gaps >= 0).all() or (gaps <= 0).all())


def _refuse_yearless(texts: list[str], days: Array) -> None:
    """`Jan-15` is a month, unless `Jan-16` follows it, and later `Feb-01`."""
    rows = np.flatnonzero(~np.isnat(days))
    if len(rows) < 3 or not re.fullmatch(r"\D*\d\d?\D*", texts[rows[0]]):
        return
    if np.median(np.abs(np.diff(days[rows]).astype(int))) >= 365 and not _is_sorted(days[rows]):
        raise UserError(
            f"Its dates, such as {texts[rows[0]]}, have no year. Export them again in full. If the "
            'number is a year, set data.date_format, as in "%b-%y".'
        )


def _pattern_for(text: str, order: str) -> str:
    fields = iter(order)
    return re.sub(
        r"\d+", lambda digits: "%" + next(fields).replace("y", "yY"[len(digits[0]) > 2]), text
    )

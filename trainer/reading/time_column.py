"""Chooses the column, or the columns, that say when each row is."""

import re

import numpy as np
import pandas as pd

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.reading import names, times
from pastcast.trainer.reading.dates import looks_like_date, read_clock
from pastcast.trainer.reading.numbers import counts_rows, read_numbers, sample_of, share_of

_PARTS = [
    frozenset(words.split())
    for words in (
        "year yr jahr annee ano anno jaar",
        "month mo monat mois mes mese maand",
        "day dy tag jour dia giorno dag",
        "hour hr stunde heure hora ora uur",
        "minute minuto minuut",
    )
]
_CLOCK_MARK = re.compile(r"\d[:h]\d\d|\d ?[AaPp]\.?[Mm]")
_PACKED_CLOCK = re.compile(r"\d{1,6}(\.0)?|0\.\d+")
_BAR_END = frozenset(["close", "end", "ending", "to"])


def choose_time_columns(cells: pd.DataFrame, marks: dict[str, str], data: DataConfig) -> list[str]:
    """One column; a date and a time of day; or a year, a month and so on."""
    if isinstance(data.time, list):
        return [names.find_column(name, cells, setting="data.time") for name in data.time]
    head = cells.iloc[:2000]
    if data.time:
        chosen = names.find_column(data.time, cells, setting="data.time")
    elif dated := [name for name in head if _holds_times(head[name], marks.get(name))]:
        # `Data` is a date in Italian, and in English a column of numbers that go up and down.
        likely = [name for name in dated if _is_in_order(head[name], marks.get(name))]
        chosen = _most_telling(head[likely or dated])
    elif len(parts := _calendar_parts(list(head))) > 1:
        return parts
    else:
        chosen = _step_column(head, marks, taken=[data.instrument, data.sequence])
    has_clock = head[chosen].astype("str").str.contains(r"[1-9]\d?:|:0?[1-9]|\d{9}").any()
    if has_clock or not _holds_times(head[chosen], marks.get(chosen)):
        return [chosen]
    clocks = [name for name in head if name != chosen and _holds_clock(head[name], head[chosen])]
    return [chosen, *clocks[:1]]


def _holds_times(column: pd.Series, mark: str | None) -> bool:
    name = str(column.name)
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    if mark is None and column.dtype == "str":
        return share_of(sample_of(column, 20), looks_like_date) > 0.5
    if not (names.mentions(name, names.WHEN | names.STEP) or names.is_unnamed(name)):
        return False
    numbers = read_numbers(column, mark=mark)
    if numbers is None or np.isnan(numbers.values).all() or names.key_of(name) in _PARTS[0]:
        return False
    try:
        stamps = times.from_numbers(numbers.values, name=name, date_format=None)
    except UserError:
        return False
    # A volume can be as large as an epoch, and a price as a serial.
    is_named = names.key_of(name) in names.WHEN | names.STEP or name == "column 1"
    return not stamps.are_steps and (is_named or _is_in_order(column, mark))


def _is_in_order(column: pd.Series, mark: str | None) -> bool:
    """Whether a column of numbers mostly rises or mostly falls. Other columns pass."""
    numbers = read_numbers(column, mark=mark)
    if numbers is None:
        return True
    gaps = np.diff(numbers.values[~np.isnan(numbers.values)])
    return bool(max((gaps >= 0).sum(), (gaps <= 0).sum()) > 0.9 * len(gaps))


def _most_telling(dated: pd.DataFrame) -> str:
    """Of several columns of times, the one that is named as such and tells most rows apart."""
    first = str(dated.columns[0])
    if names.is_unnamed(first):
        return first
    named = [name for name in dated if names.key_of(name) in names.WHEN]
    starts = [name for name in named or dated if not names.mentions(name, _BAR_END)] or list(dated)
    counts = dated[starts].nunique()
    best = list(counts.index[counts == counts.max()])
    if len(best) > 1 and not named and not dated[best].nunique(axis=1).le(1).all():
        raise UserError(f"Several columns hold times. Set data.time to one of: {', '.join(best)}.")
    return str(best[0])


def _holds_clock(column: pd.Series, dates: pd.Series) -> bool:
    """Whether a column gives the time of day of `dates`: 09:30, or 930 and 9 under such a name."""
    is_named = names.key_of(str(column.name)) in names.TIME
    if column.dtype != "str" and not is_named:
        return False
    sample = sample_of(column.astype("str"), 20)
    if share_of(sample, _CLOCK_MARK.search) > 0.5:
        return share_of(sample, read_clock) > 0.5
    return is_named and share_of(sample, _PACKED_CLOCK.fullmatch) > 0.9 and not dates.is_unique


def _calendar_parts(columns: list[str]) -> list[str]:
    parts = []
    for vocabulary in _PARTS:
        matches = [name for name in columns if names.key_of(name) in vocabulary]
        if not matches:
            break
        parts.append(matches[0])
    return parts


def _step_column(head: pd.DataFrame, marks: dict[str, str], taken: list[str | None]) -> str:
    others = {name.casefold() for name in taken if name}
    free = [name for name in head if name.casefold() not in others]
    # One that is named as a time and could not be read comes first, and gets its own message.
    for matches in (
        [name for name in free if names.key_of(name) in names.WHEN | names.STEP],
        [name for name in free if names.mentions(name, names.STEP - {"t"} | {"date", "time"})],
        [name for name in free[:1] if _counts_rows(head[name], marks.get(name))],
    ):
        if matches:
            return str(head[matches].nunique().idxmax())
    raise UserError(
        "No column holds dates, times or step numbers. Add one, or set data.time to one of: "
        f"{', '.join(free[:30])}."
    )


def _counts_rows(column: pd.Series, mark: str | None) -> bool:
    numbers = read_numbers(column, mark=mark)
    return numbers is not None and counts_rows(numbers.values)


def read_stamps(cells: pd.DataFrame, marks: dict[str, str], form: str | None) -> times.Stamps:
    """Reads the columns that `choose_time_columns` chose."""
    name, *others = cells.columns
    column = cells[name]
    if form and "%" not in form and form not in ("epoch", "excel", "steps"):
        raise UserError(
            f'data.date_format is "{form}". Give a pattern such as "%d/%m/%Y", where %d is the '
            'day, %m the month and %Y the year, or else "epoch", "excel" or "steps".'
        )
    if others and names.key_of(name) in _PARTS[0]:
        return times.from_text(_joined_parts(cells), date_format=None)
    if others and form and re.search("%[HI]", form):
        joined = column.astype("str").str.strip() + " " + cells[others[0]].astype("str").str.strip()
        return times.from_text(joined, date_format=form)
    if pd.api.types.is_datetime64_any_dtype(column):
        stamps = times.from_datetimes(column)
    elif numbers := read_numbers(column, mark=marks.get(name)):
        stamps = times.from_numbers(numbers.values, name=name, date_format=form)
    else:
        stamps = times.from_text(column.astype("str"), date_format=form)
    return times.with_clocks(stamps.wall, _clock_text(cells[others[0]])) if others else stamps


def _digits(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip().str.replace(r"\.0$", "", regex=True)


def _clock_text(column: pd.Series) -> pd.Series:
    """`093000` for the hour, the HHMM, the HHMMSS or the fraction of a day in a column."""
    text = _digits(column)
    if share_of(sample_of(text), _PACKED_CLOCK.fullmatch) <= 0.9:
        return text
    numbers = pd.to_numeric(text, errors="coerce")
    if 0 < numbers.max() < 1:
        return pd.to_datetime((numbers * 86_400).round(), unit="s").dt.strftime("%H%M%S")
    width = 2 if numbers.max() <= 24 else 4 if numbers.max() <= 2400 else 6
    return text.str.zfill(width).str.pad(6, side="right", fillchar="0")


def _joined_parts(cells: pd.DataFrame) -> pd.Series:
    parts = [_digits(cells[name]).str.zfill(2) for name in cells]
    year, month, day, hour, minute = parts + ["", "", "01", "00", "00"][len(parts) :]
    return year + "-" + month + "-" + day + " " + hour + ":" + minute

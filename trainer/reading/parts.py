"""Reads one file's cells into times, instruments and numbers."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.audit_record import Finding
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.reading import names
from pastcast.trainer.reading.files import Sheet
from pastcast.trainer.reading.numbers import decimal_marks, read_numbers
from pastcast.trainer.reading.prices import name_bare_prices
from pastcast.trainer.reading.time_column import choose_time_columns, is_about_time, read_stamps
from pastcast.trainer.reading.times import NONE, Stamps
from pastcast.trainer.table import distinct_times

# Below this share of repeated times, rows are duplicates, unless a column such as `Name` differs.
LONG_TABLE = 0.1
FEWEST_SHARED_TIMES = 5


@dataclass(frozen=True)
class Unreadable:
    """The cells of one column that hold something other than a number."""

    column: str
    count: int
    example: str  # with its place in the file
    row: int


@dataclass(frozen=True)
class Part:
    """One file's rows that have a time, in the file's order."""

    stamps: Stamps
    instrument: pd.Categorical
    sequence: pd.Categorical | None
    numbers: dict[str, Array]
    unreadable: list[Unreadable]
    choices: list[str]
    findings: list[Finding]


def is_too_many(count: int, total: int) -> bool:
    """A few bad cells are named and left out. More suggest that the reading is wrong."""
    return count > max(3, total // 50) or count == total


def read_part(sheet: Sheet, data: DataConfig) -> Part:
    cells = sheet.cells
    if cells.empty:
        raise UserError("It has no rows of data.")
    for name, dtype in cells.dtypes.items():
        if dtype.kind == "O" and dtype != "str":  # Parquet's categories, decimals and times of day
            is_decimal = any(isinstance(cell, Decimal) for cell in cells[name].dropna().iloc[:1])
            cells[name] = cells[name].astype("float64" if is_decimal else "str")
    marks = decimal_marks(cells, separator=sheet.separator, given=data.decimal)
    time_columns = choose_time_columns(cells, marks, data)
    stamps = read_stamps(cells[time_columns], marks, data.date_format)
    findings = []
    if not (timed := stamps.wall != NONE).all():
        _refuse_second_table(cells[~timed], time_columns[0], end=cells.index[timed].max())
        findings = _untimed_rows(cells[~timed], time_columns, sheet.file, total=len(cells))
        cells = cells[timed]
        stamps = Stamps(stamps.wall[timed], stamps.offset[timed], stamps.are_steps)
    cells = cells.drop(columns=time_columns)
    choices = [f"Time comes from {' and '.join(time_columns)}."]
    sequence = None
    if data.sequence:
        name = names.find_column(data.sequence, cells, setting="data.sequence")
        sequence = _labels(cells.pop(name), stamps.wall)
    instrument = pd.Categorical.from_codes(np.zeros(len(cells), dtype=np.int8), [sheet.stem])
    if name := _instrument_column(cells, stamps.wall, marks, data):
        labels = _labels(cells.pop(name), stamps.wall)
        if len(labels.categories) > 1 or (len(labels.categories) and not sheet.one_of_many):
            instrument = labels
            choices.append(f"{name} names the instrument.")
    numbers, unreadable = _read_columns(cells, marks, sheet.file)
    if words := [name for name in cells if name not in numbers and not names.is_unnamed(name)]:
        choices.append(f"Not used, with no numbers: {', '.join(words[:10])}.")
    if all(map(names.is_unnamed, [*time_columns, *cells])) and (
        bars := name_bare_prices(numbers, time=stamps.wall)
    ):
        numbers = {bars.get(name, name): values for name, values in numbers.items()}
        unreadable = [replace(bad, column=bars.get(bad.column, bad.column)) for bad in unreadable]
        said = ", ".join(f"{name} is the {role}" for name, role in bars.items())
        choices.append(f"The file has no header. By their values, {said}.")
    return Part(stamps, instrument, sequence, numbers, unreadable, choices, findings)


def _read_columns(
    cells: pd.DataFrame, marks: dict[str, str], file: str
) -> tuple[dict[str, Array], list[Unreadable]]:
    numbers, unreadable = {}, []
    # A close that is empty or garbled must be refused, and not passed over for another column.
    marks = dict.fromkeys(names.role_columns(list(cells)).get("close", []), ".") | marks
    for name in cells:
        column = read_numbers(cells[name], mark=marks.get(name))
        if column is None:
            continue
        numbers[name] = column.values
        if len(bad := column.unreadable):
            row = int(bad.index[0])
            example = f'"{bad.iloc[0][:40]}" on line {cells.index[row]} of {file}'
            unreadable.append(Unreadable(name, len(bad), example, row))
    return numbers, unreadable


def _refuse_second_table(untimed: pd.DataFrame, time_column: str, *, end: float) -> None:
    """A header may come again, as in two downloads. Under other names, rows mean other things."""
    is_header = untimed[time_column].astype("str").str.strip().str.lower().isin(names.WHEN)
    for line, *row in (
        untimed[is_header & (untimed.index < end)].astype("str").fillna("").itertuples()
    ):
        given = {name: names.key_of(cell) for name, cell in zip(untimed, row, strict=True)}
        if any(key not in ("", names.key_of(name)) for name, key in given.items()):
            raise UserError(
                f"Line {line} starts a table with other columns. Keep one table in a file."
            )


def _untimed_rows(
    rows: pd.DataFrame, time_columns: list[str], file: str, *, total: int
) -> list[Finding]:
    """Blank rows pass. Totals, notes and mistyped times are named."""
    text = rows.astype("str").fillna("").apply(lambda column: column.str.strip())
    has_digits = text.apply(lambda column: column.str.contains(r"\d"))
    lost = text[has_digits.any(axis=1)]
    with_values = text[has_digits.drop(columns=time_columns).any(axis=1)]
    if len(rows) == total or is_too_many(len(with_values), total):
        shown = with_values if len(with_values) else text
        raise UserError(
            f'"{" ".join(shown[time_columns].iloc[0])[:40]}" on line {shown.index[0]} is not a '
            f"time, nor are {len(shown) - 1:,} more cells of {time_columns[0]}. Correct them, set "
            'data.date_format to their pattern, such as "%d/%m/%Y", or set data.time.'
        )
    if lost.empty:
        return []
    message = (
        f"Rows with no readable time were left out: {len(lost):,} in {file}. The first has "
        f'"{" ".join(lost[time_columns].iloc[0])[:40]}" on line {lost.index[0]}.'
    )
    return [Finding(kind="unreadable-time", time=None, message=message)]


def _labels(column: pd.Series, time: Array) -> pd.Categorical:
    codes, found = pd.factorize(column, use_na_sentinel=False)
    text = pd.Series(found).astype("str").fillna("").str.normalize("NFKC").str.strip()
    if pd.api.types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    labels = pd.Categorical(text.mask(text == "")).take(codes)
    if len(labels.categories) > 1 and labels.isna().any():
        raise UserError(
            f"{column.name} is empty on line {column.index[labels.isna().argmax()]}. "
            "Fill it in on every row."
        )
    if len(labels.categories) == 1:
        return labels.fillna(labels.categories[0])
    return _one_spelling(labels, time)


def _one_spelling(labels: pd.Categorical, time: Array) -> pd.Categorical:
    """`aapl` is `AAPL`, unless they share a time, as two listings would."""
    keys = labels.categories.astype("str").str.casefold().str.rstrip(".")
    if keys.is_unique:
        return labels
    counts = pd.Series(np.bincount(labels.codes, minlength=len(keys)), index=labels.categories)
    merged = pd.Categorical(counts.groupby(keys).transform("idxmax")).take(labels.codes)
    before, after = (_repeats(time, one.codes) for one in (labels, merged))
    return merged if before == after else labels


def _repeats(time: Array, label: Array) -> int:
    return int(pd.DataFrame({"time": time, "label": label}).duplicated().sum())


def _instrument_column(
    cells: pd.DataFrame, time: Array, marks: dict[str, str], data: DataConfig
) -> str | None:
    """The one named as such, or else the one that explains why times repeat."""
    if data.instrument is not None:
        return data.instrument and names.find_column(
            data.instrument, cells, setting="data.instrument"
        )
    is_text = {name: cells[name].dtype == "str" and name not in marks for name in cells}
    options = [name for name in cells if is_text[name] or names.mentions(name, names.IDENTIFIER)]
    named = [name for name in options if names.key_of(name) in names.INSTRUMENT]
    # `series` or `asset` may as well head a column of values.
    named = [name for name in named if is_text[name] or _is_label(cells[name])]
    best = max(named, key=lambda name: cells[name].nunique(), default=None)
    if data.sequence or options in ([], [best]):
        return best
    repeats = len(time) - len(distinct_times(time))

    def explains(name: str) -> bool:
        return _repeats(time, pd.factorize(cells[name])[0]) < repeats / 5

    if repeats < LONG_TABLE * len(time):  # as when one instrument has a short history
        options = [
            name for name in options if is_text[name] and names.mentions(name, names.IDENTIFIER)
        ]
        options = options if repeats >= FEWEST_SHARED_TIMES else []
    if not options or (best and explains(best)):
        return best
    counts = {
        name: cells[name].nunique()
        for name in options
        if _is_label(cells[name]) and not is_about_time(cells[name]) and explains(name)
    }
    if len(set(counts.values())) > 1:
        raise UserError(
            f"Times repeat, and several columns tell their rows apart. Set data.instrument to one "
            f"of: {', '.join(counts)}."
        )
    return next(iter(counts), best)


def _is_label(column: pd.Series) -> bool:
    values = pd.Series(column.dropna().unique()).astype("str")
    return 2 * len(values) <= len(column) and not values.str.fullmatch(r"-?\d+[.,]\d*[1-9]").any()

"""Weeks, quarters and years as offices write them, and a column that stacks several of those."""

import re

import numpy as np
import pandas as pd

from pastcast.config import DataConfig
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.numbers import sample_of, share_of
from pastcast.trainer.data.reading.time_column import as_digits

_YEAR = r"(?:1[6-9]|2[01])\d\d"
_YEAR_FIRST = re.compile(rf"(?P<year>{_YEAR})(?:[-/ _]?)(?P<part>\d\d?)")
_YEAR_LAST = re.compile(rf"(?P<part>\d\d?)[-/ ._](?P<year>{_YEAR})")
_SAYS_WEEK = re.compile("|".join([*names.WEEK, r"\b(?:kw|wk)\b", "ww"]))
_SAYS_QUARTER = re.compile("|".join([*names.QUARTER, "yyyyq"]))
# Coarsest first.
_LENGTHS = {
    "years": rf"{_YEAR}(?:\W*(?:m13|q0?5|a01|annual.*|total|year))?|(?:annual\D*|total\W*){_YEAR}",
    "half years": rf"{_YEAR}\W*[hs]0?[1-3]|[hs][12]\W*{_YEAR}",
    "quarters": rf"{_YEAR}\W*[qtk]0?[1-4]|[qtk][1-4]\W*{_YEAR}",
    "months": rf"{_YEAR}\W*(?:m*\d\d?|\w{{3,}})|\w+\W+{_YEAR}",
}


def spell_periods(cells: pd.DataFrame, data: DataConfig) -> pd.DataFrame:
    """Rewrites `201923` as `2019 W23`, and `1-2015` as `2015 Q1`, where they are no months."""
    if data.date_format:
        return cells
    given = {name.casefold() for name in data.listed("time")}
    for name in cells:
        plain = names.plain(name).replace("_", " ")
        says_when = names.mentions(name, names.DATE | {"time"}) or name.casefold() in given
        if says_when or _SAYS_WEEK.search(plain) or _SAYS_QUARTER.search(plain):
            spelt = _spelt(cells[name], plain)
            cells = cells if spelt is None else cells.assign(**{name: spelt})
    return cells


def _ungrouped(column: pd.Series) -> pd.Series:
    """A spreadsheet may show 201923 as 201,923."""
    return as_digits(column).str.replace(r"^(\d{3})\D(\d{3})$", r"\1\2", regex=True)


def _spelt(column: pd.Series, name: str) -> pd.Series | None:
    sample = sample_of(_ungrouped(column.iloc[:2000]), 30)
    fitting = [form for form in (_YEAR_FIRST, _YEAR_LAST) if share_of(sample, form.fullmatch) > 0.8]
    if not fitting:
        return None
    text = _ungrouped(column)
    found = text.str.extract(f"^{fitting[0].pattern}$")
    year, part = (pd.to_numeric(found[field]).dropna() for field in ("year", "part"))
    if year.nunique() > 2 and (part == (year + 1) % 100).all():  # 2019-20, a financial year
        return found["year"].fillna(text)
    has_four = part.max() == 4 and year.nunique() > 2 and not names.mentions(name, names.MONTH)
    if part.max() <= 4 and (_SAYS_QUARTER.search(name) or has_four):
        letter = "Q"
    elif text.str.fullmatch(r"\d{5}").mean() > 0.5:  # a spreadsheet's serial
        return None
    elif part.max() <= 53 and (_SAYS_WEEK.search(name) or (part > 13).mean() > 0.1):
        letter = "W"
    else:
        return None
    return (found["year"] + f" {letter}" + found["part"]).fillna(text)


def finest_periods(cells: pd.DataFrame, time_columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Of years, quarters and months in one table, the rows of the finest, and a remark."""
    first, *others = (cells[name] for name in time_columns)
    if first.dtype.kind == "M" or len(others) > 1:
        return cells, []
    edges = as_digits(pd.concat([first.iloc[:50], first.iloc[-50:]]))
    if edges.str.count(r"\d+").median() > 2 or not edges.str.contains(rf"\b{_YEAR}(?:\D|$)").any():
        return cells, []
    text = as_digits(first) + (" " + as_digits(others[0]) if others else "")
    text = text.str.strip().str.lower()
    length = np.select([text.str.fullmatch(form) for form in _LENGTHS.values()], range(1, 5))
    counts = np.bincount(length, minlength=5)[1:]
    # A lone label is more likely a slip than a block.
    *coarser, finest = [at for at, count in enumerate(counts) if count > 1] or [0]
    if not coarser:
        return cells, []
    kinds = list(_LENGTHS)
    remark = (
        f"The table stacks {' and '.join(kinds[at] for at in coarser)} with {kinds[finest]}. "
        f"Only the {kinds[finest]} are read."
    )
    return cells[(length == 0) | (length > finest)], [remark]

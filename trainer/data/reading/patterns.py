"""Reads times by a pattern such as `%d/%m/%Y`."""

import re

import pandas as pd

from pastcast.errors import UserError

_QUARTER_STARTS = {"1": "01", "2": "04", "3": "07", "4": "10"}


def by_pattern(text: pd.Series, pattern: str, *, exact: bool = True) -> pd.Series:
    """Times in UTC, NaT where a cell does not fit. Leading zeros may be left out."""
    pattern = re.sub(r"%[-#](?=\w)", "%", pattern)
    if "%q" in pattern:
        quarter = re.sub(r"%\w", lambda field: _field(field[0]), re.escape(pattern))
        parts = text.str.extract(f"^{quarter}$").reindex(columns=["year", "quarter"]).astype("str")
        text = parts["year"] + " " + parts["quarter"].replace(_QUARTER_STARTS)
        pattern = "%y %m" if "%y" in pattern else "%Y %m"
    if "%V" in pattern:
        pattern = pattern.replace("%Y", "%G")
    if re.search("%[UVW]", pattern) and not re.search("%[aAuwdj]", pattern):
        # strptime ignores a week that has no day.
        text, pattern = text + (" 0" if "%U" in pattern else " 1"), pattern + " %w"
    try:
        times = pd.to_datetime(text, format=pattern, errors="coerce", utc=True, exact=exact)
        if "%y" in pattern and times.isna().any():
            padded = text.str.replace(r"(?<!\d)(\d)(?!\d)", r"0\1", regex=True)
            times = times.fillna(pd.to_datetime(padded, format=pattern, errors="coerce", utc=True))
    except (ValueError, re.error) as error:
        raise UserError(f"data.date_format is not a pattern such as %d/%m/%Y: {error}") from None
    return times


def _field(directive: str) -> str:
    fields = {"%q": "0?(?P<quarter>[1-4])", "%Y": r"(?P<year>\d{4})", "%y": r"(?P<year>\d\d?)"}
    if directive not in fields:
        raise UserError(f"data.date_format has {directive} beside %q, which takes only a year.")
    return fields[directive]

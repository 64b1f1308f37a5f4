"""Dates and times of day as people spell them."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import HOUR, MINUTE, SECOND
from pastcast.trainer.data.reading.names import QUARTER, SHORT_WEEK, plain
from pastcast.trainer.data.table import NONE

# In the languages of `names`. Three letters of a name are enough.
_MONTH_NAMES = """
    january januari janvier janeiro enero gennaio styczen stycznia
    february februari fevrier fevereiro febrero febbraio luty lutego
    march marz maerz mrz mars marzo marco maart mrt marzec marca
    april avril abril aprile kwiecien kwietnia
    mayo maio maggio mei maja
    june junio junho juin giugno czerwiec czerwca
    july julio julho juillet luglio lipiec lipca
    augustus augusti aout agosto sierpien sierpnia
    september septembre septiembre settembre setembro wrzesien wrzesnia
    october oktober octobre octubre ottobre outubro pazdziernika
    november novembre noviembre novembro listopada
    december dezember decembre diciembre dicembre dezembro grudzien grudnia
"""
_MONTHS = {
    name[:length]: month
    for month, line in enumerate(_MONTH_NAMES.strip().splitlines(), 1)
    for name in line.split()
    for length in range(3, len(name) + 1)
}
# Hours east of UTC, for the abbreviations that exports use.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
_ZONES |= {"mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
# Weekends and holidays stretch a daily step to five days.
EVEN_SPACING = 5

# A spelling settles what a date leaves open. With this one, such a date is not read.
PLAIN = "dates"
ORDERS = ("dmy", "mdy", "ymd")
# The day of January that week 1 holds, and the weekday on which weeks start: in ISO 8601, in
# American health statistics, and in a spreadsheet's WEEKNUM.
WEEKS = {"weeks": (4, 0), "epidemiological weeks": (4, 6), "spreadsheet weeks": (1, 6)}
SPELLINGS = (PLAIN, *ORDERS, *WEEKS, "quarters", "financial years")
YEAR = r"(?:1[6-9]|2[01])\d\d"
_YEAR_AND_PART = re.compile(rf"({YEAR})[-/ _]?(\d\d?)|(\d\d?)[-/ ._]({YEAR})")

# Written for both Python's engine and Arrow's.
DATE_AND_CLOCK = (
    r"^(?P<date>\D*\d.*?)(?:[T\s,_:]+"
    r"(?P<clock>(?:\d\d?[:h]\d\d|\d\d?\.\d\d\b|\d\d?[ -]?[AaPp]\.?[Mm]|\d{6}).*?)"
    r"(?P<year> \d{4})?)?$"
)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:h.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r"[ -]?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:uhr|(?P<zone>[a-z]+))? ?"
    r"(?:(?P<sign>[-+])(?P<east>\d\d?):?(?P<east_minutes>\d\d)?(?: [a-z]+)?)?"
    r"(?: - .*| ?\(.*\)|\[.*\])?"
)


def is_month_name(text: str) -> bool:
    return plain(text).rstrip(".") in _MONTHS


def is_quarter(text: str) -> bool:
    return bool(re.fullmatch(rf"i+|iv|[qt] ?[1-4]|[1-4]\W*(q|{'|'.join(QUARTER)})", plain(text)))


@lru_cache(maxsize=10_000)  # the files of a folder share their dates
def looks_like_date(cell: str) -> bool:
    parts = re.match(DATE_AND_CLOCK, cell.strip()) if len(cell) < 80 else None
    if parts is None or read_clock(parts["clock"]) is None:
        return False
    return any(_read_date(parts["date"] + (parts["year"] or ""), order) for order in ORDERS)


def read_clock(text: str) -> tuple[int, int] | None:
    """Microseconds since midnight, and east of UTC where the text says so, or else NONE."""
    if not text:
        return 0, NONE
    parts = _CLOCK.fullmatch(" ".join(plain(text).split()))
    if parts is None or (parts["zone"] and parts["zone"] not in _ZONES):
        return None
    hour, minute = int(parts["hour"]), int(parts["minute"] or 0)
    second = float((parts["second"] or "0").replace(",", "."))
    if hour > (12 if parts["half"] else 24) or minute > 59 or second >= 61:
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    offset = _ZONES[parts["zone"]] * HOUR if parts["zone"] else NONE
    if parts["sign"]:
        offset = int(parts["east"]) * HOUR + int(parts["east_minutes"] or 0) * MINUTE
        offset *= -1 if parts["sign"] == "-" else 1
    return hour * HOUR + minute * MINUTE + round(second * SECOND), offset


def year_and_part(text: str) -> tuple[int, int] | None:
    """2019 and 23 for `201923`, `23/2019`, and `201,923` as a spreadsheet may show it."""
    found = _YEAR_AND_PART.fullmatch(re.sub(r"^(\d{3})\D?(\d{3})(?:\.0)?$", r"\1\2", text))
    return (int(found[1] or found[4]), int(found[2] or found[3])) if found else None


def read_dates(texts: Sequence[str], spelling: str) -> Array:
    """datetime64[D], NaT where a text is no date."""
    return np.array([_read_date(text, spelling) for text in texts], dtype="datetime64[D]")


def _read_date(text: str, spelling: str) -> date | None:
    text = plain(text)
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[a-z]+", text)
    if not 1 <= len(numbers) <= 3 or len(words) > 4 or ":" in text or "#" in text:
        return None
    if words and any(len(one) == 3 or (len(one) == 4 and one < "1") for one in numbers):
        return None  # a product's code, such as HOBBIES_1_001_CA_1
    # The last, since a weekday comes first and `mar.` is a Tuesday too.
    named = [_MONTHS[word] for word in words if word in _MONTHS][-1:]
    years = [number for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) != 4]
    try:
        if spelling not in (PLAIN, *ORDERS) and (pair := year_and_part(text)):
            return _period(*pair, spelling)
        if len(numbers) == 1 and len(text) == len(numbers[0]) == 8:
            return date(int(text[:4]), int(text[4:6]), int(text[6:]))
        if len(numbers) == 3 and not years and max(rest) < 100 and spelling in ORDERS:
            fields = dict(zip(spelling, rest, strict=True))
            return date(_full_year(fields["y"]), fields["m"], fields["d"])
        if named and not years and max(rest) < 100:
            return date(_full_year(rest[-1]), named[0], rest[0] if len(rest) > 1 else 1)
        if len(years) != 1:
            return None
        year = int(years[0])
        if len(rest) == 2:
            order = "mdy" if numbers[0] == years[0] else spelling
            return date(year, *{"mdy": rest, "dmy": rest[::-1]}[order])
        if named:
            return date(year, named[0], rest[0] if rest else 1)
        if len(words) == 1 and words[0] in SHORT_WEEK:
            numberings = [spelling] if spelling in WEEKS else WEEKS
            return next(filter(None, (_period(year, rest[0], one) for one in numberings)), None)
        if len(words) == 1 and words[0] in QUARTER | {"q", "t", "k"}:
            return _period(year, rest[0], "quarters")
        is_month = words in ([], ["m"], ["mm"]) and re.fullmatch(YEAR, years[0])
        return date(year, rest[0], 1) if is_month else None
    except (ValueError, OverflowError, LookupError):
        return None


def _period(year: int, number: int, spelling: str) -> date | None:
    """The first day of a financial year or a quarter, or a week's Monday."""
    if spelling not in WEEKS:
        return date(year, 3 * number - 2 if spelling == "quarters" else 1, 1)
    day, weekday = WEEKS[spelling]
    within = date(year, 1, day) + timedelta(weeks=number - 1)
    start = within - timedelta((within.weekday() - weekday) % 7)
    exists = number > 0 and (start + timedelta(day - 1)).year <= year
    return start + timedelta(-weekday % 7) if exists else None


def _full_year(two_digits: int) -> int:
    year = 2000 + two_digits
    return year if year <= date.today().year + 5 else year - 100

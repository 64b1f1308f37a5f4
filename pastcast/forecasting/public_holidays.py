"""The public holidays of a country or a region."""

import re
import warnings
from collections import Counter
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.formats.features import Holiday

ANY = ""  # the name under which all holidays are listed together
Holidays = dict[str, list[int]]  # by name, ascending days since 1970
# These would give one holiday another name in another year.
_REMARKS = re.compile(r" \((estimated|[^)]*\d[^)]*)\)|[,;] estimated(?=\))")


@lru_cache(maxsize=64)
def holidays_of(place: str, years: range) -> Holidays:
    import holidays

    country, _, region = place.partition("-")
    try:
        regions = holidays.country_holidays(country := country.upper()).subdivisions
        region = next((x for x in regions if x.casefold() == region.casefold()), region)
        with warnings.catch_warnings(action="ignore"):  # lunar calendars warn of years they lack
            found = holidays.country_holidays(country, region or None, years, language="en_US")
    except NotImplementedError:
        raise UserError(
            f"forecast.holidays: {place!r} is not known. Give an ISO code, such as US or AU-VIC."
        ) from None
    named: Holidays = {ANY: []}
    for day in sorted(found):
        for name in dict.fromkeys([ANY, *(_REMARKS.sub("", x) for x in found.get_list(day))]):
            named.setdefault(name, []).append((day - date(1970, 1, 1)).days)
    return named


def holidays_around(place: str, local: pd.DatetimeIndex) -> Holidays:
    return holidays_of(place, range(local.min().year - 1, local.max().year + 2))


def regions_of(place: str) -> list[str]:
    import holidays

    regions = () if "-" in place else holidays.country_holidays(place.upper()).subdivisions
    return [f"{place.upper()}-{region}" for region in regions]


def regional_holidays(place: str, year: int) -> tuple[list[str], list[str]]:
    """The holidays that only a country's regions have, commonest first, and those with that one."""
    years = range(year, year + 1)
    national = set(holidays_of(place, years)[ANY])
    extra = {
        code: {x for x, days in holidays_of(code, years).items() if national.isdisjoint(days)}
        for code in regions_of(place)
    }
    counts = Counter(name for names in extra.values() for name in sorted(names - {ANY}))
    names = [name for name, _ in counts.most_common()]
    return names, [code for code in extra if extra[code].intersection(names[:1])]


def holiday_counts(operation: Holiday, local: pd.DatetimeIndex, days: list[int]) -> Array:
    """[row]: how many of these ascending days lie in the span of each local time."""
    dates = local.to_numpy().astype("datetime64[D]")
    first, end = dates + operation.days[0], dates + operation.days[1] + 1
    if months := operation.months:
        month = dates.astype("datetime64[M]") - np.where(local.day > 15, months - 1, 0)
        first, end = (x.astype("datetime64[D]") for x in (month, month + months))
    before, by_the_end = np.searchsorted(days, np.array([first, end]).astype(int))
    return np.asarray(by_the_end - before)

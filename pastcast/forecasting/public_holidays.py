"""The public holidays of a country or a region."""

from collections.abc import Iterable
from datetime import date

from pastcast.errors import UserError


def holiday_dates(place: str, years: Iterable[int]) -> list[date]:
    import holidays

    country, _, region = place.upper().partition("-")
    try:
        return sorted(holidays.country_holidays(country, region or None, years=set(years)))
    except NotImplementedError:
        raise UserError(
            f"forecast.holidays: {place!r} is not known. Give an ISO code, such as US or AU-VIC."
        ) from None

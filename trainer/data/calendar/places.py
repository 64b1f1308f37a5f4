"""The time zones and holiday calendars that a file is compared with, likeliest first."""

from collections.abc import Iterator

from pastcast.clock import Clock

# Each with its main exchange.
ZONES = {
    "America/New_York": "XNYS",
    "America/Chicago": "XCME",
    "America/Los_Angeles": None,
    "America/Denver": None,
    "Europe/London": "XLON",
    "Europe/Berlin": "XETR",
    "Europe/Athens": None,
    "Europe/Istanbul": "XIST",
    "Asia/Dubai": "XDFM",
    "Asia/Kolkata": "XNSE",
    "Asia/Bangkok": "XBKK",
    "Asia/Hong_Kong": "XHKG",
    "Asia/Tokyo": "XJPX",
    "Australia/Sydney": "XASX",
    "Pacific/Auckland": "XNZE",
    "America/Sao_Paulo": "BVMF",
    "Africa/Johannesburg": "XJSE",
}
COUNTRIES = (
    "US GB DE FR IT ES NL BE AT CH SE NO DK FI IE PT PL CZ GR RO HU TR UA RU IL CA MX BR AR CL CO "
    "AU NZ JP KR CN IN SG ZA"
)
# Holidays change, so only the latest years are compared.
COMPARED_DAYS = 5 * 365


def local_exchange(clock: Clock) -> str | None:
    return ZONES.get(clock.session_zone if clock.hours else clock.timezone)


def with_each_calendar(clock: Clock) -> Iterator[Clock]:
    import holidays

    exchanges = list(holidays.list_supported_financial(include_aliases=False))
    likeliest = [name for name in (local_exchange(clock), *ZONES.values()) if name in exchanges]
    for name in dict.fromkeys([*likeliest, *exchanges, *COUNTRIES.split()]):
        yield clock.model_copy(update={"calendar": name})

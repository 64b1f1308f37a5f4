"""Inputs that follow from the time alone, and so are known ahead."""

import math

from pastcast.clock import DAY, Clock
from pastcast.errors import UserError
from pastcast.forecasting.public_holidays import ANY, holidays_of
from pastcast.formats.features import CalendarField
from pastcast.trainer.features import expressions
from pastcast.trainer.features.expressions import Expression, apply
from pastcast.trainer.features.signals import Signals

Named = dict[str, Expression]
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def hour(signals: Signals) -> Named:
    return circle("hour", field(signals, "share-of-day"))


def weekday(signals: Signals) -> Named:
    return circle("weekday", field(signals, "weekday") / 7)


def year(signals: Signals) -> Named:
    return circle("year", field(signals, "day-of-year") / 365.25)


def minute(signals: Signals) -> Named:
    """Trading bunches where a longer bar opens."""
    coming = field(signals, "minute", 1)
    return {f"next row opens {n} minutes": (coming % n).equals(0) for n in (5, 15, 60)}


def month(signals: Signals) -> Named:
    """Where in its month the next row lies. Releases and rebalancing keep to such days."""
    day = field(signals, "day", 1)
    return {
        "first Friday next": (day < 8) * field(signals, "weekday", 1).equals(4),
        "new month next": 1 - field(signals, "month", 1).equals(field(signals, "month")),
        **circle("month", (day - 1) / field(signals, "days-in-month", 1)),
    }


def days_ahead(signals: Signals) -> Named:
    """The kind of day at the origin, and at the last step forecast."""
    named = {}
    for when, steps in (("now", 0), ("ahead", signals.plan.horizon)):
        for day in (0, 4, 5, 6):
            named[f"{WEEKDAYS[day]} {when}"] = field(signals, "weekday", steps).equals(day)
        if signals.plan.holidays:
            named[f"holiday {when}"] = holiday(signals.plan.holidays, steps)
    return named


def holiday(place: str, steps: int = 0) -> Expression:
    holidays_of(place, range(0))  # an unknown place is refused here, and not in mid-fit
    return expressions.holiday(place, steps)


def holidays_held(clock: Clock, place: str, name: str = ANY) -> list[Expression]:
    """Those within each row. A week may be dated by its first day or its last, so it has two."""
    if clock.kind == "steps":
        raise UserError("Time is a step number here. Remove forecast.holidays.")
    holidays_of(place, range(0))
    if clock.months:
        # Each year holds them all.
        return [expressions.holiday(place, name=name, months=clock.months)] * (clock.months < 12)
    more = max(clock.step // DAY - 1, 0)
    spans = dict.fromkeys([(0, more), (-more, 0)])
    return [expressions.holiday(place, name=name, days=days) for days in spans]


def field(signals: Signals, name: CalendarField, steps: int = 0) -> Expression:
    if signals.layout.clock.kind == "steps":
        raise UserError("Time is a step number here. Take the calendar out of forecast.features.")
    return expressions.calendar(name, steps)


def circle(name: str, turns: Expression) -> Named:
    angle = 2 * math.pi * turns
    return {f"{name} sine": apply("sin", angle), f"{name} cosine": apply("cos", angle)}

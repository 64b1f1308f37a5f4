"""Inputs from what is known ahead: the user's plan, what describes a series, and the calendar."""

import numpy as np

from pastcast.clock import DAY, WEEK
from pastcast.trainer.features import calendar
from pastcast.trainer.features.describing import CALENDAR, Reading, bounded
from pastcast.trainer.features.expressions import Expression
from pastcast.trainer.features.signals import Signals
from pastcast.trainer.task.task import Task

MOST_CATEGORIES = 32
LARGEST_COVARIATE = 6.0  # in standard deviations


def covariate_rows(signals: Signals, task: Task, columns: list[str]) -> list[Reading]:
    """Row nodes. A text column gives a flag for each of its commonest values in training."""
    readings = []
    for name in columns:
        values = signals.column(name)
        if name not in signals.layout.categories:
            scaled = signals.scaled(name, values).clip(-LARGEST_COVARIATE, LARGEST_COVARIATE)
            readings.append(Reading(name, scaled, name))
            continue
        codes = task.history.columns[name][task.training_rows]
        counts = np.bincount(codes[codes >= 0].astype(int))
        for code in sorted(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES].tolist()):
            if counts[code]:
                category = signals.layout.categories[name][code] or "empty"
                readings.append(Reading(f"{name}: {category}", values.equals(code), name))
    return readings


def calendar_rows(signals: Signals) -> list[Reading]:
    """Row nodes. The day of the year is left out: a model memorises single years by it."""
    clock = signals.layout.clock
    if clock.kind == "steps" or clock.step >= WEEK:
        return []
    weekday = calendar.field(signals, "weekday")
    days = [Reading(day, weekday.equals(n), CALENDAR) for n, day in enumerate(calendar.WEEKDAYS)]
    return days + time_of_day(signals)


def time_of_day(signals: Signals) -> list[Reading]:
    if signals.layout.clock.kind == "steps" or signals.layout.clock.step >= DAY:
        return []
    share = calendar.field(signals, "share-of-day")
    named = calendar.circle("hour", share) | calendar.circle("half-day", 2 * share)
    return [Reading(name, values, CALENDAR) for name, values in named.items()]


def holiday_rows(signals: Signals) -> list[Reading]:
    place = signals.plan.holidays
    held = calendar.holidays_held(signals.layout.clock, place) if place else []
    names = ("holiday", "holiday before")
    return [Reading(name, values, "holidays") for name, values in zip(names, held, strict=False)]


def at_each_step(signals: Signals, known: list[Reading]) -> list[Reading]:
    """Step nodes: each value at the row forecast, and how it differs from those that went with
    the target's recent values, which is what a forecast from those values must make up for.
    """
    plan = signals.plan
    within, readings = plan.most_rows, []
    for reading in known:
        values = reading.values
        earlier: dict[str, Expression] = {
            "the origin": values.past(),
            "its recent mean": values.past(span=plan.window, within=within),
        }
        for season in plan.seasons:
            earlier[f"{season} rows earlier"] = values.past(season=season, within=within)
        named = {reading.name: values.ahead(), f"{reading.name}, a row before": values.ahead([1])}
        named |= {f"{reading.name} against {x}": values.ahead() - y for x, y in earlier.items()}
        readings += [Reading(name, bounded(node), reading.group) for name, node in named.items()]
    return readings

"""Rows within a day, from how people live and how the weather acts on them.

The day starts at four in the morning, when little goes on, so each one can have its own shape.
"""

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.generator.draws import Draws, faded, standardised

# The usual hour and width of each part of the day, and its share on a day off.
PARTS = {
    "morning rush": (8, 1.1, 0.1),
    "morning": (10.5, 2.2, 0.7),
    "midday": (13, 2.8, 1.0),
    "afternoon": (15.5, 2.5, 0.9),
    "evening rush": (18, 1.4, 0.45),
    "evening": (20.5, 2, 0.9),
    "night": (24, 1.5, 1.0),
}


def lived_days(draws: Draws, day: int, week: int, *, pushed: Array) -> Array:
    """Traffic, load, prices, temperatures and sunshine. pushed: by other causes, around 0."""
    hour = 4 + np.arange(draws.rows, dtype=np.float32) % day * (24 / day)
    activity, kind = _activity(draws, day, week), draws.uniform()
    cloud = np.tanh(_weather(draws, day, (0.2, 2), (0.02, 0.2)) + draws.uniform(-1.5, 0.5))
    noon = draws.uniform(11.5, 14)
    sun = (np.cos((hour - noon) * (np.pi / 12)) + draws.uniform(-0.4, 0.4)).clip(0)
    sun = sun ** draws.uniform(1, 1.6) * (1 - (1 + cloud) * draws.uniform(0.05, 0.48))
    warmth = standardised(faded(sun, np.exp(-1 / (day * draws.log_uniform(0.08, 0.4)))))
    heat = warmth * draws.log_uniform(0.3, 2.5) + _weather(draws, day, (1, 8), (0.1, 0.7))
    heat += draws.drifting(draws.log_uniform(3, 30), every=3 * day) * draws.uniform(0, 1.2)
    heat = standardised(heat)

    # Cooling, heating or both.
    need = _bent(heat - draws.uniform(-2, 1)) * draws.chance(0.65)
    need += _bent(draws.uniform(-1.5, 1.5) - heat) * draws.chance(0.45) * draws.uniform(0.2, 1)
    need *= draws.log_uniform(0.05, 2.5)
    load = draws.log_uniform(0.3, 5) + activity + need * (1 + activity * draws.uniform(0, 1))
    load -= sun * draws.log_uniform(0.1, 1.5) * draws.chance(0.2)
    load *= np.exp(_wobble(draws, day) * draws.log_uniform(0.002, 0.04) + 0.04 * pushed)

    rain = (_weather(draws, day, (0.1, 1), (0.01, 0.1)) - draws.uniform(0.5, 1.8)).clip(0)
    mood = heat * draws.uniform(-0.1, 0.2) - rain * draws.log_uniform(0.05, 2) * draws.chance(0.6)
    size = np.where(draws.chance(0.25), draws.uniform(0.25, 0.7), draws.log_uniform(0.02, 0.25))
    traffic = activity + draws.log_uniform(0.01, 1)
    traffic *= np.exp(mood + (_wobble(draws, day) * size + pushed * size.clip(0, 0.12)).clip(-7, 5))

    # A price climbs steeply when demand nears supply, and each day has an auction of its own.
    wind = np.tanh(_weather(draws, day, (0.5, 4), (0.05, 0.4)) * 0.6 - draws.uniform(0, 0.7))
    days = (np.arange(draws.rows) + day // 6) // day
    auction = Draws(draws.random, draws.series, days[-1] + 1).drifting(draws.log_uniform(0.5, 10))
    tight = standardised(load) - wind * draws.log_uniform(0.3, 3) + 0.4 * pushed
    tight += auction[:, days] * draws.log_uniform(0.05, 0.6)
    tight = standardised(tight + _wobble(draws, day) * draws.log_uniform(0.08, 0.5))
    price = tight + draws.uniform(2, 10)
    price += _bent(tight - draws.uniform(0.7, 2.5)) ** draws.uniform(1, 3) * draws.log_uniform(
        0.3, 8
    )
    price -= _bent(-tight - draws.uniform(1, 2.5)) * draws.log_uniform(0.2, 5) * draws.chance(0.5)

    rough = _wobble(draws, day) * draws.log_uniform(0.02, 0.3) + 0.3 * pushed
    outside = np.where(draws.chance(0.35), sun * np.exp(rough), heat + rough + draws.uniform(0, 6))
    kinds = [kind < 0.33, kind < 0.68, kind < 0.9]
    return np.asarray(np.select(kinds, [load, traffic, price], outside))


def _activity(draws: Draws, day: int, week: int) -> Array:
    """Around 1. Each part of the day has its own strength on each weekday, which drifts."""
    random, days, size = draws.random, -(-draws.rows // day), (draws.series, 1, len(PARTS))
    centre, width, rested = np.array(list(PARTS.values()), np.float32).T
    centre = centre + random.normal(0, 0.6, size)
    width = width * np.exp(random.normal(0, 0.25, size) + draws.uniform(-0.3, 0.5)[..., None])
    apart = np.abs(4 + np.arange(day)[:, None] * 24 / day - centre) / np.maximum(width, 12 / day)
    shapes = np.exp(-0.5 * apart ** draws.uniform(1.6, 3)[..., None])  # [series, row, part]

    calendar = Draws(random, draws.series, days)
    weekday = (np.arange(days) + draws.integer(week)) % week
    holiday = calendar.spells(draws.log_uniform(0.005, 0.05), draws.log_uniform(0.3, 2))
    off = np.maximum((weekday == 5) * draws.uniform(0.4, 1.2).clip(0, 1), weekday == 6)
    off = np.maximum(off, holiday * draws.uniform(0.5, 1.1))
    works = np.where(draws.chance(0.8), draws.uniform(0.1, 1.5).clip(0, 1), 0)[..., None]
    rested = rested * np.exp(
        random.normal(0, 0.3, size) + (0.6 - draws.log_uniform(0.1, 3))[..., None]
    )
    strength = 1 + off[..., None] * (rested - 1) * works
    # The evening before a day off is long.
    eve = (np.roll(off, -1, 1) * draws.uniform(-0.1, 1))[..., None]
    strength *= 1 + eve * works * np.array([0, 0, 0, 0.1, 0, 0.3, 1.5])
    habits = random.normal(size=(draws.series, week, len(PARTS))) + draws.normal(week)[..., None]
    change = (
        np.take_along_axis(habits, weekday[..., None], 1)
        * works
        * draws.log_uniform(0.01, 0.15)[..., None]
    )
    parts = Draws(random, draws.series * len(PARTS), days)
    for memory in ((0.3, 3), (5, 60)):
        keep, amount = draws.log_uniform(*memory), draws.log_uniform(0.01, 0.15)
        own = parts.drifting(keep.repeat(len(PARTS), 0)).reshape(draws.series, -1, days).mT
        change += (
            own + calendar.drifting(keep)[..., None] * draws.uniform(0, 1.5)[..., None]
        ) * amount[..., None]
    usual = random.gamma(1.5, size=size) * np.array([1, 1, 1, 1, 1, 1, 0.3])
    usual[..., [0, 4]] *= draws.log_uniform(0.5, 6)[..., None]  # the rush hours
    activity = (usual * strength * np.exp(change)) @ shapes.mT
    activity = activity.reshape(draws.series, -1)[:, : draws.rows].astype(np.float32)
    return np.asarray(activity / activity.mean(axis=1, keepdims=True))


def _weather(
    draws: Draws, day: int, memory: tuple[float, float], inertia: tuple[float, float]
) -> Array:
    """Smooth, with a variance of 1. Each of the two lies in a range of days."""
    drift = draws.drifting(draws.log_uniform(*memory) * day)
    return standardised(faded(drift, np.exp(-1 / (draws.log_uniform(*inertia) * day))))


def _wobble(draws: Draws, day: int) -> Array:
    """Noise that lasts for hours, and noise that does not last."""
    fresh = draws.normal() * np.exp(draws.normal() * draws.uniform(0, 0.6))
    lasting = _weather(draws, day, (0.06, 1), (0.005, 0.08))
    return np.asarray(lasting + fresh * draws.log_uniform(0.03, 0.8))


def _bent(values: Array) -> Array:
    """0 well below zero, and the value itself well above."""
    return np.asarray((values + np.sqrt(values * values + 0.15)) / 2)

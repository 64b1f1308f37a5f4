"""A series before it is measured: seasons, a level, noise and incidents, added up."""

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.generator.draws import (
    Draws,
    Rhythm,
    faded,
    pick,
    standardised,
)
from pastcast.trainer.models.pretrained.generator.seasons import seasons


def latent_series(draws: Draws, rhythm: Rhythm, pushed: Array) -> Array:
    pattern = seasons(draws, rhythm)
    if rhythm.second:
        pattern = pattern + draws.repeating(rhythm.second) * draws.log_uniform(0.5, 10)
    noise = _noise(draws, rhythm, pattern) + pushed
    # Some series are nearly exact, such as smoothed or simulated ones.
    calm = np.where(draws.chance(0.15), draws.log_uniform(0.01, 0.3), np.float32(1))
    level = levels(draws, rhythm, unrest=np.where(draws.chance(0.4), calm * calm, np.float32(1)))
    latent = pattern + level + (noise + _incidents(draws, rhythm, pattern)) * calm
    if rhythm.is_within_day:  # and some are averages over many years, as a climate's are
        latent = np.where(draws.chance(0.12), _averaged(draws, rhythm, noise), latent)
    return np.asarray(latent)


def walk(draws: Draws, rhythm: Rhythm) -> Array:
    """Like a price: its jumps stay, and any drift is too small to be sure of."""
    jumps = draws.jumps(draws.log_uniform(0.001, 0.01) * draws.chance(0.3))
    drift = draws.normal(1) * draws.chance(0.5) * 0.5 / draws.rows**0.5
    return np.asarray((_shocks(draws, rhythm) + jumps * draws.log_uniform(3, 15) + drift).cumsum(1))


def _averaged(draws: Draws, rhythm: Rhythm, noise: Array) -> Array:
    """A steady season on a trend that bends slowly."""
    day = rhythm.day
    slope = draws.drifting(draws.log_uniform(1, 30), every=day) + draws.normal(1) * 1.5
    swing = 1 + draws.drifting(draws.log_uniform(10, 100), every=day) * draws.log_uniform(0.01, 0.1)
    trend = slope.cumsum(1) / day + noise * draws.log_uniform(0.02, 0.5)
    return np.asarray(draws.repeating(day) * swing * draws.log_uniform(5, 80) + trend)


def _shocks(draws: Draws, rhythm: Rhythm) -> Array:
    """Heavy-tailed, with calm and stormy spells."""
    every = max(rhythm.day // 4, 2)
    storms = draws.drifting(draws.log_uniform(2, 60), every=every) * draws.uniform(0, 0.55)
    return np.asarray(draws.normal() * np.exp(storms + draws.normal() * draws.uniform(0, 0.55)))


def _noise(draws: Draws, rhythm: Rhythm, pattern: Array) -> Array:
    """What is soon forgotten, and what lingers, as weather does."""
    day, smooth = rhythm.day, rhythm.is_within_day
    memory = draws.log_uniform(0.15, 3) * day if smooth else draws.log_uniform(0.6, 20)
    lingering = faded(_shocks(draws, rhythm), np.exp(-1 / memory))
    inertia = np.exp(-1 / draws.log_uniform(0.4, max(day / 6, 3))) * draws.chance(
        0.65 if smooth else 0.15
    )
    lingering = standardised(faded(lingering, inertia))
    if rhythm.season > 1:  # it echoes a season later
        lingering += (
            np.roll(lingering, rhythm.season, 1) * draws.uniform(0, 0.7) * draws.chance(0.4)
        )
    fresh = _shocks(draws, rhythm)
    fresh -= np.roll(fresh, 1, 1) * draws.uniform(-0.5, 0.5) * draws.chance(0.25)
    noise = fresh * draws.log_uniform(0.04 if smooth else 0.3, 1)
    noise += lingering * draws.log_uniform(0.4 if smooth else 0.1, 2.5)
    if smooth:
        noise += _kinds_of_day(draws, day) * draws.log_uniform(0.5, 4) * draws.chance(0.6)
    if rhythm.season > 1:
        noise *= np.exp(draws.repeating(rhythm.season) * draws.uniform(0, 0.3))
    return np.asarray(noise * np.exp(standardised(pattern).clip(-2, 2) * draws.uniform(-0.1, 0.3)))


def _kinds_of_day(draws: Draws, day: int) -> Array:
    """Each day has more or less of a few shapes, so its first hours tell of the rest."""
    days, total = Draws(draws.random, draws.series, draws.rows // day + 1), np.float32(0)
    for size in (1, 0.6, 0.4):
        amount = days.drifting(draws.log_uniform(0.3, 6))
        amount = np.where(draws.chance(0.3), 2.0 * (amount > draws.uniform(0, 1.2)), amount)
        shape = draws.shape(day, smoothest=3.5)
        total = total + amount[..., None] * (shape - shape[:, :1])[:, None] * (0.7 * size)
    return np.asarray(total).reshape(draws.series, -1)[:, : draws.rows]


def levels(draws: Draws, rhythm: Rhythm, *, unrest: Array | int = 1) -> Array:
    """Trends that bend and break, a walk, and shifts. Finer rows move less from one to the next.

    unrest: a factor on all but the steady trend.
    """
    season = rhythm.season
    pace = 0.5 / season if rhythm.week else min(4 / season, 1) ** 0.7
    every = max(season // 2, 1)
    bending = draws.drifting(draws.log_uniform(2, 100), every=every) * draws.log_uniform(0.01, 0.7)
    breaking = draws.jumps(draws.log_uniform(0.3, 4) / draws.rows).cumsum(1) * draws.log_uniform(
        0.02, 0.5
    )
    steady = (draws.normal(1) + 0.8) * draws.log_uniform(0.02, 0.2 if rhythm.week else 1.2)
    slope = bending * draws.chance(0.45) + breaking * draws.chance(0.2)
    if season == 1:  # over years, growth seldom keeps its pace
        slowing = draws.drifting(draws.log_uniform(3, 30))
        slope += steady * slowing * draws.uniform(-0.5, 1.5).clip(0)
    walk = draws.normal() * draws.log_uniform(0.03, 1) * draws.chance(0.7) * pace**0.5
    shifts = draws.jumps(draws.log_uniform(0.5, 8) / draws.rows) * draws.log_uniform(0.7, 6)
    moves = (slope * pace + walk + shifts * draws.chance(0.3)) * unrest
    level = (moves + steady * pace * draws.chance(0.3 if rhythm.week else 0.65)).cumsum(1)
    if rhythm.is_within_day:  # some are set once a day
        row = np.arange(draws.rows)
        since = (row + draws.integer(season)) % season * draws.chance(0.25)
        level = pick(level, (row - since).clip(0))
    return np.asarray(level, np.float32)


def _incidents(draws: Draws, rhythm: Rhythm, pattern: Array) -> Array:
    """Spikes that die away, and spells such as promotions or bad weather."""
    spikes = draws.jumps(draws.log_uniform(0.002, 0.03) * draws.chance(0.35))
    spikes = np.where(draws.chance(0.6), np.abs(spikes) * np.sign(draws.uniform(-1, 2)), spikes)
    spikes *= np.exp(standardised(pattern).clip(-2, 2) * draws.uniform(0, 0.6))
    spikes = faded(spikes, draws.uniform(0.2, 0.8) * draws.chance(0.45)) * draws.log_uniform(2, 12)
    echo = draws.uniform(0.3, 1) * draws.chance(0.4 if rhythm.is_within_day else 0)
    for days in (1, 2):  # scarcity comes back at the same hour
        spikes += np.roll(spikes, days * rhythm.season, 1) * echo * draws.events(0.6)
    length = draws.log_uniform(1.5, 14) * max(rhythm.day / 8, 1)
    spells = draws.spells(draws.log_uniform(0.01, 0.15) / length * draws.chance(0.2), length)
    return np.asarray(spikes + spells * draws.uniform(-5, 5))

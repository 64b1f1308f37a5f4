"""What repeats: days, working weeks, holidays and years."""

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.generator.draws import Draws, Rhythm, pick


def seasons(draws: Draws, rhythm: Rhythm) -> Array:
    """In units of the noise."""
    season, row = rhythm.season, np.arange(draws.rows)
    if season == 1:
        swings = draws.cycle(draws.log_uniform(3, 60), draws.log_uniform(0.3, 10))
        return np.asarray(swings * draws.log_uniform(0.5, 8) * draws.chance(0.25))

    pattern = draws.repeating(season)
    if rhythm.is_daily:
        pattern *= draws.log_uniform(0.05, 1)
    if rhythm.week:
        pattern = _working_days(draws, rhythm, pattern)
    elif rhythm.is_found:
        pace = 8 + draws.uniform(-4, 4) / season * draws.log_uniform(0.02, 1) * draws.chance(0.5)
        fine = draws.shape(8 * season, smoothest=4)
        pattern = pick(fine, (row * pace).astype(int) % (8 * season))
    elif season > 24:  # weeks slip against the year, and some are special
        special = draws.events(draws.log_uniform(0.02, 0.1), season) * draws.normal(season)
        year = draws.shape(season) + special * draws.log_uniform(0.5, 4) * draws.chance(0.5)
        pattern = pick(
            year, ((row * (1 - 0.0034 * draws.chance(0.6)) + draws.uniform()) % season).astype(int)
        )

    def slowly(low: float, high: float) -> Array:
        return draws.drifting(draws.log_uniform(low, high), every=season)

    pattern *= 1 + draws.log_uniform(0.01, 0.25) * slowly(0.7, 40)
    change = draws.log_uniform(0.005, 0.3)
    pattern += change * (
        draws.repeating(season) * slowly(0.5, 20) + draws.repeating(season) * slowly(3, 80)
    )
    weakest, strongest = (1.5, 40) if rhythm.is_within_day else (0.35, 25)
    pattern *= draws.log_uniform(weakest, strongest) * draws.chance(0.92 if rhythm.week else 0.85)
    if rhythm.is_daily:
        year = _year(draws, rhythm) * draws.log_uniform(0.15, 1.5) * draws.chance(0.8)
        size = (1 + pattern.std(axis=1, keepdims=True)) ** 0.85
        pattern = pattern * np.exp(np.tanh(year / 3) * draws.uniform(-0.5, 1).clip(0)) + year * size
    if rhythm.is_within_day:  # the clocks change
        changed = draws.events(draws.chance(0.1) / draws.rows).cumsum(1) % 2
        hour = round(season / 24) * (2 * draws.integer(2) - 1)
        pattern = pick(pattern, (row + changed * hour).clip(0, draws.rows - 1))
    return pattern


def _working_days(draws: Draws, rhythm: Rhythm, pattern: Array) -> Array:
    """Weekends and holidays have a level and a shape of their own."""
    row, week = np.arange(draws.rows), rhythm.week
    day = (row + draws.integer(rhythm.day)) // rhythm.day
    days = np.arange(day.max() + 1)
    weekday = (days + draws.integer(week)) % week
    rest = (weekday == 6) + (weekday == 5) * draws.uniform(0.2, 1.3).clip(0, 1)
    rest += (weekday == 4) * draws.uniform(-0.2, 0.25)
    holidays = _holidays(draws, rhythm, len(days)) * draws.uniform(0.6, 1.2) * draws.chance(0.7)
    off = pick(np.where(holidays > 0, np.maximum(rest, holidays), rest).astype(np.float32), day)
    if rhythm.is_daily:
        return np.asarray(pattern + off * draws.uniform(-3, 1.5) * draws.chance(0.75))
    busy = pattern - pattern.min(axis=1, keepdims=True)
    other_shape = draws.repeating(rhythm.day) * draws.log_uniform(0.1, 1.3)
    resting = other_shape + draws.uniform(-1.3, 0.4) - pattern * draws.uniform(0, 0.8)
    weekly = draws.repeating(week * rhythm.day, smoothest=1.5)
    resting = np.where(
        draws.chance(0.35), other_shape * 0.3 - busy * draws.uniform(0.2, 0.9), resting
    )
    return np.asarray(
        pattern + (off * resting + weekly * draws.log_uniform(0.02, 0.3)) * draws.chance(0.75)
    )


def _holidays(draws: Draws, rhythm: Rhythm, days: int) -> Array:
    """[series, day]: on fixed dates, on fixed weekdays, and on any day."""
    day, rate = np.arange(days), draws.log_uniform(0.01, 0.04)
    moving = draws.events(rate * draws.uniform(0, 0.3), days)
    if not rhythm.is_daily:
        return moving | draws.events(rate * 0.75, days)
    # Easter is some days long, and falls in another week each year.
    week, year = rhythm.week, 52 * rhythm.week
    years, place = np.divmod(day + draws.integer(year), year)
    easter = pick(draws.random.integers(5, size=(draws.series, years.max() + 1)), years) * week
    moving |= (place >= easter) & (place < easter + draws.integer(8)) & draws.chance(0.5)
    by_date = draws.events(rate * draws.uniform(0.3, 1), 366)
    by_weekday = draws.events(rate * draws.uniform(0, 0.8) * draws.chance(0.5), year)
    return moving | pick(by_date, _dates(draws, rhythm, days)) | by_weekday[:, day % year]


def _dates(draws: Draws, rhythm: Rhythm, days: int) -> Array:
    day = np.arange(days)
    elapsed = day // rhythm.week * 7 + day % rhythm.week
    return np.asarray(((elapsed + draws.uniform(0, 1461)) % 365.25).astype(int))


def _year(draws: Draws, rhythm: Rhythm) -> Array:
    """Daily rows: a smooth year, vacations and peak periods, and the turn of each month."""
    date, year = np.arange(366), draws.shape(366) * draws.log_uniform(0.2, 1.5)
    for _ in range(3):
        apart = (date - draws.integer(366)) % 366 - 183
        width = draws.log_uniform(2, 30) * np.where(apart > 0, draws.log_uniform(0.3, 2), 1)
        period = np.exp(-(np.abs(apart / width).clip(0, 9) ** draws.uniform(1, 4)))
        year += period * draws.uniform(-4, 3) * draws.chance(0.5)
    year += (
        draws.shape(31)[:, (date % 30.44).astype(int)]
        * draws.log_uniform(0.1, 1)
        * draws.chance(0.2)
    )
    strength = 1 + draws.log_uniform(0.03, 0.4) * draws.drifting(draws.log_uniform(1, 8), every=120)
    return np.asarray(pick(year, _dates(draws, rhythm, draws.rows)) * strength)

"""Made-up series that behave like sales, traffic, energy, prices and counts."""

from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.draws import Draws, faded, pick, standardised


@dataclass(frozen=True)
class Rhythm:
    """The calendar that series live by."""

    season: int = 1  # a day for rows within one, a week for daily rows, and otherwise a year
    week: int = 0  # in days, for rows of a day or less
    is_daily: bool = False

    @property
    def day(self) -> int:
        """Its rows."""
        return self.season if self.week and not self.is_daily else 1

    @property
    def is_within_day(self) -> bool:
        return self.day > 1


def generate(draws: Draws, rhythm: Rhythm) -> tuple[Array, Array]:
    """Values [series, row], with NaN for missing rows, and where a faulty value was recorded."""
    pattern = _seasons(draws, rhythm)
    noise = _noise(draws, rhythm, pattern)
    # Some series are nearly exact, such as smoothed or simulated ones.
    calm = np.where(draws.chance(0.15), draws.log_uniform(0.01, 0.3), np.float32(1))
    latent = pattern + _level(draws, rhythm) + (noise + _incidents(draws, rhythm, pattern)) * calm
    walks = draws.chance(0.3 if rhythm.season == 1 or rhythm.week == 5 else 0.06)
    latent = np.where(walks, (_shocks(draws, rhythm) + 0.02 * draws.normal(1)).cumsum(1), latent)
    return _recorded(draws, rhythm, _measured(draws, rhythm, latent))


def _seasons(draws: Draws, rhythm: Rhythm) -> Array:
    """In units of the noise."""
    season, row = rhythm.season, np.arange(draws.rows)
    if season == 1:
        swings = draws.cycle(draws.log_uniform(3, 60), draws.log_uniform(0.3, 10))
        return np.asarray(swings * draws.log_uniform(0.5, 8) * draws.chance(0.25))

    def repeated() -> Array:
        return draws.shape(season)[:, row % season]

    pattern = repeated()
    if rhythm.is_daily:
        pattern *= draws.log_uniform(0.05, 1)
    if rhythm.week:
        pattern = _working_days(draws, rhythm, pattern)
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
    pattern += change * (repeated() * slowly(0.5, 20) + repeated() * slowly(3, 80))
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
    other_shape = draws.shape(rhythm.day)[:, row % rhythm.day] * draws.log_uniform(0.1, 1.3)
    resting = other_shape + draws.uniform(-1.3, 0.4) - pattern * draws.uniform(0, 0.8)
    weekly = draws.shape(week * rhythm.day, smoothest=1.5)[:, row % (week * rhythm.day)]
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
    if rhythm.season > 1:
        by_point = draws.shape(rhythm.season)[:, np.arange(draws.rows) % rhythm.season]
        noise *= np.exp(by_point * draws.uniform(0, 0.3))
    return np.asarray(noise * np.exp(standardised(pattern).clip(-2, 2) * draws.uniform(-0.1, 0.3)))


def _level(draws: Draws, rhythm: Rhythm) -> Array:
    """Trends that bend and break, a walk, and shifts. Finer rows move less from one to the next."""
    season = rhythm.season
    pace = 0.5 / season if rhythm.week else min(4 / season, 1) ** 0.7
    every = max(season // 2, 1)
    bending = draws.drifting(draws.log_uniform(2, 100), every=every) * draws.log_uniform(0.01, 0.7)
    breaking = draws.jumps(draws.log_uniform(0.3, 4) / draws.rows).cumsum(1) * draws.log_uniform(
        0.02, 0.5
    )
    steady = (draws.normal(1) + 0.8) * draws.log_uniform(0.02, 0.2 if rhythm.week else 1.2)
    slope = bending * draws.chance(0.45) + breaking * draws.chance(0.2)
    slope += steady * draws.chance(0.3 if rhythm.week else 0.65)
    walk = draws.normal() * draws.log_uniform(0.03, 1) * draws.chance(0.7) * pace**0.5
    shifts = draws.jumps(draws.log_uniform(0.5, 8) / draws.rows) * draws.log_uniform(0.7, 6)
    level = (slope * pace + walk + shifts * draws.chance(0.3)).cumsum(1)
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
    for seasons in (1, 2):  # scarcity comes back at the same hour
        spikes += np.roll(spikes, seasons * rhythm.season, 1) * echo * draws.events(0.6)
    length = draws.log_uniform(1.5, 14) * max(rhythm.day / 8, 1)
    spells = draws.spells(draws.log_uniform(0.01, 0.15) / length * draws.chance(0.2), length)
    return np.asarray(spikes + spells * draws.uniform(-5, 5))


def _measured(draws: Draws, rhythm: Rhythm, latent: Array) -> Array:
    """As amounts that grow by factors, as counts, as values that stop at zero, or as they are."""
    latent, kind = standardised(latent).astype(float), draws.uniform()
    swing = np.where(draws.chance(0.6), draws.uniform(0.15, 1), draws.log_uniform(0.02, 0.5))
    amounts = np.exp((latent * swing).clip(-7, 5))
    plain = latent + np.where(draws.chance(0.3), draws.normal(1), draws.log_uniform(3, 40))
    softness = draws.uniform(0.05, 0.5)
    stopped = latent + draws.uniform(0, 1.8)
    amounts = np.where(draws.chance(0.25), softness * np.logaddexp(stopped / softness, 0), amounts)
    stopped = stopped.clip(0)
    if rhythm.is_within_day:  # weather scales the whole day
        weather = draws.drifting(draws.log_uniform(0.7, 8), every=max(rhythm.day // 2, 1))
        factor = np.exp(np.minimum(weather, draws.uniform(0, 2)) * draws.log_uniform(0.02, 0.4))
        amounts, stopped = amounts * np.where(draws.chance(0.4), factor, 1), stopped * factor
    values = np.where(kind < 0.64, amounts, np.where(kind < 0.94, plain, stopped))

    counted = kind[:, 0] < (0.28 if rhythm.week else 0.16)
    rate = (amounts * draws.log_uniform(0.5 if rhythm.is_within_day else 0.05, 1000))[counted]
    shape = draws.log_uniform(2, 1000)[counted]
    values[counted] = draws.random.poisson(rate * draws.random.gamma(shape, 1 / shape, rate.shape))

    # Some are revised only now and then, as a list price is, and a few never.
    revised = draws.events(np.where(draws.chance(0.025), draws.log_uniform(0.001, 0.3), 1))
    return pick(values, np.maximum.accumulate(revised * np.arange(draws.rows), axis=1))


def _recorded(draws: Draws, rhythm: Rhythm, values: Array) -> tuple[Array, Array]:
    length = draws.log_uniform(2, 40)
    outages = draws.spells(draws.log_uniform(0.005, 0.15) / length * draws.chance(0.06), length)
    faults = draws.jumps(draws.log_uniform(0.5, 4) / draws.rows * draws.chance(0.25))
    values = np.where(
        outages | (faults < -0.1), 0, values * (1 + faults * draws.log_uniform(0.3, 30))
    )
    missing = draws.events(draws.log_uniform(0.005, 0.25) * draws.chance(0.1))
    missing |= draws.spells(0.03 / length * draws.chance(0.06), length)
    return np.where(missing, np.nan, values), faults != 0

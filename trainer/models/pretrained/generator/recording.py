"""From a latent series to the values that a file would hold."""

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.generator.draws import Draws, Rhythm, held, standardised


def measured(draws: Draws, rhythm: Rhythm, latent: Array) -> tuple[Array, Array]:
    """As amounts that grow by factors, as values that stop at zero, or as they are.

    Also which series are rates of something that is counted.
    """
    latent, kind = standardised(latent).astype(float), draws.uniform()
    swing = np.where(draws.chance(0.6), draws.uniform(0.15, 1), draws.log_uniform(0.02, 0.5))
    amounts = np.exp(logs := (latent * swing).clip(-7, 5))
    if rhythm.season == 1:  # as an amount grows, its rate of growth mostly falls
        easing = draws.uniform(-0.3, 1).clip(0.01)
        amounts = (np.logaddexp(0, 8 + 8 * easing * logs) / 8) ** (1 / easing)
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
    return values, kind < (0.28 if rhythm.week else 0.16)


def upheavals(draws: Draws, rhythm: Rhythm) -> tuple[Array, Array]:
    """A factor for new levels that stay and slumps that end, and the rows where those mislead."""
    row, rows = np.arange(draws.rows, dtype=np.float32), draws.rows
    since = row - draws.integer(rows)
    shifts = draws.chance(0.12 if rhythm.week else 0.04)
    shift = np.exp(draws.uniform(0.35, 1.8) * np.sign(draws.uniform(-2, 1)))
    factor = np.where(shifts & (since >= 0), shift, np.float32(1))
    stayed = shifts & (since >= max(rhythm.day, 4)) & (since < max(3 * rhythm.season, 12))

    since = row - (start := draws.integer(rows))
    length = draws.log_uniform(0.01, 0.15) * rows + 1
    fall = (since / (length * draws.log_uniform(0.005, 0.3))).clip(0, 1)
    recovery = np.exp(-(since - length).clip(0) / (length * draws.log_uniform(0.01, 2)))
    depth = np.where(draws.chance(0.8), draws.uniform(0.3, 0.97), draws.uniform(-1.5, 0))
    slumps = draws.chance(0.14 if rhythm.is_daily else 0.06)
    factor *= 1 - depth * slumps * fall * recovery
    # Only after an ordinary long season can a slump be told from one that recurs.
    long_season = rhythm.long_season or rhythm.season
    before = min(3 * rhythm.season, long_season)
    anniversary = (since > long_season - before) & (since < long_season + length)
    anniversary &= slumps & (start > long_season)
    if rhythm.is_daily:  # bad weather keeps people at home
        rain = (draws.drifting(draws.log_uniform(0.3, 3)) - draws.uniform(0.3, 1.5)).clip(0)
        factor *= np.exp(-rain * draws.log_uniform(0.05, 0.8) * draws.chance(0.15))
    return factor, stayed | anniversary


def rounded(draws: Draws, rhythm: Rhythm, values: Array, counted: Array) -> Array:
    """To counts, or to a few digits."""
    values, chosen = values.astype(float), counted[:, 0]
    rate = (values * draws.log_uniform(0.5 if rhythm.is_within_day else 0.05, 1000))[chosen]
    shape = draws.log_uniform(1 if rhythm.is_within_day else 0.5, 1000)[chosen]
    values[chosen] = draws.random.poisson(rate * draws.random.gamma(shape, 1 / shape, rate.shape))
    unit = np.abs(np.diff(values)).mean(axis=1, keepdims=True) * draws.log_uniform(0.05, 2) + 1e-9
    values = np.where(draws.chance(0.1) & ~counted, np.round(values / unit) * unit, values)
    ceiling = values.mean(axis=1, keepdims=True) + values.std(axis=1, keepdims=True)
    values = np.where(draws.chance(0.015), np.minimum(values, ceiling), values)  # sold out
    values = np.where(draws.chance(0.05) & counted, values.cumsum(1), values)  # a running total
    # Some are revised only now and then, as a list price is, and a few never.
    revisions = np.where(draws.chance(0.025), draws.log_uniform(0.001, 0.3), 1)
    return held(values, draws.events(revisions))


def recorded(
    draws: Draws, rhythm: Rhythm, values: Array, *, counted: Array, exact: Array
) -> tuple[Array, Array]:
    """With outages, closed days, missing rows and faulty values, and where those last are.

    exact: the series with no faulty value, as in prices, where a jump is real.
    """
    length = draws.log_uniform(2, 40)
    outages = draws.spells(draws.log_uniform(0.005, 0.15) / length * draws.chance(0.06), length)
    if rhythm.is_daily:  # out of stock
        days = draws.log_uniform(7, 120)
        rate = draws.log_uniform(0.03, 0.3) / days * draws.chance(0.2) * counted
        outages |= draws.spells(rate, days)
    missing = draws.events(draws.log_uniform(0.005, 0.25) * draws.chance(0.1))
    missing |= draws.spells(0.03 / length * draws.chance(0.06), length)
    if rhythm.week:
        weekday = (np.arange(draws.rows) // rhythm.day + draws.integer(7)) % rhythm.week
        closed = (weekday <= draws.chance(0.4)) & draws.chance(0.07 if rhythm.is_daily else 0.02)
        outages |= closed
        missing |= closed & draws.chance(0.3)
    faults = draws.jumps(draws.log_uniform(0.5, 4) / draws.rows * draws.chance(0.27) * ~exact)
    slip = np.where(draws.chance(0.2), draws.log_uniform(30, 1000), draws.log_uniform(0.3, 30))
    counted_in_part = draws.uniform(-0.5, 0.5).clip(0)
    values = values * np.where(faults < -0.1, counted_in_part, 1 + faults.clip(0) * slip)
    values = np.where(outages, 0, values)
    return np.where(missing, np.nan, values), faults != 0

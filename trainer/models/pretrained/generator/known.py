"""Columns that are known ahead, and what they do to a series."""

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.generator.draws import (
    Draws,
    Rhythm,
    faded,
    held,
    standardised,
)


def known_column(draws: Draws, rhythm: Rhythm) -> Array:
    """A known column: like the weather, like a price that is set now and then, or a flag."""
    day, kind = rhythm.day, draws.uniform()
    smooth = draws.drifting(draws.log_uniform(0.3, 8) * day)
    smooth = standardised(faded(smooth, np.exp(-1 / (draws.log_uniform(0.02, 0.5) * day))))
    if rhythm.season > 1:
        smooth += draws.repeating(rhythm.season) * draws.log_uniform(0.1, 3)
    smooth += draws.normal() * draws.log_uniform(0.3, 5) * draws.chance(0.3 / day)
    price = held(smooth, draws.events(draws.log_uniform(0.01, 0.3) / day))
    flag = draws.spells(draws.log_uniform(0.01, 0.15) / day, draws.log_uniform(0.5, 5) * day)
    quantities = 0.85 if rhythm.is_within_day else 0.45
    return np.where(kind < quantities, smooth, np.where(draws.chance(0.5), price, flag))


def push(draws: Draws, rhythm: Rhythm, guide: Array) -> Array:
    """What a known column does, in units of the noise: often little, once a regression is done."""
    guide = standardised(guide).clip(-4, 4)
    felt = guide + np.abs(guide - draws.normal(1)) * draws.uniform(-0.6, 0.6)
    felt = faded(felt, np.exp(-1 / (draws.log_uniform(0.005, 0.12) * rhythm.day)))
    # The column is a forecast, or only one sign of the cause.
    error = draws.drifting(draws.log_uniform(0.1, 2) * rhythm.day) * draws.log_uniform(0.05, 0.6)
    drift = draws.drifting(draws.log_uniform(3, 40), every=rhythm.season)
    strength = 1 + drift * draws.uniform(0, 0.7)
    if rhythm.season > 1:
        strength += draws.repeating(rhythm.season) * draws.uniform(0, 0.5)
    size = draws.log_uniform(0.15, 7) * draws.chance(0.65) * np.sign(draws.normal(1))
    return np.asarray((standardised(felt).clip(-4, 4) + error) * strength * size)

"""Made-up series that behave like sales, traffic, energy, prices and counts."""

from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.trainer.models.pretrained.generator.days import lived_days
from pastcast.trainer.models.pretrained.generator.draws import Draws, Rhythm, standardised
from pastcast.trainer.models.pretrained.generator.known import known_column, push
from pastcast.trainer.models.pretrained.generator.latent import latent_series, levels, walk
from pastcast.trainer.models.pretrained.generator.recording import (
    measured,
    recorded,
    rounded,
    upheavals,
)

LIVED = 0.5  # the share of series within a day that `lived_days` makes


@dataclass(frozen=True)
class Generated:
    """Each is [series, row]."""

    values: Array  # NaN for missing rows
    guides: list[Array]  # known columns
    faults: Array  # true at a faulty value
    misleading: Array  # true soon after a change of level, and a long season after a slump


def generate(draws: Draws, rhythm: Rhythm, *, guides: int = 0) -> Generated:
    known = [known_column(draws, rhythm) for _ in range(guides)]
    pushed = sum((push(draws, rhythm, guide) for guide in known), np.zeros((1, 1), np.float32))
    walks = np.zeros((draws.series, 1), bool)
    if rhythm.day >= 8 and draws.random.random() < LIVED:
        values = lived_days(draws, rhythm.day, rhythm.week, pushed=pushed)
        values *= np.exp(standardised(levels(draws, rhythm)) * draws.log_uniform(0.003, 0.15))
        counted = draws.chance(0.25) & (values.min(axis=1, keepdims=True) >= 0)
    else:
        # Long series with no season are mostly prices.
        share = 0.6 if draws.rows > 600 else 0.2
        walks = draws.chance(share if rhythm.season == 1 else 0.3 if rhythm.week == 5 else 0.07)
        latent = np.where(walks, walk(draws, rhythm), latent_series(draws, rhythm, pushed))
        values, counted = measured(draws, rhythm, latent)
        counted &= ~walks | draws.chance(0.3)
    factor, misleading = upheavals(draws, rhythm)
    values = rounded(draws, rhythm, values * factor, counted)
    values, faults = recorded(draws, rhythm, values, counted=counted, exact=walks & ~counted)
    return Generated(values, known, faults, misleading)

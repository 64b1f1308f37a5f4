"""Whether one forecast beats another by more than chance."""

import numpy as np
from scipy.stats import t as student

from pastcast.arrays import Array
from pastcast.formats.manifest import Skill, Verdict

SMALLEST_SKILL = 0.005
RESAMPLES = 1000
FEWEST_BLOCKS = 3
MOST_BLOCKS = 1000


def totals_by_time(losses: Array, *, time: Array) -> Array:
    """Adds up the losses [origin] that share a time, so that instruments count as one draw."""
    return np.bincount(np.unique(time, return_inverse=True)[1], weights=losses)


def judge(*, losses: Array, baseline_losses: Array, horizon: int, baseline: str) -> Skill:
    """Skill with its 95% interval. Both losses are [time], in order."""
    if baseline_losses.sum() == 0:  # nothing can beat it, and no ratio exists
        perfect: Verdict = "worse" if losses.sum() > 0 else "inconclusive"
        return Skill(baseline=baseline, value=None, low=None, high=None, verdict=perfect)
    ratio = float(losses.sum() / baseline_losses.sum())
    skill = 1 - ratio
    margin = margin_of_mean((losses - ratio * baseline_losses) / baseline_losses.mean(), horizon)
    if margin is None:
        return Skill(baseline=baseline, value=skill, low=None, high=None, verdict="inconclusive")
    verdict: Verdict = "inconclusive"
    if abs(skill) > max(margin, SMALLEST_SKILL):
        verdict = "better" if skill > 0 else "worse"
    return Skill(
        baseline=baseline,
        value=skill,
        low=skill - margin,
        high=min(skill + margin, 1),
        verdict=verdict,
    )


def margin_of_mean(values: Array, horizon: int) -> float | None:
    """Half the 95% interval for the mean of a series, from a circular block bootstrap.

    None where the series holds too few forecasts that do not overlap.
    """
    count = len(values)
    if count < max(FEWEST_BLOCKS * horizon, 10):
        return None
    if np.ptp(values) == 0:
        return 0.0
    length = _block_length(values, horizon)
    running = np.concatenate([[0], np.cumsum(np.concatenate([values, values[:length]]))])
    block_means = (running[length : length + count] - running[:count]) / length
    blocks = count // length
    draws = np.random.default_rng(0).choice(block_means, (RESAMPLES, blocks)).mean(axis=1)
    # Few blocks understate the spread, and leave it uncertain. Percentiles would ignore both.
    error = draws.std() * np.sqrt(blocks * length / (count - length))
    return float(student.ppf(0.975, blocks - 1) * error)


def _block_length(values: Array, horizon: int) -> int:
    from arch.bootstrap import optimal_block_length

    count = len(values)
    fitted = optimal_block_length(values / values.std())["circular"].iloc[0] if count >= 30 else 1
    wanted = np.nanmax([3 * horizon, 2 * fitted, count ** (1 / 3), count / MOST_BLOCKS])
    return int(min(np.ceil(wanted), count // FEWEST_BLOCKS))

"""Whether one forecast beats another by more than chance."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.manifest import Skill, Verdict

VERDICTS = ("worse", "inconclusive", "better")
SMALLEST_SKILL = 0.005
TAIL = 0.025
RESAMPLES = 1000
FEWEST_BLOCKS, FEWEST_TIMES = 3, 10
FEWEST_SERIES, FEWEST_PANEL_TIMES = 10, 5
MOST_BLOCKS = 1000


def totals_by_time(losses: Array, *, time: Array) -> Array:
    """Adds up the losses [origin] that share a time, so that series count as one draw."""
    return np.bincount(np.unique(time, return_inverse=True)[1], weights=losses)


class Uncertainty(NamedTuple):
    error: float  # a standard error
    freedom: float  # its degrees of freedom

    def margin(self, tail: float = TAIL) -> float:
        from scipy.special import stdtrit

        return float(-stdtrit(self.freedom, tail) * self.error)


def judge(
    *, losses: Array, baseline_losses: Array, horizon: int, baseline: str, best_of: int = 1
) -> Skill:
    """Skill with its 95% interval. Both losses are [time] or [time, series], in order of time.

    A baseline that was picked as the best of several on these very rows was probably lucky, so
    the interval then reaches higher.
    """
    if baseline_losses.sum() == 0:  # nothing can beat it, and no ratio exists
        perfect: Verdict = "worse" if losses.sum() > 0 else "inconclusive"
        return Skill(baseline=baseline, value=None, low=None, high=None, verdict=perfect)
    ratio = float(losses.sum() / baseline_losses.sum())
    skill = 1 - ratio
    # Its mean over time errs as the skill does.
    excess = (losses - ratio * baseline_losses).reshape(len(losses), -1)
    excess *= len(losses) / baseline_losses.sum()
    over_time = _over_time(excess.sum(axis=1), horizon)
    present = np.ravel((losses + baseline_losses).any(axis=0))
    if not (uncertainty := over_time or _across_series(excess[:, present], horizon)):
        return Skill(baseline=baseline, value=skill, low=None, high=None, verdict="inconclusive")
    # A ratio of errors cannot fall below 0, so toward that end its margin is a factor.
    high = 1 - ratio * np.exp(-uncertainty.margin(TAIL / best_of) / (ratio or 1))
    low = skill - uncertainty.margin()
    verdict: Verdict = "inconclusive"
    if abs(skill) > SMALLEST_SKILL and (low > 0 or high < 0):
        verdict = "better" if skill > 0 else "worse"
    return Skill(
        baseline=baseline,
        value=skill,
        low=low,
        high=high,
        verdict=verdict,
        across_series=over_time is None,
    )


def margin_of_mean(values: Array, horizon: int) -> float | None:
    """Half the 95% interval for the mean of a series. None where it is too short."""
    uncertainty = _over_time(values, horizon)
    return None if uncertainty is None else uncertainty.margin()


def has_blocks_enough(times: int, horizon: int) -> bool:
    """Whether so many times hold enough forecasts that do not overlap."""
    return times >= max(FEWEST_BLOCKS * horizon, FEWEST_TIMES)


def hardest(skills: Iterable[Skill]) -> Skill:
    """The comparison that goes worst for a model. Of those that tie, the first."""
    return min(skills, key=lambda x: (VERDICTS.index(x.verdict), round(x.value or 0, 4)))


def _over_time(values: Array, horizon: int) -> Uncertainty | None:
    """Of the mean of values [time], from a circular block bootstrap."""
    count = len(values)
    if not has_blocks_enough(count, horizon):
        return None
    if np.ptp(values) == 0:
        return Uncertainty(0, count)
    length = _block_length(values, horizon)
    running = np.concatenate([[0], np.cumsum(np.concatenate([values, values[:length]]))])
    block_means = (running[length : length + count] - running[:count]) / length
    blocks = count // length
    draws = np.random.default_rng(0).choice(block_means, (RESAMPLES, blocks)).mean(axis=1)
    # Few blocks understate the spread, and leave it uncertain. Percentiles would ignore both.
    return Uncertainty(draws.std() * np.sqrt(blocks * length / (count - length)), blocks - 1)


def _across_series(values: Array, horizon: int) -> Uncertainty | None:
    """Of the mean total of values [time, series], over too short a time for blocks.

    The series' own means give the error if series are independent. They seldom are, so it is
    widened by how much more their total moves over time than independent series would make it.
    """
    times, count = values.shape
    if times < FEWEST_PANEL_TIMES or count < FEWEST_SERIES:
        return None
    inflation = 1.0
    for moves in (values - values.mean(axis=0), np.diff(values, axis=0)):
        together = (moves.sum(axis=1) ** 2).sum()
        apart = count * moves.var(axis=1, ddof=1).sum()
        if together > 100 * count * apart:  # they are all but copies of one series
            return None
        inflation = max(inflation, together / apart if apart else 1)
    # Satterthwaite's rule: the part that series share has been seen only a few times.
    shared, draws = 1 - 1 / inflation, max(times / max(horizon, 2) - 1, 1 + (times >= horizon))
    freedom = min(1 / ((1 - shared) ** 2 / (count - 1) + shared**2 / draws), times - 2)
    return Uncertainty(np.sqrt(inflation * count * values.mean(axis=0).var(ddof=1)), freedom)


def _block_length(values: Array, horizon: int) -> int:
    count, fitted = len(values), 1
    if count >= 30:
        from arch.bootstrap import optimal_block_length

        fitted = optimal_block_length(values / values.std())["circular"].iloc[0]
    wanted = np.nanmax([3 * horizon, 2 * fitted, count ** (1 / 3), count / MOST_BLOCKS])
    return int(min(np.ceil(wanted), count // FEWEST_BLOCKS))

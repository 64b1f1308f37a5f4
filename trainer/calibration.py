"""How far a forecast may leave no-change, and how wide its bands must be."""

import numpy as np

from pastcast.arrays import Array
from pastcast.decoding import BANDS, MEDIAN
from pastcast.judge import margin_of_mean, totals_by_time
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import evenly

REFRESHES_PER_VALIDATION = 20
FEWEST_REMEMBERED = 250
WIDENING_LIMITS = (0.02, 50.0)


def fit_shrinkage(problem: Problem, *, point: Array) -> Array:
    """For each target, the share of a forecast change that validation supports.

    point [validation origin, step, target], in the network's units
    """
    origins = problem.origins["validation"]
    if not problem.plan.from_last_value:
        return np.ones(point.shape[-1])
    labels, weights = problem.labels(origins), problem.weights(origins)
    time = problem.inputs.grid.time[origins]
    shares = np.linspace(0, 1, 21)
    shrinkage = np.zeros(point.shape[-1])
    for k in range(len(shrinkage)):
        losses = np.array(
            [(np.abs(labels[..., k] - s * point[..., k]) * weights[..., k]).sum(1) for s in shares]
        )
        best = losses.sum(axis=1).argmin()
        gain = totals_by_time(losses[0] - losses[best], time=time)
        margin = margin_of_mean(gain, problem.plan.horizon)
        if best:
            # A gain at the edge of significance, or too short to test, earns half the best share.
            doubt = 1 if margin is None else margin / gain.mean()
            shrinkage[k] = shares[best] / (1 + doubt**4)
    return shrinkage


def needed_widening(problem: Problem, *, origins: Array, quantiles: Array) -> Array:
    """How far each band had to stretch to hold its outcome; NaN where that is not scored.

    From quantiles [origin, step, target, quantile], for a few steps: [origin, step, target, band].
    """
    steps = evenly(np.arange(problem.plan.horizon), 8)
    quantiles = quantiles[:, steps]
    median = quantiles[..., MEDIAN, None]
    miss = problem.labels(origins)[:, steps, :, None] - median
    edge = np.where(miss > 0, quantiles[..., :MEDIAN:-1], quantiles[..., :MEDIAN]) - median
    needed = np.abs(miss) / np.maximum(np.abs(edge), 1e-12)
    return np.where(problem.weights(origins)[:, steps, :, None] > 0, needed, np.nan)


def widening_for(needed: Array) -> Array:
    """The stretch [target, band] at which each band holds its share of the outcomes."""
    widening = np.ones(needed.shape[2:], np.float32)
    for k, band in np.ndindex(widening.shape):
        scored, share = np.isfinite(needed[:, :, k, band]), BANDS[band]
        seen = needed[:, :, k, band][scored]
        if len(seen):
            # A miscoverage that chance explains is mostly left alone.
            chance = share * (1 - share) / scored.any(axis=1).sum()
            evidence = ((seen <= 1).mean() - share) ** 2 / chance
            exact = np.clip(np.quantile(seen, share), *WIDENING_LIMITS)
            widening[k, band] = exact ** (evidence / (evidence + 2))
    return widening


def rolling_widening(problem: Problem, *, validation_needed: Array, test_needed: Array) -> Array:
    """[test origin, target, band], from the latest outcomes that were known at each origin."""
    periods, origins = problem.periods, problem.origins["test"]
    known_at = problem.known_at(np.concatenate([problem.origins["validation"], origins]))
    order = np.argsort(known_at, kind="stable")
    known_at, needed = known_at[order], np.concatenate([validation_needed, test_needed])[order]
    interval = max((periods.test_start - periods.validation_start) // REFRESHES_PER_VALIDATION, 1)
    # Refreshes fall on fixed times, so that no later row can move one.
    start = periods.test_start - 1
    refresh = (
        start + np.maximum(problem.inputs.grid.time[origins] - start, 0) // interval * interval
    )
    refreshes, which = np.unique(refresh, return_inverse=True)
    remembered = max(len(validation_needed), FEWEST_REMEMBERED)
    ends = np.searchsorted(known_at, refreshes, side="right")
    return np.array([widening_for(needed[max(end - remembered, 0) : end]) for end in ends])[which]

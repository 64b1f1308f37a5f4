"""Sample paths, joint over steps and series, and their sums. The browser mirrors this.

Correlated normal scores (a Gaussian copula) put each step's values in order, so that the margins
are exactly the forecast's. A value is linear in its step's knots. Series that share their scores
can therefore be added before any path is drawn, which keeps a sum of thousands quick and small.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.distribution import CEILING, FLOOR, KNOTS, knot_weights
from pastcast.formats.dependence import Correlation

DECAY = 0.8  # of the fading part of a correlation, at each step
PATHS = 999  # of a sum
PATH_LEVELS = np.arange(1, PATHS + 1) / (PATHS + 1)
PATH_WEIGHTS = np.ascontiguousarray(knot_weights(PATH_LEVELS).T)  # [path, knot]
BAND = [49, 499, 949]  # the paths at 5%, 50% and 95%
BAND_WIDTH = 3.29  # in standard deviations
LANES = 32  # sets of scores, which a group's series take in turn
FEWEST_DRAWN = 200  # paths, so that the first few of them reach into the tails too
CELLS_AT_ONCE, STEPS_AT_ONCE = 2048, 64


def _along_steps(normals: Array, correlation: Correlation) -> Array:
    """From independent scores [1 + 2 * step, ...] to correlated ones [step, ...]."""
    level, slow, noise = normals[0], normals[1::2].copy(), normals[2::2]
    for step in range(1, len(slow)):
        slow[step] = DECAY * slow[step - 1] + np.sqrt(1 - DECAY**2) * slow[step]
    shares = correlation.lasting, correlation.fading
    weights = np.sqrt([*shares, max(1 - sum(shares), 0)])
    return np.asarray(weights[0] * level + weights[1] * slow + weights[2] * noise)


def _ranks(common: Array, own: Array, correlation: Correlation) -> Array:
    """Of each path's score, along the last axis."""
    scores = np.sqrt(correlation.between) * common + np.sqrt(1 - correlation.between) * own
    ranks = np.empty(scores.shape, np.min_scalar_type(scores.shape[-1]))
    np.put_along_axis(ranks, scores.argsort(), np.arange(scores.shape[-1]), axis=-1)
    return ranks


def sample(
    terms: Array, correlation: Correlation, *, count: int, random: np.random.Generator
) -> Array:
    """[series, step, path], from terms [series, step, term]."""
    drawn = max(count, FEWEST_DRAWN)
    shape, weights = (1 + 2 * terms.shape[1], drawn), knot_weights((np.arange(drawn) + 0.5) / drawn)
    common = _along_steps(random.standard_normal(shape), correlation)
    paths = np.empty((*terms.shape[:2], count))
    for series, knots in enumerate(terms[..., KNOTS]):
        ranks = _ranks(
            common, _along_steps(random.standard_normal(shape), correlation), correlation
        )
        paths[series] = np.take_along_axis(knots @ weights, ranks[:, :count], axis=-1)
    return paths


@lru_cache(maxsize=1)
def _fixed_scores(correlation: Correlation, horizon: int) -> Array:
    """[step, path]. A hash (MurmurHash3's finaliser) draws them, so that JavaScript can too."""
    bits = np.arange(1, 2 * (1 + 2 * horizon) * PATHS + 1, dtype=np.uint32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    uniform = (bits + 0.5) / 2**32
    normals = np.sqrt(-2 * np.log(uniform[::2])) * np.cos(2 * np.pi * uniform[1::2])
    return _along_steps(normals.reshape(-1, PATHS), correlation)


@lru_cache(maxsize=LANES)
def _lane_ranks(correlation: Correlation, horizon: int, lane: int) -> Array:
    """[step, path]. A lane's own scores are the common ones of other paths."""
    common = _fixed_scores(correlation, horizon)
    return _ranks(common, np.roll(common, -(lane + 1) * (lane + 2) // 2, axis=1), correlation)


@dataclass(frozen=True)
class Strands:
    """Groups of series, with those of one group, lane and cohort added up. They ascend by group.

    A cohort is the series whose steps fall at the same times. `period` is [cohort, step], from 0.
    """

    correlation: Correlation
    of_series: Array  # [series]: its strand
    group: Array  # [strand]
    lane: Array  # [strand]
    cohort: Array  # [strand]
    terms: Array  # [strand, step, term]
    # [group]: the factor on a sum's spread that undoes the likeness of the series in a lane.
    narrowing: Array

    @classmethod
    def of(cls, terms: Array, correlation: Correlation, *, group: Array, cohort: Array) -> Self:
        """terms [series, step, term]. The others are [series], and count from 0."""
        by_group, lane = np.argsort(group, kind="stable"), np.empty(len(group), int)
        lane[by_group] = np.arange(len(group)) - np.searchsorted(group[by_group], group[by_group])
        lane %= LANES
        lanes, in_lane = np.unique(group * LANES + lane, return_inverse=True)
        _, firsts, strand = np.unique(
            in_lane * (cohort.max() + 1) + cohort, return_index=True, return_inverse=True
        )
        summed = np.empty((len(firsts), *terms.shape[1:]))
        for step, term in np.ndindex(terms.shape[1:]):
            summed[:, step, term] = np.bincount(strand, terms[:, step, term])
        knots, between = terms[..., KNOTS], correlation.between
        width = (knots[..., -2] - knots[..., 1]).sum(axis=1)
        wanted, drawn = (
            between * np.bincount(group, width) ** 2 + (1 - between) * np.bincount(owner, parts**2)
            for owner, parts in ((group, width), (lanes // LANES, np.bincount(in_lane, width)))
        )
        narrowing = np.sqrt(wanted / np.where(drawn > 0, drawn, 1))
        keys = group[firsts], lane[firsts], cohort[firsts]
        return cls(correlation, strand, *keys, summed, narrowing)

    def added(self, values: Array, period: Array) -> Array:
        """[group, period], from values [strand, step]."""
        shape = len(self.narrowing), period.max() + 1
        cells = self.group[:, None] * shape[1] + period[self.cohort]
        return np.bincount(cells.ravel(), values.ravel(), shape[0] * shape[1]).reshape(shape)

    def sums(
        self, period: Array, stretch: Array | float = 1, lean: Array | float = 0
    ) -> Iterator[tuple[slice, Array]]:
        """A few groups at a time, with their paths' sums [group, period, path], in ascending order.

        The correction's stretch and lean are [group, period].
        """
        floor, ceiling = (self.added(self.terms[..., x], period) for x in (FLOOR, CEILING))
        stretch, lean = (
            np.broadcast_to(x * self.narrowing[:, None], floor.shape) for x in (stretch, lean)
        )
        at_once = max(CELLS_AT_ONCE // floor.shape[1], 1)
        for some in (slice(first, first + at_once) for first in range(0, len(floor), at_once)):
            sums = np.zeros((*floor[some].shape, PATHS))
            strands = np.arange(*np.searchsorted(self.group, [some.start, some.stop]))
            kind = self.cohort[strands] * LANES + self.lane[strands]
            for alike in (strands[kind == one] for one in np.unique(kind)):
                for number, values in self._lane_sums(alike, period[self.cohort[alike[0]]]):
                    sums[self.group[alike] - some.start, number] += values
            sums.sort()
            low, median, high = np.moveaxis(sums[..., BAND], -1, 0)
            sums -= median[..., None]
            sums *= stretch[some, :, None]
            sums += (median + lean[some] * (high - low) / BAND_WIDTH)[..., None]
            yield some, sums.clip(floor[some, :, None], ceiling[some, :, None], out=sums)

    def _lane_sums(self, strands: Array, period: Array) -> Iterator[tuple[int, Array]]:
        """For strands of one lane and cohort: a period, and some of its sum [strand, path]."""
        ranks = _lane_ranks(self.correlation, len(period), int(self.lane[strands[0]]))
        starts = {*np.flatnonzero(np.diff(period)) + 1, *range(0, len(period), STEPS_AT_ONCE)}
        for start, stop in pairwise([*sorted(starts), len(period)]):
            basis = PATH_WEIGHTS.take(ranks[start:stop].T, axis=0).reshape(PATHS, -1)
            knots = self.terms[strands, start:stop, KNOTS].reshape(len(strands), -1)
            yield period[start], knots @ basis.T

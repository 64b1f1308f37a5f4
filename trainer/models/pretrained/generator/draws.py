"""Random processes for many series at once. Arrays are [series, row], or [series, 1]."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from pastcast.arrays import Array


@dataclass(frozen=True)
class Rhythm:
    """The calendar that series live by."""

    season: int = 1  # a day for rows within one, a week for daily rows, and otherwise a year
    week: int = 0  # in days, for rows of a day or less
    is_daily: bool = False
    is_found: bool = False  # in the data, so its length may be a little out
    second: int = 0  # a longer season that the calendar does not name

    @property
    def day(self) -> int:
        """Its rows."""
        return self.season if self.week and not self.is_daily else 1

    @property
    def long_season(self) -> int:
        """0 where there is none."""
        return self.second or self.week * (52 if self.is_daily else self.season)

    @property
    def is_within_day(self) -> bool:
        return self.day > 1


@dataclass(frozen=True)
class Draws:
    random: np.random.Generator
    series: int
    rows: int

    def uniform(self, low: float = 0, high: float = 1) -> Array:
        return self.random.uniform(low, high, (self.series, 1)).astype(np.float32)

    def log_uniform(self, low: float, high: float) -> Array:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def chance(self, probability: float) -> Array:
        return self.uniform() < probability

    def integer(self, end: int) -> Array:
        return self.random.integers(end, size=(self.series, 1))

    def normal(self, rows: int | None = None) -> Array:
        return self.random.standard_normal((self.series, rows or self.rows), np.float32)

    def events(self, rate: Array | float, rows: int | None = None) -> Array:
        return self.random.random((self.series, rows or self.rows), np.float32) < rate

    def jumps(self, rate: Array | float) -> Array:
        """Normal where an event falls, and otherwise 0."""
        jumps = self.events(rate).astype(np.float32)
        jumps[jumps > 0] = self.random.standard_normal(np.count_nonzero(jumps))
        return jumps

    def spells(self, rate: Array | float, length: Array) -> Array:
        """True for about `length` rows from each event."""
        row = np.arange(self.rows)
        starts = self.events(rate)
        ends = np.zeros(starts.shape)
        lengths = np.broadcast_to(length, starts.shape)[starts]
        ends[starts] = lengths * self.random.exponential(size=len(lengths))
        return row < np.maximum.accumulate((row + ends) * starts, axis=1)

    def drifting(self, memory: Array, *, every: int = 1) -> Array:
        """Autoregressive with a variance of 1, drawn at every so many rows. Memory counts those."""
        keep = np.exp(-1 / memory)
        shocks = self.normal(self.rows // every + 2)
        shocks[:, 1:] *= np.sqrt(1 - keep**2)
        knots = faded(shocks, keep)
        if every == 1:
            return knots[:, : self.rows]
        share = np.arange(every, dtype=np.float32) / every
        between = knots[:, :-1, None] + np.diff(knots)[..., None] * share
        return between.reshape(self.series, -1)[:, : self.rows]

    def repeating(self, length: int, *, smoothest: float = 2.8) -> Array:
        """One shape, again and again."""
        return self.shape(length, smoothest=smoothest)[:, np.arange(self.rows) % length]

    def cycle(self, period: Array, memory: Array) -> Array:
        """Swings of no fixed length."""
        root = np.exp(-1 / (memory * period) + 2j * np.pi / period)
        return standardised(faded(self.normal(), root).real)

    def shape(self, length: int, *, smoothest: float = 2.8) -> Array:
        """One season, as [series, length]: waves, peaks or a plateau, with a variance of 1."""
        frequency = np.arange(length // 2 + 1).clip(1)
        amplitudes = self.normal(len(frequency)) + 1j * self.normal(len(frequency))
        roughest = 0 if length <= 12 else 0.9
        amplitudes /= frequency ** self.uniform(roughest, smoothest)
        if length > 60:
            amplitudes /= 1 + (frequency / self.log_uniform(6, 100)) ** 2
        waves = standardised(np.fft.irfft(amplitudes, length))
        plateau = np.tanh((waves + self.uniform(-0.5, 1)) * self.uniform(1, 3)) + 0.2 * waves
        peaks = np.exp(waves * self.uniform(0.4, 1.2))
        kind = self.uniform()
        return standardised(np.where(kind < 0.55, waves, np.where(kind < 0.8, plateau, peaks)))


def faded(shocks: Array, keep: Array) -> Array:
    """Each row is its shock plus a share of the row before."""
    totals = shocks.astype(np.result_type(shocks, keep))
    if shocks.shape[1] < 6 * len(shocks):  # the shorter loop is the quicker
        for before, row in pairwise(totals.T):
            row += before * keep[:, 0]
        return totals
    for series, share in enumerate(keep[:, 0].tolist()):
        if share:
            totals[series] = lfilter([1], [1, -share], shocks[series])
    return totals


def standardised(values: Array) -> Array:
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=1, keepdims=True) + 1e-9), np.float32)


def held(values: Array, revised: Array) -> Array:
    """Each row has the value of the latest one that was revised."""
    return pick(values, np.maximum.accumulate(revised * np.arange(values.shape[1]), axis=1))


def pick(table: Array, places: Array) -> Array:
    """Each series' own entries of [series, entry], at places that broadcast to [series, row]."""
    return np.asarray(table.take(places + table.shape[1] * np.arange(len(table))[:, None]))

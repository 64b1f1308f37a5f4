"""Exponential smoothing with a level, a damped trend and a season, for many series at once.

These are the recursions of ETS(A, Ad, A), as in statsmodels. That estimates its first state from
later rows. Here a series starts itself: each gain is at least that of a plain mean so far.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.forecasting.rows import row_values
from pastcast.formats.forecaster import ForecasterFolder, SmoothingRecord

ERROR_GAIN = 0.02  # of the running size of the one-step error
LARGEST_COMPRESSED = 30.0
LEVEL, TREND, ERROR, AGE, SEASON = range(5)  # a state's layout. The season goes oldest first.


class Settings(NamedTuple):
    """Each is [run]."""

    alpha: Array
    beta: Array
    gamma: Array
    phi: Array
    seasonal: Array  # 1 or 0
    drift: Array  # the first trend
    # Above 0, values are smoothed as asinh(value / knee). That is a logarithm, and so makes the
    # model multiplicative, but for values that come near zero or cross it.
    knee: Array


def compressed(values: Array, knee: Array) -> Array:
    return np.where(knee > 0, np.arcsinh(values / np.where(knee > 0, knee, 1)), values)


def expanded(values: Array, knee: Array) -> Array:
    return np.where(
        knee > 0, knee * np.sinh(values.clip(-LARGEST_COMPRESSED, LARGEST_COMPRESSED)), values
    )


class Pass:
    """The state after each row of some runs of rows, which lie end to end.

    values and observed are [row], lengths is [run], and entry is the state [run, unit] before each.
    """

    def __init__(
        self, values: Array, observed: Array, lengths: Array, settings: Settings, entry: Array
    ) -> None:
        self.settings, self.season = settings, entry.shape[1] - SEASON
        self.run = np.repeat(np.arange(len(lengths)), lengths)
        # Each run follows a season of spare slots, which hold the state before it.
        self.slot = np.arange(len(values)) + (self.run + 1) * self.season
        first_rows = np.cumsum(lengths) - lengths
        firsts = self.slot[first_rows]
        self.states = np.zeros((SEASON + 1, self.slot[-1] + 1))
        self.states[:SEASON, firsts - 1] = entry[:, :SEASON].T
        self.states[SEASON, firsts[:, None] + np.arange(-self.season, 0)] = entry[:, SEASON:]
        self.states[TREND, firsts - 1] += settings.drift * (entry[:, AGE] == 0)
        begun = np.isfinite(values)
        age = np.cumsum(begun)
        age = age + (entry[:, AGE] - (age - begun)[first_rows])[self.run]
        self.states[AGE, self.slot] = age
        gains = np.zeros((self.states.shape[1], 5))
        gains[self.slot, :4] = self._gains(age, observed) * begun[:, None]
        gains[self.slot, 4] = np.nan_to_num(compressed(values, settings.knee[self.run]))
        self._recurse(gains, firsts, lengths)

    def _gains(self, age: Array, observed: Array) -> Array:
        """[row, 4]: of the level, the trend, the error's size and the season."""
        alpha, beta, gamma, _, seasonal = (values[self.run] for values in self.settings[:5])
        # The first row sets the level, and the rest of the first season its shape.
        learning = age - np.where(seasonal > 0, self.season, 1)
        steady, count = (learning > 0) & observed, np.maximum(learning, 1)
        level = np.maximum(alpha, 1 / (count + 1))
        season = np.maximum(gamma, (1 - level) / (1 + np.ceil(count / self.season)))
        return np.column_stack(
            [
                np.where(age == 1, 1, level * steady),
                beta * steady,
                np.maximum(ERROR_GAIN, 1 / count) * steady,
                np.where(learning > 0, season * steady, age > 1) * seasonal,
            ]
        )

    def _recurse(self, gains: Array, firsts: Array, lengths: Array) -> None:
        order = np.argsort(-lengths)
        slots, phi, done = firsts[order], self.settings.phi[order], 0
        level, trend, size = self.states[:AGE, slots - 1]
        levels, trends, sizes, _, seasons = self.states
        for length in np.unique(lengths).tolist():
            active = np.count_nonzero(lengths >= length)
            slots, phi, level, trend, size = (x[:active] for x in (slots, phi, level, trend, size))
            for _ in range(length - done):
                to_level, to_trend, to_size, to_season, value = gains[slots].T
                trend = phi * trend
                level, season = level + trend, seasons[slots - self.season]
                error = value - level - season
                levels[slots] = level = level + to_level * error
                trends[slots] = trend = trend + to_trend * error
                sizes[slots] = size = size + to_size * (np.abs(error) - size)
                seasons[slots] = season + to_season * error
                slots = slots + 1
            done = length

    def centre(self, rows: Array, leads: Array) -> Array:
        """The compressed forecast [row, lead], so many rows after each of `rows`."""
        slots = self.slot[rows, None]
        trend = self.states[TREND, slots] * self._damping(rows, leads)
        season = self.states[SEASON, slots - -leads % self.season]
        return np.asarray(self.states[LEVEL, slots] + trend + season)

    def spread(self, rows: Array, horizon: int) -> Array:
        """The usual size [row, step] of its error, which grows as the model's own theory has it."""
        alpha, beta, gamma = (values[self.run[rows], None] for values in self.settings[:3])
        leads = np.arange(1, horizon + 1)
        carried = alpha + beta * self._damping(rows, leads) + gamma * (leads % self.season == 0)
        growth = np.sqrt(1 + np.cumsum(carried**2, axis=1) - carried**2)
        return np.asarray(self.states[ERROR, self.slot[rows, None]] * growth)

    def before(self, rows: Array) -> Array:
        """The state [row, unit] before each of `rows`."""
        slots = self.slot[rows]
        season = self.states[SEASON, slots[:, None] + np.arange(-self.season, 0)]
        state = np.hstack([self.states[:SEASON, slots - 1].T, season])
        return np.asarray(state * (state[:, AGE, None] > 0))

    def _damping(self, rows: Array, leads: Array) -> Array:
        """[row, lead]: how many trends are added by each lead."""
        phis, which = np.unique(self.settings.phi, return_inverse=True)
        totals = (phis[:, None] ** np.arange(1, leads.max() + 1)).cumsum(axis=1)
        return np.asarray(totals[:, leads - 1][which[self.run[rows]]])


@dataclass(frozen=True, eq=False)
class Smoothing(Model):
    """Its past inputs are each target's values, and then whether each was observed."""

    season: int
    series: list[str]
    settings: Array  # [series, target, setting], and then a row for any other series
    offsets: Array  # [step, target, quantile], in units of the spread

    @cached_property
    def state_key(self) -> str:
        return f"smoothing-{self.season}-{hashlib.sha256(self.settings.tobytes()).hexdigest()[:10]}"

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.series)}

    def outputs(self, feed: Feed, origins: Array) -> Array:
        horizon, values = feed.output_shape[0], []
        for target, done in enumerate(self.passes(feed)):
            centre = done.centre(origins, np.arange(1, horizon + 1))[..., None]
            offsets = np.pad(self.offsets[:, target], [(0, 0), (1, 0)])
            statistics = centre + done.spread(origins, horizon)[..., None] * offsets
            values.append(expanded(statistics, done.settings.knee[done.run[origins], None, None]))
        return feed.framing(origins).to_outputs(np.stack(values, axis=2))

    def states_before(self, feed: Feed, rows: Array) -> dict[str, Array]:
        return {self.state_key: np.hstack([done.before(rows) for done in self.passes(feed)])}

    def passes(self, feed: Feed) -> list[Pass]:
        """One for each target, over all of a history."""
        if self.state_key not in feed.history.memo:
            feed.history.memo[self.state_key] = self._passes(feed)
        return list(feed.history.memo[self.state_key])

    def _passes(self, feed: Feed) -> list[Pass]:
        history, description, targets = feed.history, feed.description, feed.output_shape[1]
        nodes = [entry.node for entry in description.inputs.past]
        columns = row_values(history, description.layout.clock, description.graph, nodes)
        stored = history.states.get(self.state_key)
        resumed = history.state_rows[: 0 if stored is None else None]
        firsts = np.union1d(np.flatnonzero(history.position == 0), resumed)
        entry = np.zeros((len(firsts), targets * (SEASON + self.season)))
        if stored is not None:
            entry[np.searchsorted(firsts, resumed)] = stored
        settings = self.settings[history.by_name(self._numbers, -1, history.series[firsts])]
        lengths = np.diff(firsts, append=len(history.time))
        return [
            Pass(
                columns[target],
                columns[targets + target] > 0,
                lengths,
                Settings(*settings[:, target].T),
                states,
            )
            for target, states in enumerate(np.hsplit(entry, targets))
        ]

    @property
    def record(self) -> SmoothingRecord:
        return SmoothingRecord(season=self.season, series=self.series)

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        record = SmoothingRecord.model_validate(folder.record.model)
        return cls(record.season, record.series, **folder.arrays())

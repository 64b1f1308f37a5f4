"""A series as seen from an origin: its level, its usual errors, and a first forecast."""

import math
from functools import cached_property

from pastcast.trainer.features.expressions import Expression, apply, join, log, step
from pastcast.trainer.models.pretrained.inputs.recall import Reach, Recall, mean, median, power

SEASONS, LONG_SEASONS = 14, 6  # in a mean or a median


class View:
    """Step nodes that several inputs share."""

    def __init__(self, past: Recall) -> None:
        self.past, season = past, past.season
        self.steps, self.seasonal = past.target.change(1), past.target.change(season)
        self.level = past.recent(span=season).or_else(past.usual(past.target, 40)).or_else(0)
        self.last = past.recent().or_else(past.recent(span=3)).or_else(self.level)
        self.latest_span = 3 * past.stride
        self.latest = past.recent(span=self.latest_span)
        self.floor = 1e-7 * abs(self.level) + 1e-12

        # With too few rows for one kind of change, another stands in.
        self.step_size = self._size(self.steps).or_else(0.1 * abs(self.level)) + self.floor
        self.seasonal_size = self._size(self.seasonal).or_else(self.step_size * 2) + self.floor
        bend = self._size(self.seasonal.change(1)).or_else(self.step_size * 2)
        self.bend_size = bend + 0.05 * self.seasonal_size

        # Errors grow as a power of the distance: 0 for noise, 0.5 for a walk and 1 for a trend.
        growth = log(self._size(past.target.change(4 * season)) / self.seasonal_size) / math.log(4)
        self.growth = growth.or_else(0.3).clip(0.05, 0.8)
        self.seasonal_error = self.seasonal_size * power(past.seasons_ahead, self.growth)
        spread = power(step(), 0.6)
        self.errors = [
            self.step_size * spread,
            self.bend_size * spread * past.seasons_ahead,
            self.seasonal_error,
        ]
        self.scale = apply("minimum", apply("minimum", *self.errors[:2]), self.errors[2])

    def _size(self, changes: Reach) -> Expression:
        """The long mean keeps it from vanishing in a quiet spell."""
        lately, always = (self.past.usual(abs(changes), cycles) for cycles in (8, 48))
        return 0.8 * lately.or_else(always) + 0.2 * always

    @cached_property
    def anchor(self) -> Expression:
        """Three naive forecasts, weighed by their errors."""
        past = self.past
        # One wild value must not drag it out of reach of the other forecasts.
        before = past.recent([1]).or_else(self.last)
        last = self.last.clip(before - 5 * self.step_size, before + 5 * self.step_size)
        surprise = (last - past.at_origin([1])) * past.seasons_ahead
        naive = join([last, past.at_step([0]) + surprise, median(past.at_step(range(3)))])
        weights = power(self.scale / join(self.errors), 4) + 0 * naive
        return (mean(weights * naive) / mean(weights)).or_else(self.last)

    def levels_ago(self, seasons: range) -> Expression:
        return self.past.at_origin(seasons, span=self.past.season)

    @cached_property
    def typical(self) -> Expression:
        return self.level + median(self.past.at_step(range(7)) - self.levels_ago(range(7)))

    @cached_property
    def surprise(self) -> Expression:
        return self.last - mean(self.past.at_origin(range(1, SEASONS + 1)))

    @cached_property
    def persistence(self) -> Expression:
        """The share of a surprise at the origin's point of the season that lasts to the step's."""
        causes = self.past.at_origin(range(1, SEASONS + 1))
        effects = self.past.at_step(range(SEASONS))
        causes, effects = causes - mean(causes), effects - mean(effects)
        steadying = 0.05 * self.scale * self.scale
        return (mean(causes * effects) / (mean(causes * causes) + steadying)).clip(-2, 3)

    def relative(self, errors: list[Expression]) -> Expression:
        """Errors as context: on a log scale, and in no unit."""
        return log(join(errors) / self.seasonal_size + 0.01) / 1.5

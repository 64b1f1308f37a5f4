"""What the pretrained network reads. Any change here needs `make pretrain`.

The network weighs simple forecasts against each other, adds a share of some corrections, and
sets the bands. Its ports are:

    forecasts     simple forecasts of the step, as distances from the anchor; 0 if missing
    available     1 for each of those that is not missing
    corrections   recent surprises, trends, and what was special a long season ago
    context       how well each kind of forecast has done, and how far the step lies ahead
"""

import math
from dataclasses import dataclass
from functools import cached_property

from pastcast.trainer.features.expressions import Expression, apply, asinh, join, log, step
from pastcast.trainer.models.pretrained.recall import (
    MOST_ROWS,
    Reach,
    Recall,
    mean,
    median,
    power,
    ratio,
)

COVARIATES = "covariates"  # the port that fine-tuning adds
SEASONS = 14  # read one by one
LONG_SEASONS = 6
FARTHEST_FORECAST = 60.0  # from the anchor, in scales
LARGEST_CORRECTION = 15.0


@dataclass(frozen=True)
class SeasonalInputs:
    """Step nodes. The network's outputs are distances from the anchor, in scales."""

    ports: dict[str, Expression]
    anchor: Expression
    scale: Expression


def seasonal_inputs(
    target: Expression, *, season: int | None, long_season: int | None, within: int | None = None
) -> SeasonalInputs:
    """target: a row node, with NaN in filled rows. within: the most rows to read of it."""
    if (season or 1) == 1:
        season, long_season = long_season, None
    within = min(within or MOST_ROWS, MOST_ROWS)
    view = _View(Recall(Reach(target), season or 1, long_season, within))
    forecasts = (join(view.forecasts()) - view.anchor) / view.scale
    ports = {
        "forecasts": _bounded(forecasts, FARTHEST_FORECAST),
        "available": apply("finite", forecasts),
        "corrections": _bounded(join(view.corrections()), LARGEST_CORRECTION),
        "context": _bounded(join(view.context()), 4),
    }
    return SeasonalInputs(ports, view.anchor, view.scale)


def _bounded(values: Expression, limit: float) -> Expression:
    return values.or_else(0).clip(-limit, limit)


class _View:
    """A series as seen from an origin."""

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

    def forecasts(self) -> list[Expression]:
        past, stride = self.past, self.past.stride
        same_point = [past.at_step(range(SEASONS)), median(past.at_step(range(7)))]
        same_point += [mean(past.at_step(range(n))) for n in (4, SEASONS, 28)]
        same_point += [median(past.at_step(range(n))) for n in (3, SEASONS)]
        beside = [mean(past.at_step(range(4), shift=n * stride)) for n in (-3, -2, -1, 1, 2, 3)]
        beside += [past.at_step([0], shift=n * stride) for n in (-1, 1)]
        smoothed = [
            self.level + mean(past.at_step(range(n), span=span) - self._levels(range(n)))
            for n, span in ((2, 3 * stride), (7, 3 * stride), (3, 7 * stride), (SEASONS, stride))
        ]
        flat = [self.last, past.recent([1, 2, 3]), self.latest, self.level, 0 * self.level]
        flat += [median(past.recent(range(n))) for n in (3, 9)]
        flat += [past.usual(past.target, cycles) for cycles in (2, 4, 10, 48)]
        return [*same_point, *beside, *smoothed, *flat, *self._carried(), *self._carried_long()]

    def _levels(self, seasons: range) -> Expression:
        return self.past.at_origin(seasons, span=self.past.season)

    def _carried(self) -> list[Expression]:
        """Earlier seasons' shapes, added to or multiplied by where the series stands now."""
        past, forecasts = self.past, []
        for n in (1, 3, 7, SEASONS):
            values, levels = past.at_step(range(n)), self._levels(range(n))
            origins = past.at_origin(range(1, n + 1))
            forecasts += [
                self.last + mean(values - origins),
                self._scaled(self.last, values, origins),
            ]
            if n > 1:
                forecasts += [
                    self.level + mean(values - levels),
                    self._scaled(self.level, values, levels),
                ]
        values, origins = past.at_step(range(7)), past.at_origin(range(1, 8))
        spans = past.at_origin(range(1, 8), span=self.latest_span)
        forecasts += [self.last + median(values - origins), self.latest + median(values - spans)]
        forecasts += [self._scaled(self.latest, values, spans), self.typical]
        return forecasts

    @cached_property
    def typical(self) -> Expression:
        return self.level + median(self.past.at_step(range(7)) - self._levels(range(7)))

    @staticmethod
    def _scaled(now: Expression, values: Expression, then: Expression) -> Expression:
        return now * ratio(mean(values + 0 * then), mean(then + 0 * values))

    def _carried_long(self) -> list[Expression]:
        past, season = self.past, self.past.season
        values = past.long_at_step(range(LONG_SEASONS))
        forecasts = [values, mean(values), median(values), median(past.long_at_step(range(3)))]
        for n in (1, LONG_SEASONS):
            values = past.long_at_step(range(n))
            for span in (1, self.latest_span, season, 4 * season):
                now, then = past.recent(span=span), past.long_at_origin(range(1, n + 1), span=span)
                forecasts += [now + median(values - then), self._scaled(now, values, then)]
            around = past.long_at_step(range(n), span=season)
            then = past.long_at_origin(range(1, n + 1), span=season)
            forecasts += [self._scaled(self.typical, around, then)]
        # Medians leave out the holidays of either season.
        lags = range(0, 15 * past.stride, past.stride)
        now, value = past.recent(lags), past.long_at_step([0])
        then = past.recent([lag + (past.long_season or past.within) for lag in lags])
        return [*forecasts, value + median(now - then), value * median(ratio(now, then))]

    def corrections(self) -> list[Expression]:
        past, season, stride = self.past, self.past.season, self.past.stride
        surprises = [
            self.last - past.at_origin(range(1, 8)),
            self.latest - past.at_origin([1, 2, 7], span=self.latest_span),
            self.level - self._levels(range(1, 9)),
            past.recent([stride, 2 * stride, 4 * stride], of=self.seasonal),
            self.surprise * self.persistence,
            self.last - past.long_at_origin([1]),
            self.last - median(past.long_at_origin(range(1, LONG_SEASONS + 1))),
            self.level - past.long_at_origin([1, 2], span=season),
            self.level - median(past.long_at_origin(range(1, LONG_SEASONS + 1), span=season)),
        ]
        # Against the median, one odd row stands out from its neighbours.
        surprises += [
            past.recent([lag]) - median(past.recent([lag + n * season for n in range(1, 6)]))
            for lag in range(3)
        ]
        slopes = [(self.level - self._levels(range(n, n + 1))) / n for n in (1, 3, 6)]
        slopes += [past.usual(self.seasonal, cycles) for cycles in (3, 10, 48)]
        slopes += [median(past.at_step(range(7), of=self.seasonal))]
        slopes += [past.at_step(range(3), of=self.seasonal)]
        slopes += [
            self.typical * log(ratio(self.level, self._levels(range(n, n + 1)))) / n for n in (1, 4)
        ]
        return [
            join([*surprises, *self._long_ago()]) / self.seasonal_error,
            join(slopes) * (past.seasons_ahead / self.seasonal_error),
            past.recent(range(4), of=self.steps) / apply("maximum", self.step_size, self.scale),
            past.recent(range(3), of=self.seasonal.change(1)) / (self.bend_size + self.scale),
        ]

    def _long_ago(self) -> list[Expression]:
        """What set the rows around the step apart, a long season ago and more."""
        past, season = self.past, self.past.season

        def special(n: int, shift: int) -> Expression:
            others = [shift + season * apart for apart in (-2, -1, 0, 1, 2)]
            usual = median(past.long_at_step([n], shifts=others))
            return past.long_at_step([n], shifts=[shift]) - usual

        # A year is a day or two longer than 52 weeks, so a date's holiday lies that much earlier.
        places = [(0, 1), (0, 0), (0, -1), (0, -2), (1, 0), (1, -2), (1, -3), (2, -4)]
        moves = [
            past.long_at_step(range(n), span=span) - past.long_at_origin(range(1, n + 1), span=span)
            for n in (1, LONG_SEASONS)
            for span in (season, 3 * season)
        ]
        return [*(special(*place) for place in places), *map(mean, moves)]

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

    def context(self) -> list[Expression]:
        past, season, target = self.past, self.past.season, self.past.target
        errors = log(join(self._errors()) / self.scale + 0.03) / 1.5
        shares = [past.usual(target.is_zero(), cycles) for cycles in (1, 4, 48)]
        shares += [
            past.recent(of=target.is_zero()),
            mean(past.at_step(range(7), of=target.is_zero())),
        ]
        shares += [past.usual(self.steps.is_zero(), 8), past.usual(target.is_negative(), 48) > 0]
        shares += [past.usual(self.seasonal.is_negative(), cycles) - 0.5 for cycles in (2, 10)]
        shares += [apply("finite", past.recent([0, 20 * past.cycle, 40 * past.cycle]))]
        distance, angle = step(), step() * (2 * math.pi / season)
        place = [
            log(apply("minimum", distance, 1000)) / 2,
            log(apply("minimum", past.seasons_ahead, 200)) / 2,
            distance.equals(1),
            apply("sin", angle),
            apply("cos", angle),
        ]
        long_season = past.long_season or season
        calendar = [math.log(season) / 3, season == 1, math.log(long_season / season) / 2]
        return [
            errors,
            2 * join(shares),
            asinh(join([self.level, self.anchor]) / self.scale) / 3,
            join([self.persistence, self.growth * 2, *place]),
            *(0 * distance + float(value) for value in calendar),
        ]

    def _errors(self) -> list[Expression]:
        """Mean errors of simple forecasts, over several spans and at the step's own point."""
        past, season, target = self.past, self.past.season, self.past.target
        steps, seasonal, long = self.steps, self.seasonal, past.long_change(target)
        errors = [past.usual(abs(rows), n) for rows in (steps, seasonal) for n in (1, 3, 10, 48)]
        errors += [past.usual(abs(rows), n) for rows in (long, seasonal.change(1)) for n in (2, 10)]
        errors += [past.recent(span=4, of=abs(rows)) for rows in (steps, seasonal.change(1))]
        others = [target.change(n) for n in (2, 4 * past.stride, 2 * season, 4 * season)]
        others += [seasonal.change(season), seasonal.change(4 * past.stride)]
        others += [past.long_change(seasonal), past.long_change(steps)]
        errors += [past.usual(abs(rows), 16) for rows in others]
        # Beside the mean, these show whether errors are steady or come in bursts.
        errors += [power(past.usual(rows.root(), 10), 2) for rows in (steps, seasonal)]

        values, levels = past.at_step(range(SEASONS)), self._levels(range(SEASONS))
        shapes, moves = values - levels, values - past.at_origin(range(1, SEASONS + 1))
        at_step = [abs(x - mean(x)) for x in (values, shapes, moves)]
        at_step += [abs(moves), abs(past.at_step(range(SEASONS), of=seasonal))]
        errors += [*map(mean, at_step), median(at_step[-1]), mean(abs(levels - mean(levels)))]
        errors += [mean(past.at_step(range(4), span=3 * past.stride, of=abs(seasonal)))]
        errors += [mean(past.recent(range(season, 8 * season, season), of=abs(seasonal)))]
        long_values = past.long_at_step(range(LONG_SEASONS))
        long_moves = long_values - past.long_at_origin(range(1, LONG_SEASONS + 1), span=season)
        return errors + [mean(abs(x - mean(x))) for x in (long_values, long_moves)]

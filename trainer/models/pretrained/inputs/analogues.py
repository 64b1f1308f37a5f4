"""Forecasts from what followed the origin's point in earlier seasons."""

from dataclasses import dataclass, field
from itertools import pairwise

from pastcast.trainer.features.expressions import Expression, apply, constant, join
from pastcast.trainer.models.pretrained.inputs.recall import (
    LONG_SEASONS_IN_A_MEAN,
    Recall,
    mean,
    ratio,
    solved,
    weighted_sum,
)

SEASONS, SEASONS_WITH_NO_LONG_ONE = 28, 12
RIDGES = (1.02, 1.1, 1.2)  # a factor on each cause's variance


@dataclass(frozen=True)
class Advice:
    """Step nodes."""

    forecasts: list[Expression] = field(default_factory=list)
    errors: list[Expression] = field(default_factory=list)  # in the target's units
    context: list[Expression] = field(default_factory=list)


def similar_seasons(past: Recall) -> Advice:
    """Means of earlier seasons, weighed by how like the latest rows theirs were.

    So a day that starts like a holiday is forecast from earlier holidays.
    """
    (before, after), hour, advice = _pairs(past), past.stride, Advice()
    spans = [(0, 1), (1, 2 * hour), (3 * hour, 3 * hour), (6 * hour, 6 * hour), (0, past.season)]
    by_value = [
        past.at_origin(before, lag=lag, span=span) - past.recent([lag], span=span)
        for lag, span in spans
    ]
    by_shape = [later - earlier for later, earlier in pairwise(by_value)]
    # The latest count for more, and so do those on the same weekday.
    days, last = (past.long_season or past.season) // past.season, past.recent()
    newest, *older = (constant((0.4 if n % days else 1) / (1 + n / 14)) for n in before)
    priors = join([newest + 0 * apply("finite", last), *older])  # constants alone are no step node
    values, origins = past.at_step(after), past.at_origin(before)
    moves = values - origins
    for nearest, *others in (by_value, by_shape):
        distance = sum(map(abs, others), abs(nearest) * 2)
        near = 1 / (distance / mean(distance) + 0.1)
        weights = near * near * near * priors + 0 * moves
        weights = weights / mean(weights)
        value, origin = mean(weights * values), mean(weights * origins)
        advice.forecasts.extend([value, last + value - origin, last * ratio(value, origin)])
        advice.errors.append(mean(weights * abs(moves - (value - origin))))
        advice.errors.append(mean(weights * distance) / 4)
    return advice


def regressions(past: Recall, size: Expression) -> Advice:
    """Of the step's point on the origin's, on the rows before that, and on itself a season before.

    One is of the values, and one of how they differ from those of earlier long seasons.
    """
    (before, after), span, advice = _pairs(past), 3 * past.stride, Advice()
    usual = mean(past.long_at_step(range(LONG_SEASONS_IN_A_MEAN)))
    for rows, base in ((past.target, None), (past.long_anomaly, usual)):
        then_and_now = [
            (past.at_origin(before, of=rows), past.recent(of=rows)),
            (
                past.at_origin(before, lag=1, span=span, of=rows),
                past.recent([1], span=span, of=rows),
            ),
            (past.at_step(before, of=rows), past.at_step([0], of=rows)),
        ]
        causes, outcomes = [x - mean(x) for x, _ in then_and_now], past.at_step(after, of=rows)
        surprises = outcomes - mean(outcomes)
        squares = [[mean(x * y) for y in causes[: n + 1]] for n, x in enumerate(causes)]
        for row, ridge in zip(squares, RIDGES, strict=True):
            row[-1] = row[-1] * ridge + 0.01 * size * size
        weights = [x.clip(-3, 3) for x in solved(squares, [mean(x * surprises) for x in causes])]
        forecast = mean(outcomes) + weighted_sum(weights, [x - mean(y) for y, x in then_and_now])
        advice.forecasts.append(forecast + base if base else forecast)
        advice.errors.append(mean(abs(surprises - weighted_sum(weights, causes))))
        advice.context.extend(weights)
    return advice


def _pairs(past: Recall) -> tuple[range, range]:
    """The seasons ago of each earlier origin, and of the step that followed it."""
    seasons = SEASONS if past.long_season else SEASONS_WITH_NO_LONG_ONE
    return range(1, seasons + 1), range(seasons)

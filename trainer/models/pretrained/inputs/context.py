"""How well each kind of forecast has done, what sort of series it is, and where the step lies."""

import math

from pastcast.trainer.features.expressions import Expression, apply, asinh, join, log, step
from pastcast.trainer.models.pretrained.inputs.recall import mean, median, power
from pastcast.trainer.models.pretrained.inputs.view import LONG_SEASONS, SEASONS, View

FARTHEST_STRAY = 1280  # rows


def context_of(view: View) -> list[Expression]:
    past, season, target = view.past, view.past.season, view.past.target
    errors = [view.relative(_errors(view)), view.relative(_errors_at_step(view))]
    shares = [past.usual(target.is_zero(), cycles) for cycles in (1, 4, 48)]
    shares += [past.recent(of=target.is_zero())]
    shares += [past.usual(view.steps.is_zero(), 8), past.usual(target.is_negative(), 48) > 0]
    shares += [past.usual(view.seasonal.is_negative(), cycles) - 0.5 for cycles in (2, 10)]
    shares += [abs(past.recent(of=past.recorded) - past.recent()) > 0]
    known = [past.recent([0, 1, *(n * past.cycle for n in (1, 2, 4, 8, 20, 40))])]
    known_at_step = [past.at_step(range(2)), past.long_at_step([0, 1, 2, 5])]
    zeros = mean(past.at_step(range(7), of=target.is_zero()))
    distance, angle = step(), step() * (2 * math.pi / season)
    place = [
        log(distance) / 2,
        log(past.seasons_ahead) / 2,
        distance.equals(1),
        apply("sin", angle),
        apply("cos", angle),
    ]
    long_season = past.long_season or season
    calendar = [math.log(season) / 3, season == 1, math.log(long_season / season) / 2]
    return [
        *errors,
        2 * join(shares),
        *(apply("finite", join(x)) - 1 for x in (known, known_at_step)),
        _places(view),
        asinh(join([view.level, view.anchor]) / view.scale) / 3,
        join([view.persistence, view.growth * 2, *place, 2 * zeros]),
        join([0 * distance + float(value) for value in calendar]),
    ]


def _places(view: View) -> Expression:
    """Where in the season's swing the origin and the step lie, and which way it goes there."""
    past, seasons, apart = view.past, range(1, 8), 3 * view.past.stride
    middle, half = past.usual(past.target, 8), max(past.season // 2, 1)
    origin, point = mean(past.at_origin(seasons)), mean(past.at_step(range(7)))
    places = [origin - middle, point - middle, view.last - middle]
    places += [origin - mean(past.at_origin(seasons, lag=n)) for n in (-apart, apart, -2 * apart)]
    places += [point - mean(past.at_step(range(7), shift=-apart, span=apart))]
    return 2 * join(places) / (past.usual(abs(past.target.change(half)), 8) + view.seasonal_size)


def _errors(view: View) -> list[Expression]:
    """Mean errors of simple forecasts, over several spans."""
    past, season, target = view.past, view.past.season, view.past.target
    steps, seasonal, odd, long = view.steps, view.seasonal, past.anomaly, past.long_anomaly
    errors = [past.usual(abs(rows), n) for rows in (steps, seasonal) for n in (1, 3, 10, 48)]
    errors += [past.usual(abs(rows), n) for rows in (long, seasonal.change(1)) for n in (2, 10)]
    errors += [past.recent(span=4, of=abs(rows)) for rows in (steps, seasonal.change(1))]
    others = [target.change(n) for n in (2, 4 * past.stride, 2 * season, 4 * season)]
    others += [seasonal.change(season), odd, *(odd.change(n) for n in (1, 4 * past.stride))]
    others += [long.change(n) for n in (1, 4 * past.stride, season)]
    errors += [past.usual(abs(rows), 16) for rows in others]
    # How far it has strayed over long spans tells a walk from a trend.
    for n in (16, 64, 256):
        lag = n * season
        lags = range(0, min(FARTHEST_STRAY - lag, 8 * lag), lag // 2) or [past.within]
        strayed = past.recent(lags) - past.recent([x + lag for x in lags])
        errors += [mean(abs(strayed)) / n**0.5]
    # Beside the mean, these show whether errors are steady or come in bursts.
    errors += [power(past.usual(rows.root(), 10), 2) for rows in (steps, seasonal)]
    errors += [mean(past.recent(range(season, 8 * season, season), of=abs(seasonal)))]
    levels = view.levels_ago(range(SEASONS))
    return [*errors, mean(abs(levels - mean(levels)))]


def _errors_at_step(view: View) -> list[Expression]:
    """Those at the step's own point of the season."""
    past, season, seasonal = view.past, view.past.season, view.seasonal
    values, levels = past.at_step(range(SEASONS)), view.levels_ago(range(SEASONS))
    shapes, moves = values - levels, values - past.at_origin(range(1, SEASONS + 1))
    at_step = [abs(x - mean(x)) for x in (values, shapes, moves)]
    at_step += [abs(moves), abs(past.at_step(range(SEASONS), of=seasonal))]
    errors = [view.scale, *map(mean, at_step), median(at_step[-1])]
    errors += [mean(past.at_step(range(4), span=3 * past.stride, of=abs(seasonal)))]
    long_values = past.long_at_step(range(LONG_SEASONS))
    long_moves = long_values - past.long_at_origin(range(1, LONG_SEASONS + 1), span=season)
    errors += [mean(abs(x - mean(x))) for x in (long_values, long_moves)]
    # Where the latest long season stands apart from others that agree, it was a freak.
    latest = past.long_at_step([0]) - past.long_at_origin([1], span=season)
    usual = median(long_moves)
    return [*errors, median(abs(long_moves - usual)), abs(latest - usual)]

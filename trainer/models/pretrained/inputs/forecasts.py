"""Simple forecasts of the step, which the network weighs against each other."""

from pastcast.trainer.features.expressions import Expression, join
from pastcast.trainer.models.pretrained.inputs.recall import (
    LONG_SEASONS_IN_A_MEAN,
    mean,
    median,
    ratio,
)
from pastcast.trainer.models.pretrained.inputs.view import LONG_SEASONS, SEASONS, View


def simple_forecasts(view: View) -> list[Expression]:
    past, stride = view.past, view.past.stride
    same_point = [past.at_step(range(7)), median(past.at_step(range(7)))]
    same_point += [mean(past.at_step(range(n))) for n in (4, SEASONS, 28)]
    same_point += [median(past.at_step(range(n))) for n in (3, SEASONS)]
    beside = [mean(past.at_step(range(4), shift=n * stride)) for n in (-3, -2, -1, 1, 2, 3)]
    beside += [past.at_step([0], shift=n * stride) for n in (-1, 1)]
    smoothed = [
        view.level + mean(past.at_step(range(n), span=span) - view.levels_ago(range(n)))
        for n, span in ((2, 3 * stride), (7, 3 * stride), (3, 7 * stride), (SEASONS, stride))
    ]
    flat = [
        past.recent(of=past.recorded),
        past.recent([1, 2, 3]),
        view.latest,
        view.level,
        0 * view.level,
    ]
    flat += [median(past.recent(range(n))) for n in (3, 9)]
    flat += [past.usual(past.target, cycles) for cycles in (2, 4, 10, 48)]
    growths = [past.usual(view.seasonal, n) for n in (1, 8)]
    growths += [past.recent(span=max(past.season // 2, 2), of=view.seasonal)]
    grown = [past.at_step([0]) + join(growths) * past.seasons_ahead]
    simple = [*same_point, *beside, *smoothed, *flat, *grown]
    return [*simple, *_carried(view), *_carried_long(view)]


def _carried(view: View) -> list[Expression]:
    """Earlier seasons' shapes, added to or multiplied by where the series stands now."""
    past, forecasts = view.past, []
    for n in (1, 3, 7, SEASONS):
        values, levels = past.at_step(range(n)), view.levels_ago(range(n))
        origins = past.at_origin(range(1, n + 1))
        forecasts += [
            view.last + mean(values - origins),
            _scaled(view.last, values, origins),
        ]
        if n > 1:
            forecasts += [
                view.level + mean(values - levels),
                _scaled(view.level, values, levels),
            ]
    values, origins = past.at_step(range(7)), past.at_origin(range(1, 8))
    spans = past.at_origin(range(1, 8), span=view.latest_span)
    forecasts += [view.last + median(values - origins), view.latest + median(values - spans)]
    forecasts += [_scaled(view.latest, values, spans), view.typical]
    # Medians of ratios hold across a recent change of level.
    ends = [(view.last, origins), (view.latest, spans), (view.level, view.levels_ago(range(7)))]
    forecasts += [now * median(ratio(values, then)) for now, then in ends]
    return forecasts


def _scaled(now: Expression, values: Expression, then: Expression) -> Expression:
    return now * ratio(mean(values + 0 * then), mean(then + 0 * values))


def _carried_long(view: View) -> list[Expression]:
    past, season = view.past, view.past.season
    values = past.long_at_step(range(LONG_SEASONS))
    forecasts = [values, mean(values), median(values), median(past.long_at_step(range(3)))]
    for n in (1, LONG_SEASONS):
        values = past.long_at_step(range(n))
        for span in (1, view.latest_span, season, 4 * season):
            now, then = past.recent(span=span), past.long_at_origin(range(1, n + 1), span=span)
            forecasts += [now + median(values - then), _scaled(now, values, then)]
        around = past.long_at_step(range(n), span=season)
        then = past.long_at_origin(range(1, n + 1), span=season)
        forecasts += [_scaled(view.typical, around, then)]
    # The step's usual value, and what has been unusual at its point of the latest seasons.
    usual = mean(past.long_at_step(range(LONG_SEASONS_IN_A_MEAN)))
    for n in (1, 3, 7):
        values, odd = past.at_step(range(n)), past.at_step(range(n), of=past.long_anomaly)
        forecasts += [usual + mean(odd), _scaled(usual, values, values - odd)]
    # Medians leave out the holidays of either season.
    lags = range(0, 15 * past.stride, past.stride)
    now, value = past.recent(lags), past.long_at_step([0])
    then = past.recent([lag + (past.long_season or past.within) for lag in lags])
    return [*forecasts, value + median(now - then), value * median(ratio(now, then))]

"""Recent surprises, trends, and what was special a long season ago. The network adds a share."""

from pastcast.trainer.features.expressions import Expression, apply, join, log
from pastcast.trainer.models.pretrained.inputs.recall import median, ratio
from pastcast.trainer.models.pretrained.inputs.view import LONG_SEASONS, View


def corrections_of(view: View) -> list[Expression]:
    past, season, stride = view.past, view.past.season, view.past.stride
    surprises = [
        view.last - past.at_origin([1, 2, 3, 7]),
        view.latest - past.at_origin([1, 2, 7], span=view.latest_span),
        view.level - view.levels_ago(range(1, 9)),
        past.recent([stride, 2 * stride, 4 * stride], of=view.seasonal),
        view.surprise * view.persistence,
        view.last - past.long_at_origin([1]),
        view.last - median(past.long_at_origin(range(1, LONG_SEASONS + 1))),
        view.level - past.long_at_origin([1, 2], span=season),
        view.level - median(past.long_at_origin(range(1, LONG_SEASONS + 1), span=season)),
    ]
    # Against the median, one odd row stands out from its neighbours.
    surprises += [
        past.recent([lag]) - median(past.recent([lag + n * season for n in range(1, 6)]))
        for lag in range(3)
    ]
    turns = []
    for odd in (past.anomaly, past.long_anomaly):
        surprises += [past.recent(of=odd), past.recent(span=season, of=odd)]
        surprises += [past.recent([n * stride for n in (1, 4, 7, 12)], span=3 * stride, of=odd)]
        turns += [past.recent(of=odd) - past.recent([1, 2 * stride, 4 * stride], of=odd)]
    slopes = [(view.level - view.levels_ago(range(n, n + 1))) / n for n in (1, 3, 6)]
    slopes += [past.usual(view.seasonal, cycles) for cycles in (3, 10, 48)]
    slopes += [median(past.at_step(range(7), of=view.seasonal))]
    slopes += [past.at_step(range(3), of=view.seasonal)]
    slopes += [
        view.typical * log(ratio(view.level, view.levels_ago(range(n, n + 1)))) / n for n in (1, 4)
    ]
    return [
        join([*surprises, *_long_ago(view)]) / view.seasonal_error,
        join(slopes) * (past.seasons_ahead / view.seasonal_error),
        join(turns) / (view.bend_size + view.scale),
        past.recent(range(4), of=view.steps) / apply("maximum", view.step_size, view.scale),
        past.recent(range(3), of=view.seasonal.change(1)) / (view.bend_size + view.scale),
    ]


def _long_ago(view: View) -> list[Expression]:
    """What set the rows around the step apart, a long season ago and more."""
    past, season = view.past, view.past.season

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
    return [*(special(*place) for place in places), *map(median, moves)]

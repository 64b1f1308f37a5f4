"""What known columns have done to the target of late, by a regression at each origin.

The regression in `features/effects.py` is fitted once. This one finds what that leaves over in
one series and in the latest weeks, and the network has learnt how far to trust it.
"""

from collections.abc import Callable, Sequence

from pastcast.trainer.features.expressions import Expression, join, log
from pastcast.trainer.models.pretrained.inputs.recall import (
    Reach,
    Recall,
    mean,
    solved,
    weighted_sum,
)

MOST_GUIDES = 4  # the work grows with their square
CORRECTIONS, CONTEXT = 13, 8  # widths


def guidance(
    past: Recall, guides: Sequence[Expression], *, size: Expression
) -> tuple[Expression, Expression]:
    """Corrections in the target's units, and context that says how far to trust them.

    guides: row nodes that are known ahead. size: that of a usual change over a season.
    """
    if not guides or past.within <= 4 * past.cycle:
        return past.nothing(CORRECTIONS), past.nothing(CONTEXT)
    season, hour, long = past.season, past.stride, past.long_season or past.season
    weights, shares = _regression(past, guides)

    def effect(read: Callable[[Reach], Expression]) -> Expression:
        return weighted_sum(weights, [read(Reach(x)) for x in guides])

    ahead, last = effect(lambda x: x.values.ahead()), effect(lambda x: past.recent(of=x))
    points = effect(lambda x: past.at_step(range(14), of=x))
    latest = effect(lambda x: past.at_step([0], of=x))
    usual = mean(effect(lambda x: past.at_step(range(7), of=x)))
    long_ago = effect(lambda x: past.read(x, range(0, 4 * long, long), season=long, span=1))
    # At the step's own point of the season, the effect may be stronger or weaker.
    values, spread = past.at_step(range(14)), points - mean(points)
    slope = mean((values - mean(values)) * spread) / (mean(spread * spread) + 0.02 * size * size)
    slope = slope.clip(-2, 4)
    # Each is what one kind of simple forecast leaves out.
    corrections = [
        *(ahead - x for x in (latest, usual, last, mean(long_ago))),
        (ahead - mean(points)) * slope,
        ahead - effect(lambda x: x.values.ahead([1, 3 * hour])),
        latest - effect(lambda x: past.at_step([0], shift=-2 * hour, of=x)),
        last - effect(lambda x: past.at_origin([1], of=x)),
        last - mean(effect(lambda x: past.at_origin(range(1, 8), of=x))),
        last - mean(effect(lambda x: past.recent(range(long, 5 * long, long), of=x))),
        effect(lambda x: past.recent(span=season, of=x) - past.usual(x, 8)),
        last - effect(lambda x: past.recent([2 * hour], of=x)),
    ]
    context = [
        4 * join(shares),
        slope,
        log(join([mean(abs(spread)), abs(ahead - usual)]) / size + 0.03) / 1.5 + 2,
        (ahead - usual) / (mean(abs(spread)) + 0.01 * size) / 2,
        0 * ahead + len(guides) / 2,
    ]
    return join(corrections), join(context)


def _regression(
    past: Recall, guides: Sequence[Expression]
) -> tuple[list[Expression], list[Expression]]:
    """On changes over a season: each guide's weight, and the share explained over three spans."""
    change, span = past.target.change(past.season), min(14 * past.cycle, past.within // 4)
    limit = 3 * abs(change).values.rolling(span, "mean")  # so that no spike rules it
    change = Reach(change.values.clip(0 - limit, limit), change.back + span)
    causes = [Reach(x + 0 * past.recorded.values).change(past.season) for x in guides]

    def moment(rows: Reach) -> Expression:
        return 0.3 * past.usual(rows, 12) + 0.7 * past.usual(rows, 48)

    squares = [[moment(x * y).or_else(0) for y in causes[: n + 1]] for n, x in enumerate(causes)]
    for row, cause in zip(squares, causes, strict=True):
        # One that seldom changes, such as a holiday, has given little evidence.
        usual = moment(abs(cause))
        row[-1] = (row[-1] * (1.02 + 0.02 * row[-1] / (usual * usual))).or_else(1)
    weights = solved(squares, [moment(x * change).or_else(0) for x in causes])

    def share(cycles: int) -> Expression:
        explained = weighted_sum(weights, [past.usual(x * change, cycles) for x in causes])
        return explained / past.usual(change * change, cycles)

    return weights, [share(cycles) for cycles in (3, 12, 48)]

"""What the pretrained network reads. Any change here needs `make pretrain`.

The network weighs simple forecasts against each other, adds a share of some corrections, and
sets the bands. Its ports are:

    forecasts     simple forecasts of the step, as distances from the anchor; 0 if missing
    available     1 for each of those that is not missing
    corrections   recent surprises, trends, last year's special rows, and known columns' effects
    context       how well each kind of forecast has done, and how far the step lies ahead
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pastcast.trainer.features.expressions import Expression, apply, join
from pastcast.trainer.models.pretrained.inputs.analogues import regressions, similar_seasons
from pastcast.trainer.models.pretrained.inputs.context import context_of
from pastcast.trainer.models.pretrained.inputs.corrections import corrections_of
from pastcast.trainer.models.pretrained.inputs.forecasts import simple_forecasts
from pastcast.trainer.models.pretrained.inputs.guides import guidance
from pastcast.trainer.models.pretrained.inputs.recall import MOST_ROWS, Reach, Recall
from pastcast.trainer.models.pretrained.inputs.view import View

COVARIATES = "covariates"  # the port that fine-tuning adds
FARTHEST_FORECAST = 60.0  # from the anchor, in scales
LARGEST_CORRECTION, LARGEST_CONTEXT = 15.0, 4.0


@dataclass(frozen=True)
class SeasonalInputs:
    """Step nodes. The network's outputs are distances from the anchor, in scales."""

    ports: dict[str, Expression]
    guided: dict[str, Expression]  # from known columns: the last values of some ports
    anchor: Expression
    scale: Expression


def seasonal_inputs(
    target: Expression,
    *,
    season: int | None,
    long_season: int | None,
    within: int | None = None,
    guides: Sequence[Expression] = (),
) -> SeasonalInputs:
    """target: a row node, with NaN in filled rows. within: the most rows to read of it.

    guides: row nodes of a few numeric columns that are known ahead.
    """
    if (season or 1) == 1:
        season, long_season = long_season, None
    within = min(within or MOST_ROWS, MOST_ROWS)
    view = View(Recall(Reach(target), season or 1, long_season, within))
    parts = [similar_seasons(view.past), regressions(view.past, view.seasonal_size)]
    effects, trust = guidance(view.past, guides, size=view.seasonal_size)
    forecasts = join([*simple_forecasts(view), *(x for part in parts for x in part.forecasts)])
    forecasts = (forecasts - view.anchor) / view.scale
    errors = view.relative([x for part in parts for x in part.errors])
    context = [*context_of(view), errors, *(x for part in parts for x in part.context)]
    ports = {
        "forecasts": _bounded(forecasts, FARTHEST_FORECAST),
        "available": apply("finite", forecasts),
        "corrections": join([_bounded(x, LARGEST_CORRECTION) for x in corrections_of(view)]),
        "context": join([_bounded(x, LARGEST_CONTEXT) for x in context]),
    }
    guided = {
        "corrections": _bounded(effects / view.scale, LARGEST_CORRECTION),
        "context": _bounded(trust, LARGEST_CONTEXT),
    }
    return SeasonalInputs(ports, guided, view.anchor, view.scale)


def _bounded(values: Expression, limit: float) -> Expression:
    return values.or_else(0).clip(-limit, limit)

"""Simple forecasts for a network to beat. A baseline is one function and one entry here."""

from collections.abc import Callable

from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import NO_CHANGE
from pastcast.trainer.baselines.intervals import ewma, garch
from pastcast.trainer.baselines.learnt import boosted_trees, ridge
from pastcast.trainer.baselines.naive import drift, no_change, seasonal_naive
from pastcast.trainer.forecast import Forecaster
from pastcast.trainer.problem import Problem

# Each gives None where it does not apply. Of baselines that tie, the first is the one to beat.
BASELINES: dict[str, Callable[[Problem], Forecaster | None]] = {
    NO_CHANGE: no_change,
    "seasonal-naive": seasonal_naive,
    "drift": drift,
    "ridge": ridge,
    "boosted-trees": boosted_trees,
    "ewma": ewma,
    "garch": garch,
}


def fit_baselines(problem: Problem, names: list[str] | None) -> dict[str, Forecaster]:
    """All of them, or those named. No-change is always there."""
    for name in names or []:
        if name not in BASELINES:
            hint = did_you_mean(name, BASELINES)
            raise UserError(f"forecast.baselines: {name!r} is not a baseline. {hint}")
    wanted = [name for name in BASELINES if names is None or name in (NO_CHANGE, *names)]
    fitted = {name: BASELINES[name](problem) for name in wanted}
    return {name: forecaster for name, forecaster in fitted.items() if forecaster}

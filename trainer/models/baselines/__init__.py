"""Simple forecasts for a network to beat. A baseline is one class and one entry here."""

from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import NO_CHANGE
from pastcast.trainer.models.baselines.intervals import Ewma, Garch
from pastcast.trainer.models.baselines.learnt import BoostedTrees, RidgeRegression
from pastcast.trainer.models.baselines.naive import Drift, NoChange, SeasonalNaive
from pastcast.trainer.models.method import Method

# Of baselines that tie, the first is the one to beat.
BASELINES: dict[str, Method] = {
    NO_CHANGE: NoChange(),
    "seasonal-naive": SeasonalNaive(),
    "drift": Drift(),
    "ridge": RidgeRegression(),
    "boosted-trees": BoostedTrees(),
    "ewma": Ewma(),
    "garch": Garch(),
}


def chosen_baselines(names: list[str] | None) -> dict[str, Method]:
    """All of them, or those named. No-change is always there."""
    for name in names or []:
        if name not in BASELINES:
            hint = did_you_mean(name, BASELINES)
            raise UserError(f"forecast.baselines: {name!r} is not a baseline. {hint}")
    wanted = BASELINES if names is None else (NO_CHANGE, *names)
    return {name: baseline for name, baseline in BASELINES.items() if name in wanted}

"""Simple forecasts for a network to beat. A baseline is one class and one entry here."""

from pastcast.errors import UserError, did_you_mean
from pastcast.formats.manifest import NO_CHANGE
from pastcast.trainer.models.baselines.intervals import Ewma, Garch
from pastcast.trainer.models.baselines.learnt import BoostedTrees, RidgeRegression
from pastcast.trainer.models.baselines.naive import Drift, NoChange, RecentMedian, SeasonalNaive
from pastcast.trainer.models.baselines.statistical import Ets, Theta
from pastcast.trainer.models.method import Method
from pastcast.trainer.task.task import Task

LONGEST_SMOOTHED, LONGEST_SMOOTHED_SEASON = 100_000, 400  # in rows
MOST_GARCH_SERIES = 200

# Of baselines that tie, the first is the one to beat.
BASELINES: dict[str, Method] = {
    NO_CHANGE: NoChange(),
    "seasonal-naive": SeasonalNaive(),
    "drift": Drift(),
    "recent-median": RecentMedian(),
    "ets": Ets(),
    "theta": Theta(),
    "ridge": RidgeRegression(),
    "boosted-trees": BoostedTrees(),
    "ewma": Ewma(),
    "garch": Garch(),
}


def chosen_baselines(names: list[str] | None, task: Task | None = None) -> dict[str, Method]:
    """Those named, or else those that suit the task. No-change is always there."""
    for name in names or []:
        if name not in BASELINES:
            hint = did_you_mean(name, BASELINES)
            raise UserError(f"forecast.baselines: {name!r} is not a baseline. {hint}")
    if names is None:
        names = [name for name in BASELINES if task is None or name not in _unsuited(task)]
    return {name: baseline for name, baseline in BASELINES.items() if name in (NO_CHANGE, *names)}


def _unsuited(task: Task) -> set[str]:
    plan, unsuited = task.plan, set()
    if plan.prices and plan.transform != "seasonal":  # no season, and no level to return to
        unsuited |= {"seasonal-naive", "recent-median", "ets", "theta"}
    # They go a row at a time.
    season = min(plan.seasons, default=1)
    if task.history.position.max() > LONGEST_SMOOTHED or season > LONGEST_SMOOTHED_SEASON:
        unsuited |= {"ets", "theta"}
    if plan.transform == "seasonal":  # their bands lie about the last value
        unsuited |= {"ewma", "garch"}
    wanders = plan.transform in ("log-return", "difference")
    if not plan.prices and (
        not wanders or len(task.everyone.history.last_rows) > MOST_GARCH_SERIES
    ):
        unsuited.add("garch")
    return unsuited

"""Signs that the outcome has reached the inputs."""

import numpy as np
from scipy.stats import rankdata

from pastcast.arrays import Array
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import at_random, evenly

ORIGINS, STEPS, LAGS = 2000, 8, 30
SAME_ORDER = 0.98  # a rank correlation
FEWEST_ORIGINS = 30


def column_with_the_label(problem: Problem) -> tuple[str, str, float] | None:
    """A column that feeds the inputs and already holds an outcome, or its change.

    Gives the column, the target and their rank correlation. Built-in features are causal, so
    only the file's own columns can hold the future.
    """
    series, plan = problem.inputs.series, problem.plan
    used = {*plan.columns, *plan.column_changes, *series.grid.roles.values()} - set(plan.targets)
    names = [name for name in series.grid.columns if name in used]
    origins = at_random(problem.origins["train"], ORIGINS)
    if not names or len(origins) < FEWEST_ORIGINS:
        return None
    columns = np.nan_to_num(series.grid.columns[names].iloc[origins].to_numpy())
    actual, scored = problem.actual(origins), problem.weights(origins) > 0
    last, last_change = series.known[origins], np.nan_to_num(series.changes[origins])
    change = series.change(actual, since=last[:, None])
    for step in evenly(np.arange(plan.horizon), STEPS):
        for k, target in enumerate(plan.targets):
            rows = scored[:, step, k]
            if rows.sum() < FEWEST_ORIGINS:
                continue
            for outcome, own_past in ((actual, last), (change, last_change)):
                candidates = np.column_stack([own_past[:, k], columns])[rows]
                usual, *found = _rank_correlations(candidates, outcome[rows, step, k])
                # Any price of today is in step with tomorrow's. A leak is far closer still.
                if max(found) > max(SAME_ORDER, 1 - (1 - usual) / 5):
                    return names[int(np.argmax(found))], target, float(max(found))
    return None


def memory_of_changes(problem: Problem) -> float:
    """The strongest correlation of a target's change with one of its earlier changes."""
    changes = np.nan_to_num(problem.inputs.series.changes)
    origins = at_random(problem.origins["train"], ORIGINS)
    lags = [*range(1, LAGS + 1), *problem.plan.seasons]
    earlier = changes[np.maximum(origins[:, None] - lags, 0)]
    return max(
        float(_rank_correlations(earlier[..., k], own).max())
        for k, own in enumerate(changes[origins].T)
    )


def _rank_correlations(columns: Array, outcome: Array) -> Array:
    """From [row, column] and [row] to sizes [column]; 0 where either is constant."""
    ranks = rankdata(np.column_stack([columns, outcome]), axis=0)
    ranks -= ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-30)
    return np.asarray(np.abs(ranks[:, -1] @ ranks[:, :-1]))

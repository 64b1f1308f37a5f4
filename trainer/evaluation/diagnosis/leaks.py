"""Signs that the outcome has reached the inputs."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.task.origins import at_random, evenly

ORIGINS, STEPS, LAGS = 2000, 8, 30
SAME_ORDER = 0.98  # a rank correlation
FEWEST_ORIGINS = 30


def column_with_the_label(dataset: Dataset) -> tuple[str, str, float] | None:
    """A column that feeds the inputs and already holds an outcome, or its change.

    Gives the column, the target and their rank correlation. Built-in features are causal, so
    only the file's own columns can hold the future.
    """
    task, plan, history = dataset.task, dataset.task.plan, dataset.task.history
    used = {*plan.columns, *plan.column_changes, *plan.known, *task.layout.roles.values()}
    names = [name for name in history.columns if name in used - set(plan.targets)]
    origins = at_random(task.origins["train"], ORIGINS)
    if not names or len(origins) < FEWEST_ORIGINS:
        return None
    outcomes = task.actuals.after(origins)
    actual, scored, change = outcomes.actual, outcomes.weights > 0, outcomes.change(outcomes.actual)
    last, last_change = outcomes.last[:, 0], _changes(dataset)[origins]
    for step in evenly(np.arange(plan.horizon), STEPS):
        ahead = origins + plan.timing.leads[step]
        read = [history.columns[name][ahead if name in plan.known else origins] for name in names]
        columns = np.nan_to_num(np.column_stack(read))
        for k, target in enumerate(plan.targets):
            rows = scored[:, step, k]
            if rows.sum() < FEWEST_ORIGINS:
                continue
            for outcome, its_past in ((actual, last), (change, last_change)):
                candidates = np.column_stack([its_past[:, k], columns])[rows]
                usual, *found = _rank_correlations(candidates, outcome[rows, step, k])
                # Any price of today is in step with tomorrow's. A leak is far closer still.
                if max(found) > max(SAME_ORDER, 1 - (1 - usual) / 5):
                    return names[int(np.argmax(found))], target, float(max(found))
    return None


def memory_of_changes(dataset: Dataset) -> float:
    """The strongest correlation of a target's change with one of its earlier changes."""
    changes, origins = _changes(dataset), at_random(dataset.task.origins["train"], ORIGINS)
    lags = [*range(1, LAGS + 1), *dataset.task.plan.seasons]
    earlier = changes[np.maximum(origins[:, None] - lags, 0)]
    return max(
        float(_rank_correlations(earlier[..., k], latest).max())
        for k, latest in enumerate(changes[origins].T)
    )


def _changes(dataset: Dataset) -> Array:
    """[row, target]"""
    each = [values_of(dataset.task, target.changes) for target in dataset.signals.targets]
    return np.asarray(np.nan_to_num(np.column_stack(each)))


def _rank_correlations(columns: Array, outcome: Array) -> Array:
    """From [row, column] and [row] to sizes [column]; 0 where either is constant."""
    ranks = pd.DataFrame(np.column_stack([columns, outcome])).rank().to_numpy(copy=True)
    ranks -= ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-30)
    return np.asarray(np.abs(ranks[:, -1] @ ranks[:, :-1]))

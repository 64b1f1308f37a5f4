"""What a target cannot do: pass a limit, fall if it is a running total, or sell while closed.

The rows before the test period show which of these apply. Later rows can overturn each.
"""

import math

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import WEEK
from pastcast.trainer.data.closures import closed_times
from pastcast.trainer.data.table import series_slices
from pastcast.trainer.features.expressions import (
    Expression,
    apply,
    by_series,
    column,
    constant,
    join,
    observed,
    where,
)
from pastcast.trainer.task.task import Task

FEWEST_VISITS, MANY_VISITS = 8, 50  # separate ones, to a limit
RUNNING_ROWS, RUNNING_RISES = 200, 20  # that a running total has at least
CLOSED_WEEKS, CLOSED_SHARE = 8, 0.2  # of so many latest weeks, a closed time has a row in fewer


def limits_of(task: Task) -> list[Expression]:
    """For each target, as `Frame.limits`. Empty where none has any."""
    if task.plan.prices or task.plan.lookahead:
        return []
    found = [_limits(task, number) for number in range(len(task.plan.targets))]
    none = join([constant(math.nan), constant(math.nan), constant(0)])
    return [limits or none for limits in found] if any(found) else []


def _limits(task: Task, number: int) -> Expression | None:
    history, clock, name = task.everyone.history, task.layout.clock, task.plan.targets[number]
    floors, ceilings, closed, may_run = {}, {}, {}, False
    for rows in series_slices(history.series):
        series, seen = history.names[history.series[rows.start]], history.observed[rows, number]
        if len(values := history.columns[name][rows][seen]) < 2 * FEWEST_VISITS:
            continue
        low, high = float(values.min()), float(values.max())
        if low != 0 and _is_limit(values, low):
            floors[series] = low
        if _is_limit(values, high):
            ceilings[series] = high
        may_run |= (
            high > low and len(values) > RUNNING_ROWS / 2 and bool(np.diff(values).min() >= 0)
        )
        if low >= 0 and closed_times(clock, history.time[rows][seen]):
            closed[series] = 1.0
    if not (floors or ceilings or closed or may_run):
        return None
    target = column(name)
    floor, ceiling = _until_passed(target, floors, side=-1), _until_passed(target, ceilings, side=1)
    runs = _is_running_total(target).past() if may_run else constant(0)
    if closed:
        week = WEEK // clock.step
        weeks = observed(number).past(range(0, CLOSED_WEEKS * week, week), season=week)
        is_closed = by_series(closed, 0).past() * (weeks.summary("mean") < CLOSED_SHARE)
        floor, ceiling = where(is_closed, 0, floor), where(is_closed, 0, ceiling)
    if may_run:
        floor, ceiling = where(runs, target.past(), floor), where(runs, math.nan, ceiling)
    return join([floor, ceiling, runs])


def _is_limit(values: Array, extreme: float) -> bool:
    """Values pile up at a limit, and thin out towards a mere extreme."""
    touches = values == extreme
    if (visits := np.count_nonzero(touches[1:] > touches[:-1])) < FEWEST_VISITS:
        return False
    distances = np.abs(values[~touches] - extreme)
    return bool(visits >= MANY_VISITS or touches.sum() > 2 * (distances == distances.min()).sum())


def _count(flags: Expression) -> Expression:
    return flags.decay(1, across_gaps=True)


def _until_passed(target: Expression, limits: dict[str, float], *, side: int) -> Expression:
    if not limits:
        return constant(math.nan)
    limit = where(by_series(dict.fromkeys(limits, 1.0), 0), by_series(limits, 0), math.nan)
    return where(_count((target - limit) * side > 0), math.nan, limit).past()


def _is_running_total(target: Expression) -> Expression:
    change = target - target.lag(1)
    is_long = _count(apply("finite", target)) > RUNNING_ROWS - 1
    return is_long * (_count(change > 0) > RUNNING_RISES - 1) * _count(change < 0).equals(0)

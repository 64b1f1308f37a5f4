"""A table, a config and periods, turned into what models learn from and, apart, the test."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pastcast.arrays import Array
from pastcast.config import Config
from pastcast.errors import UserError
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.manifest import Periods, Plan, Split
from pastcast.judge import FEWEST_PANEL_TIMES
from pastcast.trainer.data.spikes import spike_mask
from pastcast.trainer.data.table import Table, distinct_times
from pastcast.trainer.task.history import layout_of, to_history
from pastcast.trainer.task.origins import (
    at_random,
    origins_between,
    runs,
    stride_for,
    thinned,
)
from pastcast.trainer.task.outcomes import Actuals, Outcomes
from pastcast.trainer.task.planning import make_plan

FEWEST_ORIGINS: dict[Split, int] = {"train": 8, "validation": 2, "test": 2}
MOST_SCORED, MOST_SCORED_OF_A_SAMPLE = 3_000_000, 1_000_000  # forecasts of a model in a split
MOST_OUTPUTS = 100_000  # steps times targets


@dataclass(frozen=True, eq=False)
class Task:
    """All that a fit may learn from. It holds no row of the test period."""

    plan: Plan
    layout: Layout
    periods: Periods
    everyone: Actuals
    actuals: Actuals  # of the sample of series that models are trained and validated on
    origins: dict[Split, Array]  # of training, which may be few or none, and of validation
    stride: int = 1  # between the times of validation's origins

    @classmethod
    def of(cls, everyone: Actuals, layout: Layout, periods: Periods) -> "Task":
        actuals = everyone.sample()
        history, plan = actuals.history, actuals.plan
        train = scored_origins(actuals, *periods.bounds("train"))
        validation = _held_back_origins(actuals, *periods.bounds("validation"))
        most = MOST_SCORED if actuals is everyone else MOST_SCORED_OF_A_SAMPLE
        validation, stride = _affordable(plan, history, validation, most)
        origins: dict[Split, Array] = {"train": train, "validation": validation}
        return cls(plan, layout, periods, everyone, actuals, origins, stride)

    @classmethod
    def of_all_rows(cls, actuals: Actuals, layout: Layout, *, start: int) -> "Task":
        """Every row from `start` trains, and nothing is left to validate."""
        end = actuals.end
        training = (actuals.history.time >= start) & actuals.row_weights.any(axis=1)
        periods = Periods(train_start=start, validation_start=end, test_start=end, test_end=end)
        return cls.of(replace(actuals, training=training), layout, periods)

    @property
    def history(self) -> History:
        return self.actuals.history

    @property
    def training_rows(self) -> Array:
        return self.actuals.training

    @property
    def sampled_series(self) -> int | None:
        """How many series the sample has, where that is not all."""
        return None if self.actuals is self.everyone else len(self.history.last_rows)

    def every_series(self) -> Iterator["Task"]:
        """For what is fitted to each series by itself: tasks that have them all, but no origins."""
        for rows in self.everyone.history.parts:
            part = self.everyone.part(np.arange(rows.start, rows.stop))
            yield replace(self, actuals=part, origins={})

    @cached_property
    def validation(self) -> Outcomes:
        return self.actuals.after(self.origins["validation"], stride=self.stride)

    @cached_property
    def training_sample(self) -> Array:
        """Training origins enough for quantiles and simple fits, and few enough to be quick."""
        outputs = self.plan.horizon * len(self.plan.targets)
        count = max(2_000_000 // outputs, min(2000, MOST_SCORED // outputs))
        return at_random(self.origins["train"], count)

    @property
    def can_train(self) -> bool:
        """Whether there are origins enough to fit a model from scratch."""
        return len(self.origins["train"]) >= FEWEST_ORIGINS["train"]

    def require_training(self) -> None:
        if not self.can_train:
            raise UserError(_too_little(self, "train", self.history))

    def learning_from(self, actuals: Actuals) -> "Task":
        """The task of a refit."""
        actuals = replace(actuals, plan=self.plan)
        return Task.of_all_rows(actuals, self.layout, start=self.periods.train_start)


@dataclass(frozen=True, eq=False)
class Holdout:
    """The test period. Only the call that scores it gets this."""

    history: History  # of every series, in all periods; the outcomes' origins are its rows
    outcomes: Outcomes
    stride: int
    actuals: Actuals  # of a sample of those series, for the forecast ahead to learn from


def prepare(
    table: Table,
    config: Config,
    periods: Periods,
    *,
    held_out: tuple[int, ...] = (),
    tested: bool = True,
) -> tuple[Task, Holdout]:
    """If series are `held_out`, the test is on them alone, and the rest is on the others.

    Unless `tested`, the test period may be empty.
    """
    past = table.before(periods.test_start)
    plan = make_plan(past, config, periods)
    _check_horizon(plan, table)
    layout = layout_of(table, plan, config.data)
    before, spikes = _without_spikes(actuals_of(past, layout, plan, periods, held_out))
    before.row_weights[np.isin(before.history.series, held_out)] = 0
    task = Task.of(before, layout, periods)
    # Nothing is learnt from an origin whose last value is a spike.
    history, train = task.history, task.origins["train"]
    last_observed = np.maximum.accumulate(np.arange(len(history.time)) * history.observed.any(1))
    is_spike = np.isin(last_observed[train], history.rows_at(*spikes[:2]))
    task.origins["train"] = train[~is_spike]
    if len(task.origins["validation"]) < FEWEST_ORIGINS["validation"]:
        raise UserError(_too_little(task, "validation", task.history))

    actuals = actuals_of(table.before(periods.test_end), layout, plan, periods, held_out)
    history = actuals.history
    actuals.row_weights[history.rows_at(*spikes[:2]), spikes[2]] = 0
    test = _held_back_origins(actuals, *periods.bounds("test"))
    # After a halt, an origin could precede validation rows that shaped its forecast.
    test = test[history.time[test] >= before.end - 1]
    test = test[np.isin(history.series[test], held_out) == bool(held_out)]
    test, stride = _affordable(plan, history, test, MOST_SCORED)
    if tested and len(test) < FEWEST_ORIGINS["test"]:
        raise UserError(_too_little(task, "test", history))
    return task, Holdout(history, actuals.after(test, stride=stride), stride, actuals.sample())


def actuals_of(
    table: Table, layout: Layout, plan: Plan, periods: Periods, held_out: tuple[int, ...] = ()
) -> Actuals:
    history, weight = to_history(table, layout)
    training = (history.time >= periods.train_start) & (history.time < periods.validation_start)
    training &= ~np.isin(history.series, held_out) & ~history.ahead
    weights = history.observed * weight[:, None].astype(float)
    return Actuals.of(history, layout, plan, weights=weights, training=training)


def training_spikes(values: Array, *, series: Array, training: Array) -> Array:
    """One-row spikes among the training rows, judged on those rows alone. All are [row]."""
    spikes = np.zeros(len(values), bool)
    for rows in runs(np.flatnonzero(training & np.isfinite(values)), by=series):
        spikes[rows] = spike_mask(values[rows])
    return spikes


def _without_spikes(actuals: Actuals) -> tuple[Actuals, tuple[Array, Array, Array]]:
    """Also gives each spike's series, time and target.

    A known input may be what caused one, and then it is there to be learnt.
    """
    history, spikes = actuals.history, np.zeros(actuals.row_weights.shape, bool)
    for k, name in enumerate([] if actuals.plan.known else actuals.plan.targets):
        seen = actuals.training & history.observed[:, k]
        spikes[:, k] = training_spikes(history.columns[name], series=history.series, training=seen)
    rows, targets = np.nonzero(spikes)
    cleared = replace(actuals, row_weights=actuals.row_weights * ~spikes)
    return cleared, (history.series[rows], history.time[rows], targets)


def scored_origins(actuals: Actuals, start: int, end: int, *, whole: bool = True) -> Array:
    plan, timing = actuals.plan, actuals.plan.timing
    rows = origins_between(
        start, end, history=actuals.history, timing=timing, window=plan.window, whole=whole
    )
    scored_so_far = np.concatenate([[0], np.cumsum(actuals.row_weights.any(axis=1))])
    scored = scored_so_far[rows + timing.rows_ahead + 1] > scored_so_far[rows + timing.first_lead]
    if actuals.splits is not None:
        scored &= actuals.splits[rows] == actuals.splits[rows + timing.first_lead]
    return np.asarray(rows[scored & np.isfinite(actuals.last[rows]).all(axis=1)])


def _held_back_origins(actuals: Actuals, start: int, end: int) -> Array:
    """A period that is too short for the horizon scores the steps that it has."""
    whole = scored_origins(actuals, start, end)
    if len(distinct_times(actuals.history.time[whole])) >= FEWEST_ORIGINS["test"]:
        return whole
    return scored_origins(actuals, start, end, whole=False)


def _affordable(plan: Plan, history: History, origins: Array, most: int) -> tuple[Array, int]:
    """The origins to score, and their stride. Enough times stay for the judge."""
    stride = stride_for(
        least=-(-len(origins) * plan.horizon * len(plan.targets) // most),
        most=(len(distinct_times(history.time[origins])) - 1) // (FEWEST_PANEL_TIMES - 1),
        seasons=plan.cycles,
    )
    return thinned(origins, time=history.time, stride=stride), stride


def check_outputs(plan: Plan) -> None:
    if plan.horizon * len(plan.targets) > MOST_OUTPUTS:
        raise UserError(
            f"{plan.horizon:,} steps of {len(plan.targets):,} targets are over the limit of "
            f"{MOST_OUTPUTS:,} values a forecast. Lower forecast.horizon, or name fewer targets."
        )


def _check_horizon(plan: Plan, table: Table) -> None:
    check_outputs(plan)
    if plan.horizon > (times := len(distinct_times(table.time))):
        raise UserError(
            f"Too little data. forecast.horizon is {plan.horizon:,}, and the file has only "
            f"{times:,} rows. Lower it, or use more data."
        )


def _too_little(task: Task, split: Split, history: History) -> str:
    plan = task.plan
    needed = {name: fewest + plan.timing.reach - 1 for name, fewest in FEWEST_ORIGINS.items()}
    needed["train"] += plan.window
    roomy = needed["train"] + 2 * (needed["test"] + 3)
    in_all = int(np.ceil(max(needed["train"] / 0.7, roomy, 2 / 0.15))) + 1
    start, end = task.periods.bounds(split)
    time = history.time[~history.ahead]
    held = len(distinct_times(time[(time >= start) & (time < end)]))
    if not task.can_train and split != "train" and held >= needed[split]:
        return _too_little(task, "train", history)  # no window fits before it
    cause = "" if held < needed[split] else ", but gaps or ineligible rows break them up"
    longer = ' Irregular rows need a longer step, such as data.step="1w" with data.aggregate.'
    return (
        f"Too little data. With a window of {plan.window:,} and a horizon of {plan.horizon}, the "
        f"{split} period needs at least {needed[split]:,} rows in one run, and it has {held:,}"
        f"{cause}. With the default split, a file needs {in_all:,} rows. "
        f"Use more data, or lower forecast.window or forecast.horizon.{longer if cause else ''}"
    )

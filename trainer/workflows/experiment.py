"""Fits every model of a config, and lets validation choose among them."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

from pastcast.config import Config
from pastcast.config.schema import TrainConfig
from pastcast.forecasting.forecaster import Forecast, Forecaster, Forecasters, with_members
from pastcast.formats.history import History
from pastcast.formats.lineup import Lineup
from pastcast.formats.manifest import Diagnosis, Evaluation, Group, Split
from pastcast.judge import judge
from pastcast.trainer.evaluation import calibration
from pastcast.trainer.evaluation.calibration import Conformity
from pastcast.trainer.evaluation.diagnosis import Learning, break_down, diagnose
from pastcast.trainer.evaluation.scores import Assessment, assess, evaluate
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.baselines import chosen_baselines
from pastcast.trainer.models.defaults import as_methods, chosen_models
from pastcast.trainer.models.method import Context, Fit, Hooks, Method
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.trainer.task.task import Holdout, Task

# A baseline that was shrunk to almost nothing is no-change under another name.
TIE = 1e-4
# Gets each forecast as it is made, with its model's name and split.
Recorder = Callable[[str, Split, Forecast, Outcomes], None]


@dataclass(frozen=True)
class Tested:
    """The forecasters that the test period scored, and how they did."""

    forecasters: dict[str, Forecaster]
    assessments: dict[str, Assessment]
    history: History  # of every series
    conformity: dict[str, Conformity]  # the latest scores of each network


@dataclass(frozen=True)
class Experiment:
    """Only `test` forecasts the test period, so folds and sweeps never do."""

    dataset: Dataset
    train: TrainConfig
    methods: dict[str, Method]
    fits: dict[str, Fit]  # calibrated on validation; in the order of fitting, baselines first
    validation: dict[str, Assessment]
    conformity: dict[str, Conformity]  # on validation, of those that are calibrated

    @property
    def task(self) -> Task:
        return self.dataset.task

    @cached_property
    def networks(self) -> list[str]:
        """All but the baselines."""
        return [name for name, fit in self.fits.items() if fit.summary]

    @cached_property
    def headline(self) -> str:
        """The best by pinball loss. A choice on few rows is noise, so a blend must be beaten."""
        best = min(self.networks, key=self._pinball)
        blends = [name for name in self.networks if self.methods[name].combines_others]
        if (blend := min(blends, key=self._pinball, default=best)) == best:
            return best
        losses, to_beat = (self.validation[name].quantile_losses for name in (best, blend))
        assert losses is not None and to_beat is not None
        overlap = self.task.validation.overlap
        skill = judge(losses=losses, baseline_losses=to_beat, horizon=overlap, baseline=blend)
        return best if skill.verdict == "better" else blend

    @cached_property
    def lineup(self) -> Lineup:
        rows = {name: self.fits[name].forecaster.description.fewest_rows for name in self.networks}
        shortest = min(rows, key=rows.__getitem__)
        fallback = shortest if rows[shortest] < rows[self.headline] else None
        return Lineup.of(self.headline, fallback, self.task.plan.timing)

    def refitted(self, forecasters: Forecasters, task: Task) -> dict[str, Forecaster]:
        return refit(forecasters, self.methods, task, self.train, in_a_build=True)

    @cached_property
    def point_baseline(self) -> str:
        errors = {name: self.validation[name].point_losses.sum() for name in self.baselines}
        return next(name for name in errors if errors[name] <= min(errors.values()) * (1 + TIE))

    @cached_property
    def interval_baseline(self) -> str | None:
        banded = (x for x in self.baselines if self.validation[x].quantile_losses is not None)
        return min(banded, key=self._pinball, default=None)

    @property
    def baselines(self) -> list[str]:
        return [name for name in self.fits if name not in self.networks]

    def _pinball(self, name: str) -> float:
        losses = self.validation[name].quantile_losses
        return float("inf") if losses is None else float(losses.sum())

    def evaluate(self, assessments: dict[str, Assessment]) -> dict[str, Evaluation]:
        return evaluate(
            assessments,
            point_baseline=self.point_baseline,
            interval_baseline=self.interval_baseline,
            baselines=self.baselines,
        )

    def learning(self, name: str) -> Learning:
        return Learning.of(self.dataset, self.fits[name], self.train)

    def diagnoses(self) -> dict[str, Diagnosis]:
        """Of each network that has learning curves, or was imported."""
        validation, baseline = self.evaluate(self.validation), self.fits[self.point_baseline]
        return {
            name: diagnose(
                self.learning(name), baseline=baseline.forecaster, validation=validation[name]
            )
            for name, fit in self.fits.items()
            if fit.summary and (fit.summary.history or fit.summary.imported) and self.task.can_train
        }

    def groups(
        self, forecasters: Mapping[str, Forecaster], history: History, outcomes: Outcomes
    ) -> list[Group]:
        forecast, baseline = (
            forecasters[name].forecast(history, outcomes.origins).point
            for name in (self.headline, self.point_baseline)
        )
        forecasters[self.point_baseline].forget(history, outcomes.origins)
        clock = self.task.layout.clock
        return break_down(
            outcomes, forecast=forecast, baseline=baseline, clock=clock, names=history.names
        )

    @property
    def forecasters(self) -> dict[str, Forecaster]:
        return {name: fit.forecaster for name, fit in self.fits.items()}

    def test(
        self,
        holdout: Holdout,
        *,
        only: Collection[str] | None = None,
        record: Recorder | None = None,
    ) -> Tested:
        """Where the plan says so, each model first learns from the validation rows too. Its
        calibration still rests on what it forecast before it had seen them.
        """
        task, outcomes, history = self.task, holdout.outcomes, holdout.history
        forecasters = with_members(self.forecasters, self.fits if only is None else only)
        if task.plan.refit == "always":
            forecasters = self.refitted(forecasters, task.learning_from(task.actuals))
        task.history.memo.clear()
        assessments, conformity, count = {}, {}, calibration.remembered(task.validation)
        if task.sampled_series:
            count = max(count, len(outcomes.origins))  # as long a time, for all the series
        needed = with_members(self.forecasters, [*self.networks, self.point_baseline])
        for name, forecaster in forecasters.items():
            if name in self.conformity:
                scores = self.conformity[name].then(Conformity.of(forecaster, history, outcomes))
                if name in self.networks:
                    conformity[name] = scores.latest(count, by=scores.known_at[-1])
                forecasters[name] = forecaster = calibration.refreshed(
                    forecaster,
                    scores,
                    periods=task.periods,
                    origin_times=outcomes.origin_time,
                    count=count,
                )
            assessments[name] = _assess(name, forecaster, history, outcomes, "test", record)
            if name not in needed:
                forecaster.forget(history, outcomes.origins)
        return Tested(forecasters, assessments, history, conformity)


def run_experiment(
    dataset: Dataset,
    config: Config,
    *,
    watch: Callable[[str], AbstractContextManager[Hooks]] = lambda name: nullcontext(Hooks()),
    record: Recorder | None = None,
) -> Experiment:
    task, models = dataset.task, as_methods(chosen_models(config, dataset))
    methods = chosen_baselines(config.forecast.baselines, task) | models
    fits: dict[str, Fit] = {}
    validation, conformity = {}, {}
    for name, method in methods.items():
        others = {other: fit.forecaster for other, fit in fits.items()}
        with watch(name) if name in models else nullcontext(Hooks()) as hooks:
            networks = tuple(other for other in fits if other in models)
            fit = method.fit(dataset, Context(config.train, others, networks, hooks))
        if fit is None:
            continue
        if fit.calibrates:
            forecaster = calibration.calibrated(fit.forecaster, task.history, task.validation)
            fit = replace(fit, forecaster=forecaster)
            conformity[name] = Conformity.of(forecaster, task.history, task.validation)
        fits[name] = fit
        validation[name] = _assess(
            name, fit.forecaster, task.history, task.validation, "validation", record
        )
        if name not in models:
            fit.forecaster.forget(task.history, task.validation.origins)
    return Experiment(dataset, config.train, methods, fits, validation, conformity)


def refit(
    forecasters: Mapping[str, Forecaster],
    methods: Mapping[str, Method],
    task: Task,
    train: TrainConfig,
    *,
    in_a_build: bool = False,
) -> dict[str, Forecaster]:
    """The forecasters, trained further on all of a task's rows."""
    done: dict[str, Forecaster] = {}
    for name, forecaster in forecasters.items():
        learn = methods[name].refit_in_a_build if in_a_build else methods[name].refit
        done[name] = learn(forecaster, task, Context(train, done))
    return done


def _assess(
    name: str,
    forecaster: Forecaster,
    history: History,
    outcomes: Outcomes,
    split: Split,
    record: Recorder | None,
) -> Assessment:
    """Only one model's forecasts are in memory at a time."""
    forecast = forecaster.forecast(history, outcomes.origins)
    if record:
        record(name, split, forecast, outcomes)
    return assess(forecast, outcomes)

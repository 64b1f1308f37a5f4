"""A network's errors beside the baseline's, in units that compare across periods."""

from dataclasses import dataclass, replace

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.manifest import Split
from pastcast.trainer.baselines import BASELINES
from pastcast.trainer.diagnosis.learning import Learning
from pastcast.trainer.evaluation import Outcomes
from pastcast.trainer.experiment import Experiment
from pastcast.trainer.problem import Problem


@dataclass(frozen=True)
class Errors:
    """Weighted absolute errors, added up over steps and targets. Arrays are [origin]."""

    instrument: Array
    time: Array  # of the first row forecast
    weight: Array
    network: Array
    baseline: Array
    no_change: Array

    def where(self, chosen: Array) -> "Errors":
        return Errors(**{name: values[chosen] for name, values in vars(self).items()})

    def by_instrument(self, values: Array, *, instruments: int) -> Array:
        """The weighted mean of one of the errors, as [instrument]; NaN where there is none."""
        totals, weights = (
            np.bincount(self.instrument, own, minlength=instruments)
            for own in (values, self.weight)
        )
        return np.asarray(totals / np.where(weights > 0, weights, np.nan))


@dataclass(frozen=True)
class TrainingBaseline:
    """The forecasts of the baseline to beat, at some training origins."""

    name: str
    origins: Array  # ascending
    point: Array  # [origin, step, target]

    @classmethod
    def of(cls, experiment: Experiment, samples: list[Array]) -> "TrainingBaseline":
        name, origins = experiment.point_baseline, np.unique(np.concatenate(samples))
        # Fitting it again is quicker than forecasting all of a long training period.
        forecaster = BASELINES[name](_scored_at(experiment.problem, origins))
        assert forecaster is not None
        return cls(name, origins, forecaster("test").point)


def compare_errors(
    experiment: Experiment, learning: Learning, baseline: TrainingBaseline
) -> dict[Split, Errors]:
    problem, network = experiment.problem, learning.network

    def errors(origins: Array, outputs: Array, baseline_point: Array) -> Errors:
        point = problem.inputs.to_units(outputs[..., 0] * network.record.shrinkage, origins=origins)
        outcomes = Outcomes(_scored_at(problem, origins), "test")
        return _errors(outcomes, network=point, baseline=baseline_point)

    sample = learning.origins["train"]
    on_sample = baseline.point[np.searchsorted(baseline.origins, sample)]
    on_validation = experiment.forecasters[baseline.name]("validation").point
    return {
        "train": errors(sample, learning.outputs["train"], on_sample),
        "validation": errors(
            problem.origins["validation"], network.validation_outputs, on_validation
        ),
    }


def _scored_at(problem: Problem, origins: Array) -> Problem:
    """The problem with other origins in place of the test period's."""
    return replace(problem, origins=problem.origins | {"test": origins})


def _errors(outcomes: Outcomes, *, network: Array, baseline: Array) -> Errors:
    problem, happened = outcomes.problem, outcomes.change(outcomes.actual)
    # Log returns compare as they are. Other errors count in the series' usual training change.
    unit = 1.0 if problem.plan.logarithmic else outcomes.naive_error
    weights = outcomes.weights / np.where(np.greater(unit, 0), unit, np.inf)

    def total(point: Array) -> Array:
        return np.asarray((np.abs(outcomes.change(point) - happened) * weights).sum(axis=(1, 2)))

    return Errors(
        instrument=outcomes.instrument,
        time=problem.inputs.grid.time[problem.rows_forecast(outcomes.origins)[:, 0]],
        weight=outcomes.weights.sum(axis=(1, 2)),
        network=total(network),
        baseline=total(baseline),
        no_change=total(outcomes.last),
    )

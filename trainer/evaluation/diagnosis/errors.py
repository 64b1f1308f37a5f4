"""A network's errors beside the baseline's, in units that compare across periods."""

from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.history import History
from pastcast.formats.manifest import Split
from pastcast.trainer.evaluation.diagnosis.learning import Learning
from pastcast.trainer.task.outcomes import Outcomes


@dataclass(frozen=True)
class Errors:
    """Weighted absolute errors, added up over steps and targets. Arrays are [origin]."""

    series: Array
    time: Array  # of the first row forecast
    weight: Array
    network: Array
    baseline: Array
    no_change: Array

    def where(self, chosen: Array) -> "Errors":
        return Errors(**{name: values[chosen] for name, values in vars(self).items()})

    def by_series(self, of: str, *, count: int) -> Array:
        """The weighted mean of one of the errors, as [series]; NaN where there is none."""
        totals = np.bincount(self.series, getattr(self, of), count)
        weights = np.bincount(self.series, self.weight, count)
        return np.asarray(totals / np.where(weights > 0, weights, np.nan))


def compare_errors(learning: Learning, baseline: Forecaster) -> dict[Split, Errors]:
    task, forecaster = learning.task, learning.fit.forecaster
    # These outputs are at hand, where a window of its own for each origin could take minutes.
    sample, first = np.unique(learning.origins["train"], return_index=True)
    shrinkage = forecaster.description.calibration.shrinkage or 1
    shrunk = learning.outputs["train"][first, ..., 0] * shrinkage
    trained = learning.examples.feed.framing(sample).to_units(shrunk)
    validated = forecaster.forecast(task.history, task.validation.origins).point
    return {
        "train": _errors(task.actuals.after(sample), trained, baseline, task.history),
        "validation": _errors(task.validation, validated, baseline, task.history),
    }


def _errors(outcomes: Outcomes, network: Array, baseline: Forecaster, history: History) -> Errors:
    happened = outcomes.change(outcomes.actual)
    # Log returns compare as they are. Other errors count in the series' usual training change.
    unit = 1.0 if outcomes.plan.logarithmic else outcomes.naive_error
    weights = outcomes.weights / np.where(np.greater(unit, 0), unit, np.inf)

    def total(point: Array) -> Array:
        return np.asarray((np.abs(outcomes.change(point) - happened) * weights).sum(axis=(1, 2)))

    return Errors(
        series=outcomes.series,
        time=outcomes.time[:, 0],
        weight=outcomes.weights.sum(axis=(1, 2)),
        network=total(network),
        baseline=total(baseline.forecast(history, outcomes.origins).point),
        no_change=total(outcomes.last),
    )

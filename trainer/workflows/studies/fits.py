"""One fit of a study, as a worker runs it. Importing this starts Keras."""

import keras
import numpy as np
from threadpoolctl import threadpool_limits

from pastcast.arrays import Array
from pastcast.conversion.device import prepare_device
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.manifest import NO_CHANGE
from pastcast.formats.studies import FoldScores
from pastcast.trainer import metrics
from pastcast.trainer.data.table import Table
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.defaults import as_methods
from pastcast.trainer.task.task import Holdout, prepare
from pastcast.trainer.workflows.experiment import Experiment, run_experiment
from pastcast.trainer.workflows.studies.jobs import FoldFit, Job, Losses, NetworkFold, TrialFit


def fit(job: Job, table: Table) -> FoldFit | TrialFit:
    keras.utils.clear_session()
    prepare_device()
    cut = job.cut
    with job.unpacked() as config, threadpool_limits(1):
        task, holdout = prepare(
            table.before(cut.periods.test_end),
            config,
            cut.periods,
            held_out=cut.held_out,
            tested=cut.is_fold,
        )
        dataset, methods = Dataset.of(task, config.forecast), as_methods(dict(config.models))
        for name in job.code:  # refuses a false claim to be causal, which would flatter a score
            methods[name].check(dataset, name)
        experiment = run_experiment(dataset, config)
        if job.result is FoldFit:
            return _fold(experiment, holdout)
        return _trial(experiment, holdout if cut.is_fold else None)


def _fold(experiment: Experiment, holdout: Holdout) -> FoldFit:
    point, interval = experiment.point_baseline, experiment.interval_baseline
    needed = [*experiment.networks, NO_CHANGE, point, interval or point]
    assessed = experiment.test(holdout, only=needed).assessments
    evaluations = experiment.evaluate(assessed)
    bands = assessed[interval].quantile_losses if interval else None
    networks = {}
    for name in experiment.networks:
        scores, own = evaluations[name], assessed[name]
        networks[name] = NetworkFold(
            scores=FoldScores(
                **dict(scores),
                baseline_mae=evaluations[point].mae,
                no_change_skill=scores.against[NO_CHANGE].value,
            ),
            no_change=assessed[NO_CHANGE].point_losses.sum(),
            point=Losses(network=own.point_losses, baseline=assessed[point].point_losses),
            quantile=None if bands is None else Losses(network=own.quantile_losses, baseline=bands),
        )
    return FoldFit(headline=experiment.headline, reach=holdout.outcomes.overlap, networks=networks)


def _trial(experiment: Experiment, holdout: Holdout | None) -> TrialFit:
    task, names = experiment.task, [experiment.headline, "ewma"]
    task.require_training()
    history, outcomes, forecasters = task.history, task.validation, experiment.forecasters
    if holdout:
        history, outcomes = holdout.history, holdout.outcomes
        forecasters = experiment.test(holdout, only=names).forecasters
    forecast, ewma = (forecasters[name].forecast(history, outcomes.origins) for name in names)
    learning = experiment.learning(experiment.headline)

    def by_origin(losses: Array) -> list[float]:
        totals: list[float] = (losses * outcomes.point_weights).sum(axis=(1, 2)).tolist()
        return totals

    def pinball(banded: Forecast) -> list[float]:
        """Doubled, so that for a forecast without bands it would be the absolute error."""
        quantiles = np.asarray(banded.quantiles)
        return by_origin(2 * metrics.pinball_losses(actual=outcomes.actual, quantiles=quantiles))

    return TrialFit(
        series=outcomes.series.tolist(),
        time=outcomes.origin_time.tolist(),
        losses={
            "pinball": pinball(forecast),
            "mae": by_origin(np.abs(forecast.point - outcomes.actual)),
            "no-change": by_origin(np.abs(outcomes.last - outcomes.actual)),
            "baseline pinball": pinball(ewma),
        },
        gap=learning.gap,
        baseline_gap=learning.baseline_gap,
        penalty_share=learning.penalty_share,
    )

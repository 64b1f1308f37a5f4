"""One fit of a study, as a worker runs it. Importing this starts Keras."""

import keras
import numpy as np
from threadpoolctl import threadpool_limits

from pastcast import metrics
from pastcast.arrays import Array
from pastcast.config import Config
from pastcast.formats.manifest import Split
from pastcast.formats.studies import FoldScores
from pastcast.trainer.data.table import Table
from pastcast.trainer.diagnosis.learning import Learning
from pastcast.trainer.evaluation import Outcomes
from pastcast.trainer.experiment import assess_split, run_experiment
from pastcast.trainer.fitting.network import untrained
from pastcast.trainer.forecast import Forecast
from pastcast.trainer.problem import Problem, prepare
from pastcast.trainer.samples import reach
from pastcast.trainer.workflows.studies.folds import before
from pastcast.trainer.workflows.studies.jobs import FoldFit, Job, Losses, NetworkFold, TrialFit


def fit(job: Job, table: Table) -> FoldFit | TrialFit:
    keras.utils.clear_session()
    cut = job.cut
    with job.unpacked() as config, threadpool_limits(1):
        problem = prepare(
            before(table, cut.periods.test_end),
            config,
            cut.periods,
            held_out=cut.held_out,
            tested=cut.is_fold,
        )
        for name in job.code:  # refuses a false claim to be causal, which would flatter a score
            untrained(problem, name, config.models[name])
        if job.result is FoldFit:
            return _fold(problem, config)
        return _trial(problem, config, "test" if cut.is_fold else "validation")


def _fold(problem: Problem, config: Config) -> FoldFit:
    experiment = run_experiment(problem, config)
    point, interval = experiment.point_baseline, experiment.interval_baseline
    needed = {*experiment.networks, point, interval}
    forecasters = {name: own for name, own in experiment.forecasters.items() if name in needed}
    assessed = assess_split(problem, forecasters, "test")
    evaluations = experiment.evaluate(assessed)
    bands = assessed[interval].quantile_losses if interval else None
    networks = {
        name: NetworkFold(
            scores=FoldScores(**dict(evaluations[name]), baseline_mae=evaluations[point].mae),
            point=_losses(assessed[name].point_losses, assessed[point].point_losses),
            quantile=None if bands is None else _losses(assessed[name].quantile_losses, bands),
        )
        for name in experiment.networks
    }
    return FoldFit(headline=experiment.headline, reach=reach(problem.plan), networks=networks)


def _losses(own: Array | None, baseline: Array) -> Losses:
    return Losses(own=np.asarray(own).tolist(), baseline=baseline.tolist())


def _trial(problem: Problem, config: Config, split: Split) -> TrialFit:
    experiment = run_experiment(problem, config)
    outcomes, name = Outcomes(problem, split), experiment.headline
    forecast = experiment.forecasters[name](split)
    learning = Learning.of(experiment.networks[name], config.train)

    def by_origin(losses: Array) -> list[float]:
        totals: list[float] = (losses * outcomes.point_weights).sum(axis=(1, 2)).tolist()
        return totals

    def pinball(own: Forecast) -> list[float]:
        """Doubled, so that for a forecast without bands it would be the absolute error."""
        quantiles = np.asarray(own.quantiles)
        return by_origin(2 * metrics.pinball_losses(actual=outcomes.actual, quantiles=quantiles))

    return TrialFit(
        instrument=outcomes.instrument.tolist(),
        time=outcomes.time.tolist(),
        losses={
            "pinball": pinball(forecast),
            "mae": by_origin(np.abs(forecast.point - outcomes.actual)),
            "no-change": by_origin(np.abs(outcomes.last - outcomes.actual)),
            "baseline pinball": pinball(experiment.forecasters["ewma"](split)),
        },
        gap=learning.gap,
        baseline_gap=learning.baseline_gap,
        penalty_share=learning.penalty_share,
    )

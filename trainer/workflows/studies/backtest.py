"""Fits a config afresh on each fold, and pools the scores."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pastcast.config import Source
from pastcast.errors import UserError
from pastcast.formats.manifest import Skill
from pastcast.formats.studies import Backtest, Fold, FoldPeriods, FoldScores
from pastcast.judge import judge
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.data.table import Table
from pastcast.trainer.task.planning import choose_periods
from pastcast.trainer.workflows.identity import settings_fingerprint, subject_of
from pastcast.trainer.workflows.studies.folds import Cut, make_folds
from pastcast.trainer.workflows.studies.jobs import Failure, FoldFit, Job, Losses, NetworkFold
from pastcast.trainer.workflows.studies.workers import Workers, run_jobs


def run_backtest(source: Source, *, out: Path, workers: Workers) -> Backtest:
    config = source.config
    table = read_table(config.data, frame=source.frame)
    periods = choose_periods(table, config)
    past = replace(table.before(periods.test_start), ahead=None)
    cuts = make_folds(past, periods, config.backtest)
    jobs = [Job.of(FoldFit, config, cut) for cut in cuts]
    fits = run_jobs(jobs, past, out=out, workers=workers)
    for number, fit in enumerate(fits, 1):
        if isinstance(fit, Failure):
            raise UserError(f"Fold {number} of {len(fits)} failed. {fit.message}")
    # A config that names no network may get different ones in different folds.
    shared = [name for name in fits[0].networks if all(name in fit.networks for fit in fits)]
    return Backtest(
        subject=subject_of(table, periods, horizon=config.forecast.horizon),
        command=source.command.replace("pastcast build", "pastcast backtest", 1),
        settings=settings_fingerprint(config),
        mode=config.backtest.mode,
        folds=[_fold(index + 1, cut, fits[index], table) for index, cut in enumerate(cuts)],
        pooled={
            name: pool([fit.networks[name] for fit in fits], reach=fits[0].reach) for name in shared
        },
    )


def _fold(number: int, cut: Cut, fit: FoldFit, table: Table) -> Fold:
    times = [table.clock.spell(time) for _, time in cut.periods]
    return Fold(
        number=number,
        periods=FoldPeriods(**dict(zip(FoldPeriods.model_fields, times, strict=True))),
        held_out=[table.series_names[index] for index in cut.held_out],
        headline=fit.headline,
        models={name: network.scores for name, network in fit.networks.items()},
    )


def pool(folds: list[NetworkFold], *, reach: int) -> FoldScores:
    """Totals over all scored rows, and never a mean of the folds' skills."""
    scores = [fold.scores for fold in folds]

    def mean(values: list[float]) -> float:
        return float(np.average(values, weights=[score.weight for score in scores]))

    bands = [fold.quantile for fold in folds if fold.quantile]
    band_skills = [score.quantile_skill for score in scores if score.quantile_skill]
    loss, idle = sum(sum(x.point.network) for x in folds), sum(x.no_change for x in folds)
    return FoldScores(
        count=sum(score.count for score in scores),
        weight=sum(score.weight for score in scores),
        mae=mean([score.mae for score in scores]),
        baseline_mae=mean([score.baseline_mae for score in scores]),
        rmse=mean([score.rmse**2 for score in scores]) ** 0.5,
        coverage=mean([score.coverage or 0.0 for score in scores]),
        skill=_pooled_skill(
            [fold.point for fold in folds], [score.skill for score in scores], reach
        ),
        quantile_skill=_pooled_skill(bands, band_skills, reach) if bands else None,
        no_change_skill=1 - loss / idle if idle else None,
    )


def _pooled_skill(losses: list[Losses], skills: list[Skill], reach: int) -> Skill:
    return judge(
        losses=np.concatenate([fold.network for fold in losses]),
        baseline_losses=np.concatenate([fold.baseline for fold in losses]),
        horizon=reach,
        baseline=" or ".join(dict.fromkeys(skill.baseline for skill in skills)),
    )

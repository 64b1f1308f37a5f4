"""Fits each trial with several seeds, and ranks the trials on the rows that they share."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from pastcast.config import Config, Source
from pastcast.config.loading import with_settings
from pastcast.errors import UserError
from pastcast.formats.manifest import Periods
from pastcast.formats.studies import Measures, Sweep, Trial
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.data.table import Table
from pastcast.trainer.models.baselines import BASELINES
from pastcast.trainer.models.defaults import as_methods
from pastcast.trainer.task.planning import choose_periods
from pastcast.trainer.workflows.identity import subject_of
from pastcast.trainer.workflows.studies.folds import Cut, make_folds, without_test
from pastcast.trainer.workflows.studies.jobs import Failure, Job, TrialFit
from pastcast.trainer.workflows.studies.search import search
from pastcast.trainer.workflows.studies.workers import Workers, run_jobs

BLENDED = ["seasonal-naive", "drift", "ridge", "ewma"]

Seeds = list[list[TrialFit]]  # [seed][fold]


def run_sweep(source: Source, *, out: Path, workers: Workers) -> tuple[Sweep, str]:
    """The record, and the winner's config as TOML."""
    config = source.config
    points = search(config.sweep, seed=config.train.seed)
    table = read_table(config.data, frame=source.frame)
    periods = choose_periods(table, config)
    past = replace(table.before(periods.test_start), ahead=None)
    is_on_folds = config.sweep.on == "folds"
    cuts = make_folds(past, periods, config.backtest) if is_on_folds else [without_test(periods)]
    planned = [_jobs(config, point, cuts, past) for point in points]
    jobs = [job for attempt in planned if not isinstance(attempt, Failure) for job in attempt]
    results = iter(run_jobs(jobs, past, out=out, workers=workers))
    outcomes = [_by_seed(attempt, results, folds=len(cuts)) for attempt in planned]
    fitted = [attempt for attempt in outcomes if not isinstance(attempt, Failure)]
    if not fitted and isinstance(first := outcomes[0], Failure):
        raise UserError(f"Every trial failed. The first: {first.message}")
    shared = _shared_origins(fitted)
    metric = config.sweep.metric
    trials = [
        _trial(index + 1, point, outcomes[index], shared, metric)
        for index, point in enumerate(points)
    ]
    trials.sort(key=lambda trial: trial.mean.score if trial.mean else np.inf)
    to_beat = "baseline pinball" if metric == "pinball" else "no-change"
    horizon = None if "forecast.horizon" in points[0] else config.forecast.horizon
    record = Sweep(
        subject=subject_of(table, periods, horizon=horizon),
        command=source.command.replace("pastcast build", "pastcast sweep", 1),
        on=config.sweep.on,
        metric=metric,
        count=len(shared),
        baseline="ewma" if metric == "pinball" else "no-change",
        baseline_score=min(_relative_losses(seeds[0], shared)[to_beat] for seeds in fitted),
        trials=trials,
    )
    return record, _winner(source, points[trials[0].number - 1], periods, table)


def _jobs(
    config: Config, point: dict[str, Any], cuts: list[Cut], past: Table
) -> list[Job] | Failure:
    """By seed, and then by fold."""
    try:
        trial = with_settings(config, point)
        # A blend may need any baseline, and any other model.
        blends = not trial.models or any(
            x.combines_others for x in as_methods(trial.models).values()
        )
        members = [
            x for model in trial.models.values() for x in getattr(model, "members", None) or []
        ]
        baselines = [*BLENDED, *(name for name in members if name in BASELINES)]
        trial = with_settings(trial, {"forecast.baselines": baselines if blends else ["ewma"]})
        # A network that no setting touches would cost time, and could hide the one that is swept.
        named = {key.split(".")[1] for key in point if key.startswith("models.")}
        models = {
            name: model
            for name, model in trial.models.items()
            if name in named or not named or blends
        }
        if "split.train_start" in point and trial.split.train_start is not None:
            start = past.clock.parse(trial.split.train_start, setting="split.train_start")
            cuts = [cut.from_time(start) for cut in cuts]
        jobs = []
        for seed in range(trial.train.seed, trial.train.seed + config.sweep.seeds):
            train = trial.train.model_copy(update={"seed": seed})
            seeded = trial.model_copy(update={"models": models, "train": train})
            jobs += [Job.of(TrialFit, seeded, cut) for cut in cuts]
    except UserError as error:
        return Failure(str(error))
    return jobs


def _by_seed(jobs: list[Job] | Failure, results: Iterator[Any], *, folds: int) -> Seeds | Failure:
    """Takes one trial's results off the front."""
    fits: list[Any] = [jobs] if isinstance(jobs, Failure) else list(islice(results, len(jobs)))
    failure = next((fit for fit in fits if isinstance(fit, Failure)), None)
    return failure or [fits[start : start + folds] for start in range(0, len(fits), folds)]


def _by_origin(folds: list[TrialFit]) -> pd.DataFrame:
    return pd.concat(pd.DataFrame(fit.losses, [fit.series, fit.time]) for fit in folds)


def _shared_origins(trials: list[Seeds]) -> pd.Index:
    """A longer window or horizon loses some origins, and then every trial does without them."""
    shared = reduce(pd.MultiIndex.intersection, (_by_origin(seeds[0]).index for seeds in trials))
    if shared.empty:
        raise UserError("The trials share no scored row. Sweep shorter windows or horizons.")
    return shared


def _relative_losses(folds: list[TrialFit], shared: pd.Index) -> dict[str, float]:
    totals = _by_origin(folds).loc[shared].sum()
    if totals["no-change"] == 0:
        raise UserError("The target never moves on the scored rows, so trials cannot be ranked.")
    return dict(totals / totals["no-change"])


def _trial(
    number: int, point: dict[str, Any], outcome: Seeds | Failure, shared: pd.Index, metric: str
) -> Trial:
    if isinstance(outcome, Failure):
        return Trial(number=number, settings=_public(point), error=outcome.message)
    seeds = []
    for folds in outcome:
        losses = _relative_losses(folds, shared)
        shares = {
            name: np.mean([getattr(fit, name) for fit in folds])
            for name in ("gap", "baseline_gap", "penalty_share")
        }
        seeds.append(Measures(score=losses[metric], skill=1 - losses["mae"], **shares))
    mean = Measures(**pd.DataFrame(map(dict, seeds)).mean())
    return Trial(number=number, settings=_public(point), mean=mean, seeds=seeds)


def _public(value: Any) -> Any:
    """A record may be published, so a model's file loses its folder."""
    if isinstance(value, dict):
        return {key: _public(inner) for key, inner in value.items()}
    return Path(value).name if isinstance(value, str) and ".py:" in value else value


def _winner(source: Source, settings: dict[str, Any], periods: Periods, table: Table) -> str:
    """Its paths are absolute, so it runs from anywhere."""
    best = with_settings(source.config, settings | {"title": source.config.title or source.name})
    raw = best.given()
    raw.pop("sweep", None)
    if "split.train_start" in settings:  # or the default boundaries would move along with it
        for name in ("validation_start", "test_start"):
            spelt = table.clock.spell(getattr(periods, name))
            moment = datetime.fromisoformat(spelt) if isinstance(spelt, str) else spelt
            raw["split"].setdefault(name, moment)
    return tomli_w.dumps(raw)

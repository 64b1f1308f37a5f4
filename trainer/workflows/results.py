"""A run's scores and verdicts, as its manifest holds them."""

from collections.abc import Mapping

from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.manifest import Diagnosis, ModelRecord, RawScore, Scope, Split
from pastcast.trainer.evaluation.scores import Losses
from pastcast.trainer.evaluation.verdict import with_verdict
from pastcast.trainer.rivals.scoring import Contest
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.trainer.workflows.experiment import Experiment, Recorder, Tested


def recorder(rivals: Mapping[str, Contest], write: Recorder) -> Recorder:
    """Writes the rivals' forecasts. Each one after that is written, and meets the rivals."""
    for name, contest in rivals.items():
        for split, covered in contest.splits.items():
            write(name, split, covered.forecast, covered.outcomes)

    def record(name: str, split: Split, forecast: Forecast, outcomes: Outcomes) -> None:
        write(name, split, forecast, outcomes)
        for contest in rivals.values():
            contest.meet(name, split, forecast)

    return record


def raw_scores(experiment: Experiment, tested: Tested, outcomes: Outcomes) -> dict[str, RawScore]:
    """Of each network that was shrunk."""
    scores, baseline = {}, experiment.point_baseline
    for name in experiment.networks:
        forecaster = tested.forecasters[name]
        if min(forecaster.description.calibration.shrinkage, default=1) < 1:
            raw = forecaster.calibrated(shrinkage=[]).forecast(tested.history, outcomes.origins)
            losses = Losses.of(Forecast(raw.point), outcomes)
            skill = losses.skill(tested.assessments[baseline].losses, baseline)
            scores[name] = RawScore(mae=losses.mae, skill=skill)
    return scores


def model_records(
    experiment: Experiment,
    tested: Tested,
    diagnoses: Mapping[str, Diagnosis],
    raw: Mapping[str, RawScore],
    rivals: Mapping[str, Contest],
    scope: Scope,
) -> dict[str, ModelRecord]:
    """The networks, the rivals, and then the baselines."""
    validation, test = map(experiment.evaluate, (experiment.validation, tested.assessments))
    records = {x: ModelRecord(validation=validation[x], test=test[x]) for x in experiment.fits}
    baselines = {name: records[name] for name in experiment.baselines}
    networks = {}
    for name, fit in experiment.fits.items():
        if fit.summary:
            shrinkage = fit.forecaster.description.calibration.shrinkage
            found = {"shrinkage": shrinkage or [1.0] * len(experiment.task.plan.targets)}
            extras = {"diagnosis": diagnoses.get(name), "raw": raw.get(name)}
            network = fit.summary.model_copy(update=found | extras)
            record = records[name].model_copy(update={"network": network})
            networks[name] = with_verdict(name, record, baselines, headline=experiment.headline)
    scored_rivals = {
        name: contest.record(
            name,
            headline=experiment.headline,
            point_baseline=experiment.point_baseline,
            interval_baseline=experiment.interval_baseline,
            baselines=experiment.baselines,
            scope=scope,
        )
        for name, contest in rivals.items()
    }
    return networks | scored_rivals | baselines

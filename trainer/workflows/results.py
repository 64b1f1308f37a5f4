"""A run's scores and verdicts, as its manifest holds them."""

from collections.abc import Mapping

from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.manifest import Diagnosis, ModelRecord, Scope, Split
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


def model_records(
    experiment: Experiment,
    tested: Tested,
    diagnoses: Mapping[str, Diagnosis],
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
            network = fit.summary.model_copy(update=found | {"diagnosis": diagnoses.get(name)})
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

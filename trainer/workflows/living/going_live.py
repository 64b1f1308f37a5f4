"""The end of a build: the forecast ahead, and its entry in the record."""

import os
from pathlib import Path

from pastcast.config import Config
from pastcast.forecasting.forecaster import Forecaster, with_members
from pastcast.formats.live import LiveState
from pastcast.formats.manifest import NO_CHANGE, Manifest
from pastcast.formats.record import Record
from pastcast.reporting.forecast import log_skipped
from pastcast.terminal import log
from pastcast.trainer.models.defaults import chosen_models
from pastcast.trainer.task.task import Holdout
from pastcast.trainer.workflows.experiment import Experiment, Tested
from pastcast.trainer.workflows.living import recording
from pastcast.trainer.workflows.living.live import Living
from pastcast.trainer.workflows.table_summary import TableSummary


def _baseline(experiment: Experiment, tested: Tested) -> str:
    """A user's rival has no forecaster, and so cannot forecast ahead."""
    name = experiment.point_baseline
    return name if name in tested.forecasters else NO_CHANGE


def _needed(experiment: Experiment, tested: Tested) -> dict[str, Forecaster]:
    names = [*experiment.lineup.models, _baseline(experiment, tested)]
    return with_members(tested.forecasters, names)


def learnt_from_all_rows(
    experiment: Experiment, tested: Tested, holdout: Holdout
) -> dict[str, Forecaster]:
    """The forecasters of the forecast ahead, where they differ from those tested."""
    task, before = experiment.task, _needed(experiment, tested)
    if task.plan.refit == "never":
        return {}
    log("Learning from the newest rows, for the forecast ahead.")
    after = experiment.refitted(before, task.learning_from(holdout.actuals))
    until = tested.history.last_times
    return {k: x.described(learnt_until=until) for k, x in after.items() if x is not before[k]}


def go_live(
    out: Path,
    manifest: Manifest,
    config: Config,
    table: TableSummary,
    experiment: Experiment,
    tested: Tested,
    newest: dict[str, Forecaster],
    *,
    model_id: str,
) -> None:
    task, history = experiment.task, tested.history
    forecasters = _needed(experiment, tested) | newest
    settings = {
        name: model.model_dump(exclude_unset=True) | {"kind": Path(model.kind).name}
        for name, model in chosen_models(config, experiment.dataset).items()
    }
    templates = config.site.templates
    shares_drive = templates and templates.drive == out.resolve().drive
    state = LiveState(
        run_id=manifest.run_id,
        model_id=model_id,
        lineup=experiment.lineup,
        baseline=_baseline(experiment, tested),
        models={name: settings.get(name) for name in forecasters},
        train=config.train,
        plan=task.plan,
        periods=task.periods,
        templates=Path(os.path.relpath(str(templates), out.resolve())).as_posix()
        if shares_drive
        else None,
        learnt_until=max(history.last_times.values()) if manifest.headline in newest else None,
        checksums=table.used_checksums,
        last_file=table.used_fingerprint,
    )
    living = Living(
        state, forecasters, {x: tested.conformity[x] for x in state.lineup.models}, history
    )
    living.save(out)
    recording.settle(Record(out), history, task.layout)
    recording.issue(Record(out), living, seen_until=table.seen_until)
    log_skipped(living.ahead.skipped)

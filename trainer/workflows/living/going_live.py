"""The end of a build: the forecast ahead, and its entry in the record."""

import os
from pathlib import Path

from pastcast.config import Source
from pastcast.forecasting.forecaster import Forecaster, with_members
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History
from pastcast.formats.intake import Intake
from pastcast.formats.live import LiveState, keep_line_ends
from pastcast.formats.manifest import NO_CHANGE, Manifest
from pastcast.formats.record import Record
from pastcast.formats.run import Run
from pastcast.reporting.forecast import log_skipped
from pastcast.terminal import log
from pastcast.trainer.models.defaults import chosen_models
from pastcast.trainer.task.ending import Present, local_zone
from pastcast.trainer.task.orders.traffic import Habits
from pastcast.trainer.task.task import Holdout
from pastcast.trainer.workflows.experiment import Experiment, Tested
from pastcast.trainer.workflows.living import recording
from pastcast.trainer.workflows.living.live import Living
from pastcast.trainer.workflows.living.stored import Stored
from pastcast.trainer.workflows.living.succession import inherited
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
    source: Source,
    table: TableSummary,
    experiment: Experiment,
    tested: Tested,
    newest: dict[str, Forecaster],
    *,
    model_id: str,
) -> None:
    config, task, history = source.config, experiment.task, tested.history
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
        lineup=Run.open(out).lineup,
        labels=table.labels,
        baseline=_baseline(experiment, tested),
        models={name: settings.get(name) for name in forecasters},
        train=config.train,
        plan=task.plan,
        periods=task.periods,
        templates=Path(os.path.relpath(str(templates), out.resolve())).as_posix()
        if shares_drive
        else None,
        learnt_until=max(history.last_times.values()) if manifest.headline in newest else None,
    )
    conformity = {name: tested.conformity[name] for name in state.lineup.models}
    data = _first_data(inherited(out, source, history, task.layout), table, history, task.layout)
    living = Living(state, forecasters, conformity, history, None).with_data(data)
    living.save(out)
    keep_line_ends(out)
    recording.issue(Record(out), living, living.steps, seen_until=table.seen_until)
    recording.settle(Record(out), data, known_until={})
    log_skipped(living.ahead.skipped)


def _first_data(intake: Intake, table: TableSummary, history: History, layout: Layout) -> Stored:
    zone = None if table.has_zone else local_zone()
    ends, present = history.last_times, Present(table.read_at, layout, zone)
    start = min(present.open_from(history.time[~history.ahead]), table.open_from)
    open_from = {name: start for name, end in ends.items() if end >= start or table.tallies}
    if layout.absent_is_zero:
        open_from |= Habits(history, layout.targets, layout.clock.step).late_from()
    changes = {"zone": zone, "files": table.files, "open_from": open_from}
    return Stored(layout, history, table.tallies, intake.model_copy(update=changes), {})

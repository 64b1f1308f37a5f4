"""The train stage: from a config to a run directory."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import tomli_w

from pastcast.config import Source
from pastcast.config.models import DEFAULT_KINDS
from pastcast.errors import UserError
from pastcast.forecasting.ahead import plan_gaps
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.keeping import kept_history
from pastcast.formats.files import START_AFRESH, load_arrays
from pastcast.formats.manifest import ColumnUse, Group, Manifest, Split
from pastcast.formats.record import Record
from pastcast.formats.run import FORMAT, Checks, Run, ScoredOrigins
from pastcast.formats.staging import check_replaceable, staged
from pastcast.terminal import log
from pastcast.trainer.data.audit import patterns
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.data.table import Table
from pastcast.trainer.evaluation import totals
from pastcast.trainer.evaluation.scores import scope_of
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.baselines import BASELINES, chosen_baselines
from pastcast.trainer.models.defaults import as_methods, chosen_models
from pastcast.trainer.rivals.reading import read_rivals
from pastcast.trainer.rivals.scoring import Contest
from pastcast.trainer.task.categories import without_later_names
from pastcast.trainer.task.origins import evenly
from pastcast.trainer.task.planning import choose_periods
from pastcast.trainer.task.task import Holdout, prepare
from pastcast.trainer.workflows import columns, identity
from pastcast.trainer.workflows.experiment import (
    Experiment,
    Tested,
    run_experiment,
)
from pastcast.trainer.workflows.importing import imported_caveats, suited_to_imported
from pastcast.trainer.workflows.living.going_live import go_live, learnt_from_all_rows
from pastcast.trainer.workflows.predictions import prediction_rows
from pastcast.trainer.workflows.progress import watch
from pastcast.trainer.workflows.ranges import ranges_of
from pastcast.trainer.workflows.results import model_records, raw_scores, recorder
from pastcast.trainer.workflows.table_summary import TableSummary

CHECKS = 4


@dataclass(frozen=True)
class Prepared:
    """All that is settled before anything is fitted."""

    source: Source
    table: TableSummary
    dataset: Dataset
    holdout: Holdout
    columns: list[ColumnUse]
    rivals: dict[str, Contest]
    imported_caveats: list[str]

    @classmethod
    def of(cls, source: Source) -> "Prepared":
        config = source.config
        chosen_baselines(config.forecast.baselines)
        table = read_table(config.data, frame=source.frame)
        source = replace(source, config=(config := suited_to_imported(config, table)))
        periods = choose_periods(table, config)
        shown = table if config.site.ahead else without_later_names(table, periods.test_end)
        task, holdout = prepare(shown, config, periods)
        config.site.units_of(task.plan.targets)
        dataset = Dataset.of(task, config.forecast)
        taken = [*BASELINES, *DEFAULT_KINDS, *config.models]
        found = read_rivals(config, table, task.plan, holdout.history, taken=taken)
        rivals = {name: Contest.of(name, rival, task, holdout) for name, rival in found.items()}
        uses = columns.column_uses(table, dataset, config)
        summary = TableSummary.of(table, task, source)
        caveats = imported_caveats(config, table, dataset)
        prepared = cls(source, summary, dataset, holdout, uses, rivals, caveats)
        prepared._check_plan(table)
        return prepared

    def _check_plan(self, table: Table) -> None:
        """A file with no plan can still be tested on. One whose plan stops short is a mistake."""
        task, ahead, history = self.dataset.task, table.ahead, self.holdout.history
        if ahead is None or task.periods.test_end <= table.span[1]:
            return
        planned = ahead.series[ahead.columns[task.plan.known].notna().any(axis=1).to_numpy()]
        latest, planned = history.time[history.last_rows].max(), set(planned.tolist())
        for row, reason in plan_gaps(history, task.layout, task.plan.known).items():
            if history.series[row] in planned and history.time[row] == latest:
                raise UserError(reason)

    def introduce(self) -> None:
        task, plan = self.dataset.task, self.dataset.task.plan
        counts = (f"{len(x):,}" for x in (*task.origins.values(), self.holdout.outcomes.origins))
        log(
            f"Forecasting {', '.join(plan.targets)} ({plan.transform}) {plan.horizon} ahead, from "
            f"{plan.window:,} rows of {len(self.dataset.past)} inputs. "
            f"Training, validation and test origins: {' / '.join(counts)}."
        )
        if task.sampled_series:
            log(
                f"The models learn from {task.sampled_series:,} of the "
                f"{len(task.history.names):,} series, drawn at random, and are tested on all."
            )
        for period, stride in {"validation": task.stride, "test": self.holdout.stride}.items():
            if stride > 1:
                log(f"Scoring every {period} origin would cost too much, so one in {stride} is.")
        for line in columns.in_words(self.columns):
            log(line)
        for finding in self.table.audit.findings:
            if finding.kind in patterns.KINDS:
                log(finding.message)


def write_run(prepared: Prepared, out: Path) -> None:
    source, dataset, holdout = prepared.source, prepared.dataset, prepared.holdout
    config, task = source.config, dataset.task
    models = as_methods(chosen_models(config, dataset))
    for name, method in models.items():
        method.check(dataset, name)
    data, settings = prepared.table.fingerprint, identity.settings_fingerprint(config)
    versions, device = {"python": python_version()}, "CPU"
    libraries = ["pastcast", "onnxruntime"]
    if any(method.needs_keras(task) for method in models.values()):
        from pastcast.conversion.device import backend, prepare_device, why_a_gpu_is_unused

        libraries, device = [*libraries, "keras", backend()], prepare_device()
        if reason := why_a_gpu_is_unused():
            log(reason)
    versions |= {name: version(name) for name in libraries}
    fit_id = identity.digest(data, settings, versions, device, FORMAT)
    checkpoints = {
        name: out / f".checkpoint-{identity.digest(fit_id, name)}.npz" for name in models
    }
    identity.read_looks(out)
    Record(out).check()
    check_replaceable(out / "live", writes=["live.json"])
    for checkpoint in filter(Path.exists, checkpoints.values()):
        load_arrays(checkpoint, fix=START_AFRESH)
    log(f"Device: {device}. Fitting the baselines.")
    with staged(out / "run") as folder:
        run, clock = Run(folder), task.layout.clock
        with run.predictions_writer(clock) as writer:

            def write(*scored: Any) -> None:
                for rows in prediction_rows(clock, task.history.names, *scored):
                    writer.write_table(rows)

            record = recorder(prepared.rivals, write)
            experiment = run_experiment(
                dataset, config, watch=lambda name: watch(name, checkpoints[name]), record=record
            )
            log("Diagnosing each network.")
            diagnoses = experiment.diagnoses()
            groups: dict[Split, list[Group]] = {
                "validation": experiment.groups(
                    experiment.forecasters, task.history, task.validation
                )
            }
            headline, labels = experiment.headline, prepared.table.labels
            dependence = totals.learnt(
                experiment.forecasters[headline], task.history, task.validation, labels
            )
            log("Scoring the test period.")
            looks = identity.count_look(out, settings=settings, periods=task.periods)
            tested = experiment.test(holdout, record=record)
        baseline = tested.forecasters[experiment.point_baseline]
        dependence, total_scores = totals.refreshed(
            dependence,
            tested.forecasters[headline],
            holdout.history,
            holdout.outcomes,
            labels,
            baseline,
        )
        lineup = experiment.lineup.model_copy(update={"dependence": dependence})
        groups["test"] = experiment.groups(tested.forecasters, holdout.history, holdout.outcomes)
        raw = raw_scores(experiment, tested, holdout.outcomes)
        newest = learnt_from_all_rows(experiment, tested, holdout)
        _write_forecasters(run, experiment, tested, newest, holdout)
        run.write_ranges(ranges_of(task, holdout.history))
        scope = scope_of(
            holdout.history,
            holdout.outcomes.origins,
            holdout.outcomes.weights,
            plan=task.plan,
            start=task.periods.test_start,
        )
        manifest = Manifest(
            format=FORMAT,
            run_id="",
            title=config.title or source.name,
            config=tomli_w.dumps(config.public()),
            site=config.site.model_dump(mode="json"),
            command=source.command,
            versions=versions,
            device=device,
            fingerprint=data,
            settings=settings,
            clock=clock,
            instruments=task.history.names,
            series_noun=prepared.table.series_noun,
            periods=task.periods,
            plan=task.plan,
            inputs=[reading.name for reading in dataset.past],
            columns=prepared.columns,
            scored_every=holdout.stride,
            sampled_series=task.sampled_series,
            scope=scope,
            audit=prepared.table.audit,
            headline=experiment.headline,
            point_baseline=experiment.point_baseline,
            interval_baseline=experiment.interval_baseline,
            models=model_records(experiment, tested, diagnoses, raw, prepared.rivals, scope),
            groups=groups,
            imported_caveats=prepared.imported_caveats,
            totals=total_scores,
            looks=looks,
        )
        manifest = manifest.model_copy(
            update={"run_id": identity.digest(manifest.model_dump_json())}
        )
        run.write_manifest(manifest, lineup)
    go_live(out, manifest, source, prepared.table, experiment, tested, newest, model_id=fit_id[:8])
    for checkpoint in checkpoints.values():
        checkpoint.unlink(missing_ok=True)


def _write_forecasters(
    run: Run,
    experiment: Experiment,
    tested: Tested,
    newest: dict[str, Forecaster],
    holdout: Holdout,
) -> None:
    history, origins = holdout.history, holdout.outcomes.origins
    for edition, forecasters in (("models", tested.forecasters), ("ahead", newest)):
        for name, forecaster in forecasters.items():
            forecaster.save(run.folder / edition / name)
    checked = evenly(np.arange(len(origins)), CHECKS)
    outputs = {
        x: tested.forecasters[x].outputs(history, origins).values[checked]
        for x in experiment.networks
    }
    for forecaster in tested.forecasters.values():
        forecaster.forget(history, origins)
    kept, rows = kept_history(history, [*tested.forecasters.values(), *newest.values()], origins)
    kept.save(run.history_path)
    run.write_test_origins(ScoredOrigins(np.searchsorted(rows, origins), holdout.outcomes.weights))
    for name, found in outputs.items():
        run.write_checks(name, Checks(np.searchsorted(rows, origins[checked]), found))

"""The train stage: from a config to a run directory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import keras
import pyarrow as pa
import pyarrow.parquet as pq
import tomli_w
from rich import progress as bars

from pastcast import terminal
from pastcast.config import Source
from pastcast.formats.manifest import Epoch, Manifest, ModelRecord, Split
from pastcast.formats.run import FORMAT, Run
from pastcast.staging import staged
from pastcast.terminal import log
from pastcast.trainer import identity, outputs
from pastcast.trainer.data.audit import audit_table
from pastcast.trainer.data.table import Table
from pastcast.trainer.diagnosis import break_down, diagnose
from pastcast.trainer.experiment import assess_split, network_configs, run_experiment
from pastcast.trainer.fitting.device import prepare_device
from pastcast.trainer.fitting.loop import Hooks
from pastcast.trainer.fitting.network import untrained
from pastcast.trainer.forecast import Forecast
from pastcast.trainer.problem import Problem
from pastcast.trainer.verdict import sentence

ENTRIES_PER_ROW_GROUP = 500_000


def write_run(
    source: Source,
    table: Table,
    problem: Problem,
    out: Path,
    *,
    check_exportable: Callable[[keras.Model], None],
) -> None:
    config, grid = source.config, problem.inputs.grid
    networks = network_configs(config, problem.plan)
    for name, settings in networks.items():
        check_exportable(untrained(problem, name, settings))
    audit = audit_table(table, periods=problem.periods, window=problem.plan.window)
    data, settings_id = identity.data_fingerprint(table), identity.settings_fingerprint(config)
    versions = {"python": python_version()}
    versions |= {name: version(name) for name in ("pastcast", "keras", keras.backend.backend())}
    device = prepare_device()
    fit_id = identity.digest(data, settings_id, versions, device)
    checkpoints = {
        name: out / f".checkpoint-{identity.digest(fit_id, name)}.npz" for name in networks
    }
    log(f"Device: {device}. Fitting the baselines.")
    with staged(out / "run") as folder:
        run = Run(folder)
        with run.predictions_writer(grid.clock) as writer:
            record = partial(_write_predictions, writer, problem)
            experiment = run_experiment(
                problem, config, watch=lambda name: _watch(name, checkpoints[name]), record=record
            )
            log("Diagnosing each network.")
            for name, diagnosis in diagnose(experiment, config).items():
                experiment.networks[name].record.diagnosis = diagnosis
            log("Scoring the test period.")
            looks = identity.count_look(out, settings=settings_id, periods=problem.periods)
            test = experiment.evaluate(
                assess_split(problem, experiment.forecasters, "test", record=record)
            )
        validation = experiment.evaluate(experiment.validation)
        models = {name: ModelRecord(validation=validation[name], test=test[name]) for name in test}
        for name, network in experiment.networks.items():
            run.write_network(name, network.model, outputs.make_network_replay(network))
            models[name].network = network.record
            models[name].sentence = sentence(name, test[name])
        run.write_replay(outputs.make_replay(problem))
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
            clock=grid.clock,
            instruments=grid.instruments,
            periods=problem.periods,
            plan=problem.plan,
            inputs=problem.inputs.names,
            scalers=problem.inputs.scalers,
            audit=audit,
            headline=experiment.headline,
            point_baseline=experiment.point_baseline,
            interval_baseline=experiment.interval_baseline,
            models=models,
            groups={split: break_down(experiment, split) for split in ("validation", "test")},
            looks=looks,
        )
        manifest.run_id = identity.digest(manifest.model_dump_json())
        run.write_manifest(manifest)
    for checkpoint in checkpoints.values():
        checkpoint.unlink(missing_ok=True)


def _write_predictions(
    writer: pq.ParquetWriter, problem: Problem, model: str, split: Split, forecast: Forecast
) -> None:
    origins = problem.origins[split]
    at_once = max(ENTRIES_PER_ROW_GROUP // forecast.point[0].size, 1)
    for start in range(0, len(origins), at_once):
        part = slice(start, start + at_once)
        bands = None if forecast.quantiles is None else forecast.quantiles[part]
        own = Forecast(forecast.point[part], bands)
        columns = outputs.prediction_columns(problem, own, origins=origins[part])
        count = len(columns["step"])
        names = {"model": pa.repeat(model, count), "split": pa.repeat(split, count)}
        writer.write_table(pa.table(names | columns, schema=writer.schema))


@contextmanager
def _watch(name: str, checkpoint: Path) -> Iterator[Hooks]:
    """A bar on a terminal, and a line for each epoch anywhere."""
    log(f"{'Resuming' if checkpoint.exists() else 'Fitting'} {name}.")
    columns = (bars.BarColumn(), bars.TimeRemainingColumn(), "left at most")
    display = bars.Progress(
        *columns,
        console=terminal.progress,
        transient=True,
        redirect_stdout=False,
        disable=not terminal.progress.is_terminal,
    )
    with display:
        task = display.add_task(name, total=None)

        def on_batch(done: int, total: int) -> None:
            if display.tasks[0].total is None:  # a resumed fit's speed is counted from here
                display.reset(task, completed=done, total=total)
            display.update(task, completed=done)

        def on_epoch(history: list[Epoch], _: Any) -> None:
            left = display.tasks[0].time_remaining or 0
            log(
                f"  epoch {len(history)}: training loss {history[-1].train_loss:#.5g}, validation "
                f"loss {history[-1].validation_loss:#.5g}, at most {left:.0f} s left"
            )

        yield Hooks(on_batch, on_epoch, checkpoint)

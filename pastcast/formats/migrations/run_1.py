"""Raises a run folder of format 1 to format 2.

Format 1 stored each network's weights, and the features of the test period. It had no fitted
baselines and no raw covariates, so only the networks become forecasters, and the stored features
stand in for the rows that they were computed from.
"""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError, reading_stored
from pastcast.formats.files import TRAIN_AGAIN, load_arrays
from pastcast.formats.forecaster import Calibration, ForecasterRecord, Layout, WindowNetworkRecord
from pastcast.formats.history import History
from pastcast.formats.manifest import Manifest
from pastcast.formats.run import Checks, Run, ScoredOrigins
from pastcast.formats.staging import staged
from pastcast.trainer.data import calendar
from pastcast.trainer.data.reading.names import role_columns
from pastcast.trainer.evaluation.scores import scope_of
from pastcast.trainer.evaluation.verdict import from_stored_scores, with_verdict
from pastcast.trainer.features.catalogue import window_inputs
from pastcast.trainer.features.describing import Units, describe
from pastcast.trainer.features.scaling import scaler_nodes
from pastcast.trainer.features.signals import Signals


def migrate(path: Path) -> None:
    old = Run(path.parent)
    with reading_stored(path, fix=TRAIN_AGAIN):
        manifest = _manifest(old.stored)
    replay = load_arrays(old.folder / "replay.npz")
    old.predictions(manifest.headline)  # a damaged file is named while the old folder stands
    with staged(old.folder) as folder:
        run = Run(folder)
        _write_forecasters(old, run, manifest, replay)
        shutil.copyfile(old.predictions_path, run.predictions_path)
        run.write_test_origins(ScoredOrigins(replay["origins"], replay["weights"]))
        run.manifest_path.write_text(_with_verdicts(manifest, run).model_dump_json(), "utf-8")


def _manifest(stored: dict[str, Any]) -> Manifest:
    """Its config gets the values that were defaults then, so that it builds the same run."""
    manifest = Manifest.model_validate(stored | {"format": 2})
    config, plan = tomllib.loads(manifest.config), manifest.plan
    config.setdefault("models", {name: {"kind": x.kind} for name, x in manifest.networks.items()})
    config.setdefault("data", {}).setdefault("target", plan.targets)
    config.setdefault("train", {})["refit"] = "never"
    forecast = config.setdefault("forecast", {})
    forecast.setdefault("transform", plan.transform)
    forecast.setdefault("baselines", [x for x in manifest.models if x not in manifest.networks])
    if not plan.column_changes:  # which only the defaults can give
        forecast.setdefault("features", [*plan.features, *plan.columns])
    return manifest.model_copy(update={"config": tomli_w.dumps(config)})


def _with_verdicts(manifest: Manifest, run: Run) -> Manifest:
    """Its scores stand, and its sentences are written again from them."""
    baselines = {name: x for name, x in manifest.models.items() if not x.network}
    models, scores = dict(manifest.models), {name: x.test for name, x in baselines.items()}
    for name in manifest.networks:
        model = models[name].model_copy(
            update={"test": from_stored_scores(models[name].test, scores)}
        )
        models[name] = with_verdict(name, model, baselines, headline=manifest.headline)
    tested, start = run.test_origins(), manifest.periods.test_start
    scope = scope_of(run.history(), tested.origins, tested.weights, plan=manifest.plan, start=start)
    return manifest.model_copy(update={"models": models, "scope": scope})


def _write_forecasters(old: Run, run: Run, manifest: Manifest, replay: dict[str, Array]) -> None:
    plan, scalers = manifest.plan, old.stored["scalers"]
    layout = _layout(manifest, replay)
    signals = Signals(plan, layout, lambda name, _: scaler_nodes(scalers["columns"][name]))
    past = window_inputs(signals, [])
    if [reading.name for reading in past] != manifest.inputs:
        raise UserError(f"The inputs of {old.folder} cannot be rebuilt. {TRAIN_AGAIN}")
    units = Units.of_transform(signals)
    description = describe(signals, units, window=plan.window, past=past, growth=scalers["spread"])
    given = dict(zip((x.values.id for x in past), replay["features"].T, strict=True))
    for k, target in enumerate(signals.targets):
        frame = ((target.anchor, replay["anchor"]), (target.scale, replay["scale"]))
        given |= {node.id: values[:, k] for node, values in frame if node.kind == "row"}
        given[target.nonnegative.id] = np.zeros(len(replay["time"]))  # as its scores were taken
    history = _history(manifest, replay, given)
    for number, (name, network) in enumerate(manifest.networks.items()):
        source, folder = old.tested(name), run.tested(name)
        stored = load_arrays(source.folder / "replay.npz")
        key = f"network-{number}" if network.mode == "stateful" else ""
        if key:
            states = history.states | {key: stored["states"]}
            history = replace(history, state_rows=stored["state_rows"], states=states)
        schedule = _schedule(replay["time"][replay["origins"]], stored["widening"])
        calibration = Calibration(shrinkage=network.shrinkage, **schedule)
        folder.folder.mkdir(parents=True)
        with reading_stored(source.keras_path(), fix=TRAIN_AGAIN):
            shutil.copyfile(source.keras_path(), folder.keras_path())
        model = WindowNetworkRecord.model_validate({"mode": network.mode, "state_key": key})
        calibrated = description.model_copy(update={"calibration": calibration})
        folder.write_record(ForecasterRecord(description=calibrated, model=model))
        run.write_checks(name, Checks(stored["check_origins"], stored["check_outputs"]))
    history.save(run.history_path)


def _layout(manifest: Manifest, replay: dict[str, Array]) -> Layout:
    plan, data = manifest.plan, tomllib.loads(manifest.config)["data"]
    # The audit listed the targets first, and then the columns of a bar.
    claims = role_columns([*plan.targets, *manifest.audit.correlations.columns])
    adjusted = claims.pop("adjusted", [])
    claims["close"] = [x for x in adjusted if x in plan.targets] or claims.get("close") or adjusted
    roles = {role: names[0] for role, names in claims.items() if names}
    return Layout(
        reading=DataConfig.model_validate(data | {"path": None}),
        clock=_clock(manifest.clock, series=replay["instrument"], time=replay["time"]),
        targets=plan.targets,
        horizon=plan.horizon,
        lookahead=plan.lookahead,
        longest_gap=calendar.longest_bridged_gap(plan.window),
        roles=roles if "close" in roles else {k: v for k, v in roles.items() if k == "volume"},
    )


def _clock(old: Clock, *, series: Array, time: Array) -> Clock:
    """Format 1 kept no opening hours and no rule for the day of the month. The rows show them.

    It gave any data sessions by the rule that is now for markets.
    """
    if old.kind == "steps" or (old.kind == "continuous" and not old.dates_only):
        return old
    if old.dates_only:
        found = calendar.daily_clock(series=series, time=time, markets=True)
    else:
        zone = None if old.timezone == "UTC" else old.timezone
        found = calendar.intraday_clock(
            series=series, time=time, step=old.step, markets=True, zone=zone
        )
    if not found.month_days and (found.kind, found.step) != (old.kind, old.step):
        return old
    # Its networks learnt the days ahead without an exchange's holidays.
    return found.model_copy(update={"timezone": old.timezone, "calendar": None})


def _history(manifest: Manifest, replay: dict[str, Array], given: dict[str, Array]) -> History:
    plan, none = manifest.plan, np.zeros(len(replay["time"]), bool)
    return History(
        names=manifest.instruments,
        series=replay["instrument"],
        time=replay["time"],
        sequence=replay["sequence"],
        columns=dict(zip(plan.targets, replay["values"].T, strict=True)),
        observed=replay["observed"],
        filled=np.asarray(~replay["observed"].any(axis=1) & plan.timing.fills_gaps),
        ahead=none,
        given=given,
    )


def _schedule(origin_times: Array, widening: Array) -> dict[str, Any]:
    """Format 1 stored the widening [origin, target, band] at each test origin."""
    times, first = np.unique(origin_times, return_index=True)
    widening = widening[first]
    changed = np.diff(widening, axis=0, prepend=np.nan).any(axis=(1, 2))
    return {"times": times[changed].tolist(), "widening": widening[changed].tolist()}

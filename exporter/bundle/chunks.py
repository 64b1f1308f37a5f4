"""Writes the test period as the files that the page loads on demand.

    checks/N.json             Python's outputs of network N at a few origins
    I/series.json             instrument I: its times, origins and overview
    I/rows/C.json             chunk C of its rows
    I/baseline-B-T/C.json     baseline B's forecasts of target T from those rows

Names are the user's text, so files go by position.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.overview import moments, running_skill, summarise
from pastcast.exporter.bundle.packing import pack
from pastcast.formats.manifest import NO_CHANGE, Manifest
from pastcast.formats.run import NetworkReplay, Replay, Run

SMALLEST_CHUNK = 1024  # rows
MOST_CHUNK_FILES = 8000  # Vercel takes 15,000 files in all
MOST_BASELINE_VALUES = 3_000_000  # about 6 MB
BASELINE_RESOLUTION = 1024  # parts of the mean no-change error


@dataclass(frozen=True)
class _Part:
    """One instrument's share of the replay."""

    number: int
    rows: slice
    origins: slice
    origin_rows: Array  # [origin], counted from the instrument's first row

    def by_row(self, by_origin: Array) -> Array:
        """This instrument's share of [origin, ...], as [row, ...] with NaN between origins."""
        table = np.full((self.rows.stop - self.rows.start, *by_origin.shape[1:]), np.nan)
        table[self.origin_rows] = by_origin
        return table


def write_replay(run: Run, bundle: Bundle) -> dict[str, Any]:
    """Writes the data files, and returns the index that the page finds them by."""
    manifest, replay = run.manifest, run.replay()
    parts = _parts(replay)
    networks = {name: run.network_replay(name) for name in manifest.networks}
    baselines = _shipped_baselines(
        manifest,
        forecasts=int(np.count_nonzero(replay.weights)),
        series=len(parts) * len(manifest.plan.targets),
    )
    files_per_chunk = 1 + len(baselines) * len(manifest.plan.targets)
    chunk_rows = max(SMALLEST_CHUNK, len(replay.time) * files_per_chunk // MOST_CHUNK_FILES)
    errors = {
        name: _errors(run, replay, name) for name in {*networks, manifest.point_baseline, NO_CHANGE}
    }
    units = {part.number: _typical_error(replay, part, errors[NO_CHANGE]) for part in parts}

    for part in parts:
        own_errors = {name: error[part.origins] for name, error in errors.items()}
        series = _series(manifest, replay, part, networks, own_errors)
        bundle.write_data(f"{part.number}/series", series | {"units": units[part.number].tolist()})
        _write_rows(bundle, manifest, replay, part, networks, own_errors, chunk_rows)
    for number, (name, columns) in enumerate(baselines.items()):
        forecasts = _forecasts(run, replay, name, columns)
        for part in parts:
            offsets = _offsets(replay, part, forecasts, unit=units[part.number])
            for target in range(offsets.shape[2]):
                for chunk, start in enumerate(range(0, len(offsets), chunk_rows)):
                    table = offsets[start : start + chunk_rows, :, target]
                    file = f"{part.number}/baseline-{number}-{target}/{chunk}"
                    bundle.write_data(file, pack({"offsets": table}))
    for number, network in enumerate(networks.values()):
        bundle.write_data(f"checks/{number}", _checks(replay, network))
    return _index(manifest, parts, baselines, chunk_rows)


def _index(
    manifest: Manifest, parts: list[_Part], baselines: dict[str, list[str]], chunk_rows: int
) -> dict[str, Any]:
    plan, clock = manifest.plan, manifest.clock
    return {
        "clock": {
            "numbered": clock.kind == "steps",
            "datesOnly": clock.dates_only,
            "step": clock.step,
            "timezone": clock.timezone,
        },
        "window": plan.window,
        "horizon": plan.horizon,
        "lookahead": plan.lookahead,
        "logarithmic": plan.logarithmic,
        "targets": plan.targets,
        "inputs": manifest.inputs,
        "spread": manifest.scalers.spread,
        "chunkRows": chunk_rows,
        "baselineResolution": BASELINE_RESOLUTION,
        "instruments": [
            {"name": manifest.instruments[part.number], "number": part.number} for part in parts
        ],
        "networks": [
            {"name": name, "mode": network.mode, "shrinkage": network.shrinkage}
            for name, network in manifest.networks.items()
        ],
        "baselines": [
            {"name": name, "hasBand": len(columns) > 1} for name, columns in baselines.items()
        ],
        "headline": manifest.headline,
        "pointBaseline": manifest.point_baseline,
    }


def _parts(replay: Replay) -> list[_Part]:
    """The instruments that have test forecasts."""
    parts = []
    for number in np.unique(replay.instrument[replay.origins]).tolist():
        start, stop = np.searchsorted(replay.instrument, [number, number + 1]).tolist()
        origins = slice(*np.searchsorted(replay.origins, [start, stop]).tolist())
        parts.append(_Part(number, slice(start, stop), origins, replay.origins[origins] - start))
    return parts


def _shipped_baselines(manifest: Manifest, *, forecasts: int, series: int) -> dict[str, list[str]]:
    """The columns to ship by baseline: the one to beat, no-change, then the best that fit."""
    models = manifest.models
    essential = (manifest.point_baseline, NO_CHANGE)
    ranked = sorted(
        (name for name, model in models.items() if model.network is None),
        key=lambda name: (name not in essential, models[name].validation.mae),
    )
    shipped: dict[str, list[str]] = {}
    room = MOST_BASELINE_VALUES
    for name in ranked:
        columns = ["forecast"] if models[name].test.pinball is None else ["forecast", "q05", "q95"]
        if forecasts * len(columns) > room:
            columns = ["forecast"]
        fits = forecasts <= room and len(shipped) * series < MOST_CHUNK_FILES // 2
        if fits or name in essential:
            shipped[name] = columns
            room -= 0 if name == NO_CHANGE else forecasts * len(columns)  # zeros take no room
    return shipped


def _forecasts(run: Run, replay: Replay, model: str, columns: list[str]) -> Array:
    """[origin, step, target, column], with NaN where a forecast is not scored."""
    table = np.full((*replay.weights.shape, len(columns)), np.nan)
    table[replay.weights != 0] = run.predictions(model)[columns].to_numpy()
    return table


def _errors(run: Run, replay: Replay, model: str) -> Array:
    """The weighted sum of absolute errors over the steps, [origin, target]."""
    table = _forecasts(run, replay, model, ["forecast", "actual"])
    total: Array = np.nansum(np.abs(table[..., 0] - table[..., 1]) * replay.weights, axis=1)
    return total


def _typical_error(replay: Replay, part: _Part, no_change_errors: Array) -> Array:
    """A positive size for each target, which sets how finely its numbers are shown."""
    weight = replay.weights[part.origins].sum(axis=(0, 1), dtype=np.float64)
    error = no_change_errors[part.origins].sum(axis=0)
    size = np.nan_to_num(np.abs(replay.values[part.rows])).max(axis=0)
    fallback = np.where(size > 0, size / 100, 1.0)  # a series that never moves
    typical: Array = np.divide(error, weight, out=fallback.astype(np.float64), where=error > 0)
    return typical


def _offsets(replay: Replay, part: _Part, forecasts: Array, *, unit: Array) -> Array:
    """Forecasts as whole ticks from the origin's value, [row, step, target, column]."""
    base = np.nan_to_num(replay.values[replay.origins[part.origins]])
    change = forecasts[part.origins] - base[:, None, :, None]
    return part.by_row(np.round(change / unit[:, None] * BASELINE_RESOLUTION))


def _own_states(part: _Part, network: NetworkReplay) -> tuple[Array, Array]:
    own = (network.state_rows >= part.rows.start) & (network.state_rows < part.rows.stop)
    return network.state_rows[own] - part.rows.start, network.states[own]


def _series(
    manifest: Manifest,
    replay: Replay,
    part: _Part,
    networks: dict[str, NetworkReplay],
    errors: dict[str, Array],
) -> dict[str, Any]:
    sequence = replay.sequence[part.rows]
    values = replay.values[replay.origins[part.origins]]
    rival = errors[manifest.point_baseline]
    usual = np.where(rival.any(axis=0), rival.mean(axis=0), 1)
    gains = {name: (rival - errors[name]) / usual for name in networks}
    tables = {
        "timeSteps": np.diff(replay.time[part.rows], prepend=0),
        "originSteps": np.diff(part.origin_rows, prepend=0),
        "sequenceStarts": np.flatnonzero(np.diff(sequence, prepend=sequence[0] - 1)),
        "level": summarise(values),
    }
    for name, network in networks.items():
        tables[f"stateRows/{name}"] = _own_states(part, network)[0]
        tables[f"gain/{name}"] = summarise(gains[name])
    apart = max(manifest.plan.horizon, math.isqrt(len(values)) // 4)
    return pack(tables) | {
        "moments": [
            moments(gain=gain, movement=errors[NO_CHANGE], apart=apart) for gain in gains.values()
        ]
    }


def _write_rows(
    bundle: Bundle,
    manifest: Manifest,
    replay: Replay,
    part: _Part,
    networks: dict[str, NetworkReplay],
    errors: dict[str, Array],
    chunk_rows: int,
) -> None:
    names = ("features", "values", "anchor", "scale", "observed")
    tables = {name: getattr(replay, name)[part.rows] for name in names}
    for name, network in networks.items():
        skill = running_skill(error=errors[name], baseline=errors[manifest.point_baseline])
        tables[f"skill/{name}"] = part.by_row(np.round(skill * 10_000))
        tables[f"widening/{name}"] = part.by_row(network.widening[part.origins])
    states = {name: _own_states(part, network) for name, network in networks.items()}
    for chunk, start in enumerate(range(0, len(tables["values"]), chunk_rows)):
        content = {name: table[start : start + chunk_rows] for name, table in tables.items()}
        for name, (rows, values) in states.items():
            content[f"states/{name}"] = values[rows // chunk_rows == chunk]
        bundle.write_data(f"{part.number}/rows/{chunk}", pack(content))


def _checks(replay: Replay, network: NetworkReplay) -> dict[str, Any]:
    instruments = replay.instrument[network.check_origins]
    rows = network.check_origins - np.searchsorted(replay.instrument, instruments)
    return pack({"instrument": instruments, "row": rows, "outputs": network.check_outputs})

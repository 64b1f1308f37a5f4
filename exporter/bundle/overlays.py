"""Writes the baselines' forecasts, as `baseline-B/C.json`: chunk C of all series' origins.

A forecast is stored as whole ticks from its origin's value. Where that would change a digit that
the page shows, its exact value comes too. `site/app/forecast/baselines.ts` reads them.
"""

import math
from collections.abc import Callable

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.excerpt import Excerpt
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.packing import pack
from pastcast.exporter.bundle.records import BaselineEntry
from pastcast.formats.manifest import NO_CHANGE, Manifest

MOST_VALUES = 3_000_000  # about 5 MB
MOST_FILES = 150
MOST_BASELINES = 30
VALUES_PER_FILE = 4096
TICKS_PER_DIGIT = 15  # odd, so that no tick lies halfway between two digits
BAND_TICKS_PER_UNIT = 64  # a baseline's band is only drawn
NEAR_TIE = 1e-3


def chosen_overlays(manifest: Manifest, *, forecasts: int) -> dict[str, list[str]]:
    """The columns to ship by baseline: the one to beat, no-change, then the best that fit."""
    models = manifest.models
    essential = (manifest.point_baseline, NO_CHANGE)
    ranked = sorted(
        (name for name, model in models.items() if model.network is None),
        key=lambda name: (name not in essential, models[name].validation.mae),
    )
    shipped: dict[str, list[str]] = {}
    room = MOST_VALUES
    for name in ranked[:MOST_BASELINES]:
        columns = ["forecast"] if models[name].test.pinball is None else ["forecast", "q05", "q95"]
        if forecasts * len(columns) > room:
            columns = ["forecast"]
        if forecasts <= room or name in essential:
            shipped[name] = columns
            room -= 0 if name == NO_CHANGE else forecasts * len(columns)  # zeros take no room
    return shipped


def write_overlays(
    bundle: Bundle,
    excerpt: Excerpt,
    overlays: dict[str, list[str]],
    forecasts: Callable[[str, list[str]], Array],
    *,
    path: str,
    units: Array,
) -> list[BaselineEntry]:
    """forecasts gives [origin, step, target, column]. units [origin, target]"""
    entries, count, layout = [], len(excerpt.origins), excerpt.layout
    at_once = max(
        math.ceil(VALUES_PER_FILE / (layout.horizon * len(layout.targets))),
        math.ceil(count / (MOST_FILES // len(overlays))),
    )
    for number, (name, columns) in enumerate(overlays.items()):
        table = forecasts(name, columns)
        for chunk, first in enumerate(range(0, count, at_once)):
            part = slice(first, first + at_once)
            tables = _tables(excerpt, excerpt.origins[part], table[part], units[part, None])
            bundle.write_json(f"{path}/baseline-{number}/{chunk}", pack(tables))
        entries.append(BaselineEntry(name=name, has_band=len(columns) > 1, chunk_origins=at_once))
    return entries


def _tables(excerpt: Excerpt, origins: Array, forecasts: Array, units: Array) -> dict[str, Array]:
    """Each is in the order [target, origin, step]."""
    base, point = np.nan_to_num(excerpt.values[origins, None]), forecasts[..., 0]
    digits = 10.0 ** (2 - np.floor(np.log10(units))).clip(0, 20)  # as `decimalsFor` in numbers.ts
    ticks = np.round((point - base) * digits * TICKS_PER_DIGIT)
    rounded = base + ticks / (digits * TICKS_PER_DIGIT)
    bands = (forecasts[..., 1:] - base[..., None]) / units[..., None] * BAND_TICKS_PER_UNIT

    def flat(values: Array) -> Array:
        return values.transpose(2, 0, 1, 3).reshape(point.size, -1)

    misleads = _misleads(excerpt, origins, exact=point, rounded=rounded, digits=digits)
    places = np.flatnonzero(flat(misleads[..., None]))
    return {
        "ticks": flat(ticks[..., None]),
        "bands": flat(np.round(bands)) if bands.size else np.empty(0),
        "exactAt": places,
        "exact": flat(point[..., None])[places],
    }


def _misleads(
    excerpt: Excerpt, origins: Array, *, exact: Array, rounded: Array, digits: Array
) -> Array:
    """[origin, step, target]: where the readout would show another value, change or error."""
    layout, history = excerpt.layout, excerpt.history
    rows = origins[:, None] + layout.timing.leads
    earlier = excerpt.values.take(rows - max(layout.horizon, layout.lookahead or 0), 0, mode="clip")
    is_there = (rows < len(history.time)) & (
        history.series.take(rows, mode="clip") == history.series[origins, None]
    )
    observed = history.observed.take(rows, 0, mode="clip") & is_there[..., None]
    actual = excerpt.values.take(rows, 0, mode="clip")
    scored = observed & np.isfinite(exact)

    def differ(a: Array, b: Array) -> Array:
        low, high = np.minimum(a, b) * digits - NEAR_TIE, np.maximum(a, b) * digits + NEAR_TIE
        return np.asarray((np.round(low) < np.round(high)) & (a != b))

    def error(forecast: Array) -> Array:
        total = np.where(scored, np.abs(forecast - actual), 0).sum(axis=1, keepdims=True)
        return np.asarray(total / np.maximum(scored.sum(axis=1, keepdims=True), 1))

    wrong = differ(exact, rounded) | differ(exact - earlier, rounded - earlier)
    wrong |= differ(error(exact), error(np.where(wrong, exact, rounded)))
    return np.asarray(wrong & np.isfinite(exact) & (exact != rounded))

"""Writes the baselines' forecasts, as `baseline-B/C.dat`: chunk C of all series' origins.

A forecast is stored as whole ticks from its origin's value. Where that would change a digit that
the page shows, its exact value comes too. `site/app/forecast/baselines.ts` reads them.
"""

import math
from collections.abc import Callable

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.chunks import Chunks
from pastcast.exporter.bundle.excerpt import Excerpt
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.packing import pack_file
from pastcast.exporter.bundle.records import BaselineEntry
from pastcast.formats.manifest import NO_CHANGE, Manifest

# The room for all baselines but the one to beat and no-change, in bytes.
ROOM_PER_FORECAST, LEAST_ROOM, MOST_ROOM = 3, 250_000, 5_000_000
MOST_FILES = 150
MOST_BASELINES = 30
VALUES_PER_FILE = 4096
TICKS_PER_DIGIT = 15  # odd, so that no tick lies halfway between two digits
BAND_TICKS_PER_UNIT = 64  # a baseline's band is only drawn
NEAR_TIE = 1e-3
COLUMNS = ["forecast", "q05", "q95"]


def overlay_chunks(excerpt: Excerpt, manifest: Manifest) -> Chunks:
    """Of the origins, alike for every baseline."""
    each = excerpt.layout.horizon * len(excerpt.layout.targets)
    most = MOST_FILES // len(_ranked(manifest))
    return Chunks.of(excerpt.origin_bounds, most=most, smallest=math.ceil(VALUES_PER_FILE / each))


def _ranked(manifest: Manifest) -> list[str]:
    models, essential = manifest.models, (manifest.point_baseline, NO_CHANGE)
    return sorted(
        (name for name, model in models.items() if model.network is None),
        key=lambda name: (name not in essential, not models[name].rival, models[name].test.mae),
    )[:MOST_BASELINES]


def write_overlays(
    bundle: Bundle,
    excerpt: Excerpt,
    manifest: Manifest,
    forecasts: Callable[[str, list[str]], Array],
    *,
    path: str,
    units: Array,
) -> list[BaselineEntry]:
    """The baseline to beat, no-change, and then the best that fit, if need be without their bands.

    forecasts gives [origin, step, target, column]. units [origin, target]
    """
    models, count = manifest.models, len(excerpt.origins)
    essential = (manifest.point_baseline, NO_CHANGE)
    chunks, horizon = overlay_chunks(excerpt, manifest), excerpt.layout.horizon
    # Far steps stray further from the origin's value, and so take more bytes.
    room = ROOM_PER_FORECAST * units.size * horizon * math.isqrt(horizon)
    room = min(max(room, LEAST_ROOM), MOST_ROOM)

    def chunk_of(table: Array, part: slice) -> dict[str, Array]:
        return _tables(excerpt, excerpt.origins[part], table[part], units[part, None])

    def size(table: Array) -> int:
        first = max(count - chunks.size, 0) // 2
        sample = chunk_of(table, slice(first, first + chunks.size))
        return len(pack_file(sample)) * math.ceil(count / chunks.size)

    entries: list[BaselineEntry] = []
    for name in _ranked(manifest):
        table = forecasts(name, COLUMNS[: 1 if models[name].test.pinball is None else None])
        if size(table) > (MOST_ROOM if name in essential else room):
            table = table[..., :1]
        if name not in essential:
            if (needed := size(table)) > room:
                continue
            room -= needed
        for chunk, part in enumerate(chunks.slices):
            bundle.write_tables(f"{path}/baseline-{len(entries)}/{chunk}", chunk_of(table, part))
        entries.append(
            BaselineEntry(name=name, has_band=table.shape[3] > 1, chunk_origins=chunks.size)
        )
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

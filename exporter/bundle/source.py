"""Writes an excerpt as the files that the page loads on demand, whatever the number of series.

    forecasters/N.json    forecaster N
    names.json            every series' name
    series/F.json         some series: their times, origins and by-series values
    rows/C.dat            chunk C of all series' rows, laid end to end

Names are the user's text, so files go by position.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.excerpt import Excerpt, Part
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.forecasters import Networks, for_stored_rows, portable, runnable
from pastcast.exporter.bundle.packing import pack
from pastcast.exporter.bundle.records import (
    Instrument,
    Moments,
    PublishedColumn,
    SeriesRecord,
    Source,
)
from pastcast.formats.features import Column

SMALLEST_CHUNK = 1024  # rows
LISTED_SERIES = 20  # in the index. The page's picker becomes a search field beyond that.


@dataclass(frozen=True)
class Overview:
    """What the page shows of a whole series, beside its rows."""

    units: list[float]
    moments: list[list[Moments]] = field(default_factory=list)
    tables: Mapping[str, Array] = field(default_factory=dict)


def write_source(
    bundle: Bundle,
    excerpt: Excerpt,
    *,
    path: str,
    networks: Networks,
    most_files: int,
    overview: Callable[[Part], Overview],
    by_row: Mapping[str, Array] | None = None,
) -> Source:
    """Gives the index that the page finds the files by. by_row: more tables, each [row, ...]."""
    history, targets, parts = excerpt.history, excerpt.layout.targets, list(excerpt.parts())
    kinds = {op.name: op.kind for op in excerpt.graph.values() if isinstance(op, Column)}
    source = Source(
        path=path,
        forecasters=list(excerpt.forecasters),
        reach=excerpt.reach,
        targets=targets,
        columns=[PublishedColumn(name=x, kind=kinds[x]) for x in kinds if x not in targets],
        given=list(history.given),
        by_series=list(excerpt.by_series),
        states=list(history.states),
        chunk_rows=max(SMALLEST_CHUNK, math.ceil(len(history.time) / (most_files // 2))),
        series_count=len(parts),
        series_per_file=math.ceil(len(parts) / (most_files // 2)),
        instruments=[
            Instrument(name=x.name, number=n) for n, x in enumerate(parts[:LISTED_SERIES])
        ],
    )
    _write_forecasters(bundle, excerpt, path, networks)
    bundle.write_json(f"{path}/names", [part.name for part in parts])
    for file, first in enumerate(range(0, len(parts), source.series_per_file)):
        some = parts[first : first + source.series_per_file]
        bundle.write_json(f"{path}/series/{file}", [_series(excerpt, x, overview(x)) for x in some])
    _write_rows(bundle, excerpt, source, by_row or {})
    return source


def _write_forecasters(bundle: Bundle, excerpt: Excerpt, path: str, networks: Networks) -> None:
    clock, time = excerpt.layout.clock, excerpt.history.time
    years = range(1970, 1971)
    if clock.kind != "steps":
        # The last rows' inputs look up to two horizons ahead, and closed days stretch those.
        ends = np.array([time.min(), time.max() + 8 * excerpt.reach.ahead * clock.step])
        first, last = ends.astype("datetime64[us]").astype("datetime64[Y]").astype(int) + 1970
        years = range(first - 1, last + 2)
    for number, (name, folder) in enumerate(excerpt.forecasters.items()):
        description = for_stored_rows(runnable(folder), given=excerpt.history.given)
        paths = networks.write(folder, under=f"{path}/models/{name}")
        record = portable(folder, description, networks=paths, years=years)
        bundle.write_json(f"{path}/forecasters/{number}", record)


def _series(excerpt: Excerpt, part: Part, overview: Overview) -> SeriesRecord:
    history, start = excerpt.history, part.rows.start
    states = slice(*np.searchsorted(history.state_rows, [start, part.rows.stop]))
    tables = {
        "timeSteps": np.diff(history.time[part.rows], prepend=0),
        "origins": excerpt.origins[part.origins] - start,
        "sequenceStarts": np.flatnonzero(history.position[part.rows] == 0),
        "stateRows": history.state_rows[states] - start,
    }
    return SeriesRecord(
        name=part.name,
        first_row=start,
        first_origin=part.origins.start,
        by_series=[op.values.get(part.name, op.default) for op in excerpt.by_series.values()],
        packed=pack({**tables, **overview.tables}),
        units=overview.units,
        moments=overview.moments,
    )


def _write_rows(
    bundle: Bundle, excerpt: Excerpt, source: Source, by_row: Mapping[str, Array]
) -> None:
    history = excerpt.history
    tables = {"values": excerpt.values, "observed": history.observed, **by_row}
    tables |= {f"column/{x.name}": history.columns[x.name] for x in source.columns}
    tables |= {f"given/{node}": values for node, values in history.given.items()}
    for chunk, start in enumerate(range(0, len(history.time), source.chunk_rows)):
        stop = start + source.chunk_rows
        states = slice(*np.searchsorted(history.state_rows, [start, stop]))
        content = {name: table[start:stop] for name, table in tables.items()}
        content["stateRows"] = history.state_rows[states] - start
        content |= {f"state/{key}": x[states].ravel() for key, x in history.states.items()}
        bundle.write_tables(f"{source.path}/rows/{chunk}", content)

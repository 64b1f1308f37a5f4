"""Writes an excerpt as the files that the page loads on demand, whatever the number of series.

    forecasters/N.json    forecaster N
    names.json            every series' name
    series/F.json         some series: their times, origins and by-series values
    rows/C.dat            chunk C of all series' rows, laid end to end

Names are the user's text, so files go by position. Files grow with the data, so that their number
does not. The first series, which the page opens on, shares none: the first load stays as it is.
"""

from collections.abc import Mapping

import numpy as np

from pastcast.arrays import Array
from pastcast.exporter.bundle.chunks import Chunks, Ragged
from pastcast.exporter.bundle.excerpt import Excerpt
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.forecasters import for_stored_rows, portable, runnable
from pastcast.exporter.bundle.packing import pack
from pastcast.exporter.bundle.records import (
    Instrument,
    PublishedColumn,
    SeriesFile,
    Source,
)
from pastcast.formats.features import Column

Networks = Mapping[str, dict[str, str]]  # by forecaster and part, the path of a model.json
SMALLEST_CHUNK = 1024  # rows
LISTED_SERIES = 20  # in the index. The page's picker becomes a search field beyond that.


def write_source(
    bundle: Bundle,
    excerpt: Excerpt,
    *,
    path: str,
    networks: Networks,
    most_files: int,
    by_series: Mapping[str, Ragged],
    by_row: Mapping[str, Array] | None = None,
) -> Source:
    """Gives the index that the page finds the files by.

    by_series and by_row are more tables. The first must have `units`, a row by target for each
    series: the size of a usual error, which sets the decimals shown.
    """
    history, targets, names = excerpt.history, excerpt.layout.targets, excerpt.names
    chunks = Chunks.of(excerpt.row_bounds, most=most_files // 2, smallest=SMALLEST_CHUNK)
    files = Chunks.of(np.arange(len(names) + 1), most=most_files // 2, smallest=1)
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
        chunk_rows=chunks.size,
        series_count=len(names),
        series_per_file=files.size,
        instruments=[Instrument(name=x, number=n) for n, x in enumerate(names[:LISTED_SERIES])],
    )
    _write_forecasters(bundle, excerpt, path, networks)
    bundle.write_json(f"{path}/names", names)
    tables = {**_series_tables(excerpt), "firstRow": Ragged.each(chunks.places), **by_series}
    for file, some in enumerate(files.slices):
        content = {name: table.of(some) for name, table in tables.items()}
        content |= {f"count/{name}": table.counts[some] for name, table in tables.items()}
        bundle.write_json(
            f"{path}/series/{file}", SeriesFile(names=names[some], packed=pack(content))
        )
    _write_rows(bundle, excerpt, source, chunks, by_row or {})
    return source


def _write_forecasters(bundle: Bundle, excerpt: Excerpt, path: str, networks: Networks) -> None:
    clock, time = excerpt.layout.clock, excerpt.history.time
    years = range(1970, 1971)
    if clock.kind != "steps":
        # The last rows' inputs look up to two horizons ahead, and closed days stretch those.
        ends = np.array([time.min(), time.max() + 8 * excerpt.reach.ahead * clock.step])
        first, last = ends.astype("datetime64[us]").astype("datetime64[Y]").astype(int) + 1970
        years = range(first - 1, last + 2)
    for number, (name, forecaster) in enumerate(excerpt.forecasters.items()):
        description = for_stored_rows(runnable(forecaster), given=excerpt.history.given)
        record = portable(forecaster.model, description, networks=networks[name], years=years)
        bundle.write_json(f"{path}/forecasters/{number}", record)


def _series_tables(excerpt: Excerpt) -> dict[str, Ragged]:
    history, bounds = excerpt.history, excerpt.row_bounds
    steps = np.diff(history.time, prepend=0)
    steps[bounds[:-1]] = history.time[bounds[:-1]]

    def within_series(rows: Array) -> Ragged:
        firsts = np.searchsorted(rows, bounds)
        return Ragged(rows - np.repeat(bounds[:-1], np.diff(firsts)), firsts)

    values = [
        [op.values.get(name, op.default) for name in excerpt.names]
        for op in excerpt.by_series.values()
    ]
    return {
        "timeSteps": Ragged(steps, bounds),
        "origins": within_series(excerpt.origins),
        "sequenceStarts": within_series(np.flatnonzero(np.diff(history.sequence, prepend=-1))),
        "stateRows": within_series(history.state_rows),
        "bySeries": Ragged.each(np.reshape(values, (-1, len(excerpt.names))).T),
    }


def _write_rows(
    bundle: Bundle, excerpt: Excerpt, source: Source, chunks: Chunks, by_row: Mapping[str, Array]
) -> None:
    history = excerpt.history
    tables = {"values": excerpt.values, "observed": history.observed, **by_row}
    tables |= {f"column/{x.name}": history.columns[x.name] for x in source.columns}
    tables |= {f"given/{node}": values for node, values in history.given.items()}
    for chunk, rows in enumerate(chunks.slices):
        states = slice(*np.searchsorted(history.state_rows, [rows.start, rows.stop]))
        content = {name: table[rows] for name, table in tables.items()}
        content["stateRows"] = history.state_rows[states] - rows.start
        content |= {f"state/{key}": x[states].ravel() for key, x in history.states.items()}
        bundle.write_tables(f"{source.path}/rows/{chunk}", content)

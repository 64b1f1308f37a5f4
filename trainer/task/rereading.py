"""Reads a newer file as the run read its own."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.formats.forecaster import Layout
from pastcast.trainer.data.reading import find_column, read_table
from pastcast.trainer.data.table import Table
from pastcast.trainer.task.categories import recoded


def read_like(layout: Layout, columns: list[str], data: "pd.DataFrame | str") -> Table:
    """A file's table with these columns of a run, under the run's names and category codes.

    Where the run aggregates rows or adds zeros, only its `entries` count: see `orders/`.
    """
    unused = dict.fromkeys(("rivals", "weight", "eligible"))
    path, frame = (None, data) if isinstance(data, pd.DataFrame) else (Path(data), None)
    config = layout.reading.model_copy(update=unused | {"target": layout.targets, "path": path})
    # A file with one shop of many does not show that its column names the series.
    named = config.model_copy(
        update={"instrument": config.instrument or layout.series_columns or None}
    )
    try:
        table = read_table(named, frame=frame, clock=layout.clock, layout=layout.file)
    except UserError:
        if named == config:
            raise
        table = read_table(config, frame=frame, clock=layout.clock, layout=layout.file)
    in_role = {layout.roles[x]: name for x, name in table.roles.items() if x in layout.roles}
    in_role |= zip(layout.targets, table.targets, strict=True)
    found = {
        name: in_role.get(name) or find_column(name, table.columns, setting="The run's column")
        for name in columns
    }

    def as_the_run(values: pd.DataFrame) -> pd.DataFrame:
        coded = {
            x: _recoded(values[found[x]], x, table.categories.get(found[x]), layout) for x in found
        }
        return pd.DataFrame(coded, copy=False)

    if table.entries:
        entries = replace(
            table.entries,
            clock=layout.clock,
            columns=as_the_run(table.entries.columns),
            targets=layout.targets,
            roles=layout.roles,
            known=[name for name in layout.known if name in columns],
            static=layout.static,
            categories=layout.categories,
        )
        return replace(entries, entries=entries, findings=table.findings)
    ahead = table.ahead and replace(table.ahead, columns=as_the_run(table.ahead.columns))
    return replace(table, columns=as_the_run(table.columns), targets=layout.targets, ahead=ahead)


def fingerprint(data: "pd.DataFrame | str | Path") -> str:
    """The same for the same file, folder of files or DataFrame."""
    if isinstance(data, pd.DataFrame):
        # An index of plain row numbers is no part of the data.
        rows = pd.util.hash_pandas_object(data, index=data.index.dtype.kind != "i")
        return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()[:16]
    digest = hashlib.sha256()
    for path in filter(Path.is_file, [Path(data), *sorted(Path(data).glob("*"))]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _recoded(values: pd.Series, name: str, categories: list[str] | None, layout: Layout) -> Array:
    if name not in layout.categories:
        if categories:
            raise UserError(
                f"{name} holds text, such as {categories[-1]!r}, and the run's held numbers."
            )
        return np.asarray(values)
    known = pd.Index(layout.categories[name])
    if categories is None:  # a few rows of a text column can all be empty, or look like numbers
        return np.asarray(known.get_indexer(values.map("{:g}".format).replace("nan", "")), float)
    return recoded(values, categories, layout.categories[name])

"""Joins the files of a folder into one set of rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pandas as pd

from pastcast.errors import UserError
from pastcast.formats.dependence import merged_labels
from pastcast.trainer.data.findings import first_few
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.applying import as_categories
from pastcast.trainer.data.reading.cells import as_text
from pastcast.trainer.data.reading.limits import check_density
from pastcast.trainer.data.table import Rows


def merged(files: list[Rows]) -> Rows:
    first, *others = files
    if not others:
        return first
    check_shared_columns(files)
    if any(rows.clock.kind != first.clock.kind for rows in others):
        raise UserError("Some files have dates and others step numbers. Keep one kind in a folder.")
    if any(rows.clock != first.clock for rows in others):
        raise UserError("The files' headers name different time zones. Export them in one.")
    files = list(_spelt_alike(files))
    columns = pd.concat([rows.columns for rows in files], ignore_index=True)
    categories = {}
    # A column is text if one file says so. Another may have only numbers in it.
    for name in dict.fromkeys(name for rows in files for name in rows.categories):
        text = pd.concat([_text(rows, name) for rows in files])
        columns[name], categories[name] = as_categories(text)
    series_names = list(dict.fromkeys(name for rows in files for name in rows.series_names))
    number = pd.Index(series_names).get_indexer
    starts = accumulate((len(rows.time) for rows in files), initial=0)
    findings = [one for rows in files for one in rows.findings]
    unread = dict.fromkeys(name for rows in files for name in rows.text_columns)
    are_alike = all(rows.file_layout == first.file_layout for rows in others)
    return replace(
        first,
        series_names=series_names,
        series=np.concatenate([number(rows.series_names)[rows.series] for rows in files]),
        time=np.concatenate([rows.time for rows in files]),
        offset=np.concatenate([rows.offset for rows in files]),
        columns=columns,
        categories=categories,
        labels=merged_labels(*(rows.labels for rows in files)),
        bad_cells=[
            bad._replace(row=start + bad.row)
            for rows, start in zip(files, starts, strict=False)
            for bad in rows.bad_cells
        ],
        text_columns=[name for name in unread if name not in columns],
        choices=list(dict.fromkeys(choice for rows in files for choice in rows.choices)),
        findings=first_few(findings, of=len(findings), counting="files"),
        file_layout=first.file_layout if are_alike else None,
    )


def check_shared_columns(files: list[Rows]) -> None:
    """Each file's rows get every other file's columns, so those must mostly be the same."""
    if any(rows.columns.shape[1] != 1 for rows in files):
        width = len({name.casefold() for rows in files for name in rows.columns})
        check_density(
            cells=width * sum(len(rows.time) for rows in files),
            values=sum(rows.columns.size for rows in files),
            fix="Each file is a series, so give their columns the same names.",
        )


def _text(rows: Rows, name: str) -> pd.Series:
    column, texts = rows.columns[name], dict(enumerate(rows.categories.get(name, [])))
    return as_text(column.map(texts) if texts else column)


def _spelt_alike(files: list[Rows]) -> Iterator[Rows]:
    """Each column under its name in the first file that has such a column."""
    measured = [rows.columns.columns.difference(list(rows.categories)) for rows in files]
    # Exports of one series each, such as FRED's, name their only column after the series.
    are_lone = all(len(x) == 1 for x in measured) and len({x[0].casefold() for x in measured}) > 1
    first: dict[str, str] = {}
    for rows, own in zip(files, measured, strict=True):
        roles = {found[0]: role for role, found in names.role_columns(list(rows.columns)).items()}
        common = {x: first.setdefault(roles.get(x, x.casefold()), x) for x in rows.columns}
        spelt = {x: x if name in rows.columns else name for x, name in common.items()}
        spelt |= dict.fromkeys(own, "value") if are_lone else {}
        categories = {spelt[name]: texts for name, texts in rows.categories.items()}
        bad_cells = [bad._replace(column=spelt[bad.column]) for bad in rows.bad_cells]
        columns = rows.columns.rename(columns=spelt)
        yield replace(rows, columns=columns, categories=categories, bad_cells=bad_cells)

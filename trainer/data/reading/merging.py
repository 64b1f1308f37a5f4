"""Joins the files of a folder into one set of rows."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.limits import check_density
from pastcast.trainer.data.reading.parts import Part, Sources, Unreadable
from pastcast.trainer.data.reading.series_labels import joined_labels
from pastcast.trainer.data.reading.times import Stamps


@dataclass(frozen=True)
class MergedRows:
    """Every row that has a time, in the order of the files."""

    stamps: Stamps
    series_names: list[str]
    series: Array  # [row], an index into series_names
    sequence: Array | None  # [row]
    columns: pd.DataFrame
    categories: dict[str, list[str]]
    sources: Sources
    unreadable: list[Unreadable]


def merge_parts(parts: list[Part]) -> MergedRows:
    check_shared_columns(parts)
    if len({part.stamps.are_steps for part in parts}) > 1:
        raise UserError("Some files have dates and others step numbers. Keep one kind in a folder.")
    if len({part.sources.zone for part in parts}) > 1:
        raise UserError("The files' headers name different time zones. Export them in one.")
    stamps = Stamps(
        _joined([part.stamps.wall for part in parts]),
        _joined([part.stamps.offset for part in parts]),
        parts[0].stamps.are_steps,
    )
    spellings = _common_spellings(parts)
    pieces: dict[str, dict[int, Array]] = {}
    unreadable, start = [], 0
    for index, (part, spelling) in enumerate(zip(parts, spellings, strict=True)):
        for name, values in part.numbers.items():
            pieces.setdefault(spelling[name], {})[index] = values
        unreadable += [
            replace(bad, column=spelling[bad.column], row=start + bad.row)
            for bad in part.unreadable
        ]
        start += len(part.series)
    blanks = [np.broadcast_to(np.nan, len(part.series)) for part in parts]
    columns = {
        name: _joined([by_part.get(index, blank) for index, blank in enumerate(blanks)])
        for name, by_part in pieces.items()
    }
    categories = {}
    for name, text in _merged_texts(parts).items():
        columns[name], categories[name] = text.codes.astype("float64"), list(text.categories)
    series = union_categoricals([part.series for part in parts])
    unread = dict.fromkeys(name for part in parts for name in part.sources.unread)
    sources = replace(parts[0].sources, unread=[name for name in unread if name not in columns])
    sequence = None
    if sources.sequence:
        sequence = union_categoricals([part.sequence for part in parts])
        if _restarts(series, sequence, stamps.wall):
            is_lone = len(series.categories) == 1
            series, sequence = sequence if is_lone else joined_labels([series, sequence]), None
            sources = replace(
                sources, series=[*([] if is_lone else sources.series), sources.sequence]
            )
    series = series.reorder_categories(sorted(series.categories, key=_natural))
    return MergedRows(
        stamps,
        list(series.categories),
        series.codes.astype(np.int64),
        None if sequence is None else sequence.codes.astype(np.int64),
        pd.DataFrame(columns, index=pd.RangeIndex(start), copy=False),
        categories,
        sources,
        unreadable,
    )


def check_shared_columns(parts: list[Part]) -> None:
    """Each file's rows get every other file's columns, so those must mostly be the same."""
    if all(len(part.numbers) == 1 for part in parts):
        return
    columns = {name.casefold() for part in parts for name in part.numbers}
    check_density(
        cells=len(columns) * sum(len(part.series) for part in parts),
        values=sum(len(part.series) * len(part.numbers) for part in parts),
        fix="Each file is a series, so give their columns the same names.",
    )


def _merged_texts(parts: list[Part]) -> dict[str, pd.Categorical]:
    """A column is text if one file says so. Another may have only numbers in it."""

    def text_of(part: Part, wanted: str) -> pd.Categorical:
        name = names.find_column(wanted, [*part.texts, *part.numbers], setting="data.known")
        if name in part.texts:
            return part.texts[name]
        return pd.Categorical(
            pd.Series(part.numbers[name]).astype("str").fillna("").str.removesuffix(".0")
        )

    spellings = {name.casefold(): name for part in reversed(parts) for name in part.texts}
    return {
        name: union_categoricals([text_of(part, name) for part in parts], sort_categories=True)
        for name in spellings.values()
    }


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _natural(name: str) -> list[str]:
    """Sorts 2 before 10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", name)]


def _common_spellings(parts: list[Part]) -> list[dict[str, str]]:
    """For each file, from its column names to those of the first file with such a column."""
    first: dict[str, str] = {}
    spellings = []
    # Exports of one series each, such as FRED's, name their only column after the series.
    lone = {name.casefold() for part in parts for name in part.numbers}
    are_lone = len(lone) > 1 and all(len(part.numbers) == 1 for part in parts)
    for part in parts:
        roles = {claims[0]: role for role, claims in names.role_columns(list(part.numbers)).items()}
        spelling: dict[str, str] = {}
        for name in part.numbers:
            common = first.setdefault(roles.get(name, name.casefold()), name)
            spelling[name] = name if common in part.numbers else common
        spellings.append(dict.fromkeys(spelling, "value") if are_lone else spelling)
    return spellings


def _restarts(series: pd.Categorical, sequence: pd.Categorical, time: Array) -> bool:
    """Whether two sequences of one series share a time."""
    keys = pd.DataFrame({"series": series.codes, "time": time})
    shared = keys.duplicated().sum()
    return bool(shared and shared > keys.assign(sequence=sequence.codes).duplicated().sum())

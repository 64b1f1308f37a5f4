"""Joins the files of a folder into one set of rows."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.parts import Part, Unreadable
from pastcast.trainer.data.reading.times import Stamps


@dataclass(frozen=True)
class Rows:
    """Every row that has a time, in the order of the files."""

    stamps: Stamps
    instruments: list[str]
    instrument: Array  # [row], an index into instruments
    sequence: Array | None  # [row]
    columns: pd.DataFrame
    unreadable: list[Unreadable]


def merge_parts(parts: list[Part]) -> Rows:
    if len({part.stamps.are_steps for part in parts}) > 1:
        raise UserError("Some files have dates and others step numbers. Keep one kind in a folder.")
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
        start += len(part.instrument)
    blanks = [np.broadcast_to(np.nan, len(part.instrument)) for part in parts]
    columns = {
        name: _joined([own.get(index, blank) for index, blank in enumerate(blanks)])
        for name, own in pieces.items()
    }
    instrument = union_categoricals([part.instrument for part in parts])
    sequence = None
    if parts[0].sequence is not None:
        sequence = union_categoricals([part.sequence for part in parts])
        if _restarts(instrument, sequence, stamps.wall):
            instrument, sequence = _instrument_per_sequence(instrument, sequence), None
    instrument = instrument.reorder_categories(sorted(instrument.categories, key=_natural))
    return Rows(
        stamps,
        list(instrument.categories),
        instrument.codes.astype(np.int64),
        None if sequence is None else sequence.codes.astype(np.int64),
        pd.DataFrame(columns, index=pd.RangeIndex(start), copy=False),
        unreadable,
    )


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
        roles = {own[0]: role for role, own in names.role_columns(list(part.numbers)).items()}
        spelling: dict[str, str] = {}
        for name in part.numbers:
            common = first.setdefault(roles.get(name, name.casefold()), name)
            spelling[name] = name if common in part.numbers else common
        spellings.append(dict.fromkeys(spelling, "value") if are_lone else spelling)
    return spellings


def _restarts(instrument: pd.Categorical, sequence: pd.Categorical, time: Array) -> bool:
    """Whether two sequences of one instrument share a time."""
    keys = pd.DataFrame({"instrument": instrument.codes, "time": time})
    shared = keys.duplicated().sum()
    return bool(shared and shared > keys.assign(sequence=sequence.codes).duplicated().sum())


def _instrument_per_sequence(
    instrument: pd.Categorical, sequence: pd.Categorical
) -> pd.Categorical:
    if len(instrument.categories) == 1:
        return sequence
    codes, pairs = pd.MultiIndex.from_arrays([instrument, sequence]).factorize()
    return pd.Categorical([f"{one} {other}" for one, other in pairs]).take(codes)

"""The labels that tell series apart, and the small whole numbers that stand for them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.cells import TEXT, as_text, is_text
from pastcast.trainer.data.table import Rows


def code_type(count: int) -> np.dtype[np.signedinteger]:
    return np.min_scalar_type(-count - 1)


def factorized(column: pd.Series) -> tuple[Array, pd.Series]:
    """Each row's code, in the smallest type, and the values in the order of their first rows."""
    if not is_text(column) or column.empty:
        codes, found = pd.factorize(column, use_na_sentinel=False)
        return codes.astype(code_type(len(found))), pd.Series(found)
    # pandas' own way holds four times as much on its way to int64.
    chunks = compute.dictionary_encode(pa.chunked_array(pa.array(column)), "encode").chunks
    found = pd.Series(chunks[-1].dictionary, dtype=TEXT)
    return np.concatenate([one.indices for one in chunks], dtype=code_type(len(found))), found


def combined(codes: list[Array]) -> Array:
    """A number for each row, which is the same where all of `codes` are. Each: [row], from 0."""
    numbers = codes[0].astype(np.int64)
    for one in codes[1:]:
        if int(numbers.max()) * (size := int(one.max()) + 1) >= 2**62:
            numbers = pd.factorize(numbers)[0]
        numbers *= size
        numbers += one
    return numbers


def count_repeats(codes: list[Array]) -> int:
    """How many rows have all the codes of an earlier one."""
    numbers = combined(codes)
    numbers.sort()
    return int(np.count_nonzero(numbers[1:] == numbers[:-1]))


def read_labels(cells: pd.DataFrame, name: str, time: Array) -> pd.Categorical:
    """Those of one column. cells: all the columns that name the series."""
    codes, found = factorized(cells[name])
    text = as_text(found).str.normalize("NFKC").str.strip()
    labels = pd.Categorical([label or None for label in text.tolist()]).take(codes)
    if len(labels.categories) == 1:
        return labels.fillna(labels.categories[0])
    if len(labels.categories) and labels.isna().any():
        line = cells.index[labels.isna().argmax()]
        raise UserError(f"{name} is empty on line {line}. Fill it in on every row.")
    keys = pd.Index([label.casefold().rstrip(".") for label in labels.categories])
    if keys.is_unique:
        return labels
    # `aapl` is `AAPL`, unless they share a time and every other label, as two listings would.
    counts = pd.Series(np.bincount(labels.codes, minlength=len(keys)), index=labels.categories)
    merged = pd.Categorical(counts.groupby(keys).transform("idxmax")).take(labels.codes)
    others = [pd.Series(time), *(cells[other] for other in cells if other != name)]
    shared = [factorized(column)[0] for column in others]
    before, after = (count_repeats([*shared, one.codes]) for one in (labels, merged))
    return merged if before == after else labels


def joined_labels(labels: list[pd.Categorical]) -> pd.Categorical:
    """`S1 tea` for the store `S1` and the item `tea`."""
    if len(labels) == 1:
        return labels[0]
    sizes = [len(one.categories) for one in labels]
    numbers = np.ravel_multi_index([one.codes for one in labels], sizes)
    codes, found = factorized(pd.Series(numbers, copy=False))
    pieces = (
        one.categories[at] for one, at in zip(labels, np.unravel_index(found, sizes), strict=True)
    )
    return pd.Categorical(list(map(" ".join, zip(*pieces, strict=True)))).take(codes)


def in_sequences(rows: Rows, data: DataConfig) -> Rows:
    """Where times restart in each sequence, each becomes a series."""
    series = pd.Categorical.from_codes(rows.series, rows.series_names)
    for name in names.columns_of(data, "sequence", rows.columns):
        codes, categories = rows.columns[name].to_numpy(np.int64), dict(rows.categories)
        sequence = pd.Categorical.from_codes(codes, categories.pop(name))
        rows = replace(rows, columns=rows.columns.drop(columns=name), categories=categories)
        rows = replace(rows, sequence=codes, setting_columns={"data.sequence": name})
        keys = pd.DataFrame({"series": rows.series, "time": rows.time})
        if keys.duplicated().sum() > keys.assign(sequence=codes).duplicated().sum():
            is_lone = len(rows.series_names) == 1
            series = sequence if is_lone else joined_labels([series, sequence])
            naming = [name] if is_lone else [*rows.series_columns, name]
            rows = replace(rows, sequence=None, series_columns=naming)
    ordered = sorted(series.categories, key=_natural)
    numbers = pd.Index(ordered).get_indexer(series.categories)
    return replace(rows, series_names=ordered, series=numbers[series.codes])


def _natural(name: str) -> list[str]:
    """Sorts 2 before 10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", name)]

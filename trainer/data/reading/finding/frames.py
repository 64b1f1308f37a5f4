"""The cells of a Parquet file or a DataFrame, whose columns have types."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from pastcast.trainer.data.reading.cells import TEXT, is_text
from pastcast.trainer.data.reading.finding import header
from pastcast.trainer.data.reading.limits import Budget, check_width
from pastcast.trainer.data.reading.names import count_known, unique_names


def read_parquet(path: Path, budget: Budget) -> pd.DataFrame:
    """Text is measured while it is still packed, since one string may stand for any number."""
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    check_width(metadata.num_columns)
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    budget.check(size=sum(group.total_byte_size for group in groups))
    widths = (max(column.length, 8) for column in metadata.schema)
    budget.spend(rows=metadata.num_rows, size=metadata.num_rows * sum(widths))
    chunks = [group.column(at) for group in groups for at in range(metadata.num_columns)]
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    # Arrow cannot keep this encoding packed, so it comes a few rows at a time.
    is_delta = any("DELTA" in encoding for chunk in texts for encoding in chunk.encodings)
    packed = None if is_delta else list({chunk.path_in_schema for chunk in texts})
    flat = [one.name for one in metadata.schema.to_arrow_schema() if not one.type.num_fields]
    batches = []
    with parquet.ParquetFile(path, read_dictionary=packed) as file:
        for batch in file.iter_batches(256 if is_delta else 2**20, columns=flat):
            columns = [_unpacked(one, budget) for one in batch.columns]
            batches.append(pa.table(columns, batch.schema.names))
        notes = file.schema_arrow.metadata  # pandas' index and header
    if not batches:
        return pd.DataFrame()
    table = pa.concat_tables(batches).replace_schema_metadata(notes)
    texts_as = {pa.string(): TEXT, pa.large_string(): TEXT}
    return frame_cells(table.to_pandas(date_as_object=False, types_mapper=texts_as.get))


def _unpacked(column: pa.Array, budget: Budget) -> pa.Array:
    if not pa.types.is_dictionary(column.type):
        budget.spend(size=max(column.nbytes - 9 * len(column), 0))
        return column
    if not pa.types.is_primitive(column.type.value_type):
        lengths = compute.binary_length(column.dictionary).take(column.indices)
        budget.spend(size=compute.sum(lengths, min_count=0).as_py())
    return column.dictionary_decode()


def frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """An index counts as columns, unless it only numbers the rows."""
    check_width(frame.shape[1])
    cells = frame.copy(deep=False)
    if any(cells.index.names) or not pd.api.types.is_integer_dtype(cells.index):
        cells = cells.reset_index(allow_duplicates=True)
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    for position, dtype in enumerate(cells.dtypes):
        if dtype.kind in "OUS":
            cells.isetitem(position, _plain_column(cells.iloc[:, position]))
    if cells.columns.nlevels == 1:
        return cells.set_axis(unique_names(map(str, cells.columns)), axis="columns")
    time, *pairs = ([str(name) for name in pair[:2]] for pair in cells.columns)
    levels = [list(level) for level in zip(*pairs, strict=True)]
    tickers, fields = sorted(levels, key=count_known)
    return header.stack_tickers(cells, fields=[time[0], *fields], tickers=["", *tickers])


def _plain_column(column: pd.Series) -> pd.Series:
    """Times, numbers or text, for periods, categories, decimals, bytes and other objects."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if not is_text(column):
        column = pd.Series(np.asarray(column), column.index).infer_objects()
    kind = pd.api.types.infer_dtype(column)
    if kind == "decimal" or column.dtype.kind != "O":
        return column.astype("float64") if kind == "decimal" else column
    text = column.str.decode("utf-8", "replace") if kind == "bytes" else column
    return text.astype(TEXT).fillna("")

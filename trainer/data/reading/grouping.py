"""The columns that have one value for each series, by which series can be grouped."""

import numpy as np
import pandas as pd

from pastcast.formats.dependence import Labels
from pastcast.trainer.data.reading.cells import as_text
from pastcast.trainer.data.reading.labels import code_type, factorized

SAMPLE_ROWS = 100


def labels_by_series(cells: pd.DataFrame, series: pd.Categorical, naming: list[str]) -> Labels:
    """One row is enough to state a series' value, and its letter case may vary."""
    names, labels = list(series.categories), {}
    sample = cells.iloc[np.flatnonzero(series.codes == series.codes[0])[:SAMPLE_ROWS]]
    for column in cells:
        if [column] == naming:
            labels[column] = dict(zip(names, names, strict=True))
        elif sample[column].nunique() <= 3:  # which spares a pass over most columns of numbers
            codes, found = factorized(cells[column])
            texts = as_text(found).str.normalize("NFKC").str.strip()
            keys, distinct = pd.factorize(texts.str.casefold().str.rstrip(".").replace("", None))
            value = keys.astype(code_type(len(distinct)))[codes]
            stated, own = value >= 0, np.full(len(names), -1, value.dtype)
            own[series.codes[stated]] = value[stated]
            if stated.any() and (own[series.codes] == value)[stated].all():
                spelt = texts.groupby(keys).first().reindex(own).fillna("")
                labels[column] = dict(zip(names, spelt.tolist(), strict=True))
    return labels

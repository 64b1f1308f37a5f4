"""A time column that stacks years, quarters and months, as statistical offices write them."""

import re

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.trainer.data.reading.cells import joined_text, share_of
from pastcast.trainer.data.reading.dates import YEAR

# Coarsest first.
_LENGTHS = {
    "years": rf"{YEAR}(?:\W*(?:m13|q0?5|a01|annual.*|total|year))?|(?:annual\D*|total\W*){YEAR}",
    "half years": rf"{YEAR}\W*[hs]0?[1-3]|[hs][12]\W*{YEAR}",
    "quarters": rf"{YEAR}\W*[qtk]0?[1-4]|[qtk][1-4]\W*{YEAR}",
    "months": rf"{YEAR}\W*(?:m*\d\d?|\w{{3,}})|\w+\W+{YEAR}",
}
_PERIOD = re.compile("|".join(_LENGTHS.values()), re.IGNORECASE)


def finest_periods(times: pd.DataFrame) -> tuple[Array | slice, list[str]]:
    """The rows of the finest periods, and a remark if there are others."""
    edges = joined_text(pd.concat([times.iloc[:50], times.iloc[-50:]])).tolist()
    if share_of(edges, _PERIOD.fullmatch) < 0.5:
        return slice(None), []
    text = joined_text(times).str.lower()
    fits = [text.str.fullmatch(f"(?:{form})").to_numpy(bool) for form in _LENGTHS.values()]
    length = np.select(fits, range(1, 5))
    # A lone label is more likely a slip than a block.
    found = {at: kind for at, kind in enumerate(_LENGTHS, 1) if (length == at).sum() > 1}
    if len(found) < 2:
        return slice(None), []
    *coarser, finest = found.values()
    remark = f"The table stacks {' and '.join(coarser)} with {finest}. Only the {finest} are read."
    return (length == 0) | (length == max(found)), [remark]

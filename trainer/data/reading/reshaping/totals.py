"""Finds the rows of a wide table that add up or average its other rows."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.formats.file_layout import NumberFormat
from pastcast.trainer.data.reading.cells import matches, rows_matching
from pastcast.trainer.data.reading.numbers import read_numbers

_SUMS = (
    "(?:sub|grand )?-?totals?|totale|totaal|totalt|totaux|sum|(?:zwischen|gesamt)?summe|somme|suma|"
    "summa|soma|(?:ins)?gesamt|(?:gesamt)?ergebnis|ensemble|razem|ogółem|all|overall"
)
_MEANS = "average|avg|mean|mittel(?:wert)?|durchschnitt|moyenne|promedio|média|gemiddeld"
SAYS_TOTAL, _SAYS_MEAN = (
    rf"(?i)(?:^|[^a-zà-ž])(?:{one})(?:$|[^a-zà-ž])" for one in (f"{_SUMS}|{_MEANS}", _MEANS)
)
COLUMNS_JUDGED = 24
# Rows and their total are rounded apart, and a few totals may be out of date.
TOLERANCE, AGREEMENT = 0.01, 0.75


def total_rows(labels: pd.DataFrame, cells: pd.DataFrame, *, decimal: str | None) -> Array:
    """True for each row that is named as a total, or not at all, and whose values bear that out.

    `Total` is also a company and a toothpaste. labels: text, with "" for none.
    """
    is_named = rows_matching(labels, SAYS_TOTAL) | ~rows_matching(labels, ".")
    if labels.columns.empty or is_named.all() or not is_named.any():
        return np.zeros(len(cells), dtype=bool)
    # `North Total` adds up the rows of North.
    scope = labels.apply(lambda column: column.str.replace(SAYS_TOTAL, "", regex=True).str.strip())
    judged = cells.iloc[:, :: max(cells.shape[1] // COLUMNS_JUDGED, 1)]
    is_mean = rows_matching(labels[is_named], _SAYS_MEAN)
    found = np.zeros(len(cells), dtype=bool)
    for mark in [decimal] if decimal else [".", ","]:
        values = judged.apply(read_numbers, form=NumberFormat(decimal=mark)).to_numpy(float)
        found |= _add_up(values, is_named, scope, is_mean=is_mean)
    return found


def _add_up(values: Array, is_named: Array, scope: pd.DataFrame, *, is_mean: Array) -> Array:
    """values: [row, column]. is_mean: [named row]. The others: [row]."""
    parts = pd.DataFrame(np.where(is_named[:, None], np.nan, values))
    # A total stands for the whole table, for the rows above or below it, or for its labels' rows.
    blocks = np.cumsum(is_named)
    groupings = [[np.zeros(len(values))], [blocks - is_named], [blocks]]
    for is_given in np.unique(matches(scope[is_named], "."), axis=0):
        groupings += [[scope[name].to_numpy() for name in scope.columns[is_given]]]
    claimed, found = values[is_named], np.zeros(len(values), dtype=bool)
    is_told = np.nan_to_num(claimed) != 0
    for keys in filter(None, groupings):
        groups = parts.groupby(keys)
        total, count = (groups.transform(rule).to_numpy()[is_named] for rule in ("sum", "count"))
        made = np.where(is_mean[:, None], total / np.maximum(count, 1), total)
        agrees = np.isclose(claimed, made, rtol=TOLERANCE * (count > 1), atol=0) & is_told
        found[is_named] |= agrees.sum(axis=1) > AGREEMENT * is_told.sum(axis=1)
    return found

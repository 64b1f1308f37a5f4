"""The values of text columns, which a model's files name and a site so publishes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.trainer.data.table import Table


def recoded(codes: pd.Series, names: list[str], wanted: list[str]) -> Array:
    """As indices into other names. -1 is a name that those lack."""
    found = np.append(pd.Index(wanted).get_indexer(names), np.nan)
    return np.asarray(found[codes.fillna(-1).astype(int)])


def with_categories(table: Table, categories: dict[str, list[str]]) -> Table:
    def convert(rows: pd.DataFrame) -> pd.DataFrame:
        changed = [x for x in rows if categories.get(x) != table.categories.get(x)]
        return rows.assign(
            **{x: recoded(rows[x], table.categories[x], categories[x]) for x in changed}
        )

    ahead = table.ahead and replace(table.ahead, columns=convert(table.ahead.columns))
    return replace(table, columns=convert(table.columns), ahead=ahead, categories=categories)


def without_later_names(table: Table, end: int) -> Table:
    """Forgets those that no row before a time has, such as a launch's name in the plan."""
    categories = {}
    for column, names in table.categories.items():
        seen = set(table.columns[column][table.time < end].unique())
        categories[column] = [name for code, name in enumerate(names) if code in seen or not name]
    return with_categories(table, categories)

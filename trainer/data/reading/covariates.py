"""The columns that `data.known`, `data.static` and `data.rivals` declare, and the plan."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.audit import Finding
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.table import RowsAhead, Table, series_slices


def declared_columns(columns: Iterable[str], data: DataConfig) -> dict[str, list[str]]:
    """For known, static and rivals, the columns as the file spells them."""
    available = list(columns)
    setting_of: dict[str, str] = {}
    for setting in ("known", "static", "rivals"):
        for wanted in data.listed(setting):
            name = names.find_column(wanted, available, setting=f"data.{setting}")
            if setting_of.setdefault(name, setting) != setting:
                raise UserError(
                    f"{name} is in both data.{setting_of[name]} and data.{setting}. Keep it in one."
                )
    return {
        setting: [name for name in setting_of if setting_of[name] == setting]
        for setting in ("known", "static", "rivals")
    }


def spread_static(table: Table) -> Table:
    """Gives each row its series' value of a static column, which one row is enough to state."""
    categories = dict(table.categories)
    for name in table.static:
        values = table.columns[name]
        has_blank = categories.get(name, [None])[0] == ""
        by_series = (values.mask(values == 0) if has_blank else values).groupby(table.series)
        if (changes := by_series.nunique() > 1).any():
            raise UserError(
                f"data.static names {name}, which changes within the series "
                f"{table.series_names[changes.idxmax()]}. Give each series one value, or move it "
                "to data.known if it is known ahead."
            )
        values = by_series.transform("first")
        if has_blank and values.notna().all():
            values, categories[name] = values - 1, categories[name][1:]
        table.columns[name] = values.fillna(0) if has_blank else values
    return replace(table, categories=categories)


def rows_ahead(*, series: Array, time: Array, columns: pd.DataFrame) -> RowsAhead | None:
    """In order. Of rows at one time, each column's last value is kept."""
    if not len(time):
        return None
    merged = columns.groupby([series, time]).last()
    series, time = (merged.index.get_level_values(level).to_numpy() for level in (0, 1))
    return RowsAhead(series, time, merged.reset_index(drop=True))


def undeclared_plan(table: Table) -> list[Finding]:
    """Says how to declare the columns that have values after the target's last."""
    if table.ahead is None:
        return []
    # One series may simply have ended before the others.
    is_later = table.ahead.time > table.span[1]
    taken = {*table.known, *table.static, *table.rivals, *table.roles.values()}
    counts = table.ahead.columns[is_later].count()
    filled = [
        name
        for name in counts.index[counts > 0]
        if name not in taken and not names.is_unnamed(name)
    ]
    if not filled:
        return []
    firsts = [rows.start for rows in series_slices(table.series)]
    lengths = np.diff([*firsts, len(table.series)])
    constant = [
        name
        for name in filled
        if (table.columns[name] == np.repeat(table.columns[name].to_numpy()[firsts], lengths)).all()
    ]
    if not (filled := [name for name in filled if name not in constant][:10]):
        return []
    listed = ", ".join(f'"{name}"' for name in [*table.known, *filled])
    message = (
        f"Rows after the last value of {table.targets[0]} hold {', '.join(filled)}. Forecasts see "
        f"only their past. If they are known ahead, set data.known = [{listed}]."
    )
    time = table.clock.spell(table.ahead.time[is_later].min())
    return [Finding(kind="undeclared-plan", time=time, message=message)]

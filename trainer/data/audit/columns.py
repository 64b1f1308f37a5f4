"""Findings about whole columns: skew, and near-copies."""

import numpy as np
import pandas as pd

from pastcast.formats.audit import Correlations, Finding
from pastcast.trainer.data.findings import findings_at, first_few
from pastcast.trainer.data.reading.names import is_id
from pastcast.trainer.data.table import Table

NEAR_COPY = 0.999
SKEWED = 3
COLUMNS_PICTURED = 20
COLUMNS_COMPARED = 200
# Products of two cells that the matrix may cost. A larger table is sampled evenly.
PRODUCTS = 20_000_000


def _measured(table: Table) -> list[str]:
    """The targets, and then the columns that are neither categories nor names of things."""
    others = [name for name in table.columns if name not in table.categories and not is_id(name)]
    return list(dict.fromkeys([*table.targets, *table.roles.values(), *others]))


def skewed(table: Table) -> list[Finding]:
    skews = pd.Series({name: table.columns[name].skew() for name in _measured(table)})
    findings = []
    for name in skews[skews.abs() > SKEWED].abs().sort_values(ascending=False).index:
        values = table.columns[name]
        if ((values == 0) | (values == 1) | values.isna()).all():
            continue  # a rare flag
        action = "It is kept as it is."
        if name == table.roles.get("volume") and name not in table.targets:
            action = "The volume features take its logarithm."
        message = f"{name} is skewed (skewness {skews[name]:.1f}), and most extreme here. {action}"
        row = values.argmax() if skews[name] > 0 else values.argmin()
        findings += findings_at(table, "skew", np.array([row]), message)
    return first_few(findings, of=len(findings), counting="columns")


def _correlations(columns: pd.DataFrame) -> pd.DataFrame:
    """NumPy is several times as quick, where no pair needs its own choice of rows."""
    values = np.array([column for _, column in columns.items()])
    if values.shape[1] < 3 or not (np.ptp(values, axis=1) > 0).all():  # as with an empty cell
        return columns.corr(min_periods=3)
    return pd.DataFrame(np.atleast_2d(np.corrcoef(values)), columns.columns, columns.columns)


def correlate(table: Table) -> tuple[Correlations, list[Finding]]:
    """The matrix for the picture, and a finding for each group of near-copies."""
    names = _measured(table)[:COLUMNS_COMPARED]
    stride = max(len(table.time) // max(PRODUCTS // len(names) ** 2, 2000), 1)
    matrix = _correlations(table.columns[names].iloc[::stride])
    findings, grouped = [], set()
    for name in names:
        copies = [other for other in matrix.index[matrix[name].abs() >= NEAR_COPY] if other != name]
        if name not in grouped and copies:
            grouped |= {name, *copies}
            message = (
                f"{name} has near-copies, with a correlation of {NEAR_COPY} or more: "
                f"{', '.join(copies[:10])}. All are kept, but as levels they add little."
            )
            time = table.clock.spell(table.time[table.columns[name].notna().argmax()])
            findings.append(Finding(kind="near-copy", time=time, message=message))
    pictured = matrix.iloc[:COLUMNS_PICTURED, :COLUMNS_PICTURED].round(4)
    cells = [[None if np.isnan(r) else r for r in row] for row in pictured.to_numpy().tolist()]
    groups = first_few(findings, of=len(findings), counting="groups")
    return Correlations(columns=list(pictured), matrix=cells), groups

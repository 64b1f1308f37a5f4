"""From the sums that a planner has changed in the workbook to forecasts of single steps."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.outlook import ALL, Groups
from pastcast.forecasting.periods import Periods
from pastcast.forecasting.question import CALENDAR_PERIODS
from pastcast.formats.dependence import Labels
from pastcast.trainer.data.reading.finding.workbook import cell_text
from pastcast.trainer.data.reading.names import unique_names
from pastcast.trainer.rivals.sheet import ForecastSheet

TOTALS, ALONE = "Totals", "Series"
# The workbook's sheets of sums, with their periods, the finest first.
SUMS: dict[str, str | int | None] = {"By step": 1}
SUMS |= {f"By {word}": period for period, word in CALENDAR_PERIODS.items()} | {TOTALS: None}


def with_edited_sums(
    rows: pd.DataFrame, sheet: ForecastSheet, period: str | int | None, labels: Labels
) -> pd.DataFrame:
    """A changed sum is shared among its rows, in proportion. rows: by series, step and target."""
    series, found = pd.factorize(rows["instrument"])
    target, targets = pd.factorize(rows["target"])
    names, given = list(found), rows["given"]
    times = sheet.clock.times(rows["time"]).reshape(len(names), -1, len(targets))[..., 0]
    number = Periods.of(period, times, sheet.clock).number.ravel()
    starts = pd.Series(times.ravel()).groupby(number).min().to_numpy()
    columns = _by_period(sheet, starts) if period else sheet.typed("total")[:, None]
    number = number.repeat(len(targets))
    levels = {ALONE: Groups(np.arange(len(names)), names)}
    levels |= {x: Groups.by([x], names, labels) for x in labels} | {ALL: Groups.by([], names, {})}
    for level, groups in levels.items():
        places = np.array([sheet.places("instrument", groups.names), sheet.targets(list(targets))])
        is_own = np.asarray(sheet.cells.get("level", ALONE) == level) & (places >= 0).all(axis=0)
        sums = np.full((len(groups.names), len(targets), len(starts)), np.nan)
        sums[*places[:, is_own]] = columns[is_own]
        cell = [groups.number[series], target, number]
        values = rows[["expected", "rounding"]].assign(now=given.fillna(rows["expected"]), count=1)
        whole = values.groupby(cell).transform("sum")
        share = (values["now"] / whole["now"]).where(whole["now"] != 0, 1 / whole["count"])
        is_changed = (sums[*cell] - whole["expected"]).abs() > whole["rounding"]
        given = given.mask(is_changed, sums[*cell] * share)
    return rows.assign(given=given)


def _by_period(sheet: ForecastSheet, starts: Array) -> Array:
    """[row of a grid, period]. NaN where its column has been deleted."""
    shown = starts if sheet.clock.kind == "steps" else sheet.clock.local(starts)
    absent = np.full(len(sheet.cells), np.nan)
    headings = unique_names(map(cell_text, shown))
    return np.column_stack([sheet.typed(x) if x in sheet.cells else absent for x in headings])

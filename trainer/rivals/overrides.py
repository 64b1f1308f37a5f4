"""Reads someone's forecast ahead: a table of theirs, or a download with some numbers changed.

The rows here are the model's forecasts, with a column `given` that is NaN where they are unchanged.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from pastcast.clock import Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.forecasting.decoding import QUANTILE_NAMES, expected_value
from pastcast.formats.dependence import Labels
from pastcast.formats.forecaster import Layout
from pastcast.terminal import log
from pastcast.trainer.data.reading.cells import Sheet
from pastcast.trainer.data.reading.finding import find_tables, naming
from pastcast.trainer.data.reading.finding.frames import frame_cells
from pastcast.trainer.data.reading.finding.workbook import read_titled_sheets
from pastcast.trainer.rivals.edited_sums import SUMS, TOTALS, with_edited_sums
from pastcast.trainer.rivals.sheet import ForecastSheet, time_keys
from pastcast.wording import counted

STEPS = "Forecast"
SERIES = ["instrument", "target"]
ROW = [*SERIES, "origin", "step"]


def read_overrides(
    name: str, data: pd.DataFrame | Path, issued: pd.DataFrame, layout: Layout, labels: Labels
) -> pd.DataFrame:
    """Some rows of `issued`, the model's forecasts in their order of issue, with its `forecast`."""
    if isinstance(data, Path) and not data.is_file():
        raise UserError(f"There is no file {data}. Check --rival {name}.")
    aliases = {"date": "time", name: "forecast"}
    for ours, theirs in (("instrument", layout.series_columns), ("forecast", layout.targets)):
        aliases |= dict.fromkeys(theirs if len(theirs) == 1 else [], ours)
    with naming(data.name if isinstance(data, Path) else name):
        if issued.empty:
            raise UserError("The model has issued no forecast to compare it with.")
        sheets = {k: ForecastSheet(x, layout.clock, aliases) for k, x in _sheets(data).items()}
        issued = _with_keys(issued, layout.clock)
        rows = _steps(sheets.pop(STEPS), issued) if STEPS in sheets else issued[:0]
        if lacking := [title for title, x in sheets.items() if "instrument" not in x.cells]:
            raise UserError(f"Its sheet {lacking[0]} needs the headings in its first row.")
        if sheets:
            rows = _whole_download(rows, sheets.get(TOTALS), issued)
        for title, sheet in sheets.items():
            rows = with_edited_sums(rows, sheet, SUMS[title], labels)
    log(f"{name} has {counted(len(rows), 'forecast')}, and changes {rows['given'].count():,}.")
    return rows.assign(forecast=rows["given"].fillna(rows["forecast"]))


def _sheets(data: pd.DataFrame | Path) -> dict[str, Sheet]:
    """Those of the downloaded workbook, or else the one table."""
    if isinstance(data, pd.DataFrame):
        return {STEPS: Sheet("data", frame_cells(data))}
    sheets = read_titled_sheets(data, [STEPS, *SUMS]) if data.suffix.lower() == ".xlsx" else {}
    return sheets or {STEPS: next(find_tables(DataConfig(path=data)))}


def _with_keys(issued: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    """Downloads are rounded, so a figure within `rounding` of the model's is the model's."""
    quantiles = issued[QUANTILE_NAMES].to_numpy(float)
    sizes = (issued["q95"] - issued["q05"]) / 1000 + issued["q95"].abs() / 100_000
    rounding = sizes.groupby([issued[x] for x in (*SERIES, "origin")]).transform("mean")
    return issued.assign(
        expected=expected_value(point=issued["forecast"].to_numpy(), quantiles=quantiles),
        rounding=rounding.where(rounding > 0, 1e-3),
        given=np.nan,
        **{f"{x}_key": time_keys(clock, clock.times(issued[x])) for x in ("origin", "time")},
    )


def _keys(sheet: ForecastSheet, issued: pd.DataFrame) -> pd.DataFrame:
    """For each row of a sheet, its series and target, and its origin and time if it has those."""
    names, targets = (list(issued[x].unique()) for x in SERIES)
    keys = pd.DataFrame(
        {
            "instrument": np.append(names, "")[sheet.series(names)],
            "target": np.append(targets, "")[sheet.targets(targets)],
        }
    )
    columns = [x for x in ("origin", "time") if x in sheet.cells]
    # Of an hour that the clocks repeat, the first is summer time.
    is_first = ~keys.assign(**{x: sheet.cells[x].to_numpy() for x in columns}).duplicated()

    # A spreadsheet saves dates as its country does, and a few of them may fit either order.
    readings, refusals = [], []
    for order in ("dmy", "mdy"):
        try:
            times = {x: sheet.times(x, order=order, ambiguous=is_first.to_numpy()) for x in columns}
            readings.append({f"{x}_key": time_keys(sheet.clock, times[x]) for x in columns})
        except UserError as error:
            refusals.append(error)
    if not readings:
        raise refusals[0]
    best = max(readings, key=lambda x: sum(np.isin(x[k], issued[k]).sum() for k in x))
    return keys.assign(**best)


def _steps(sheet: ForecastSheet, issued: pd.DataFrame) -> pd.DataFrame:
    if not {"time", "forecast"} <= set(sheet.cells):
        raise UserError(
            "It needs the columns time and forecast. Start from the site's forecast.csv, or give "
            "the whole workbook."
        )
    keys = _keys(sheet, issued)
    figures = [x for x in ("expected", "forecast", *QUANTILE_NAMES) if x in sheet.cells]
    theirs = keys.assign(**{f"{x}'": sheet.typed(x) for x in figures}).dropna(subset="forecast'")
    rows = theirs.reset_index().merge(issued, on=list(keys))
    if rows.empty:
        raise UserError(
            "It has no forecast of a series and time that the model has forecast. The latest of "
            f"those is for {issued['time'].iloc[-1]}."
        )
    if len(lost := theirs.index.difference(rows["index"])):
        example = ", ".join(sheet.cells.iloc[lost[0]].filter(["instrument", "time"]).astype(str))
        log(f"Left out {counted(len(lost), 'row')} that the model lacks, such as {example}.")
    gaps = pd.DataFrame({x: (rows[f"{x}'"] - rows[x]).abs() for x in figures})
    for name in gaps.filter(["expected", "forecast"]):
        rows["given"] = rows["given"].mask(gaps[name] > rows["rounding"], rows[f"{name}'"])
    # A row with no origin meets the latest forecast. Of several from one origin, the closest.
    rows = rows.assign(closeness=-gaps.median(axis=1)).sort_values(["origin_key", "closeness"])
    rows = rows.drop_duplicates("index", keep="last").drop_duplicates([*ROW, "given"])
    if len(clashes := rows[rows.duplicated(ROW)]):
        series, time = clashes.iloc[0][["instrument", "time"]]
        raise UserError(f"It has different forecasts of {series} for {time}. Keep one.")
    return rows.sort_values("index")[list(issued)]


def _whole_download(
    steps: pd.DataFrame, totals: ForecastSheet | None, issued: pd.DataFrame
) -> pd.DataFrame:
    """By series, step and target, all that a workbook's sums hold, whatever rows were deleted."""
    named = pd.concat([steps, _keys(totals, issued) if totals else None])
    named = named[["instrument", "origin_key"]].drop_duplicates().assign(is_named=True)
    rows = issued[issued["origin_key"].isin(named["origin_key"])].merge(named, how="left")
    if rows.empty:
        raise UserError(f"It has no sheet {STEPS} or {TOTALS} of a forecast in this record.")
    origins = rows.sort_values(["is_named", "origin_key"], na_position="first")
    origins = origins.drop_duplicates("instrument", keep="last")[["instrument", "origin"]]
    rows = pd.concat([issued.merge(origins), steps.merge(origins)])
    rows = rows.drop_duplicates(ROW, keep="last")
    return rows.sort_values(["instrument", "step", "target"], ignore_index=True)

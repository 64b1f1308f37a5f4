"""The forecast ahead as the page's table: by step for one series, and a row each for many."""

from functools import cache

import pandas as pd

from pastcast.exporter.ahead.folder import Table
from pastcast.exporter.ahead.latest import Latest, decimals
from pastcast.exporter.bundle.source import LISTED_SERIES
from pastcast.exporter.site import words
from pastcast.formats.manifest import Manifest

MOST_SERIES = 100
MOST_ROWS = 1500  # of steps, or of series with several targets


def table_of(latest: Latest, run: Manifest) -> tuple[Table, list[list[str]]]:
    """The table with its first rows, and all its rows."""
    steps, horizon = latest.steps, latest.steps["step"].max()
    most = min(MOST_SERIES * len(run.plan.targets), MOST_ROWS)
    series_count = len(latest.excerpt.origins)
    if series_count == 1 and not latest.live.state.skipped:
        table, most = _table("steps", steps, run), MOST_ROWS
    elif run.plan.prices or horizon == 1:  # a sum of prices means nothing
        table = _table("last", steps[steps["step"] == horizon], run)
    else:
        table = _table("totals", latest.totals, run)
    is_small = series_count <= LISTED_SERIES and len(steps) <= MOST_ROWS
    if table.kind != "steps" and horizon > 1 and is_small:
        by_series = steps.groupby("instrument", sort=False)
        table.by_step = {name: _table("steps", rows, run) for name, rows in by_series}
    return table.model_copy(update={"rows": table.rows[:most]}), table.rows


def _table(kind: str, rows: pd.DataFrame, run: Manifest) -> Table:
    label = cache(lambda time: words.moment(run.clock, time))
    if kind == "steps":
        by_target = pd.Index(run.plan.targets).get_indexer(rows["target"]).argsort(kind="stable")
        rows = rows.take(by_target)
        columns = [("For", rows["time"].map(label))]
    else:
        columns = [(words.capitalised(run.series_noun), rows["instrument"])]
    places = decimals(rows, digits=2).tolist()

    def figures(name: str) -> list[str]:
        return list(map(words.fixed, rows[name], places))

    def band(low: str, high: str) -> list[str]:
        return list(map("{} to {}".format, figures(low), figures(high)))

    if len(run.plan.targets) > 1:
        columns.append(("Target", rows["target"]))
    if kind == "totals":
        columns += [("Expected total", figures("total")), ("Median total", figures("q50"))]
    else:
        columns += [("Forecast", figures("forecast")), ("Expected", figures("expected"))]
    columns += [("90% band", band("q05", "q95")), ("50% band", band("q25", "q75"))]
    if rows["origin"].nunique() > 1:
        columns.append(("From data up to", rows["origin"].map(label)))
    if rows["model"].nunique() > 1:
        columns.append(("Model", rows["model"]))
    heads, cells = zip(*columns, strict=True)
    texts = list(map(list, zip(*cells, strict=True)))
    return Table(kind=kind, columns=list(heads), rows=texts, count=len(texts))

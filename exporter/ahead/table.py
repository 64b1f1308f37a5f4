"""The forecast ahead as the page's table: by step for one series, and a row each for many."""

from functools import cache

import pandas as pd

from pastcast.exporter.ahead.folder import Table
from pastcast.exporter.ahead.latest import Latest, decimals
from pastcast.exporter.site import words
from pastcast.formats.manifest import Manifest

MOST_SERIES = 100
MOST_ROWS = 1500  # of steps, or of series with several targets


def table_of(latest: Latest, run: Manifest) -> tuple[Table, list[list[str]]]:
    """Also gives all its rows."""
    steps, targets = latest.steps, len(run.plan.targets)
    label = cache(lambda time: words.moment(run.clock, time))
    if len(latest.excerpt.origins) == 1 and not latest.live.state.skipped:
        kind, most = "steps", MOST_ROWS
        rows = steps.take(
            pd.Index(run.plan.targets).get_indexer(steps["target"]).argsort(kind="stable")
        )
        columns = {"For": rows["time"].map(label).tolist()}
    else:
        most = min(MOST_SERIES * targets, MOST_ROWS)
        # A sum of prices means nothing.
        if run.plan.prices or steps["step"].max() == 1:
            kind, rows = "last", steps[steps["step"] == steps["step"].max()]
        else:
            kind, rows = "totals", latest.totals
        columns = {words.capitalised(run.series_noun): rows["instrument"].tolist()}
    heads, cells = list(columns), list(columns.values())
    places = decimals(rows, digits=2).tolist()

    def add(head: str, texts: list[str]) -> None:
        heads.append(head)
        cells.append(texts)

    def figures(name: str) -> list[str]:
        return list(map(words.fixed, rows[name], places))

    def band(low: str, high: str) -> list[str]:
        return list(map("{} to {}".format, figures(low), figures(high)))

    if targets > 1:
        add("Target", rows["target"].tolist())
    if kind == "totals":
        add("Expected total", figures("total"))
        add("Median total", figures("q50"))
    else:
        add("Forecast", figures("forecast"))
        add("Expected", figures("expected"))
    add("90% band", band("q05", "q95"))
    add("50% band", band("q25", "q75"))
    if kind != "steps" and rows["origin"].nunique() > 1:
        add("From data up to", rows["origin"].map(label).tolist())
    if len(latest.issuing) > 1:
        add("Model", rows["model"].tolist())
    texts = list(map(list, zip(*cells, strict=True)))
    return Table(kind=kind, columns=heads, rows=texts[:most], count=len(texts)), texts

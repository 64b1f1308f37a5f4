"""A forecast on standard output: a table to read on a terminal, and otherwise CSV or JSON."""

import json
import sys

import numpy as np
import pandas as pd

from pastcast.forecasting.question import Question, quantile_name
from pastcast.spreadsheets import to_safe_csv
from pastcast.terminal import log, results

MOST_ROWS = 100
MOST_NAMED, MOST_LISTED = 10, 100  # of the series that have no forecast
SHOWN_LEVELS = (0.05, 0.25, 0.75, 0.95)


def print_forecast(table: pd.DataFrame, question: Question, *, as_json: bool) -> None:
    if as_json:
        rows = table.astype(object).where(table.notna(), None).to_dict(orient="records")
        print(json.dumps(rows, indent=2))
    elif sys.stdout.isatty():
        _print_table(table, question)
    else:
        print(to_safe_csv(table), end="")


def _print_table(table: pd.DataFrame, question: Question) -> None:
    from pastcast.reporting.run import new_table

    labels = [x for x in ("instrument", "target") if table[x].nunique() > 1]
    labels += [x for x in ("time", "first", "last") if x in table]
    levels = sorted({0.05, 0.95, *question.quantiles} if question.quantiles else SHOWN_LEVELS)
    heads = {quantile_name(level): f"{100 * level:g}%" for level in levels}
    figures = [x for x in ("forecast", "total", *heads) if x in table and table[x].notna().any()]
    if question.explain:  # a terminal has no room for the bands too
        heads = {x: x.removeprefix("part_") for x in table if x.startswith("part_")}
        figures = ["forecast", *heads]
    chance = [] if question.above is None else [f"above {question.above:,.12g}"]
    shown = new_table(*labels, *(heads.get(x, x) for x in figures), *chance)
    for _, rows in table[:MOST_ROWS].groupby(["instrument", "target"], sort=False):
        # Two digits of the band's width, or else four of the forecast.
        size = (rows["q95"] - rows["q05"]).fillna(rows[figures[0]].abs() / 100).median()
        decimals = int(np.clip(1 - np.floor(np.log10(size or 1)), 0, 8))
        for _, row in rows.iterrows():
            cells = [*map(str, row[labels]), *(f"{x:z,.{decimals}f}" for x in row[figures])]
            shown.add_row(*cells, *(f"{row['chance_above']:.0%}" for _ in chance))
    results.print(shown)
    if "q05" in figures:
        results.print("The outcome should fall between the 5% and the 95% nine times in ten.")
    if len(table) > MOST_ROWS:
        results.print(f"These are {MOST_ROWS} of {len(table):,} rows. For all, add: > forecast.csv")


def log_skipped(skipped: dict[str, str]) -> None:
    for name, reason in list(skipped.items())[:MOST_NAMED]:
        log(f"No forecast for {name}. {reason}")
    if others := list(skipped)[MOST_NAMED:]:
        more = f", and {len(others) - MOST_LISTED:,} more" * (len(others) > MOST_LISTED)
        log(f"Nor for: {', '.join(others[:MOST_LISTED])}{more}.")

"""Finds the columns that tell a file's series apart."""

import json
import math
from itertools import combinations

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.file_layout import FileLayout
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.applying import timed_rows
from pastcast.trainer.data.reading.cells import Sheet, as_text
from pastcast.trainer.data.reading.cycles import counted_on
from pastcast.trainer.data.reading.labels import code_type, combined, count_repeats, factorized
from pastcast.trainer.data.reading.layout.time_columns import is_about_time
from pastcast.trainer.data.reading.numbers import holds_words
from pastcast.trainer.data.table import distinct_times

# Below this share of repeated times, rows are duplicates, unless a column such as `Name` differs.
LONG_TABLE = 0.1
FEWEST_SHARED_TIMES = 5
MOST_LABELS, MOST_COMBINED = 8, 3
TURNS_JUDGED = 5000  # the earliest rows


def series_columns(sheet: Sheet, layout: FileLayout, data: DataConfig) -> list[str]:
    """Those of `data.instrument`, or the one named as such, or those that explain repeats."""
    cells = sheet.cells.drop(columns=layout.time)
    if data.instrument is not None:
        found = names.columns_of(data, "instrument", cells)
        return [name for name in found if name.casefold() not in names.named_by(data, "sequence")]
    taken = names.named_by(data, "target", "rivals", "known", "sequence")
    words = {name for name in cells if holds_words(cells[name], layout.numbers)}
    options = [name for name in cells if name in words or names.mentions(name, names.IDENTIFIER)]
    options = [name for name in options if name.casefold() not in taken]
    named = [name for name in options if names.key_of(name) in names.INSTRUMENT]
    # `series` or `asset` may as well head a column of values.
    named = [name for name in named if name in words or _is_label(cells[name])]
    best = [max(named, key=lambda name: cells[name].nunique())] if named[1:] else named
    if data.sequence or options in ([], best):
        return best
    timed, (time, _), _ = timed_rows(sheet, layout)
    cells = timed.cells
    if layout.time_format == "steps":
        as_one = np.zeros(len(time), np.int8)
        time = counted_on(time, name=layout.time[0], series=as_one, labels=cells[options])
    distinct = distinct_times(time)
    repeats = len(time) - len(distinct)
    if repeats < LONG_TABLE * len(time):  # as when one series has a short history
        if not best:
            _refuse_taking_turns(cells[options], time)
        options = [x for x in options if x in words and names.mentions(x, names.IDENTIFIER)]
        options = options if repeats >= FEWEST_SHARED_TIMES else []
    if not options:
        return best
    rank = np.searchsorted(distinct, time).astype(code_type(len(distinct)))
    if best and count_repeats([rank, factorized(cells[best[0]])[0]]) < repeats / 100:
        return best
    options = [x for x in options if _is_label(cells[x]) and not is_about_time(cells[x])]
    options = [x for x in options if (as_text(cells[x].drop_duplicates()) != "").all()] or options
    fitting = _explaining(cells[sorted(options, key=lambda name: name not in best)], rank, repeats)
    fitting = {keys: count for keys, count in fitting.items() if set(best) <= set(keys)} or fitting
    if len(set(fitting.values())) > 1:
        raise UserError(
            "Times repeat, and several columns tell their rows apart. Set data.instrument to one "
            f"of: {', '.join(json.dumps(keys) if keys[1:] else keys[0] for keys in fitting)}."
        )
    return list(next(iter(fitting), best))


def _explaining(labels: pd.DataFrame, rank: Array, repeats: int) -> dict[tuple[str, ...], int]:
    """The smallest sets of columns under which few times repeat, and how many series each gives.

    rank: [row], the place of its time among the distinct ones.
    """
    codes = {name: factorized(labels[name])[0] for name in labels}
    varying = [name for name in codes if codes[name].any()][:MOST_LABELS]
    sharing = np.median(np.bincount(rank))
    nearly: dict[tuple[str, ...], int] = {}
    for size in range(1, MOST_COMBINED + 1):
        found = {}
        for keys in combinations(varying, size):
            if math.prod(int(codes[name].max()) + 1 for name in keys) < sharing / 2:
                continue
            chosen = [codes[name] for name in keys]
            if (left := count_repeats([rank, *chosen])) >= repeats / 5:
                continue
            series = pd.factorize(combined(chosen))[0] if size > 1 else chosen[0]
            if _look_like_series(series, rank, left=left, repeats=repeats):
                found[keys] = (int(series.max()) + 1, left)
        if whole := {keys: count for keys, (count, left) in found.items() if left < repeats / 100}:
            return whole
        nearly = nearly or {keys: count for keys, (count, _) in found.items()}
    return nearly


def _look_like_series(series: Array, rank: Array, *, left: int, repeats: int) -> bool:
    """Among orders, a customer or a product explains repeats too, with a few rows each."""
    count = int(series.max()) + 1
    first, last = np.full(count, rank.max()), np.zeros(count, rank.dtype)
    np.minimum.at(first, series, rank)
    np.maximum.at(last, series, rank)
    density = len(rank) / ((last - first).sum() + count)
    is_no_chance = not left and repeats >= FEWEST_SHARED_TIMES * count
    is_long = len(rank) / count >= min(FEWEST_SHARED_TIMES, rank.max() / 2)
    return bool(is_long and density >= (0.1 if is_no_chance else 0.5))


def _is_label(column: pd.Series) -> bool:
    values = as_text(pd.Series(column.unique()).dropna())
    return 2 * len(values) <= len(column) and not values.str.fullmatch(r"-?\d+[.,]\d*[1-9]").any()


def _refuse_taking_turns(labels: pd.DataFrame, time: Array) -> None:
    """Sensors that report seconds apart share no time. Each is evenly spaced, and the whole not."""
    last = min(TURNS_JUDGED, len(time) - 1)
    early = np.flatnonzero(time <= np.partition(time, last)[last])
    early = early[np.argsort(time[early], kind="stable")]
    times = pd.Series(time[early])

    def unevenness(gaps: pd.Series) -> float:
        gaps = gaps[gaps > 0]
        return float(gaps.mean() / gaps.quantile(0.25)) if len(gaps) >= 10 else np.nan

    if not unevenness(times.diff()) > 2:
        return
    for name, column in labels.iloc[early].reset_index(drop=True).items():
        is_even = unevenness(times.groupby(column).diff()) < 1.2
        if is_even and column.count() == len(column) and not is_about_time(column):
            raise UserError(
                f"Rows are evenly spaced for each {name}, and not together. Set data.instrument "
                f'to "{name}" if it tells series apart, or to "" if they are one.'
            )

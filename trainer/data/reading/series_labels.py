"""Finds the columns that tell a file's series apart, and reads their labels."""

import json
import math
from itertools import combinations

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import names
from pastcast.trainer.data.reading.time_column import is_about_time
from pastcast.trainer.data.table import distinct_times

# Below this share of repeated times, rows are duplicates, unless a column such as `Name` differs.
LONG_TABLE = 0.1
FEWEST_SHARED_TIMES = 5
MOST_LABELS, MOST_COMBINED = 8, 3
TURNS_JUDGED = 5000  # the earliest rows


def read_labels(column: pd.Series, time: Array) -> pd.Categorical:
    codes, found = pd.factorize(column, use_na_sentinel=False)
    text = pd.Series(found).astype("str").fillna("").str.normalize("NFKC").str.strip()
    if pd.api.types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    labels = pd.Categorical(text.mask(text == "")).take(codes)
    if len(labels.categories) > 1 and labels.isna().any():
        raise UserError(
            f"{column.name} is empty on line {column.index[labels.isna().argmax()]}. "
            "Fill it in on every row."
        )
    if len(labels.categories) == 1:
        return labels.fillna(labels.categories[0])
    return _one_spelling(labels, time)


def _one_spelling(labels: pd.Categorical, time: Array) -> pd.Categorical:
    """`aapl` is `AAPL`, unless they share a time, as two listings would."""
    keys = labels.categories.astype("str").str.casefold().str.rstrip(".")
    if keys.is_unique:
        return labels
    counts = pd.Series(np.bincount(labels.codes, minlength=len(keys)), index=labels.categories)
    merged = pd.Categorical(counts.groupby(keys).transform("idxmax")).take(labels.codes)
    before, after = (_repeats(time, one.codes) for one in (labels, merged))
    return merged if before == after else labels


def _repeats(time: Array, label: Array) -> int:
    return int(pd.DataFrame({"time": time, "label": label}).duplicated().sum())


def joined_labels(labels: list[pd.Categorical]) -> pd.Categorical:
    """`S1 tea` for the store `S1` and the item `tea`."""
    if len(labels) == 1:
        return labels[0]
    sizes = [len(one.categories) for one in labels]
    codes, found = pd.factorize(np.ravel_multi_index([one.codes for one in labels], sizes))
    pieces = (
        one.categories[at] for one, at in zip(labels, np.unravel_index(found, sizes), strict=True)
    )
    return pd.Categorical(list(map(" ".join, zip(*pieces, strict=True)))).take(codes)


def series_columns(
    cells: pd.DataFrame, time: Array, marks: dict[str, str], data: DataConfig
) -> list[str]:
    if data.instrument is not None:
        wanted = [
            name
            for name in data.listed("instrument")
            if name.casefold() != (data.sequence or "").casefold()
        ]
        found = (names.find_column(name, cells, setting="data.instrument") for name in wanted)
        return list(dict.fromkeys(found))
    return _guessed_columns(cells, time, marks, data)


def _guessed_columns(
    cells: pd.DataFrame, time: Array, marks: dict[str, str], data: DataConfig
) -> list[str]:
    """The one named as such, or else those that explain why times repeat."""
    is_text = {name: cells[name].dtype == "str" and name not in marks for name in cells}
    values = {name.casefold() for name in [*data.listed("target"), *data.listed("rivals")]}
    options = [name for name in cells if is_text[name] or names.mentions(name, names.IDENTIFIER)]
    options = [name for name in options if name.casefold() not in values]
    named = [name for name in options if names.key_of(name) in names.INSTRUMENT]
    # `series` or `asset` may as well head a column of values.
    named = [name for name in named if is_text[name] or _is_label(cells[name])]
    best = sorted(named, key=lambda name: -cells[name].nunique())[:1]
    if data.sequence or options in ([], best):
        return best
    repeats = len(time) - len(distinct_times(time))
    if repeats < LONG_TABLE * len(time):  # as when one series has a short history
        if not best:
            _refuse_taking_turns(cells[options], time)
        options = [
            name for name in options if is_text[name] and names.mentions(name, names.IDENTIFIER)
        ]
        options = options if repeats >= FEWEST_SHARED_TIMES else []
    if not options or (best and _repeats(time, pd.factorize(cells[best[0]])[0]) < repeats / 100):
        return best
    options = [
        name for name in options if _is_label(cells[name]) and not is_about_time(cells[name])
    ]
    options = [name for name in options if cells[name].fillna("").ne("").all()] or options
    fitting = _explaining(cells[sorted(options, key=lambda name: name not in best)], time, repeats)
    fitting = {keys: count for keys, count in fitting.items() if set(best) <= set(keys)} or fitting
    if len(set(fitting.values())) > 1:
        raise UserError(
            "Times repeat, and several columns tell their rows apart. Set data.instrument to one "
            f"of: {', '.join(json.dumps(keys) if keys[1:] else keys[0] for keys in fitting)}."
        )
    return list(next(iter(fitting), best))


def _explaining(labels: pd.DataFrame, time: Array, repeats: int) -> dict[tuple[str, ...], int]:
    """The smallest sets of columns under which few times repeat, and how many series each gives."""
    codes = {name: pd.factorize(labels[name], use_na_sentinel=False)[0] for name in labels}
    varying = [name for name in codes if codes[name].any()][:MOST_LABELS]
    _, rank, sharing = np.unique(time, return_inverse=True, return_counts=True)
    nearly: dict[tuple[str, ...], int] = {}
    for size in range(1, MOST_COMBINED + 1):
        found = {}
        for keys in combinations(varying, size):
            if math.prod(int(codes[name].max()) + 1 for name in keys) < np.median(sharing) / 2:
                continue
            series = pd.DataFrame({name: codes[name] for name in keys}).groupby(list(keys)).ngroup()
            left = _repeats(rank, series.to_numpy())
            if left < repeats / 5 and _look_like_series(series, rank, left=left, repeats=repeats):
                found[keys] = (int(series.max()) + 1, left)
        if whole := {keys: count for keys, (count, left) in found.items() if left < repeats / 100}:
            return whole
        nearly = nearly or {keys: count for keys, (count, _) in found.items()}
    return nearly


def _look_like_series(series: pd.Series, rank: Array, *, left: int, repeats: int) -> bool:
    """Among orders, a customer or a product explains repeats too, with a few rows each."""
    spans = pd.Series(rank).groupby(series).agg(["min", "max"])
    density = len(rank) / (spans["max"] - spans["min"] + 1).sum()
    is_no_chance = not left and repeats >= FEWEST_SHARED_TIMES * len(spans)
    is_long = len(rank) / len(spans) >= min(FEWEST_SHARED_TIMES, rank.max() / 2)
    return bool(is_long and density >= (0.1 if is_no_chance else 0.5))


def _is_label(column: pd.Series) -> bool:
    values = pd.Series(column.dropna().unique()).astype("str")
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

"""Finds the column that tells a file's series apart, and reads its labels."""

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
        wanted = data.listed("instrument")
        found = (names.find_column(name, cells, setting="data.instrument") for name in wanted)
        return list(dict.fromkeys(found))
    return list(filter(None, [_series_column(cells, time, marks, data)]))


def _series_column(
    cells: pd.DataFrame, time: Array, marks: dict[str, str], data: DataConfig
) -> str | None:
    """The one named as such, or else the one that explains why times repeat."""
    is_text = {name: cells[name].dtype == "str" and name not in marks for name in cells}
    options = [name for name in cells if is_text[name] or names.mentions(name, names.IDENTIFIER)]
    named = [name for name in options if names.key_of(name) in names.INSTRUMENT]
    # `series` or `asset` may as well head a column of values.
    named = [name for name in named if is_text[name] or _is_label(cells[name])]
    best = max(named, key=lambda name: cells[name].nunique(), default=None)
    if data.sequence or options in ([], [best]):
        return best
    repeats = len(time) - len(distinct_times(time))

    def explains(name: str) -> bool:
        return _repeats(time, pd.factorize(cells[name])[0]) < repeats / 5

    if repeats < LONG_TABLE * len(time):  # as when one instrument has a short history
        if not best:
            _refuse_taking_turns(cells[options], time)
        options = [
            name for name in options if is_text[name] and names.mentions(name, names.IDENTIFIER)
        ]
        options = options if repeats >= FEWEST_SHARED_TIMES else []
    if not options or (best and explains(best)):
        return best
    counts = {
        name: cells[name].nunique()
        for name in options
        if _is_label(cells[name]) and not is_about_time(cells[name]) and explains(name)
    }
    whole = {name: count for name, count in counts.items() if cells[name].fillna("").ne("").all()}
    counts = whole or counts
    if len(set(counts.values())) > 1:
        raise UserError(
            f"Times repeat, and several columns tell their rows apart. Set data.instrument to one "
            f"of: {', '.join(counts)}."
        )
    return next(iter(counts), best)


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

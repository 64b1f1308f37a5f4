"""The seasons of a table: those that its calendar names, and any that only its values show."""

from typing import NamedTuple

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, MONTH, WEEK
from pastcast.forecasting.calendar import absent_rows
from pastcast.trainer.data.table import Table, distinct_times, series_slices

MOST_SERIES, MOST_ROWS, FEWEST_ROWS = 16, 4096, 16  # that are searched
LONGEST = 512
FEWEST_REPEATS, MOST_REPEATS = 3.5, 8  # a season need not keep time with those further back
# A season explains this share of the variance beyond the calendar's, and more where rows are few.
STRONG, CHANCE = 0.25, 2.3
AS_GOOD = 1.3  # a part of a season is the true one if it leaves no more than so many times as much


class Seasons(NamedTuple):
    """In rows."""

    cycles: list[int]  # the short one and the long one, as far as there are any
    found: int | None = None  # the one that the calendar does not name


def seasons_of(table: Table, in_training: Array) -> Seasons:
    named = _calendar_seasons(table, in_training)
    if table.is_market or table.are_labels or table.clock.kind == "sessions":
        return Seasons(named)
    if not (series := _latest_values(table, in_training)):
        return Seasons(named)
    # Changes show a season beside a wandering level, and values show a smooth one beside noise.
    views = _variogram(series), _variogram([np.diff(values) for values in series])
    gaps, shares = max(((x, _explained(*x)) for x in views), key=lambda view: view[1].max())
    best = int(shares.argmax())
    parts = sorted({round(best / count) for count in range(1, best)})
    best = next((n for n in parts if 1 - shares[n] < AS_GOOD * (1 - shares[best]) + 0.01), 0)
    known = max([0, *(shares[n] for n in named if n < len(shares))])
    enough = STRONG + CHANCE / sum(map(len, series)) ** 0.5
    if (
        shares[best] < enough
        or shares[best] - known < STRONG
        or _is_named(best, named, table, gaps[0])
    ):
        return Seasons(named)
    # A shorter season may lie within it, as a day does in a week.
    within = [n for n in range(2, best) if best % n == 0 and (n in named or shares[n] > enough)]
    return Seasons([*sorted(within, key=lambda n: (n not in named, -shares[n]))[:1], best], best)


def _calendar_seasons(table: Table, in_training: Array) -> list[int]:
    """The rows in a day and a week; for daily data in a week and a year; or else in a year."""
    clock = table.clock
    if clock.kind == "steps" or not in_training.any():
        return []
    if clock.step >= WEEK:
        seasons = [clock.rows_per_year() or 1]
    elif clock.kind == "continuous":
        seasons = [span // clock.step for span in (DAY, WEEK) if span % clock.step == 0]
    else:
        times = distinct_times(table.time[in_training])
        counts = (np.unique(times // span, return_counts=True)[1] for span in (DAY, WEEK))
        seasons = [int(np.median(count)) for count in counts]
    seasons = sorted({season for season in seasons if season > 1})
    return [*seasons, 52 * seasons[0]] if clock.step == DAY and seasons else seasons


def _latest_values(table: Table, in_training: Array) -> list[Array]:
    """Of the first target in some series, evenly spaced."""
    target = table.columns[table.targets[0]].to_numpy()
    slices, found = series_slices(table.series), []
    for rows in slices[:: -(-len(slices) // MOST_SERIES)]:
        usable = rows.start + np.flatnonzero(in_training[rows] & np.isfinite(target[rows]))
        if len(usable := usable[-MOST_ROWS:]) < FEWEST_ROWS:
            continue
        absent = absent_rows(table.clock, series=table.series[usable], time=table.time[usable])
        places = np.cumsum(absent + 1)
        evenly = np.arange(max(places[0], places[-1] - MOST_ROWS), places[-1] + 1)
        values = np.interp(evenly, places, target[usable])
        # One slip must not drown the rest.
        low, high = np.quantile(values, [0.01, 0.99], method="nearest")
        if high > low and len(evenly) < 2 * len(usable):
            found.append(values.clip(low, high))
    return found


def _variogram(series: list[Array]) -> tuple[Array, Array]:
    """By lag: the mean squared gap between two values, trends aside, and the number of pairs."""
    totals, pairs = np.zeros((2, int(np.median(list(map(len, series))))))
    for values in series:
        rows = np.arange(len(values))
        values = values - np.polyval(np.polyfit(rows, values, 1), rows)
        values /= values.std() or 1
        products = np.fft.irfft(np.abs(np.fft.rfft(values, 2 * len(rows))) ** 2)[: len(rows)]
        squares = (np.cumsum(values**2) + np.cumsum(values[::-1] ** 2))[::-1]
        totals[: len(rows)] += (squares - 2 * products)[: len(totals)]
        pairs[: len(rows)] += (len(rows) - rows)[: len(totals)]
    return totals / pairs, pairs


def _explained(gaps: Array, pairs: Array) -> Array:
    """By the length of a season: how much closer values are whole seasons apart than in between.

    This is YIN's measure (de Cheveigné and Kawahara, 2002), taken over several seasons.
    """
    seasons = np.arange(int(min(len(gaps) / FEWEST_REPEATS, LONGEST)) + 1)[:, None]
    lags = seasons * np.arange(1, MOST_REPEATS + 1)
    weights, lags = (lags < len(gaps)) * pairs.take(lags, mode="clip"), lags.clip(0, len(gaps) - 1)
    between = (gaps.cumsum()[lags] - gaps.cumsum()[lags - seasons]) / seasons.clip(1)
    at, overall = ((x * weights).sum(axis=1) for x in (gaps[lags], between))
    return np.where((seasons[:, 0] > 1) & (overall > 1e-9), 1 - at / overall.clip(1e-9), 0)


def _is_named(season: int, named: list[int], table: Table, gaps: Array) -> bool:
    """Whether the calendar's seasons hold it, or it is whole months, whose days are occasions."""
    step = table.clock.step
    # A fortnight divides the year of daily rows, but a year is too far to look back for it.
    if any(n % season == 0 for n in named[: 1 if step == DAY else None]):
        return True
    months = round(season * step / MONTH)
    if table.clock.kind == "steps" or not months or table.clock.months:
        return False
    if abs(season * step - months * MONTH) > max(step, DAY, months * DAY):
        return False
    # Two months are 61 days, which no cycle of 30 or 31 days is.
    lags = np.array([60, 61, 62]) * DAY // step
    return step > DAY or lags[-1] >= len(gaps) or months > 1 or bool(gaps[lags].argmin() == 1)

"""Whose public holidays a table's values follow, where the config does not say."""

import warnings

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from pastcast.clock import DAY
from pastcast.forecasting.public_holidays import ANY, holidays_of, regions_of
from pastcast.forecasting.timetable import weekday
from pastcast.trainer.data.calendar.places import COMPARED_DAYS, COUNTRIES
from pastcast.trainer.data.table import Table, series_slices

MOST_SERIES, FEWEST_DAYS = 16, 180
NEARBY = 3  # weeks on each side
ODD, VERY_ODD = 1.5, 4.0  # in standard deviations. No day counts for more than the latter.
ODD_SHARE = 0.7  # of a place's holidays on working days
FEWEST_ODD = 5  # different holidays. Many places share the two of Easter.
COMMON = (101, 501, 1225, 1226)  # month and day; nearly every place has some of these


def followed_holidays(table: Table) -> str | None:
    """A country or region, such as `ES-MD`, nearly all of whose holidays stand out."""
    clock, is_told = table.clock, any("holiday" in name.lower() for name in table.known)
    if clock.kind != "continuous" or clock.step > DAY or table.is_market or table.are_labels:
        return None
    if is_told or len(odd := _oddness(table)) < FEWEST_DAYS:
        return None
    dates = pd.to_datetime(odd.index, unit="D")
    # The calendars take a second to load, so most tables are turned away without them.
    common = odd[(100 * dates.month + dates.day).isin(COMMON)]
    if not (common.abs() > 2 * ODD).any():
        return None
    odd, years = odd * np.sign(common.sum()), range(dates[0].year, dates[-1].year + 1)

    # Christmas and New Year stand out nearly everywhere, and so tell no place from another.
    telling = odd[(dates.day_of_year > 2) & (dates.day_of_year < 358)]

    def fit(place: str) -> float:
        return float((odd[odd.index.isin(holidays_of(place, years)[ANY])] - ODD).sum())

    likeliest = sorted(COUNTRIES.split(), key=fit, reverse=True)[:2]
    place = max((x for country in likeliest for x in (country, *regions_of(country))), key=fit)
    seen = (telling[telling.index.isin(days)] for days in holidays_of(place, years).values())
    overall, *each = ((misses > ODD).mean() for misses in seen)
    return place if overall >= ODD_SHARE and sum(x > 0.6 for x in each) >= FEWEST_ODD else None


def _oddness(table: Table) -> pd.Series:
    """By working day since 1970: how far its mean lies from the same weekday's in nearby weeks."""
    slices = series_slices(table.series)
    sample = slices[:: -(-len(slices) // MOST_SERIES)]
    rows = np.concatenate([np.arange(one.start, one.stop) for one in sample])
    values = table.columns[table.targets[0]].to_numpy()[rows]
    days = table.clock.local(table.time[rows]).to_numpy().astype("datetime64[D]").astype(int)
    weeks = min(np.ptp(days), COMPARED_DAYS) // 7 + 2
    monday = days.max() - weekday(days.max() * DAY) - 7 * (weeks - 1)
    series, kept = np.unique(table.series[rows], return_inverse=True)[1], days >= monday
    kept &= np.isfinite(values)
    cells, size = (series * 7 * weeks + days - monday)[kept], len(sample) * 7 * weeks
    with warnings.catch_warnings(action="ignore"):  # of days with no value
        means = np.bincount(cells, values[kept], size) / np.bincount(cells, minlength=size)
        means = means.reshape(-1, weeks, 7)[..., :5]
        padded = np.pad(means, [(0, 0), (NEARBY, NEARBY), (0, 0)], "reflect")
        misses = means - np.nanmedian(sliding_window_view(padded, 2 * NEARBY + 1, axis=1), axis=-1)
        misses = np.nanmean(misses / np.nanmean(np.abs(misses), (1, 2), keepdims=True), axis=0)
    working_days = monday + 7 * np.arange(weeks)[:, None] + np.arange(5)
    odd = pd.Series(misses.ravel(), working_days.ravel()).dropna()
    return (odd / (1.3 * odd.abs().quantile(0.6) or np.inf)).clip(-VERY_ODD, VERY_ODD)

"""Whose public holidays a table's values follow, where the config does not say."""

import numpy as np
import pandas as pd

from pastcast.clock import DAY
from pastcast.forecasting.public_holidays import ANY, holidays_of, regions_of
from pastcast.forecasting.timetable import weekday
from pastcast.trainer.data.calendar.places import COMPARED_DAYS, COUNTRIES
from pastcast.trainer.data.table import Table, series_slices

MOST_SERIES, FEWEST_DAYS = 32, 180
ODD, VERY_ODD = 1.5, 4.0  # in standard deviations. No day counts for more than the latter.
ODD_SHARE = 0.7  # of a place's holidays on working days
FEWEST_ODD = 5  # different holidays. Many places share the two of Easter.
COMMON = ("01-01", "05-01", "12-25", "12-26")  # nearly every place has some of these


def followed_holidays(table: Table) -> str | None:
    """A country or region, such as `ES-MD`, nearly all of whose holidays stand out."""
    clock, is_told = table.clock, any("holiday" in name.lower() for name in table.known)
    if clock.kind != "continuous" or clock.step > DAY or table.is_market or table.are_labels:
        return None
    if is_told or len(odd := _oddness(table)) < FEWEST_DAYS:
        return None
    dates = pd.to_datetime(odd.index, unit="D")
    # The calendars take a second to load, so most tables are turned away without them.
    common = odd[dates.strftime("%m-%d").isin(COMMON)]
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
    target, slices, found = table.columns[table.targets[0]], series_slices(table.series), []
    for rows in slices[:: -(-len(slices) // MOST_SERIES)]:
        days = table.clock.local(table.time[rows]).to_numpy().astype("datetime64[D]").astype(int)
        means = target[rows].groupby(days).mean().dropna()[-COMPARED_DAYS:]
        means = means[weekday(means.index.to_numpy() * DAY) < 5]
        usual = means.groupby(means.index % 7).rolling(7, center=True, min_periods=3).median()
        misses = means - usual.droplevel(0)
        found.append(misses / (misses.abs().mean() or 1))
    misses = pd.concat(found, axis=1).mean(axis=1).dropna().sort_index()
    return (misses / (1.3 * misses.abs().quantile(0.6) or np.inf)).clip(-VERY_ODD, VERY_ODD)

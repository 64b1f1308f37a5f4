"""The times of files on many calendars, made without pastcast."""

import holidays
import numpy as np
import pandas as pd

NEW_YORK = "America/New_York"
NYSE = list(holidays.financial_holidays("XNYS", years=range(2010, 2030)))
GERMANY = list(holidays.country_holidays("DE", years=range(2010, 2030)))
TRADING_DAY = pd.offsets.CustomBusinessDay(holidays=NYSE)
WORKING_DAY = pd.offsets.BusinessDay()


def dates(freq, start="2016-01-01", end="2025-12-31"):
    return pd.date_range(start, end, freq=freq)


def rolled(times, roll):
    return pd.DatetimeIndex([roll(time) for time in times])


def sessions(days, *spans, step, zone=None):
    """spans: the first and the last bar of each run, in hours from midnight."""
    bars = [pd.timedelta_range(f"{first}h", f"{last}h", freq=step) for first, last in spans]
    times = pd.DatetimeIndex(np.add.outer(days.to_numpy(), np.concatenate(bars)).ravel())
    return times.tz_localize(zone)


def micros(times):
    return pd.DatetimeIndex(times).as_unit("us").asi8


def frame(times):
    return pd.DataFrame({"time": times, "y": np.arange(len(times)) % 17 + 0.5})


SPRING = dates(TRADING_DAY, "2024-01-02", "2024-04-30")
AUTUMN = dates(TRADING_DAY, "2023-09-01", "2024-01-31")
YEAR = dates(TRADING_DAY, "2023-09-01", "2024-04-30")
WEEKDAYS = dates("B", "2024-01-01", "2024-04-30")
SATURDAYS = dates("W-SAT", "2024-01-01", "2024-04-30")
SUNDAY_TO_THURSDAY = pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu")
GERMAN_SHOP = pd.offsets.CustomBusinessDay(weekmask="1111110", holidays=GERMANY)
NIGHTS_AND_DAYS = dates("h", "2024-01-01", "2024-04-30").tz_localize("UTC").tz_convert(NEW_YORK)
CALENDARS = {
    "exchange days": dates(TRADING_DAY),
    "weekdays": dates("B"),
    "Sunday to Thursday": dates(SUNDAY_TO_THURSDAY),
    "a German shop": dates(GERMAN_SHOP),
    "every day": dates("D"),
    "Fridays": dates("W-FRI"),
    "fortnights": dates("2W-FRI"),
    "four weeks": dates("4W-SUN"),
    "a week's last trading day": rolled(dates("W-FRI"), TRADING_DAY.rollback),
    "a week's first trading day": rolled(dates("W-MON"), TRADING_DAY.rollforward),
    "month starts": dates("MS"),
    "month ends": dates("ME"),
    "the 30th": pd.DatetimeIndex([end.replace(day=min(end.day, 30)) for end in dates("ME")]),
    "the 28th": dates("MS") + pd.Timedelta(days=27),
    "last business days": dates("BME"),
    "first business days": dates("BMS"),
    "last trading days": rolled(dates("ME", "2010"), TRADING_DAY.rollback),
    "first trading days": rolled(dates("MS"), TRADING_DAY.rollforward),
    "third Fridays": dates("WOM-3FRI"),
    "last Thursdays": dates(pd.offsets.LastWeekOfMonth(weekday=3)),
    "1st and 15th": dates("SMS"),
    "1st and 16th": dates("SMS-16"),
    "15th and last": dates("SME"),
    "paydays": rolled(dates("SME"), WORKING_DAY.rollback),
    "paydays that leave their month": rolled(dates("SMS"), WORKING_DAY.rollback),
    "ten-day periods": dates("D")[dates("D").day.isin([1, 11, 21])],
    "quarter ends": dates("QE"),
    "fiscal quarters": dates("QS-FEB"),
    "business quarter ends": dates("BQE"),
    "years": dates("YS", "1980"),
    "business year ends": dates("BYE", "1980"),
    "New York in spring": sessions(SPRING, (9.5, 15.5), step="h", zone=NEW_YORK),
    "New York in autumn": sessions(AUTUMN, (9.5, 15.75), step="15min", zone=NEW_YORK),
    "New York in UTC": sessions(YEAR, (9.5, 15.5), step="h", zone=NEW_YORK).tz_convert("UTC"),
    "Adelaide": sessions(WEEKDAYS, (9, 16), step="h", zone="Australia/Adelaide"),
    "a lunch break": sessions(WEEKDAYS, (9.5, 11.5), (13, 15), step="h", zone="Asia/Hong_Kong"),
    "overnight futures": sessions(SPRING, (-6, 16.5), step="30min", zone=NEW_YORK),
    "currencies": sessions(WEEKDAYS, (-7, 16), step="h", zone=NEW_YORK),
    "a bar that closes late": sessions(WEEKDAYS, (18, 26), step="h"),
    "short Saturdays": sessions(WEEKDAYS, (8, 18), step="h").union(
        sessions(SATURDAYS, (10, 13), step="h")
    ),
    "closed on Saturdays alone": NIGHTS_AND_DAYS[NIGHTS_AND_DAYS.day_of_week != 5],
    "six local hours": sessions(
        dates("D", "2024", "2024-04-30"), (0, 18), step="6h", zone=NEW_YORK
    ),
    "every hour": NIGHTS_AND_DAYS,
}

"""Series whose answer anyone can see get that answer, with no training and no settings."""

import holidays
import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.forecasting.public_holidays import holidays_of

WEEK = np.array([0.8, 0.9, 1, 1, 1.2, 1.3, 0.8])
QUANTILES = ["q05", "q10", "q25", "q50", "q75", "q90", "q95"]


def noisy(time, means, *, noise=0.04, seed=0):
    values = means * (1 + noise * np.random.default_rng(seed).normal(size=len(time)))
    return pd.DataFrame({"time": time, "y": np.round(values, 2)})


def assert_forecasts(time, means, horizon, *settings, within=0.15, noise=0.04):
    frame = noisy(time, means, noise=noise)[:-horizon]
    table = api.forecast(frame, horizon=horizon, settings=settings).table
    np.testing.assert_allclose(table.forecast, np.asarray(means)[-horizon:], rtol=within)


def dates_of(place, name, time):
    country, _, region = place.partition("-")
    found = holidays.country_holidays(country, region or None, set(time.year), language="en_US")
    return pd.to_datetime(found.get_named(name, "exact") if name else list(found))


def findings(frame, *settings):
    return {x.kind: x for x in api.audit(frame, settings=settings).findings}


@pytest.mark.parametrize(
    ("place", "name", "effects", "first", "last", "step"),
    [
        ("US", "Thanksgiving Day", {0: 0.2, 1: 2.5}, "2020-01-01", "2023-11-30", "D"),
        ("DE-Augsburg", "Good Friday", {-1: 1.6, 0: 0.1}, "2021-01-01", "2024-04-05", "D"),
        ("gb-eng", "Christmas Day", {-2: 1.5, -1: 1.5, 0: 0.3}, "2022-06-01", "2024-12-30", "D"),
        ("FR", "Ascension Day", {0: 0.4}, "2022-01-01", "2024-05-09 23:00", "6h"),
    ],
)
def test_a_holiday_and_the_days_around_it_have_their_own_effects(
    place, name, effects, first, last, step
):
    time, known_as = pd.date_range(first, last, freq=step), place.replace("gb-eng", "GB-ENG")
    days, dates = time.normalize(), dates_of(known_as, name, time)
    factors = np.where(days.isin(dates_of(known_as, "", time)), 0.8, 1)
    for offset, factor in effects.items():
        factors[days.isin(dates + pd.Timedelta(days=offset))] = factor
    means = 300 * WEEK[time.day_of_week] * (2 - np.cos(time.hour / 4)) * factors
    assert_forecasts(time, means, 14, f"forecast.holidays={place}", within=0.2)


def test_a_holiday_never_seen_has_the_common_effect():
    time = pd.date_range("2023-01-05", "2023-12-28")
    means = 70 * WEEK[time.day_of_week] * np.where(time.isin(dates_of("US", "", time)), 0.5, 1)
    assert_forecasts(time, means, 7, "forecast.holidays=US")


@pytest.mark.parametrize("place", ["FR", "DE-SN", "GB-SCT", "JP"])
def test_the_holidays_that_rows_follow_are_found(place):
    time = pd.date_range("2022-01-01", "2024-05-10")
    means = 70 * WEEK[time.day_of_week] * np.where(time.isin(dates_of(place, "", time)), 0.5, 1)
    assert_forecasts(time, means, 14)
    frame = noisy(time, means)
    assert f"holidays of {place}," in findings(frame)["holidays"].message
    assert not findings(frame, "forecast.holidays=''").keys() & {"holidays"}


def test_christmas_and_easter_alone_name_no_country():
    time = pd.date_range("2020-01-01", "2024-05-10")
    days = [dates_of("GB-ENG", x, time) for x in ("Christmas Day", "Boxing Day", "Good Friday")]
    assert "holidays" not in findings(noisy(time, 50 - 30 * time.isin(np.concatenate(days))))


@pytest.mark.parametrize("step", ["W-MON", "W-SAT", "W-SUN", "MS", "ME"])
def test_a_week_or_a_month_knows_the_holidays_that_it_holds(step):
    time = pd.date_range("2012-01-01", "2024-04-30", freq=step)
    period = {"W-MON": "W-SUN", "MS": "M", "ME": "M"}.get(step, step)
    easter = dates_of("DE", "Good Friday", time).to_period(period)
    means = np.where(time.to_period(period).isin(easter), 750, 500)
    assert_forecasts(time, means, 6, "forecast.holidays=DE", noise=0.02, within=0.1)


def test_a_holiday_that_has_kept_its_week_for_years_is_followed_to_the_next():
    time = pd.date_range("2020-01-05", "2024-12-15", freq="W")
    holds = time.to_period("W").isin(dates_of("US", "Thanksgiving Day", time).to_period("W"))
    means = (100 + 20 * np.sin(time.day_of_year / 58)) * (1 + 0.8 * holds)
    assert_forecasts(time, means, 8, "forecast.holidays=US")


def test_a_date_that_stands_out_each_year():
    time = pd.date_range("2021-12-01", "2024-02-20")
    assert_forecasts(time, np.where(time.strftime("%m-%d") == "02-14", 300, 100), 10)


DAYS = pd.date_range("2023-01-01", "2024-06-07")
PAYDAYS = {
    "the 25th": DAYS.day == 25,
    "the month's end": DAYS.is_month_end,
    "the last working day": DAYS.isin(pd.date_range("2023", "2025", freq="BME")),
    "the first working day": DAYS.isin(pd.date_range("2023", "2025", freq="BMS")),
    "the third Friday": DAYS.isin(pd.date_range("2023", "2025", freq="WOM-3FRI")),
    "the 1st and the 15th": DAYS.day.isin([1, 15]),
}


@pytest.mark.parametrize("paydays", PAYDAYS)
def test_days_of_the_month(paydays):
    assert_forecasts(DAYS, 40 * WEEK[DAYS.day_of_week] * (1 + 2 * PAYDAYS[paydays]), 28)


def test_rent_among_amounts_of_either_sign():
    amounts = np.random.default_rng(0).normal(20, 30, len(DAYS)).round(2)
    frame = pd.DataFrame({"time": DAYS, "y": np.where(DAYS.day == 3, -1500, amounts)})[:-7]
    forecast = api.forecast(frame, horizon=7).table.forecast
    np.testing.assert_allclose(forecast, [20, 20, -1500, 20, 20, 20, 20], atol=30)


def test_each_of_a_few_series_has_its_own_payday():
    means = {day: 100 * (1 + (DAYS.day == day)) for day in (2, 5, 40)}
    frame = pd.concat(noisy(DAYS, x, seed=k)[:-7].assign(shop=f"s{k}") for k, x in means.items())
    table = api.forecast(frame, horizon=7).table
    for day, wanted in means.items():
        got = table.forecast[table.instrument == f"s{day}"]
        np.testing.assert_allclose(got, wanted[-7:], rtol=0.12)


@pytest.mark.parametrize(
    ("time", "season"),
    [
        (np.arange(1, 150), 9),
        (np.arange(500), 40),
        (pd.date_range("1940", periods=80, freq="YS"), 6),
        (pd.date_range("2010", periods=160, freq="MS"), 7),
        (DAYS, 10),
    ],
)
def test_a_season_that_the_calendar_does_not_name(time, season):
    means = 50 + 20 * np.sin(2 * np.pi * np.arange(len(time)) / season)
    assert_forecasts(time, means, season, noise=0.03)
    assert f"season of {season} rows" in findings(noisy(time, means))["season"].message


@pytest.mark.parametrize("seed", range(10))
def test_a_random_walk_has_no_season(seed):
    walk = np.random.default_rng(seed).normal(size=40 * (seed + 1)).cumsum()
    assert not findings(pd.DataFrame({"step": np.arange(len(walk)), "y": walk})).keys() & {"season"}


def forecast_of(values, time=DAYS, **options):
    frame = pd.DataFrame({"time": time, "y": values})
    return api.forecast(frame, horizon=14, **options).table[["forecast", *QUANTILES]]


def test_a_limit_holds_and_a_mere_maximum_does_not():
    wanted = np.random.default_rng(0).normal(46, 6, len(DAYS)).round()
    assert forecast_of(wanted.clip(max=50)).max().max() == 50
    assert forecast_of(wanted.clip(min=44)).min().min() == 44
    rising = wanted / 9 + np.arange(len(DAYS))
    assert forecast_of(rising).q95.max() > rising.max()


def test_a_running_total_does_not_fall_and_a_short_rise_may():
    total = np.random.default_rng(0).poisson(0.3, len(DAYS)).cumsum()
    table = forecast_of(total)
    assert table.min().min() >= total[-1] and (table.diff()[1:] >= 0).all().all()
    total = np.append(total[:-400], total[-401] - 1 + total[-400:] - total[-400])
    assert forecast_of(total).q05.min() < total[-1]


@pytest.mark.parametrize("closed", [{"a": [0], "b": []}, {"a": [0, 6], "b": [6]}])
def test_closed_days_belong_to_a_series(closed):
    means = 80 * WEEK[DAYS.day_of_week]
    frame = pd.concat(
        noisy(DAYS, means)[~DAYS.day_of_week.isin(days)].assign(shop=name)
        for name, days in closed.items()
    )
    table = api.forecast(frame, horizon=14).table
    for name, days in closed.items():
        rows = table[table.instrument == name]
        wanted = 80 * WEEK[rows.time.dt.day_of_week] * ~rows.time.dt.day_of_week.isin(days)
        np.testing.assert_allclose(rows.forecast, wanted, rtol=0.1)
        assert (rows.q95[wanted == 0] == 0).all()
    assert "Its forecast for those is 0" in findings(frame)["closed-times"].message


def test_no_model_reads_ignored_times():
    values = noisy(DAYS, 80 * WEEK[DAYS.day_of_week]).y.to_numpy()
    spans = "data.ignore=[[2023-05-20, 2023-07-31], [2024-06-07, 2024-06-07]]"
    ignored = DAYS.isin(pd.date_range("2023-05-20", "2023-07-31")) | (DAYS[-1] == DAYS)
    forecasts = [forecast_of(np.where(ignored, x, values), settings=[spans]) for x in (-5, 9e6)]
    pd.testing.assert_frame_equal(*forecasts)
    np.testing.assert_allclose(forecasts[0].forecast, forecast_of(values).forecast, rtol=0.05)
    with pytest.raises(api.UserError, match="Swap the two"):
        forecast_of(values, settings=["data.ignore=[2023-07-31, 2023-05-20]"])


@pytest.mark.parametrize("last", [0, 900])
def test_a_wild_last_row_is_named(last):
    frame = noisy(DAYS, 80 * WEEK[DAYS.day_of_week])
    assert "wild-last-row" not in findings(frame)
    frame.loc[len(frame) - 1, "y"] = last
    assert findings(frame)["wild-last-row"].time == "2024-06-07"
    assert any("2024-06-07" in x for x in api.forecast(frame).parts[0].findings)


def test_every_region_is_known_and_a_country_says_what_it_lacks():
    for country, regions in holidays.list_supported_countries(include_aliases=False).items():
        for region in regions:
            if region != region.upper():
                assert holidays_of(f"{country}-{region}".lower(), range(2024, 2025))[""]
    frame = noisy(DAYS, 80.0)
    assert "Easter Monday" in findings(frame, "forecast.holidays=GB")["regional-holidays"].message
    assert "regional-holidays" not in findings(frame, "forecast.holidays=GB-ENG")


def test_a_holiday_keeps_its_name_from_year_to_year():
    for place in ("TR", "CN", "MY"):
        assert not [
            x for x in holidays_of(place, range(2020, 2045)) if "estimated" in x or "/20" in x
        ]

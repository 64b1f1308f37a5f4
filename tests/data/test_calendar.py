"""A file's clock is read from its first rows, and must then give the rows that were cut off."""

import numpy as np
import pandas as pd
import pytest

from pastcast.clock import DAY, HOUR, MONTH, Clock
from pastcast.forecasting.calendar import absent_rows, later_times
from pastcast.trainer.data.calendar import describe
from tests.data.calendars import (
    CALENDARS,
    NEW_YORK,
    TRADING_DAY,
    WEEKDAYS,
    dates,
    frame,
    micros,
    sessions,
)
from tests.data.tables import to_grid


@pytest.mark.parametrize("name", CALENDARS)
def test_the_first_half_of_a_file_gives_the_times_of_the_second(read, name):
    times = CALENDARS[name]
    half = len(times) // 2
    table = read(frame(times[:half]))
    clock, expected = Clock.model_validate_json(table.clock.model_dump_json()), micros(times)
    assert not absent_rows(clock, series=np.zeros(len(times)), time=expected).any()
    ahead = later_times(clock, time=table.time[-1], steps=np.arange(len(times) - half + 1))
    assert list(clock.stamps(ahead)) == list(clock.stamps(expected[half - 1 :]))
    steps = np.array([0, 1, 5, -1])
    origins = np.arange(1, len(times) - 5)[:, None]
    every = later_times(clock, time=expected[origins], steps=steps)
    np.testing.assert_array_equal(every, expected[origins + steps])


def following(table, count):
    later = later_times(table.clock, time=table.time[-1], steps=np.arange(1, count + 1))
    return [table.clock.spell(time) for time in later]


@pytest.mark.parametrize("start", ["2024-01-02", "2024-03-18"])
def test_after_the_close_comes_the_next_open(read, start):
    times = sessions(dates(TRADING_DAY, start, "2024-03-21"), (10, 16), step="h", zone=NEW_YORK)
    assert following(read(frame(times)), 1) == ["2024-03-22T14:00:00+00:00"]


def test_a_file_that_ends_within_a_session_finishes_it(read):
    times = sessions(dates("B", "2024-06-03", "2024-06-06"), (9, 12), step="h")[:-2]
    hours = [time[8:13] for time in following(read(frame(times)), 7)]
    assert hours == ["06T11", "06T12", "07T09", "07T10", "07T11", "07T12", "10T09"]


def test_an_exchange_has_no_row_at_christmas(read):
    table = read(frame(dates(TRADING_DAY, "2025-06-01", "2025-12-23")))
    assert following(table, 3) == ["2025-12-24", "2025-12-26", "2025-12-29"]


@pytest.mark.parametrize("seed", range(5))
def test_days_lost_at_random_match_no_calendar(read, seed):
    days = dates("B", "2023", "2024-12-31")
    kept = np.random.default_rng(seed).random(len(days)) > 0.02 * (seed + 1)
    assert read(frame(days[kept])).clock.calendar is None


def test_thin_trading_and_a_drifting_logger_keep_their_hours(read):
    random = np.random.default_rng(0)
    times = sessions(WEEKDAYS[:20], (9, 12), step="min")
    drift = pd.to_timedelta(random.integers(-3, 4, len(times)), unit="s")
    for held in (times[random.random(len(times)) < 0.6], times + drift):
        assert read(frame(held)).clock.hours == tuple(
            (day, 9 * HOUR, 12 * HOUR) for day in range(5)
        )


def test_series_keep_their_own_days_of_the_month(read):
    starts = dates("MS", end="2020-12-31")
    both = [frame(starts + pd.Timedelta(days=day)).assign(ticker=f"S{day}") for day in (4, 19)]
    table = read(pd.concat(both))
    later = later_times(table.clock, time=table.time[[59, 119]], steps=np.array(1))
    assert [table.clock.spell(time) for time in later] == ["2021-01-05", "2021-01-20"]


@pytest.mark.parametrize(
    ("name", "words", "season"),
    [
        ("15th and last", "twice a month", 24),
        ("last business days", "1 month", 12),
        ("business quarter ends", "3 months", 4),
        ("a week's last trading day", "1 week", 52),
    ],
)
def test_slow_rows_are_filled_on_their_calendar(read, name, words, season):
    times = CALENDARS[name]
    table = read(frame(times.delete([10, 11, 20])))
    assert (describe(table.clock), table.clock.rows_per_year()) == (words, season)
    np.testing.assert_array_equal(to_grid(table, window=12).time, micros(times))


@pytest.mark.parametrize(
    ("times", "lost", "absent"),
    [
        (CALENDARS["exchange days"], range(500, 507), 0),
        (CALENDARS["exchange days"], range(500, 530), 30),
        (CALENDARS["New York in autumn"], range(26 * 9 + 3, 26 * 9 + 8), 5),
        (CALENDARS["New York in autumn"], range(26 * 9 + 14, 26 * 10), 0),
        (CALENDARS["a lunch break"], range(62, 64), 2),
        (np.arange(0, 2000, 5), range(100, 103), 3),
    ],
)
def test_a_piece_of_a_file_has_the_gaps_of_the_whole(read, times, lost, absent):
    table = read(frame(times).drop(lost))
    whole = table.absent_before
    assert (whole.sum(), whole[lost[0]]) == (absent, absent)
    pair = table.time[lost[0] - 1 : lost[0] + 1]
    assert absent_rows(table.clock, series=np.zeros(2), time=pair).tolist() == [0, absent]


@pytest.mark.parametrize(
    ("stored", "time", "later"),
    [
        ({"kind": "sessions", "step": DAY}, "2024-03-22", "2024-03-25"),
        ({"kind": "sessions", "step": HOUR}, "2024-03-22 23:00", "2024-03-25 00:00"),
        ({"kind": "continuous", "step": MONTH, "months": 1}, "2024-02-29", "2024-03-31"),
    ],
)
def test_a_clock_stored_by_the_first_release_still_steps(stored, time, later):
    found = later_times(Clock(**stored), time=micros([time]), steps=np.array(1))
    assert found == micros([later])


@pytest.mark.parametrize("step", ["D", "h"])
def test_one_shop_that_closes_leaves_the_others_their_whole_week(read, step):
    time = pd.date_range("2024-01-01", "2024-03-31", freq=step)
    shops = [pd.DataFrame({"time": time, "shop": name, "orders": time.day}) for name in "ABC"]
    closing = [shop[time.day_of_week < 6] for shop in shops]
    one, every = (read(pd.concat([*closing[:n], *shops[n:]])).clock for n in (1, 3))
    assert one.kind == "continuous"
    assert (every.kind, every.weekdays) == ("sessions", (0, 1, 2, 3, 4, 5))

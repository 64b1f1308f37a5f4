"""Times are the data's own, and no finer than its step."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from playwright.sync_api import expect

from pastcast.clock import DAY, HOUR, MONTH, WEEK, Clock
from pastcast.config import DataConfig
from pastcast.exporter.site import words
from pastcast.formats.forecaster import Layout
from pastcast.formats.run import Run
from pastcast.trainer.task.ending import Present
from tests.site.pages import compiled, origins, rebuild

TICKS = """([timezone, step, times, count]) => app.timeTicks(
    new app.Clock({ timezone, step }),
    Float64Array.from(times),
    { first: 0, last: times.length - 1, count })"""


@pytest.fixture(scope="module")
def page(context):
    with context.new_page() as opened:
        entry = "".join(f'export * from "./{x}";' for x in ("age", "clock", "charts/ticks"))
        opened.add_script_tag(content=compiled(entry))
        yield opened


def micros(text):
    return pd.Timestamp(text).value // 1000


@given(
    minute=st.integers(10**7, 3 * 10**7),
    zone=st.sampled_from(["UTC", "America/St_Johns", "Asia/Kathmandu", "Europe/Berlin"]),
)
@example(minute=26_948_219, zone="Europe/Berlin")  # either side of a clock change
@example(minute=26_948_220, zone="Europe/Berlin")
def test_the_time_field_shows_the_datas_wall_clock(page, minute, zone):
    stamp = pd.Timestamp(60 * minute, unit="s", tz="UTC")
    field, again = page.evaluate(
        """([timezone, iso]) => {
            const clock = new app.Clock({ timezone, step: 60e6 });
            const field = clock.toField(clock.parse(iso));
            return [field, clock.toField(clock.fromField(field))];
        }""",
        [zone, stamp.isoformat()],
    )
    assert field == again == f"{stamp.tz_convert(zone):%Y-%m-%dT%H:%M}"


def test_times_less_than_a_second_apart_have_their_own_labels(page):
    script = "time => new app.Clock({ timezone: 'UTC', step: 250e3 }).label(time)"
    assert page.evaluate(script, 1_250_000) == "1 Jan 1970, 00:00:01.250"


@pytest.mark.parametrize(
    ("zone", "change"),
    [
        ("America/New_York", "2024-03-10T07:00Z"),
        ("America/New_York", "2024-11-03T06:00Z"),
        ("Australia/Sydney", "2024-04-06T16:00Z"),
    ],
)
def test_ticks_stay_at_midnight_on_both_sides_of_a_clock_change(page, zone, change):
    times = [micros(change) + hours * HOUR for hours in range(-120, 30)]
    ticks = page.evaluate(TICKS, [zone, HOUR, times, 8])
    assert len(ticks) >= 6
    for tick in ticks:
        local = pd.Timestamp(times[tick["row"]], unit="us", tz=zone)
        assert (tick["label"], local.hour) == (f"{local.day} {local:%b}", 0)


def test_the_repeated_autumn_hour_names_its_zone(page):
    script = """times => times.map(time =>
        new app.Clock({ timezone: "America/New_York", step: 3600e6 }).label(time))"""
    labels = page.evaluate(script, [micros(f"2024-11-03T0{hour}:30Z") for hour in range(4, 8)])
    clocks = ["00:30", "01:30 EDT", "01:30 EST", "02:30"]
    assert labels == [f"3 Nov 2024, {clock}" for clock in clocks]


@pytest.mark.parametrize(
    ("months", "text"), [(0, "31 Oct 2015"), (1, "Oct 2015"), (3, "Q4 2015"), (12, "2015")]
)
def test_python_and_the_page_write_a_date_alike(page, months, text):
    script = "([months, time]) => new app.Clock({ datesOnly: true }, months).label(time)"
    clock, time = Clock(kind="continuous", step=31 * DAY, months=months), micros("2015-10-31")
    assert page.evaluate(script, [months, time]) == text
    assert words.day(clock, time) == words.moment(clock, "2015-10-31") == text


@pytest.mark.parametrize("ends", [("2015-01-01", "2016-01-01"), ("2015-01-31", "2016-01-31")])
def test_a_period_of_months_ends_before_the_next_begins(ends):
    clock = Clock(kind="continuous", step=31 * DAY, months=1)
    assert words.period(clock, *map(micros, ends)) == "Jan 2015 to Dec 2015"


def test_months_are_shown_and_chosen_as_months(copy, visit):
    days = [day for day in origins(copy, "AAA") if day.month == 2]
    clock = Run.open(copy).manifest.clock.model_copy(update={"months": 1})
    site = visit(rebuild(copy, clock=clock)).glance()
    site["moment"].fill(f"{days[0]:%Y-%m}")
    expect(site["forecast-origin"]).to_have_text(f"{days[0]:%b %Y}")
    assert "UTC" not in site["replay"].inner_text()


@pytest.mark.parametrize(
    ("fields", "resampled", "last"),
    [
        ({"step": MONTH // 2, "month_days": (1, 16)}, None, "2024-03-01"),
        ({"step": MONTH // 2, "month_days": (15, 31)}, None, "2024-01-15"),  # a Monday
        ({"step": MONTH, "months": 1}, None, "2024-02-01"),
        ({"step": MONTH, "months": 1}, None, "2024-02-29"),
        ({"step": MONTH, "months": 1, "month_days": (1,), "roll": "following"}, None, "2024-06-03"),
        ({"step": WEEK}, None, "2024-03-04"),
        ({"step": WEEK}, None, "2024-03-10"),
        ({"step": WEEK}, "1w", "2024-03-06"),
        ({"step": 3 * DAY}, None, "2024-03-04"),
        ({"step": 3 * DAY}, "3d", "2024-03-06"),
        ({"step": DAY, "timezone": "Australia/Sydney"}, None, "2024-04-06"),  # clocks go back
    ],
)
def test_a_horizon_passes_when_python_says_that_its_period_ended(page, fields, resampled, last):
    clock, time = Clock(kind="continuous", **fields), micros(last)
    reading = DataConfig(step=resampled)
    layout = Layout(reading=reading, clock=clock, targets=[], horizon=1, longest_gap=0)
    moments = pd.date_range(last, periods=24 * 35, freq="h", tz="UTC")
    script = """([calendar, last, moments]) => moments.map(now => {
        Date.now = () => now;
        const clock = new app.Clock({ ...calendar, datesOnly: true }, calendar.months, calendar);
        return !app.isCurrent(clock, last);
    })"""
    calendar = clock.model_dump(mode="json") | {"resampled": bool(resampled)}
    passed = page.evaluate(script, [calendar, time, [x.value // 10**6 for x in moments]])
    end = passed.index(True)
    ended = [
        Present(x, layout, None).has_ended(np.array([time]))[0] for x in moments[end - 1 :][:2]
    ]
    assert ended == [False, True]

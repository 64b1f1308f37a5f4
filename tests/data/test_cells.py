import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.errors import UserError
from tests.data.tables import labels, rewrites_its_file, values


def with_numbers(cells, separator=","):
    rows = (f'2024-01-{day:02}{separator}"{cell}"' for day, cell in enumerate(cells, 1))
    return "\n".join([f"Date{separator}Close", *rows])


def with_times(cells, name="Date"):
    return "\n".join([f"{name};Close", *(f"{cell};{row + 1}" for row, cell in enumerate(cells))])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "1,23,456", "-7"], [1234.5, 123456, -7]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1\xa0234,5 €", "1\u202f000 €", "−2,25 €"], [1234.5, 1000, -2.25]),
        (["CHF 1'234.50", "$3", "-$4.5", "($5.25)", "R$ 6"], [1234.5, 3, -4.5, -5.25, 6]),
        (["5 SEK", "Rs. 1,200.5", "21.5 °C"], [5, 1200.5, 21.5]),
        (["5 kWh", "1,200.5 kWh", "-3kWh", "7"], [5, 1200.5, -3, 7]),
        (["3,5 m/s", "4 m/s"], [3.5, 4]),
        (["266.16K", "1.1M", "2B", "1e3", "１２"], [266160, 1100000, 2e9, 1000, 12]),
        (["987", "1.023", "1.100"], [987, 1023, 1100]),
        (["1.023", "1.100"], [1.023, 1.1]),
        (["1,023", "1,100"], [1023, 1100]),
        (["1", "null", "-", ".", "#N/A", "n/a", "", "NaN", " 2 "], [1, 2]),
    ],
)
def test_numbers_read_as_people_write_them(read, cells, numbers):
    table = read(with_numbers(cells))
    assert (values(table), table.findings) == (numbers, [])


@rewrites_its_file
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=20),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(",;\t"),
)
def test_any_amount_survives_any_style(read, cents, style, separator):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", style)) for amount in cents]
    assert values(read(with_numbers(cells, separator))) == [amount / 100 for amount in cents]


def test_a_mark_that_reads_both_ways_follows_other_columns_or_is_refused(read):
    text = with_numbers(["1.023", "1.100"], ";")
    with pytest.raises(UserError, match=r"1\.023.*data\.decimal"):
        read(text)
    assert values(read(text, decimal=",")) == [1023, 1100]
    assert values(read("Date;Close;Low\n2024-01-01;1.023;9,5\n2024-01-02;1.100;9\n")) == [
        1023,
        1100,
    ]


@pytest.mark.parametrize("row", ['{}.01.2024,"1,719"', '2024-01-{},"1,719 €"', "{}.01.2024\t1.719"])
def test_a_mark_that_reads_both_ways_is_refused_in_a_continental_file(read, row):
    text = "\n".join(map(row.format, (29, 30)))
    with pytest.raises(UserError, match=r"data\.decimal"):
        read(text)


def test_a_column_with_a_unit_is_a_candidate_and_another_unit_is_not_mixed_in(read):
    energy = ["5 kWh", "3 MWh", "6 kWh", "7 kWh"]
    rows = (f"2024-01-0{day},{cell},{day * day}" for day, cell in enumerate(energy, 1))
    text = "\n".join(["Date,Energy,Cost", *rows])
    with pytest.raises(UserError, match="could be the target: Energy, Cost"):
        read(text)
    table = read(text, target="Energy")
    assert values(table) == [5, 6, 7]
    assert '"3 MWh" on line 3' in table.findings[0].message


def test_a_korean_afternoon_is_after_noon(read):
    table = read(with_times(["2024. 1. 30 오전 11:00:00", "2024. 1. 30 오후 1:00:00"]))
    assert [label[11:16] for label in labels(table)] == ["11:00", "13:00"]


def test_a_code_for_no_value_is_empty_until_the_column_has_come_near_it(read):
    table = read(with_numbers(["3.5", "-999", "-99.9", "4.5", "-800", "-999", "-9999"]))
    assert values(table) == [3.5, 4.5, -800, -999]
    assert [(one.kind, one.time) for one in table.findings] == [("missing-code", "2024-01-02")]


def test_a_few_cells_that_are_not_numbers_are_named_and_many_are_refused(read):
    table = read(with_numbers(["1.5", "about 2", "inf", "3.5", "4.5"]))
    assert values(table) == [1.5, 3.5, 4.5]
    [finding] = table.findings
    assert finding.time == "2024-01-02"
    assert '"about 2" on line 3' in finding.message
    with pytest.raises(UserError, match='"2,5" on line 8'):
        read(with_numbers(["1.5"] * 6 + ["2,5"] * 4))


@pytest.mark.parametrize(
    "pattern",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%m/%d/%y",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y%m%d",
        "%d-%b-%y",
        "%b %d, %Y",
        "%A, %d %B %Y",
        "%d%b%Y",
        "%a %d.%m.%y",
        "%Y-%m-%d 00:00:00+09:00",
        "%Y-%m-%dT16:00:00-05:00",
    ],
)
def test_dates_read_in_any_spelling(read, pattern):
    days = pd.bdate_range("2023-12-20", periods=30)
    assert labels(read(with_times(days.strftime(pattern)))) == list(days.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["1. März 2024", "2 déc. 2024", "3 de enero de 2025"], "2024-03-01 2024-12-02 2025-01-03"),
        (["2023-12", "2024-01"], "2023-12-01 2024-01-01"),
        (["Dec 2023", "Jan 2024"], "2023-12-01 2024-01-01"),
        (["202312", "202401"], "2023-12-01 2024-01-01"),
        (["2023-Q4", "2024Q1"], "2023-10-01 2024-01-01"),
        (["3. Quartal 2023", "2023K4"], "2023-07-01 2023-10-01"),
        (["Dec-23", "Jan-24", "Feb-24"], "2023-12-01 2024-01-01 2024-02-01"),
        (["30.01.24", "31.01.24", "12.02.24"], "2024-01-30 2024-01-31 2024-02-12"),
        (["1999", "2000"], "1999-01-01 2000-01-01"),
        (["45320", "45321"], "2024-01-29 2024-01-30"),
        (["-315619200000", "-315532800000"], "1960-01-01 1960-01-02"),
    ],
)
def test_other_ways_to_name_a_day(read, cells, dates):
    assert labels(read(with_times(cells))) == dates.split()


HOURS = pd.date_range("2024-01-30 22:30", periods=30, freq="h", tz="UTC")
INSTANTS = [hour.isoformat() for hour in HOURS]
SECONDS = HOURS.as_unit("s").asi8


@pytest.mark.parametrize(
    "cells",
    [
        *(
            HOURS.strftime(pattern)
            for pattern in (
                "%m/%d/%Y %I:%M %p",
                "%Y-%m-%d %p %I:%M:%S",
                "%d.%m.%Y %H:%M:%S.000 GMT+0000",
                "%Y%m%d %H%M%S",
                "%Y%m%d%H%M",
                "%a, %d %b %Y %H:%M:%S GMT",
                "%a %b %d %H:%M:%S %Y",
                "%a %b %d %H:%M:%S UTC %Y",
                "%Y-%m-%d %H:%M:%S +0000 UTC",
                "%d%b%Y:%H:%M:%S",
                "%d.%m.%Y %H.%M",
            )
        ),
        HOURS.strftime("%d.%m.%Y %H:%M-") + HOURS.shift(1).strftime("%H:%M"),
        HOURS.tz_convert("Asia/Kolkata").astype(str),
        HOURS.tz_convert("America/New_York").strftime("%Y-%m-%d %H:%M %Z"),
        *(SECONDS * 1000**power for power in range(4)),
        SECONDS * np.repeat([1000, 1_000_000], 15),
        SECONDS / 86_400 + 25_569,
    ],
    ids=lambda cells: str(cells[-1]),
)
def test_instants_read_in_any_spelling(read, cells):
    assert labels(read(with_times(cells, "time"))) == INSTANTS


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("Date;Time", "%d/%m/%Y;%H:%M"),
        ("Uhrzeit;Datum", "%I:%M:%S %p;%Y-%m-%d"),
        ("Date;Time;AM/PM", "%m/%d/%Y;%I:%M;%p"),
        ("<DATE>;<TIME>", "%Y%m%d;%H%M%S"),
        ("Year;Month;Day;Hour;Minute", "%Y;%m;%d;%H;%M"),
        ("year;month;day;hour;minute;second;decimal date", "%Y;%B;%d;%H;%M;%S;%Y.%j"),
        ("Datum von;Datum bis", "%d.%m.%Y %H:%M;%d.%m.%Y %H:59"),
        ("Local start;Start (UTC)", "%Y-%m-%d %H:00;%Y-%m-%d %H:%M"),
    ],
)
def test_a_time_may_take_several_columns(read, header, pattern):
    assert labels(read(with_times(HOURS.strftime(pattern), header))) == INSTANTS


@pytest.mark.parametrize(
    ("header", "cells", "dates"),
    [
        ("Year;Quarter", ["2023;Q4", "2024;1"], "2023-10-01 2024-01-01"),
        ("Year;Week", ["2023;52", "2024;1"], "2023-12-25 2024-01-01"),
        ("Year;Period", ["2023;M12", "2024;M01"], "2023-12-01 2024-01-01"),
        ("YEAR;DOY", ["2023;365", "2024;1"], "2023-12-31 2024-01-01"),
        ("", ["202312", "202401"], "2023-12-01 2024-01-01"),
        ("Updated;TIME_PERIOD", ["17/01/24;2022", "17/01/24;2023"], "2022-01-01 2023-01-01"),
    ],
)
def test_a_statistics_office_names_its_periods_in_many_ways(read, header, cells, dates):
    assert labels(read(with_times(cells, header))) == dates.split()


def test_the_25th_hour_of_a_day_does_not_turn_hours_into_minutes(read):
    table = read(with_times((f"2023-10-29;{hour}" for hour in range(1, 26)), "Date;Hour"))
    assert labels(table)[:2] == ["2023-10-29T01:00:00+00:00", "2023-10-29T02:00:00+00:00"]


def test_an_epoch_is_not_read_as_an_hour_in_1701(read):
    assert labels(read(with_times([1701011200, 1701011201])))[0] == "2023-11-26T15:06:40+00:00"


@pytest.mark.parametrize(
    ("name", "first"), [("Gmt time", "22:30"), ("time_utc", "22:30"), ("Time (GMT+1)", "21:30")]
)
def test_a_column_named_as_utc_is_in_utc_whatever_the_zone(read, name, first):
    table = read(with_times(HOURS.tz_localize(None), name), timezone="Europe/Berlin")
    assert labels(table)[0] == f"2024-01-30T{first}:00+00:00"


def test_a_slip_in_the_settings_of_time_is_forgiven_or_named(read):
    text = with_times(["2024-01-29;1;09:00", "2024-01-30;2;09:00"], "Date;step;Clock")
    assert labels(read(text, time=["Date", "date"])) == ["2024-01-29", "2024-01-30"]
    with pytest.raises(UserError, match="needs a date first"):
        read(text, time=["step", "Clock"])
    with pytest.raises(UserError, match=r"data\.date_format"):
        read(text, date_format="%Y-%m-%m")


def test_dates_with_no_year_are_refused(read):
    with pytest.raises(UserError, match="01-Jan, have no year"):
        read(with_times(pd.date_range("2023-01-01", periods=40).strftime("%d-%b")))


def test_dates_of_six_digits_need_a_format_and_keep_their_time_of_day(read):
    text = with_times(HOURS.strftime("%y%m%d;%H%M%S"), "<DATE>;<TIME>")
    with pytest.raises(UserError, match=r"240130.*data\.date_format"):
        read(text)
    assert labels(read(text, date_format="%y%m%d")) == INSTANTS


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y"])
def test_even_spacing_settles_day_against_month(read, pattern):
    months = pd.date_range("2022-01-01", periods=15, freq="MS")
    assert labels(read(with_times(months.strftime(pattern)))) == list(months.strftime("%Y-%m-%d"))


@pytest.mark.parametrize("clock", ["", " 10:00"])
def test_dates_that_read_both_ways_are_refused_until_a_format_is_given(read, clock):
    text = with_times(f"0{day}/02/2024{clock}" for day in (1, 2, 3))
    with pytest.raises(UserError, match=r'data\.date_format to "%d/%m/%Y" or to "%m/%d/%Y"'):
        read(text)
    assert labels(read(text, date_format="%d/%m/%Y"))[-1] == "2024-02-03"
    assert labels(read(text, date_format="%m/%d/%Y %H:%M"))[-1] == "2024-03-02"


def test_dates_in_two_orders_or_in_none_are_refused(read):
    with pytest.raises(UserError, match="13/01/2024 and 01/14/2024"):
        read(with_times(["13/01/2024", "01/14/2024"]))
    with pytest.raises(UserError, match=r"on line 2 is not a time.*data\.date_format"):
        read(with_times(["2024-01-13", "2024-01-14"]), date_format="%d/%m/%Y")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("day", ["2023-03-25", "2023-10-28"])
def test_a_clock_change_loses_no_row(read, day, order):
    instants = pd.date_range(day, periods=100, freq="30min", tz="UTC")
    local = instants.tz_convert("Europe/Berlin")[::order]
    wanted = [instant.isoformat() for instant in instants]
    assert labels(read(with_times(local.astype(str)))) == wanted
    table = read(with_times(local.tz_localize(None)), timezone="europe/berlin")
    assert (labels(table), values(table)) == (wanted, list(range(1, 101))[::order])


def test_a_thin_market_keeps_its_order_through_a_repeated_hour(read):
    instants = pd.date_range("2023-10-28 23:00", periods=24, freq="10min", tz="UTC").delete([7, 16])
    local = instants.tz_convert("Europe/Berlin").tz_localize(None)
    table = read(with_times(local), timezone="Europe/Berlin")
    assert labels(table) == [instant.isoformat() for instant in instants]


def test_an_empty_row_for_the_skipped_hour_does_not_cancel_summer_time(read):
    instants = pd.date_range("2023-03-25", periods=50, freq="h", tz="UTC")
    text = with_times(instants.tz_convert("Europe/Berlin").tz_localize(None))
    table = read(text + "\n2023-03-26 02:00:00;", timezone="Europe/Berlin")
    assert (labels(table), table.empty_times) == ([one.isoformat() for one in instants], {})


def test_a_repeated_hour_with_no_zone_is_refused(read):
    local = pd.date_range("2023-11-04", periods=50, freq="h", tz="America/Chicago")
    with pytest.raises(UserError, match=r"2023-11-05 01:00:00 comes twice.*data\.timezone"):
        read(with_times(local.tz_localize(None)))


def test_a_logger_that_ignores_summer_time_loses_no_row(read):
    table = read(
        with_times(pd.date_range("2023-03-25", periods=50, freq="h")), timezone="Europe/Berlin"
    )
    assert labels(table)[0] == "2023-03-24T23:00:00+00:00"
    assert set(np.diff(table.time)) == {3_600_000_000}


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/London", "America/New_York"])
@pytest.mark.parametrize("is_given", [False, True])
def test_a_daily_bar_stamped_in_utc_keeps_its_local_date(read, zone, is_given):
    days = pd.bdate_range("2023-03-01", periods=40, tz=zone)
    table = read(with_times([0, *days.as_unit("s").asi8]), timezone=zone if is_given else None)
    assert labels(table) == list(days.strftime("%Y-%m-%d"))


def test_a_last_bar_stamped_at_the_download_moves_no_other_date(read):
    stamps = [f"2024-01-{day} 00:00:00 UTC" for day in range(10, 20)] + ["2024-01-20 15:37:00 UTC"]
    table = read(with_times(stamps), timezone="America/New_York")
    assert labels(table) == [stamp[:10] for stamp in stamps]


WEEKS = pd.date_range("2020-11-02", periods=20, freq="W-MON")
QUARTERS = pd.period_range("2019Q1", periods=12, freq="Q")
MONTHS = pd.date_range("2001-01-01", periods=14, freq="MS")


@pytest.mark.parametrize(
    ("header", "times", "pattern", "date_format"),
    [
        ("yearweek", WEEKS, "%G%V", None),
        ("Period", WEEKS, "%G-%V", None),
        ("KW", WEEKS, "%V/%G", None),
        ("Week", WEEKS[10:], "%G%V", None),
        ("When", WEEKS, "KW %V %G", None),
        ("Quarter", QUARTERS, "%q-%Y", None),
        ("YearQtr", QUARTERS, "%Y%q", None),
        ("Period", QUARTERS, "%Y-%q", None),
        ("Year", pd.date_range("2010", periods=3, freq="YS"), None, None),
        ("When", WEEKS, "%V~%G", "%V~%Y"),
        ("When", WEEKS, "%Y %W", "%Y %W"),
        ("When", QUARTERS, "%q'%y", "%q'%y"),
        ("When", MONTHS, "%Y.%m", "%Y.%m"),
        ("When", MONTHS, "%m%y", "%m%y"),
        ("When", MONTHS, "%y_%m", "%-y_%-m"),
    ],
)
def test_weeks_and_quarters_read_as_offices_write_them(read, header, times, pattern, date_format):
    cells = (
        times.strftime(pattern).str.lstrip("0") if pattern else ["2010/11", "2011/12", "2012/13"]
    )
    starts = times.start_time if isinstance(times, pd.PeriodIndex) else times
    assert labels(read(with_times(cells, header), date_format=date_format)) == list(
        starts.astype(str)
    )


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("Date;Time", "%d/%m/%Y;%H.%M.%S"),
        ("From (date);From (time);Until (date);Until (time)", "%d/%m/%Y;%H:%M;%d/%m/%Y;%H:59"),
        ("Start date;End date;Start time;End time", "%d/%m/%Y;%d/%m/%Y;%H:%M;%H:59"),
    ],
)
def test_hours_settle_day_against_month(read, header, pattern):
    hours = HOURS + pd.Timedelta(days=2)
    assert labels(read(with_times(hours.strftime(pattern), header))) == [
        one.isoformat() for one in hours
    ]


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("Time (CET/CEST)", "Europe/Berlin"),
        ("time [Asia/Kolkata]", "Asia/Kolkata"),
        ("Time ET", "America/New_York"),
        ("Time (UTC+05:30)", "Asia/Kolkata"),
    ],
)
def test_a_header_may_name_the_zone(read, name, zone):
    instants = pd.date_range("2023-10-28", periods=240, freq="h", tz="UTC")
    table = read(with_times(instants.tz_convert(zone).tz_localize(None), name))
    assert labels(table) == [instant.isoformat() for instant in instants]


@pytest.mark.parametrize("label", [0, 1], ids=["start", "end"])
def test_a_repeated_hour_in_years_of_rows_is_refused_until_a_zone_is_given(read, label):
    instants = pd.date_range("2023-03-01", "2023-12-01", freq="h", tz="America/New_York")
    local = instants.tz_localize(None) + pd.Timedelta(hours=label)
    text = with_times([*local[:5], *local])
    with pytest.raises(UserError, match=r"comes twice.*data\.timezone"):
        read(text)
    table = read(text, timezone="America/New_York")
    assert (len(table.time), set(np.diff(table.time))) == (len(local), {3_600_000_000})


def test_a_value_below_a_bound_is_half_of_it(read):
    assert values(read(with_numbers(["3", "<1", "< 0.5", "<1"]))) == [3, 0.5, 0.25, 0.5]


@pytest.mark.parametrize(("cell", "is_noted"), [("<1", True), ("< 2", True), ("<NA>", False)])
def test_only_a_bound_is_noted_as_one(read, cell, is_noted):
    choices = read(with_numbers(["3", cell, "4", "5"])).choices
    assert any("below a bound" in choice for choice in choices) == is_noted


@pytest.mark.parametrize(
    ("cells", "settings", "kept"),
    [
        ("3 -200 4 -200 -200 5", {}, "3 4 5"),
        ("3 9999 4 9999 9999 5", {}, "3 4 5"),
        ("3 -200 4 5", {}, "3 -200 4 5"),
        ("3 -200 4 -200 -200 -90", {}, "3 -200 4 -200 -200 -90"),
        ("3 -1 4 n.r. 5", {"missing": [-1, "n.r."]}, "3 4 5"),
        ("3 -999 4", {"missing": []}, "3 -999 4"),
    ],
)
def test_a_code_recurs_far_from_all_real_values_or_is_named(read, cells, settings, kept):
    assert values(read(with_numbers(cells.split()), **settings)) == list(map(float, kept.split()))

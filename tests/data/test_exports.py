"""Exports with something around the table, numbers that name things, and offices' habits."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast.api.data import audit
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.audit import audit_table
from pastcast.trainer.data.reading import read_table
from tests.data.tables import labels, values

BUSINESS = Path(__file__).parents[3] / "shared" / "business"
DAYS = list(pd.date_range("2024-03-01", periods=30).astype(str))
USAGE = [day * 7 % 11 + 0.5 for day in range(30)]


def rows(pattern, count=30):
    cells = zip(DAYS[:count], USAGE, strict=False)
    return "".join(pattern.format(day=d, y=y, n=1001 + n) + "\n" for n, (d, y) in enumerate(cells))


def padded(text):
    """As a spreadsheet saves it."""
    lines = text.splitlines()
    width = max(line.count(",") for line in lines)
    return "\n".join(line + "," * (width - line.count(",")) for line in lines)


PERIOD = "Usage report\nFrom,2024-03-01\nTo,2024-03-30\n"
SUMMARY = "Item,,Sum\nOpening on 02/29/2024,,5000\nMoney out,,-968\nClosing on 03/30/2024,,4032\n\n"
PAGES = "Page,Views,Visitors,Clicks\n" + rows("page {n},{n},{y},7") * 2
ABOVE = {
    "dates": (PERIOD + "\nSite,Date,Usage\n", "Mill,{day},{y}"),
    "dates and no gap": (PERIOD + "Site,Date,Usage\n", "Mill,{day},{y}"),
    "dates and an account": (PERIOD + "\nAccount,Date,Usage\n", "1711002233,{day},{y}"),
    "a summary": (SUMMARY + "Date,Payee,Note,Usage\n2024-02-29,Opening,,\n", "{day},Shop,,{y}"),
    "dates, and no first value": (
        PERIOD + "\nSite,Date,Usage\nMill,2024-02-29,\n",
        "Mill,{day},{y}",
    ),
    "dates in the first column": ("2024-03-31,Exported\n\nDate,Usage\n", "{day},{y}"),
}


@pytest.mark.parametrize("saved", [str, padded])
@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize(("above", "row"), ABOVE.values(), ids=ABOVE)
def test_what_stands_above_the_table_is_passed_over(read, above, row, count, saved):
    table = read(saved(above + rows(row, count)), target="Usage")
    assert (labels(table), values(table)) == (DAYS[:count], USAGE[:count])


@pytest.mark.parametrize("saved", [str, padded])
@pytest.mark.parametrize(
    "layout", ["{pages}\n{days}", "{days}\n{pages}", "{pages}\n# Days\n{days}\n{pages}"]
)
def test_of_several_tables_the_one_over_time_is_read(read, layout, saved):
    table = read(saved(layout.format(pages=PAGES, days="Date,Usage\n" + rows("{day},{y}"))))
    assert (labels(table), values(table), table.findings) == (DAYS, USAGE, [])


@pytest.mark.parametrize(
    "text",
    [
        PAGES + "\nNth day,Usage\n" + rows("{n},{y}"),
        PAGES + rows("more {n},1,2,3") * 9 + "\nDate,Usage\n" + rows("{day},{y}"),
        "Date,Usage\n" + rows("{day},{y}") + "\nShop,Date,Cost\n" + rows("A,{day},{n}"),
    ],
    ids=["none is dated", "it lies far down", "two are dated"],
)
def test_several_tables_are_named_as_the_cause(read, text):
    with pytest.raises(UserError, match="several tables"):
        read(text)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "1711002233,{day},{y}"),
        ("Payment,Created,Usage\n", "#{n}.1,{day},{y}"),
        ("Payment,Created,Usage\n", "{n}-1,{day},{y}"),
        ("Version,Created,Usage\n", "1.{y:.0f}.2,{day},{y}"),
        ("Batch No,Created,Usage\n", "B-2024-01-1{y:.0f},{day},{y}"),
        ("Usage,Created,order_id,invoice_no,PO Number,EAN\n", "{y},{day},{n},7{n},9{n},4{n}"),
    ],
)
def test_a_number_that_names_a_thing_is_neither_the_time_nor_the_target(read, header, row):
    table = read(header + rows(row), instrument="")
    assert (labels(table), values(table)) == (DAYS, USAGE)
    assert "order_id" not in audit_table(table, periods=None, window=8).correlations.columns


def test_a_long_list_of_dates_above_and_a_note_between_rows_are_no_tables(read):
    lines = rows("{day},{y}").splitlines(True)
    lines.insert(20, "\nMeter changed, see log\n")
    table = read(rows("Bill,{day},{n}", 12) + "\nDate,Usage\n" + "".join(lines))
    assert (labels(table), values(table)) == (DAYS, USAGE)


def test_codes_under_a_name_with_time_in_it_are_series(read):
    table = read(
        "unit,geo\\time\t2018 \t2019 \t2020 \nI15,EU27\t1 \t2 \t3 \nI15,EA19\t4 \t5 \t6 \n"
    )
    assert (table.series_names, values(table)) == (["I15,EA19", "I15,EU27"], [4, 5, 6, 1, 2, 3])


MONTHS = pd.date_range("2019", periods=24, freq="MS")
QUARTERS = pd.period_range("2019", periods=24, freq="Q")


@pytest.mark.parametrize("each_year_once", [False, True])
@pytest.mark.parametrize(
    ("header", "times", "part"),
    [
        (";;Index", MONTHS, "%B"),
        (";;Index", MONTHS, "%m"),
        ("Jahr;;Index", MONTHS, "%b"),
        (";;Index", QUARTERS, "Q%q"),
        (";;Index", QUARTERS, "%q"),
        (";;Index", QUARTERS, "%q. Quartal"),
    ],
)
def test_a_year_and_its_parts_need_no_names(read, header, times, part, each_year_once):
    years = times.strftime("%Y")
    years = years.where(~years.duplicated(), "") if each_year_once else years
    lines = map("{};{};{}".format, years, times.strftime(part), USAGE)
    table = read("\n".join(["Table 12345;;", header, *lines, "______"]))
    starts = getattr(times, "start_time", times)
    assert (labels(table), values(table)) == (list(starts.astype(str)), USAGE[:24])


@pytest.mark.parametrize("mark", ["…", "/", "[x]", "(D)", "·"])
def test_a_series_may_start_late_after_an_offices_mark(read, mark):
    cells = [mark] * 26 + ["1.5", "2.5*", "3.5 p", "4.5 (e)"]
    table = read(pd.DataFrame({"date": DAYS, "oats": USAGE, "rye": cells}), target="rye")
    assert (values(table), table.findings) == ([1.5, 2.5, 3.5, 4.5], [])


def test_an_unknown_mark_before_a_late_start_is_named_as_the_cause(read):
    frame = pd.DataFrame({"date": DAYS, "oats": USAGE, "rye": ["later"] * 20 + USAGE[:10]})
    with pytest.raises(UserError, match=r'"later".*data\.missing'):
        read(frame, target="rye")


@pytest.mark.parametrize("form", ["Year,Week no,y\n{},{}", "Week,y\n{}{:02}", "When,y\n{}-W{:02}"])
@pytest.mark.parametrize(
    ("year", "monday"),
    [(2020, "2020-12-21"), (2025, "2025-12-22"), (2014, "2014-12-22"), (2022, "2022-12-19")],
    ids=["ISO", "from Sunday", "from Sunday in 2014", "a spreadsheet's"],
)
def test_no_week_53_is_lost(read, form, year, monday):
    header, row = form.split("\n")
    weeks = [(year, 52), (year, 53), (year + 1, 1), (year + 1, 2)]
    table = read("\n".join([header, *(row.format(*week) + ",1.5" for week in weeks)]))
    assert labels(table) == list(pd.date_range(monday, periods=4, freq="7D").astype(str))


def test_no_week_53_is_lost_from_a_header(read):
    table = read("State,2025-W51,2025-W52,2025-W53,2026-W01\nA,1,2,3,4\nB,5,6,7,8\n")
    assert (labels(table)[3], values(table)) == ("2026-01-05", [*range(1, 9)])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "last"),
    [("week", 52), ("Wk no", 53), ("KW", 52), ("Month", 12), ("Period", 13), ("day", 365)],
)
def test_periods_with_no_year_count_on(read, name, last, order):
    periods = [last - 1, last, *range(1, 6)]
    frame = pd.DataFrame({name: periods * 2, "ticker": [*"AAAAAAABBBBBBB"], "y": range(14)})
    table = read(frame[::order])
    assert (labels(table), values(table)) == ([*range(last - 1, last + 6)] * 2, [*range(14)])


def test_shops_that_take_turns_share_their_years(read):
    steps = [(step, shop) for step in range(6, 46) for shop in "AB" if shop == "A" or step > 14]
    lines = [f"{(step - 1) % 12 + 1},{shop},{step}\n" for step, shop in steps]
    table = read("month,branch,y\n" + "".join(lines))
    assert labels(table) == values(table) == [*range(6, 46), *range(15, 46)]


@pytest.mark.parametrize(
    ("header", "row", "freq"),
    [
        ("Jahr,KW", "{:%G,%V}", "7D"),
        ("year,day", "{:%Y,%j}", "D"),
        ("year,julian day,hour", "{:%Y,%j,%H}", "h"),
    ],
)
def test_a_year_may_have_only_weeks_or_days_beside_it(read, header, row, freq):
    times = pd.date_range("2024-12-30", periods=30, freq=freq)
    table = read(f"{header},y\n" + "".join(f"{row.format(time)},1.5\n" for time in times))
    assert table.time.tolist() == times.as_unit("us").asi8.tolist()


def test_kilowatts_beside_a_year_are_no_weeks(read):
    assert values(read("Year,kW\n2021,12.5\n2022,31\n2023,80\n")) == [12.5, 31, 80]


def test_an_empty_column_is_named_where_times_repeat(read):
    with pytest.raises(UserError, match="store is empty"):
        read("date,store,y\n" + rows("{day},,{y}") + rows("{day},,{n}"))


def test_the_next_shops_first_month_is_no_new_year(read):
    frame = pd.DataFrame(
        {"month": [*range(1, 13)] * 4, "shop": np.repeat([*"AB"], 24), "y": range(48)}
    )
    with pytest.raises(UserError, match="repeat a time"):
        read(frame)
    assert labels(read(frame, instrument="shop")) == [*range(1, 25)] * 2


def test_dollars_group_their_thousands_with_commas(read):
    assert values(read("Date\tRevenue\n2024-01-01\t$1,863\n2024-01-02\t$2,001\n")) == [1863, 2001]


YEAR = pd.date_range("2023-01-01", periods=365)


@pytest.mark.parametrize(
    ("days", "is_real"),
    [
        (YEAR.day == 1, True),
        (YEAR.isin(pd.date_range("2023", periods=12, freq="BME")), True),
        (YEAR.day.isin([1, 15]), True),
        (YEAR.day_of_week == 4, True),
        (YEAR.day_of_year.isin([20, 21, 22, 90, 200, 201]), False),
        (YEAR.day_of_year.isin([20, 75, 90, 200, 330]), False),
    ],
)
def test_a_round_amount_that_keeps_a_calendar_is_no_code_and_no_spike(read, days, is_real):
    amounts = np.where(days, -900, np.random.default_rng(0).normal(40, 9, 365).round(2))
    table = read(pd.DataFrame({"date": YEAR, "y": amounts}))
    assert values(table).count(-900) == days.sum() * is_real
    assert "spike" not in {x.kind for x in audit_table(table, periods=None, window=8).findings}


def changed_workbook(member, old, new):
    sound, changed = io.BytesIO(), io.BytesIO()
    pd.DataFrame({"date": DAYS, "y": USAGE}).to_excel(sound, index=False)
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(changed, "w") as archive:
        assert re.search(old, source.read(member))
        for name in source.namelist():
            content = source.read(name)
            archive.writestr(name, re.sub(old, new, content) if name == member else content)
    return changed.getvalue()


@pytest.mark.parametrize("name", [b"Print_Titles", b"Print_Area"])
def test_a_workbooks_broken_names_do_not_matter(read, name):
    names = b'</sheets><definedNames><definedName name="_xlnm.%s" localSheetId="0">#N/A' % name
    book = changed_workbook(
        "xl/workbook.xml", b"</sheets><definedNames ?/>", names + b"</definedName></definedNames>"
    )
    assert values(read(book)) == USAGE


def test_a_workbook_that_cannot_be_opened_is_refused(read):
    with pytest.raises(UserError, match="Save it as CSV"):
        read(changed_workbook("xl/styles.xml", b'"gray125"', b'"plaid"'))


@pytest.mark.parametrize(
    ("name", "content", "settings", "cause"),
    [
        ("a.csv", "月份,销量\n2019年1月,58.9\n2019年2月,42.2\n".encode("gbk"), {}, "UTF-8"),
        (
            "a.csv",
            ("date,цена\n" + rows("{day},{y}")).encode("cp1251"),
            {"target": "цена"},
            "UTF-8",
        ),
        ("a.tsf", "@data\nT1:2020-01-01 00-00-00:69.5,52.3,72.4\n", {}, r"\.tsf is another format"),
        ("a.xls", "<html><table><tr><td>2024-01-01</td></tr></table></html>", {}, "web page"),
    ],
)
def test_a_refusal_names_the_encoding_or_the_format(write, name, content, settings, cause):
    with pytest.raises(UserError, match=cause):
        read_table(DataConfig(path=write(content, name), **settings))


@pytest.mark.skipif(not BUSINESS.exists(), reason="these exports are not in the repository")
def test_business_exports_read_as_expected():
    for wanted in json.loads((BUSINESS / "expected.json").read_text()):
        try:
            found = audit(BUSINESS / wanted["file"], settings=wanted["set"]).instruments
        except UserError as error:
            assert wanted["or_a_refusal_that_says"] in str(error).removeprefix(wanted["file"])
            continue
        assert len(found) == wanted["instruments"], wanted["file"]
        for key in ("rows", "first", "last", "first_value", "last_value"):
            assert getattr(found[0], key) == pytest.approx(wanted[key]), wanted["file"]

"""The reader that the playground and the module share, and that it reads as Python's does."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.api.playground import CALENDARS
from pastcast.config import DataConfig, load_source
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.workflows.train import Prepared
from tests.site.node import ScriptError
from tests.site.pages import compiled

READER = """
import { laterTime, spell } from "../forecaster/calendar";
import { readSeries } from "../playground/series";
export function read(text, answers) {
  const asked = {};
  const { clock, table, seasons, written, notes } = readSeries(text, answers, asked);
  const [[[target, column]], [{ entries }]] = [table.columns, table.series];
  const times = entries.map((x) => x.time);
  const values = entries.map((x) => (x.isZero ? 0 : column[x.row]));
  const next = spell(clock, written(laterTime(clock, times.at(-1), 1)));
  const names = asked.series.options;
  return { step: clock.step, seasons, target, times, values, notes, next, names };
}
"""
DAYS = pd.date_range("2024-01-01", periods=40)
VALUES = (1000 + 37.25 * np.arange(40) - 90 * (np.arange(40) % 3)).tolist()
ROWS = [f"{day:%Y-%m-%d},{value}" for day, value in zip(DAYS, VALUES, strict=True)]


@pytest.fixture(scope="module")
def read(node):
    node("void (globalThis.reader = new Function(`${code}; return app`)())", code=compiled(READER))
    return lambda text, **answers: node("reader.read(text, answers)", text=text, answers=answers)


@pytest.fixture
def in_python(tmp_path):
    def table(text, **settings):
        (path := tmp_path / "series.csv").write_text(text, "utf-8", newline="")
        return read_table(DataConfig(path=path, **settings))

    return table


def written(row, header="date,sales", times=DAYS, values=VALUES):
    """`row` is a format for a time, a value, and the row's number."""
    return "\n".join([header, *map(row.format, times, values, range(1, 999))]).strip()


def swap_marks(text):
    return text.translate(str.maketrans(".,", ",."))


def changed(line, text):
    return "\n".join(["date,sales", *ROWS[: line - 2], text, *ROWS[line - 1 :]])


def micros(times):
    return times.as_unit("us").asi8.tolist()


def assert_pythons(series, table, name=None):
    rows = table.series == table.series_names.index(name) if name else slice(None)
    assert series["times"] == table.time[rows].tolist()
    assert series["values"] == table.columns[table.targets[0]][rows].tolist()


@pytest.mark.parametrize(
    "text",
    [
        written("{:%Y-%m-%d},{}", header=""),
        "\ufeff" + written("{:%Y-%m-%d},{}").replace("\n", "\r\n") + "\r\n,\r\n",
        "\n".join(["date,sales", *reversed(ROWS), ROWS[3]]),
        swap_marks(written("{:%d,%m,%Y};{:,}", header="sep=;\nDatum;Umsatz")),
        swap_marks(written("{:%Y-%m-%d};{} €", header="")),
        written('{:%m/%d/%Y},"${:,}"', header="Daily sales\n\ndate,sales"),
        written("{:%F},{}", header="Sales 2024,\nMarch 2024,\ndate,sales"),
        written("{:%F},{}", header="Usage\nFrom,2024-01-01\nMeter,4711\n\ndate,sales"),
        written("{:%F},{}") + f"\nTotal,{sum(VALUES)}",
        written("{:%F},{}") + "\n\nSource: the tills, 2024",
        written("{:%d/%m/%Y}\t{}", header="day\t2024"),
        written("{:%m/%d/%y},{}"),
        written("{:%d-%b-%y}|{}", header="date|sales"),
        written('north,"{:%B %d, %Y}",7,{}', header="shop,when,staff,takings"),
        written('"{:%A, %B %d, %Y}",{}'),
        written("{0:%A},{0:%d/%m/%Y},{1}", header="Day,Date,Visits"),
        written("{2},{0:%F},7,{1}", header="id,date,store_id,visits"),
        written("{0:%F},{0.year},{0.month},{0:%w},{1}", header="date,year,month,weekday,visits"),
        written("{:%F},{},7", header="date,visits,store"),
        written("{0.year},{0.month},{0.day},{1}", header="Year,Month,Day,Visits"),
        written("{:%Y%m%d},{}"),
        written("{:%Y-%m-%d}T00:00:00+09:00,{}"),
        written("{},{}", times=[int(day.timestamp()) for day in DAYS]),
        written("{},{}", times=range(45292, 45332)),
    ],
    ids=lambda text: text[:60],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one_and_as_in_python(text, read, in_python):
    series = read(text)
    assert (series["times"], series["values"]) == (micros(DAYS), VALUES)
    assert (series["seasons"], series["next"]) == ([7, 364], "2024-02-10")
    assert_pythons(series, in_python(text))


@pytest.mark.parametrize(
    ("header", "row", "freq"),
    [
        ("", "{:%m/%d/%Y},{}", "MS"),
        ("", "{:%d/%m/%Y},{}", "MS"),
        ("", "{:%b %Y},{}", "MS"),
        ("month,y", "{:%b-%y},{}", "MS"),
        ("", "{:%Y%m},{}", "MS"),
        ("Year,Month,y", "{0.year},{0.month},{1}", "MS"),
        ("month,year,y", "{0:%B},{0.year},{1}", "MS"),
        ("date,y", "{:%F},{}", "BME"),
        ("", "{0.year}-Q{0.quarter},{1}", "QS"),
        ("year,quarter,y", "{0.year},{0.quarter},{1}", "QS"),
        ("Quarter,y", "{0.quarter}-{0.year},{1}", "QS"),
        ("year,y", "{:%Y},{}", "YS"),
        ("week,y", "{:%G-W%V},{}", "W-MON"),
        ("yearweek,y", "{:%G%V},{}", "W-MON"),
        ("week,y", "{:%GW%V},{}", "W-MON"),
        ("period,y", "{:%G-%V},{}", "W-MON"),
        ("year,week,y", "{0:%G},{0.week},{1}", "W-MON"),
        ("", "{:%b %d %Y %I:%M %p},{}", "h"),
        ("", "{0:%Y-%m-%d},{0:%H:%M},{1}", "h"),
        ("time,y", "{:%Y%m%d%H},{}", "h"),
        ("year,day_of_year,y", "{0.year},{0.day_of_year},{1}", "D"),
        ("year,day,y", "{0.year},{0.day_of_year},{1}", "D"),
        ("year,month,weekday,day,y", "{0:%Y,%m,%w,%d},{1}", "D"),
        ("date,hour,y", "{0:%F},{0.hour},{1}", "h"),
    ],
)
def test_other_steps_are_read_in_their_usual_forms(header, row, freq, read, in_python):
    times = pd.date_range("2020-10-01", periods=41, freq=freq)
    series = read(text := written(row, header, times))
    assert series["times"] == micros(times[:-1])
    assert pd.Timestamp(series["next"]).tz_localize(None) == times[-1]
    assert_pythons(series, in_python(text))


@given(
    start=st.dates(pd.Timestamp("1950").date(), pd.Timestamp("2026").date()),
    form=st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%Y.%m.%d", "%a %d %b %Y", "%B %d %Y", "%Y%m%d"]),
    freq=st.sampled_from(["D", "B", "7D", "MS"]),
    order=st.sampled_from([1, -1]),
)
def test_forty_dates_settle_their_own_order(read, start, form, freq, order):
    times = pd.date_range(start, periods=40, freq=freq)
    assert read(written(f"{{:{form}}},{{}}", times=times[::order]))["times"] == micros(times)


@pytest.mark.parametrize(
    ("form", "negative"),
    [("${:,}", "-${:,}"), ("{}", "({})"), ("£{:,}", "(£{:,})"), ("{}", "−{}"), ("{}%", "{}-%")],
)
def test_amounts_are_read_as_accounts_show_them(form, negative, read, in_python):
    values = [int(x) * (-1 if row == 13 else 1) + 1000 for row, x in enumerate(VALUES)]
    cells = [(negative if x < 0 else form).format(abs(x)) for x in values]
    series = read(text := written("{:%F}\t{}", "date\tsales", values=cells))
    assert series["values"] == values
    assert_pythons(series, in_python(text))


@pytest.mark.parametrize(("form", "zero"), [(" $ {} ", " $ -   "), ("{} €", "- €")])
def test_a_dash_beside_a_currency_is_zero(form, zero, read, in_python):
    values = [x * (row % 7 != 3) for row, x in enumerate(VALUES)]
    series = read(
        text := written("{:%F},{}", values=[form.format(x) if x else zero for x in values])
    )
    assert series["values"] == values
    assert_pythons(series, in_python(text))


@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("shop", ["north", "south"]),
        ("store", ["2", "10"]),
        ("store,item", ["A,pot", "A,tea", "B,pot"]),
    ],
)
def test_each_of_several_series_can_be_chosen(header, labels, stacked, read, in_python):
    rows = [f"{x},{row}{i}" for i, x in enumerate(labels) for row in ROWS]
    rows = rows if stacked else sorted(rows, key=lambda row: row.split(",")[-2])
    text = "\n".join([f"{header},date,sales", *rows])
    names = read(text)["names"]
    assert names == [label.replace(",", " ") for label in labels]
    for name in names:
        assert_pythons(read(text, series=name), in_python(text), name)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("name", "round"), [("wk", 52), ("KW", 53), ("month", 12)])
def test_numbers_that_start_again_keep_their_order(name, round, order, read, in_python):
    steps = (np.arange(29, 70) % round + 1).tolist()
    series = read(text := written("{},{}", f"{name},y", steps[:-1][::order], VALUES[::order]))
    assert (series["values"], series["next"]) == (VALUES, steps[-1])
    assert set(np.diff(series["times"])) == {1}
    assert_pythons(series, in_python(text))


@pytest.mark.parametrize(
    ("header", "row", "freq", "following", "seasons"),
    [
        ("Month,y", "{:%B},{}", "MS", 5, [12]),
        ("Week,y", "Week {0.week},{1}", "W", 41, []),
        ("Day,y", "{:%a},{}", "D", 6, [7, 364]),
        ("weekday,y", "{:%A},{}", "B", 1, [5, 260]),
        ("Week ending,y", "{0.week},{1}", "W", 41, []),
        ("fiscal_yw,y", "{:%G%V},{}", "W", "2024-10-07", [52]),
        ("week,y", "{:%G-W%V-%u},{}", "W", "2024-10-13", [52]),
    ],
)
def test_the_time_that_follows_is_the_files_own(header, row, freq, following, seasons, read):
    series = read(written(row, header, pd.date_range("2024", periods=40, freq=freq)))
    assert (series["values"], series["next"], series["seasons"]) == (VALUES, following, seasons)


@pytest.mark.parametrize(("header", "form"), [("", "${1:,}"), ("sales", "{1:,}"), ("y", "€{1:,}")])
def test_the_commas_of_a_lone_column_group_thousands(header, form, read):
    assert read(written(form, header))["values"] == VALUES


@pytest.mark.parametrize("header", ["", "Shop\nvisitors,orders", "time,orders", "day,orders"])
def test_a_measurement_is_never_the_time(header, read):
    visitors = np.random.default_rng(0).integers(1900, 2100, 40)
    series = read(written("{},{}", header, visitors))
    assert (series["times"], series["values"], series["next"]) == ([*range(1, 41)], VALUES, 41)
    assert "No column holds times" in series["notes"][-1]


def test_empty_cells_and_codes_are_gaps_and_a_lone_column_is_numbered(read):
    for cell in ("", "n/a", "-999"):
        assert read(changed(5, f"2024-01-04,{cell}"))["values"] == VALUES[:3] + VALUES[4:]
    assert "“closed”" in read(changed(5, "2024-01-04,closed"))["notes"][0]
    series = read("\n".join(map(str, VALUES)))
    assert (series["values"], series["seasons"], series["next"]) == (VALUES, [], 41)


def test_lines_that_are_left_out_are_named(read):
    text = "\n".join(["Sales", "date,sales", *ROWS[:31], "January total,9", *ROWS[31:], ",10"])
    series = read(text)
    assert series["values"] == VALUES
    assert series["notes"] == ["Left out as a title, a total or a note: line 1, line 34, line 44."]


@pytest.mark.parametrize(
    ("answer", "rule"),
    [("Add them up", "sum"), ("Take their mean", "mean"), ("Keep the last", "last")],
)
def test_rows_of_one_time_are_combined_as_in_python(answer, rule, read, in_python):
    text = changed(7, "2024-01-05,1")
    assert_pythons(read(text, repeats=answer), in_python(text, aggregate=rule))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("PK\x03\x04\0\0", "CSV UTF-8"),
        ("a,b\nc,d", "No column holds numbers"),
        ("\n".join(ROWS[:5]), "needs 12 rows.* has 5"),
        (changed(7, "2024-02-30,1"), "“2024-02-30” in date, line 7, is not a time"),
        (changed(41, "2024-02-30,1"), "“2024-02-30” in date, line 41, is not a time"),
        (changed(7, ",1"), "An empty cell in date, line 7"),
        (changed(7, "2024-01-06,12 kg"), "“12 kg” in sales, line 7, is not a number"),
        (changed(7, "2024-01-06,1,5"), "Line 7 has more cells"),
        (changed(7, '2024-01-06,"1'), "quotation mark on line 7"),
        (changed(7, "2024-01-05,1"), "two rows at 2024-01-05: line 6 and line 7"),
        (changed(41, "2204-02-09,1"), "from 2024-02-08 to 2204-02-09"),
        (written("{:%d/%m/%Y},{}", times=DAYS[:12]), "“02/01/2024” could be day first or month"),
        (written("{:%d-%b},{}"), "“01-Jan” have no year"),
        (written("{:%Y-%m-%d}\t{:,.0f}", "", values=range(1000, 1040)), "could be 1000 or 1"),
        (written("{:%Y-%m-%d},yes"), "No column holds numbers"),
        (written("{},{}", times=pd.date_range("2024", periods=40, freq="bh")), "stop at night"),
        (written("a,{2},{2},{2}", "item,1/1/24,2/1/24,3/1/24"), "across the columns"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, read):
    with pytest.raises(ScriptError, match=message):
        read(text)


@pytest.mark.parametrize(
    "freq",
    ["min", "15min", "h", "6h", "D", "B", "C", "W", "2W", "SMS", "ME", "BME", "QS", "YS", "steps"],
)
def test_the_step_and_the_seasons_are_pythons(freq, read, tmp_path):
    if freq == "steps":
        times = pd.RangeIndex(0, 1000, 5)
    elif freq == "C":
        times = pd.bdate_range("1990", periods=200, freq="C", weekmask="1111110")
    else:
        times = pd.date_range("1990", periods=200, freq=freq)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"time": times, "y": rng.normal(50, 5, 200)})
    frame.drop(index=rng.choice(190, 3)).to_csv(path := tmp_path / "series.csv", index=False)
    task = Prepared.of(load_source(path)).dataset.task
    series = read(path.read_text())
    assert (series["step"], series["seasons"]) == (task.layout.clock.step, task.plan.cycles)
    assert tuple(series["seasons"]) in CALENDARS

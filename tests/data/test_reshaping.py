import io

import numpy as np
import pandas as pd
import pytest

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.forecaster import Layout
from pastcast.trainer.task.rereading import read_like
from tests.data.tables import labels, values


def grid(first, header, rows, separator=","):
    """Cells count up from 0.5, in reading order."""
    lines = [[first, *map(str, header)]]
    for line, row in enumerate(rows):
        lines.append([str(row), *(str(line * len(header) + at + 0.5) for at in range(len(header)))])
    return "\n".join(map(separator.join, lines)) + "\n"


def counted(size):
    return list(np.arange(size) + 0.5)


def dates(first, size, step):
    return list(pd.date_range(first, periods=size, freq=step).astype(str))


YEARS = range(2010, 2020)
ACROSS = {
    "years": (YEARS, dates("2010", 10, "YS")),
    "World Bank": ([f"{year} [YR{year}]" for year in YEARS], dates("2010", 10, "YS")),
    "FAO": ([f"Y{year}" for year in YEARS], dates("2010", 10, "YS")),
    "dates": ([f"1/{day}/20" for day in range(10, 20)], dates("2020-01-10", 10, "D")),
    "months": (
        pd.date_range("2020", periods=10, freq="MS").strftime("%b %Y"),
        dates("2020", 10, "MS"),
    ),
    "packed months": (range(202001, 202011), dates("2020", 10, "MS")),
    "quarters": (pd.period_range("2020", periods=10, freq="Q"), dates("2020", 10, "QS")),
    "weeks": ([f"2024-{week}" for week in range(11, 21)], dates("2024-03-11", 10, "W-MON")),
    "serials": (range(45292, 45302), dates("2024", 10, "D")),
    "weekly serials": (range(45292, 45362, 7), dates("2024", 10, "W-MON")),
    "M5": ([f"d_{step}" for step in range(1, 11)], list(range(1, 11))),
    "M4": ([f"V{step}" for step in range(2, 12)], list(range(1, 11))),
    "bare steps": (range(1, 11), list(range(1, 11))),
}


@pytest.mark.parametrize(("header", "times"), ACROSS.values(), ids=ACROSS)
def test_a_row_under_a_header_of_times_is_a_series(read, header, times):
    table = read('"Source","Invented"\n\n' + grid("V1", header, "AB") + "\nSource: us\n")
    assert (table.series_names, labels(table), values(table)) == (
        ["A", "B"],
        times * 2,
        counted(20),
    )


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
def test_typed_cells_are_reshaped_too(read, kind):
    frame = pd.DataFrame({"land": ["A", "B"], 2020: [1.125, 2], 2021: [3, 4], 2022: [5, 6.5]})
    content = io.BytesIO()
    if kind == "xlsx":
        frame.astype(object).replace(4, "..").to_excel(content, index=False)
    else:
        frame.rename(columns=str).replace(4, np.nan).to_parquet(content)
    assert values(read(content.getvalue())) == [1.125, 3, 5, 2, 6.5]


def test_the_fewest_labels_name_a_row_and_its_total_is_no_input(read):
    text = "Province,Country,Lat,2020,2021,2022,Total\n"
    text += ",X,5.5,1,2,3,6\nN,Y,6.5,4,5,6,15\nS,Y,7.5,7,8,9,24\n"
    table = read(text, static="lat")
    assert (table.series_names, list(table.columns)) == (["X", "Y N", "Y S"], ["Lat", "value"])


def test_a_row_of_units_is_no_series_and_the_made_up_column_may_be_named(read):
    table = read("Land,2020,2021,2022\n,kg,kg,kg\nA,1,2,3\nB,4,5,6\n", instrument="series")
    assert (table.series_names, table.series_columns) == (["A", "B"], ["series"])


def test_eurostats_flags_are_no_units(read):
    table = read(
        "unit,geo\\TIME_PERIOD\t2020 \t2021 \t2022 \nPC,AT\t1.5 b\t: \t2.5 p\nPC,BE\t3 \t4 \t5 \n"
    )
    assert values(table) == [1.5, 2.5, 3, 4, 5]


DAYS = ["2024-01-30", "2024-01-31"]
MONTHS = list(pd.date_range("2020", periods=12, freq="MS").strftime("%b"))
HOURS = [hour.isoformat() for hour in pd.date_range(DAYS[0], periods=48, freq="h", tz="UTC")]
HALVES = [half.isoformat() for half in pd.date_range(DAYS[0], periods=96, freq="30min", tz="UTC")]
GRIDS = {
    "periods": ("Day", [f"{h:02}:00-{(h + 1) % 24:02}:00" for h in range(24)], DAYS, HOURS),
    "hours": ("Date", range(24), DAYS, HOURS),
    "hours from 1": ("Date", [f"HE{h:02}" for h in range(1, 25)], DAYS, HOURS),
    "serials": ("Date", range(24), [45321, 45322], HOURS),
    "half hours": ("Date", [half[11:16] for half in HALVES[:48]], DAYS, HALVES),
    "date in parts": (
        "year,month,day",
        [f"h{h}" for h in range(1, 25)],
        ["2024,1,30", "2024,1,31"],
        HOURS,
    ),
    "months": ("Year", MONTHS, [2020, 2021], dates("2020", 24, "MS")),
    "unnamed years": ("", MONTHS, [2020, 2021], dates("2020", 24, "MS")),
    "numbered months": ("Jahr", range(1, 13), [2020, 2021], dates("2020", 24, "MS")),
    "quarters": ("Year", ["Q1", "Q2", "Q3", "Q4"], [2020, 2021], dates("2020", 8, "QS")),
    "days": ("Year,Month", range(1, 32), ["2020,7", "2020,8"], dates("2020-07", 62, "D")),
}


@pytest.mark.parametrize(("first", "header", "rows", "times"), GRIDS.values(), ids=GRIDS)
def test_a_grid_is_one_series_at_its_finest_step(read, first, header, rows, times):
    table = read(
        grid(first, header, rows)
        + (grid("", header, ["Total"]).splitlines()[1] if first == "Year" else "")
    )
    assert (labels(table), values(table)) == (times, counted(len(times)))


def test_midnight_ends_a_day_only_after_its_other_hours(read):
    table = read(grid("Date", [f"{hour:02}:00" for hour in range(23, -1, -1)], DAYS))
    assert (labels(table), values(table)[0]) == (HOURS, 23.5)


def test_a_grid_may_have_months_down_and_years_across(read):
    table = read(grid("Month", [2020, 2021, 2022], MONTHS))
    assert (labels(table), values(table)[:2]) == (dates("2020", 36, "MS"), [0.5, 3.5])


def test_a_grid_keeps_its_meters_apart_and_drops_its_totals(read):
    rows = [f"{meter},{day},99" for meter in "AB" for day in DAYS]
    table = read(grid("Meter,Date,Total", range(24), rows))
    assert (table.series_names, list(table.columns), values(table)) == (
        ["A", "B"],
        ["value"],
        counted(96),
    )


@pytest.mark.parametrize(
    "text",
    [
        grid("Date", ["Mar 2024", "Jun 2024", "Sep 2024"], DAYS),
        grid("Time", [f"V{n}" for n in range(1, 25)], [1, 2]),
        grid("Date", [f"x{n}" for n in range(24)], DAYS),
        grid("Date", range(24), HOURS[:3]),
        grid("Date", range(50), DAYS),
        "Year,A,B\n1990,1995,2010\n1991,1999,2005\n",
    ],
)
def test_a_long_table_with_such_names_stays_long(read, text):
    with pytest.raises(UserError, match="could be the target"):
        read(text)


def test_naming_a_column_of_a_grid_reads_it_as_it_is(read):
    assert values(read(grid("Year", MONTHS, [2020, 2021]), target="feb")) == [1.5, 13.5]


@pytest.mark.parametrize(
    ("header", "coarse", "fine"),
    [
        ("Period", ["2020", "2021", "2020 Q1", "2020 Q2"], "%Y %b"),
        ("Date", ["2020", "2021"], "%Y-%m"),
        ("Year,Period", ["2020,M13", "2021,M13"], "%Y,M%m"),
    ],
)
def test_of_stacked_periods_the_finest_are_read(read, header, coarse, fine):
    rows = [*coarse, *pd.date_range("2020", periods=24, freq="MS").strftime(fine)]
    table = read(grid(header, ["y"], rows))
    assert (labels(table), table.findings) == (dates("2020", 24, "MS"), [])
    assert "Only the months are read." in table.choices[1]


SHOPS = "S1,tea,10,20,30\nS1,jam,1,2,3\n{}S2,tea,40,50,60\nS2,jam,4,5,6\n{}"
TOTALS = {
    "last": SHOPS.format("", "Total,,55,77,99\n"),
    "first": "All,All,55,77,99\n" + SHOPS.format("", ""),
    "unnamed": SHOPS.format("", ",,55,77,99\n"),
    "rounded": SHOPS.format("", "Summe,,55.2,77,98.9\n"),
    "subtotals": SHOPS.format("S1 Total,,11,22,33\n", "S2,Total,44,55,66\nGrand Total,,55,77,99\n"),
    "by item": SHOPS.format("", "Total,tea,50,70,90\nTotal,jam,5,7,9\n"),
    "mean": SHOPS.format("", "Total,,55,77,99\nAverage,,13.75,19.25,24.75\n"),
}


@pytest.mark.parametrize("settings", [{}, {"instrument": ["store", "item"]}])
@pytest.mark.parametrize("rows", TOTALS.values(), ids=TOTALS)
def test_a_row_of_totals_is_no_series(read, rows, settings):
    table = read("Store,Item,2020,2021,2022\n" + rows, **settings)
    assert table.series_names == ["S1 jam", "S1 tea", "S2 jam", "S2 tea"]
    assert values(table) == [1, 2, 3, 10, 20, 30, 4, 5, 6, 40, 50, 60]
    assert "Rows of totals are left out" in table.choices[0]


@pytest.mark.parametrize("row", ["Total,7,1,9", "All items,100.5,101.5,102.5", "Total Care,0,0,0"])
def test_a_row_that_only_sounds_like_a_total_is_a_series(read, row):
    table = read(f"Name,2020,2021,2022\nA,100,101,102\n{row}\nB,101,102,103\n")
    assert set(table.series_names) == {"A", "B", row.split(",")[0]}


@pytest.mark.parametrize("name", ["Total 2020-2021", ""])
def test_a_grids_total_has_no_time(read, name):
    total = ",".join(str(2 * month + 13) for month in range(12))
    table = read(grid("Year", MONTHS, [2020, 2021]) + f"{name},{total}\n")
    assert (values(table), table.findings) == (counted(24), [])


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("rows", [slice(None), slice(2), slice(1)])
def test_a_run_names_a_later_files_series_as_it_named_its_first(read, is_wide, rows):
    frame = pd.read_csv(io.StringIO("Store,Item,2020,2021,2022\n" + SHOPS.format("", "")))

    def shaped(wide):
        return wide if is_wide else wide.melt(["Store", "Item"], var_name="date")

    first = read(shaped(frame))
    layout = Layout(
        reading=DataConfig(),
        clock=first.clock,
        targets=["value"],
        horizon=1,
        longest_gap=1,
        series_columns=first.series_columns,
    )
    swapped = shaped(frame[rows]).set_index("Item").reset_index()
    later = read_like(layout, ["value"], swapped)
    assert later.series_names == sorted(["S1 tea", "S1 jam", "S2 tea", "S2 jam"][rows])

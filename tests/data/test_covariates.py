import numpy as np
import pandas as pd
import pytest

from pastcast.clock import DAY, HOUR, Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import read_table
from tests.data.tables import daily_bars, labels, values

SHOPS = """day,Shop,Sales,Promo,Event,Size,Note,Plan
2024-01-29,A,5,no,,big,hi,4.5
2024-01-30,A,,no,,,,4.5
2024-01-31,A,7,yes,fair,big,,6.5
2024-02-02,A,,yes,,,,8.5
2024-02-01,A,,no,derby,,,
2024-01-30,B,2,no,,small,,2.5
2024-01-31,B,3,no,fair,small,,2.5
"""
DECLARED = {"known": ["promo", "event"], "static": "size", "rivals": "plan"}


def test_declared_columns_are_read_and_are_no_candidates(read):
    table = read(SHOPS, **DECLARED)
    assert (table.targets, table.known, table.static) == (["Sales"], ["Promo", "Event"], ["Size"])
    assert (table.time_columns, table.series_columns) == (["day"], ["Shop"])
    assert (table.rivals, table.text_columns) == (["Plan"], ["Note"])
    assert table.categories == {"Event": ["", "derby", "fair"], "Size": ["big", "small"]}
    found = table.columns[["Promo", "Event", "Size"]].T.to_numpy().tolist()
    assert found == [[0, 1, 0, 0], [0, 2, 0, 2], [0, 0, 1, 1]]


def test_rows_after_the_last_value_are_the_plan_and_no_fault(read):
    table = read(SHOPS, **DECLARED)
    assert list(map(table.clock.spell, table.ahead.time)) == ["2024-02-01", "2024-02-02"]
    found = table.ahead.columns[["Promo", "Event", "Size"]].T.to_numpy().tolist()
    assert (table.ahead.series.tolist(), found) == ([0, 0], [[0, 1], [1, 0], [0, 0]])
    assert ([len(times) for times in table.empty_times.values()], table.findings) == ([1], [])


def test_an_undeclared_plan_stays_past_and_says_how_to_declare_it(read):
    table = read(SHOPS, target="sales", rivals="plan")
    assert (table.known, len(table.ahead.time)) == ([], 2)
    assert 'data.known = ["Promo"]' in table.findings[0].message


@pytest.mark.parametrize("mark", ["yes", "1"])
def test_a_flag_may_be_blank_for_no(read, mark):
    table = read(f"day,y,promo\n2024-01-29,5,{mark}\n2024-01-30,6,\n", known="promo")
    assert table.columns.promo.tolist() == [1, 0]


def test_a_known_column_with_nothing_in_it_is_empty_and_no_category(read):
    table = read("day,y,price\n2024-01-29,5,\n2024-01-30,6,\n", known="price")
    assert (table.categories, table.columns.price.count()) == ({}, 0)


def test_a_column_that_names_the_series_may_be_static_too(read):
    table = read(SHOPS, target="sales", instrument="shop", static="shop")
    assert (table.categories, table.columns.Shop.tolist()) == ({"Shop": ["A", "B"]}, [0, 0, 1, 1])


def test_the_files_of_a_folder_share_their_categories(write):
    write("day,y,event\n2024-01-29,5,0\n2024-01-30,6,0\n", "all/a.csv")
    path = write("day,y,event\n2024-01-29,5,0\n2024-01-30,6,fair\n", "all/b.csv")
    table = read_table(DataConfig(path=path.parent, known="event"))
    assert table.categories == {"event": ["0", "fair"]}
    assert table.columns.event.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"static": "promo", "target": "sales"}, "changes within the series A"),
        ({"known": "sales", "target": "Sales"}, r"both data\.target and data\.known"),
        ({"known": "size", "static": "size"}, r"both data\.known and data\.static"),
        ({"known": "prmo"}, "Did you mean Promo"),
    ],
)
def test_a_wrong_declaration_is_refused(read, settings, cause):
    with pytest.raises(UserError, match=cause):
        read(SHOPS, **settings)


DAYS = pd.date_range("2024-01-29", periods=3)
FRAMES = {
    "index": pd.DataFrame({"y": [1.5, 2.5, 4]}, DAYS),
    "periods": pd.DataFrame({"y": [1.5, 2.5, 4]}, DAYS.to_period()),
    "numbered columns": pd.DataFrame({0: DAYS, 1: [1.5, 2.5, 4]}),
    "objects": pd.DataFrame({"ds": DAYS.date, "y": [1.5, 2.5, 4]}, dtype=object),
    "nullable": pd.DataFrame({"ds": DAYS.astype(str), "y": [1.5, 2.5, 4]}).convert_dtypes(),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_data_frame_reads_as_a_file_and_is_not_changed(frame):
    before = frame.copy()
    table = read_table(DataConfig(), frame=frame)
    assert (table.series_names, labels(table)) == (["data"], list(DAYS.astype(str)))
    assert values(table) == [1.5, 2.5, 4]
    assert not np.shares_memory(table.columns.iloc[:, 0], frame.iloc[:, -1])
    pd.testing.assert_frame_equal(frame, before)


def test_a_short_file_is_read_by_the_runs_clock(write):
    clock = Clock(kind="sessions", step=HOUR, timezone="Asia/Tokyo")
    table = read_table(DataConfig(path=write("time,y\n2024-01-29 00:00,5\n")), clock=clock)
    assert (table.clock, labels(table)) == (clock, ["2024-01-28T15:00:00+00:00"])


@pytest.mark.parametrize("step", [HOUR, 7 * DAY])
def test_rows_at_another_step_than_the_runs_are_refused(step):
    with pytest.raises(UserError, match="not as far apart"):
        read_table(DataConfig(), frame=daily_bars(9), clock=Clock(kind="continuous", step=step))

"""A later file that is too short to show how it is spelt reads as the first did."""

import pandas as pd
import pytest

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.formats.file_layout import FileLayout
from pastcast.trainer.data.reading import read_table
from tests.data.tables import daily_bars, labels, values


@pytest.fixture
def read_after(read, write):
    def read_after(first, later):
        stored = FileLayout.model_validate_json(read(first).file_layout.model_dump_json())
        return read_table(DataConfig(path=write(later)), layout=stored)

    return read_after


CODED = "".join(f"2024-01-{10 + n},{-200 if n in (1, 2, 7) else n}\n" for n in range(9))
CASES = {
    "day first": ("Date,y\n", "30/01/2024,1\n31/01/2024,2\n", "01/02/2024,3\n", "2024-02-01", 3),
    "month first": ("Date,y\n", "01/30/2024,1\n01/31/2024,2\n", "02/01/2024,3\n", "2024-02-01", 3),
    "weeks": ("Period,y\n", "202351,1\n202352,2\n", "202402,3\n", "2024-01-08", 3),
    "weeks from Sunday": ("Week,y\n", "202552,1\n202553,2\n", "202601,3\n", "2026-01-05", 3),
    "thousands": ("Date;y\n", "2024-01-30;9,5\n", "2024-01-31;1.023\n", "2024-01-31", 1023),
    "a code": ("Date,y\n", CODED, "2024-01-19,-200\n2024-01-20,3\n", "2024-01-20", 3),
    "respelt": ("Date;y\n", "30/01/2024;9,5\n", "01/31/2024;2.5\n", "2024-01-31", 2.5),
    "serials now": ("Date,y\n", "30/01/2024,1\n", "45322,3\n", "2024-01-31", 3),
}


@pytest.mark.parametrize(("header", "first", "later", "time", "value"), CASES.values(), ids=CASES)
def test_the_first_file_settles_what_the_cells_leave_open(
    read_after, header, first, later, time, value
):
    table = read_after(header + first, header + later)
    assert (labels(table), values(table)) == ([time], [value])


def test_under_another_header_nothing_is_settled(read_after):
    with pytest.raises(UserError, match=r"data\.date_format"):
        read_after("Date,y\n30/01/2024,1\n", "Date,y,x\n01/02/2024,3,4\n")


def test_another_unit_is_not_taken_for_the_first(read_after):
    with pytest.raises(UserError, match="not numbers"):
        read_after("Date,y\n2024-01-30,5 kWh\n", "Date,y\n2024-01-31,3 MWh\n")


def test_one_bar_with_no_header_keeps_its_columns_roles(read_after):
    frame = daily_bars(30)[["Date", "Close", "High", "Low", "Open"]]
    first, later = (part.to_csv(index=False, header=False) for part in (frame, frame.tail(1)))
    assert values(read_after(first, later)) == [frame.Close.iloc[-1]]


def test_a_layout_quotes_no_title_no_row_and_no_name_of_a_text_column(read):
    frame = pd.DataFrame({"Date": ["2024-01-30", "2024-01-31"], "Owner": "4821 Acme", "y": [1, 2]})
    text = "Account of Acme,4821\n\n" + frame.assign(Owner=["Acme", "Acme 4821"]).to_csv(
        index=False
    )
    stored = read(text).file_layout.model_dump_json(exclude={"header"})
    assert not any(word in stored for word in ("Acme", "4821", "Owner", "prices"))

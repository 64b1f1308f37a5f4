import gzip
import io
import json
import zipfile
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.api.data import audit
from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import limits, read_table
from tests.data.tables import daily_bars, labels, rewrites_its_file, values

EXPORTS = Path(__file__).parents[3] / "shared" / "exports"
DAYS = ["2024-01-29", "2024-01-30", "2024-01-31"]
CLOSES = [1010.5, 1020.25, 990.0]
ROWS = "2024-01-29,1010.5,7\n2024-01-30,1020.25,8\n2024-01-31,990,9\n"
TIDY = "Date,Close,Volume\n" + ROWS
LAYOUTS = {
    "semicolons": TIDY.replace(",", ";").replace(".", ","),
    "tabs": TIDY.replace(",", "\t"),
    "byte order mark and CRLF": "\ufeff" + TIDY.replace("\n", "\r\n"),
    "CR": TIDY.replace("\n", "\r"),
    "titles": "Prices, daily\nExported,2024-02-01\n\nRows,3\n" + TIDY,
    "title with numbers": "lat,lon,height\n52.5,13.4,38\n\n" + TIDY,
    "separator line": "sep=;\n" + TIDY.replace(",", ";"),
    "units": "Date,Close,Volume\n,USD,shares\n" + ROWS,
    "groups above": "When,Bar,Bar\n" + TIDY,
    "wrapped name": 'Date,"Close\n(USD)",Volume\n' + ROWS,
    "repeated and unnamed": "Date,Close,,Close\n"
    + "".join(f"{day},{close},1,{close}\n" for day, close in zip(DAYS, CLOSES, strict=True)),
    "row numbers": ",DATE,CLOSE\n0,2024-01-29,1010.5\n1,2024-01-30,1020.25\n2,2024-01-31,990\n",
    "newest first": "Date,Close,Volume\n" + "".join(ROWS.splitlines(True)[::-1]),
    "empty rows": TIDY.replace("7\n", "7\n\n,,\n  \n") + ",,\n",
    "short row": TIDY.replace(",8", ""),
    "trailing separators": "Date,Close,Volume\n" + ROWS.replace("\n", ",\n"),
    "footer": TIDY + "Total,3020.75,24\nSource: us, them, and more, with thanks\n",
    "two downloads": TIDY + TIDY,
    "spaces and quotes": 'Date, Close\n2024-01-29, "1,010.5"\n2024-01-30, "1,020.25"\n'
    '2024-01-31, "990"\n',
    "no header": "2024-01-29,1010.5\n2024-01-30,1020.25\n2024-01-31,990\n",
    "German": "Datum;Schlusskurs;Stücke\n" + ROWS.replace(",", ";"),
    "French": "Date,Clôture,Quantité\n" + ROWS,
    "Italian": "Data,Chiusura,Scambi\n" + ROWS,
    "angle brackets": "<DATE>,<CLOSE>,<VOL>\n" + ROWS.replace("-", ""),
    "numbered names": "timestamp,4. close,5. volume\n" + ROWS,
    "spaces": "# From us, in 2024\n" + TIDY.replace(",", "   ").replace("\n", " \n  "),
    "R's row names": '"Date" "Close"\n"1" 2024-01-29 1010.5\n"2" 2024-01-30 1020.25\n'
    '"3" 2024-01-31 990\n',
    "an unnamed last column": "Date;Close\n" + ROWS.replace(",", ";"),
    "mostly text": "Date;A;B;C;Close\n2024-01-29;a;b;c;1010,5\n2024-01-30;a;b;c;1020,25\n"
    "2024-01-31;a;b;c;990,0\n",
    "a note of two lines": TIDY.replace(",8", ',"late,\nat 5"'),
    "a name like a date": "Date,Close,Mar 2024\n" + ROWS,
    "a name that starts like a month": "When,Close,Output 1\n" + ROWS,
    "a title with a symbol": "Symbol,ABC,Some Company\n" + TIDY,
    "cp1252": ("Date,Clôture,€\n" + ROWS).encode("cp1252"),
    "cp1252 far down": (TIDY + "\n" * 2_000 + "Préparé\n").encode("cp1252"),
    "UTF-16": TIDY.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a long cell": TIDY.replace(",8", "," + "a " * 100_000),
    "an unquoted date": "Date, Close\n\nJan 29, 2024, 1010.5\nJan 30, 2024, 1020.25\n"
    "Jan 31, 2024, 990\n",
    "one ticker": "Price,Close,Volume\nTicker,ABC,ABC\nDate,,\n" + ROWS,
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_an_untidy_file_reads_as_the_tidy_one(read, text):
    table = read(text)
    assert (labels(table), values(table)) == (DAYS, CLOSES)


@rewrites_its_file
@given(
    st.lists(st.sampled_from(["", ",7", ",7,", ",7,see note", ",7\n", ",7\nA note"]), min_size=1)
)
def test_rows_of_uneven_length_keep_their_order_and_their_line_numbers(read, endings):
    rows = [f"2024-01-29,{n}.5{ending}" for n, ending in enumerate(endings[:9])]
    text = "\n".join([TIDY.strip(), *rows, "2024-02-01,oops"])
    table = read(text)
    assert values(table)[0] == len(rows) - 0.5
    assert f'"oops" on line {len(text.splitlines())} ' in table.findings[0].message


@pytest.mark.skipif(not EXPORTS.exists(), reason="vendors' exports are not in the repository")
def test_vendors_exports_read_as_expected():
    for wanted in json.loads((EXPORTS / "expected.json").read_text()):
        [found] = audit(EXPORTS / wanted["file"]).instruments
        for key in ("rows", "first_value", "last_value"):
            assert getattr(found, key) == wanted[key], wanted["file"]
        for key in ("first", "last"):
            assert wanted[key].replace(" ", "T").startswith(getattr(found, key)), wanted["file"]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, startrow=2, startcol=1, index=False)
    return content.getvalue()


FRAME = pd.DataFrame({"Date": pd.to_datetime(DAYS), "Close": CLOSES})
FORMATS = {
    "a.csv.gz": gzip.compress(TIDY.encode()),
    "unpacked.csv.gz": TIDY,
    "a.zip": zipped({"a.csv": TIDY, "__MACOSX/._a.csv": "\0", "README.txt": "Hello"}),
    "a.parquet": FRAME.to_parquet(),
    "index.parquet": FRAME.set_index("Date").tz_localize("Asia/Tokyo").to_parquet(),
    "decimal.parquet": FRAME.assign(
        Date=FRAME.Date.dt.date, Close=list(map(Decimal, CLOSES))
    ).to_parquet(),
    "arrow.parquet": FRAME.astype({"Date": "date32[pyarrow]"}).to_parquet(),
    "a.json": FRAME.to_json(orient="records", date_format="iso"),
    "a.jsonl.gz": gzip.compress(
        FRAME.to_json(orient="records", date_format="iso", lines=True).encode()
    ),
    "wrapped.json": json.dumps(
        [
            {"page": 1},
            [{"date": day, "bar": {"v": close}} for day, close in zip(DAYS, CLOSES, strict=True)],
        ]
    ),
    "lists.json": json.dumps({"prices": list(zip(DAYS, CLOSES, strict=True))}),
    "keyed.json": json.dumps(
        {day: {"4. close": close} for day, close in zip(DAYS, CLOSES, strict=True)}
    ),
    "columns.json": json.dumps({"lat": 5, "daily": {"time": DAYS, "rain": CLOSES}}),
    "nested.parquet": FRAME.assign(tags=[["a"]] * 3, Date=pd.Categorical(DAYS)).to_parquet(),
    "delta.parquet": FRAME.assign(Date=DAYS).to_parquet(
        use_dictionary=False, column_encoding={"Date": "DELTA_BYTE_ARRAY"}
    ),
    "a.xlsx": workbook(Notes=pd.DataFrame({"About": ["Invented"]}), Data=FRAME),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(write, name):
    table = read_table(DataConfig(path=write(FORMATS[name], name)))
    assert (labels(table), values(table)) == (DAYS, CLOSES)
    assert table.columns.notna().all(axis=None)


def test_a_workbook_with_two_tables_needs_a_sheet(write):
    path = write(workbook(One=FRAME, Two=FRAME.assign(Close=[1.125, 2.25, 3.375])), "a.xlsx")
    with pytest.raises(UserError, match=r"data\.sheet to one of: One, Two"):
        read_table(DataConfig(path=path))
    assert values(read_table(DataConfig(path=path, sheet="Two"))) == [1.125, 2.25, 3.375]


def test_stored_numbers_keep_their_value_among_text(write):
    path = write(workbook(Data=FRAME.assign(Close=[1.023, "2,5", "#N/A"])), "a.xlsx")
    table = read_table(DataConfig(path=path))
    assert (values(table), table.findings) == ([1.023, 2.5], [])


def test_a_workbook_may_end_a_day_at_24_00(tmp_path):
    book = openpyxl.Workbook()
    for hour in (22, 23, 24):
        book.active.append([date(2024, 1, 29), timedelta(hours=hour), hour + 0.5])
    book.save(tmp_path / "a.xlsx")
    table = read_table(DataConfig(path=tmp_path / "a.xlsx"))
    assert labels(table)[1:] == ["2024-01-29T23:00:00+00:00", "2024-01-30T00:00:00+00:00"]


def test_dates_that_excel_half_converted_are_refused(write):
    swapped = FRAME.assign(Date=[date(2024, 11, 1), date(2024, 12, 1), "01/13/2024"])
    with pytest.raises(UserError, match=r"01/13/2024 on line 6.*swapped"):
        read_table(DataConfig(path=write(workbook(Data=swapped), "a.xlsx")))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("by_ticker", [False, True])
def test_a_header_of_several_rows_gives_an_instrument_for_each_ticker(tmp_path, suffix, by_ticker):
    frames = {"AAA": daily_bars(20, 1), "NA": daily_bars(20, 2).iloc[5:]}
    wide = pd.concat(
        {name: frame.set_index("Date") for name, frame in frames.items()},
        axis=1,
        names=["Ticker", "Price"],
        sort=True,
    )
    wide = wide if by_ticker else wide.swaplevel(axis=1).sort_index(axis=1)
    path = tmp_path / f"wide.{suffix}"
    {"csv": wide.to_csv, "parquet": wide.to_parquet, "xlsx": wide.to_excel}[suffix](path)
    table = read_table(DataConfig(path=path))
    assert table.series_names == ["AAA", "NA"]
    assert values(table) == [*frames["AAA"].Close, *frames["NA"].Close]


@pytest.mark.parametrize(
    "order",
    [
        ["Open", "High", "Low", "Close"],
        ["Low", "High", "Open", "Close"],
        ["Open", "Close", "High", "Low"],
        ["Close", "High", "Low", "Open"],
    ],
)
def test_prices_with_no_header_are_told_apart_by_their_values(read, order):
    frame = daily_bars(30)
    table = read(frame[["Date", *order, "Volume"]].to_csv(header=False))
    for role, name in table.roles.items():
        assert table.columns[name].tolist() == frame[role.title()].tolist()
    assert len(table.roles) == 5


def test_four_measurements_with_no_header_are_not_taken_for_prices(read):
    frame = daily_bars(30)
    frame[["High", "Low"]] += [900, -80]
    with pytest.raises(UserError, match=r"data\.target"):
        read(frame.to_csv(index=False, header=False))


def test_a_folder_has_an_instrument_for_each_file_and_one_spelling(write):
    write(TIDY, "all/BRK.B.csv")
    write(gzip.compress(("fecha,CIERRE,volume\n" + ROWS).encode()), "all/GLD.csv.gz")
    write("Hello", "all/README.txt")
    table = read_table(DataConfig(path=write("\0", "all/.DS_Store").parent))
    assert table.series_names == ["BRK.B", "GLD"]
    assert list(table.columns) == ["Close", "Volume"]
    assert values(table) == CLOSES * 2


@pytest.mark.parametrize("name", ["Symbol", "Region", "store_id"])
def test_a_long_table_finds_its_instrument_column(read, name):
    rows = [f"{day},{key},{key + n}" for n, day in enumerate(DAYS) for key in (10, 2)]
    text = "\n".join([f"Date,{name},Sales", *rows])
    table = read(text, instrument=name.upper() if name == "Region" else None)
    assert table.series_names == ["2", "10"]
    assert values(table) == [2, 3, 4, 10, 11, 12]


LONG_TABLES = {
    "a symbol that is only a footnote": "Date,Region,Symbol,Sales\n{day},A,,1.5\n{day},B,,2.5",
    "a clock that is not the time": "Date,City,Heat,Dawn\n{day},A,1.5,07:10\n{day},B,2.5,08:20",
    "clocks that never agree": "time,sensor_id,Heat\n{day} 09:00,A,1.5\n{day} 09:01,B,2.5",
    "numbered rows": "Price,Date,Close,Close\nTicker,,A,B\n0,{day},1.5,2.5",
}


@pytest.mark.parametrize("text", LONG_TABLES.values(), ids=LONG_TABLES)
def test_two_series_in_one_file_stay_apart(read, text):
    lines = text.splitlines()
    header = [line for line in lines if "{day}" not in line]
    rows = [line.format(day=day) for day in DAYS for line in lines[len(header) :]]
    table = read("\n".join(header + rows))
    assert (table.series_names, values(table)) == (["A", "B"], [1.5] * 3 + [2.5] * 3)


def test_an_instrument_with_a_short_history_is_no_duplicate(read):
    old, new = daily_bars(100).assign(Name="Old"), daily_bars(100, 1).assign(Name="New").tail(5)
    table = read(pd.concat([old, new]))
    assert (table.series_names, values(table)) == (["New", "Old"], [*new.Close, *old.Close])


@pytest.mark.parametrize("rooms", [2, 7])
def test_series_that_take_turns_are_not_merged_in_silence(read, rooms):
    minutes = pd.date_range("2024-01-01", periods=30, freq="min")
    frame = pd.concat(
        pd.DataFrame({"time": minutes + pd.Timedelta(seconds=k), "room": name, "y": range(30)})
        for k, name in enumerate("ABCDEFG"[:rooms])
    )
    with pytest.raises(UserError, match=r'data\.instrument to "room"'):
        read(frame)
    assert len(read(frame, instrument="room").series_names) == rooms


@pytest.mark.parametrize("freq", ["B", "bh", "D"])
def test_a_column_of_weekdays_is_not_taken_for_series(read, freq):
    times = pd.date_range("2024-01-01", periods=200, freq=freq)
    frame = pd.DataFrame({"time": times, "dow": times.day_name(), "y": range(200)})
    assert len(read(frame).series_names) == 1


def test_a_parquet_file_may_hold_bytes(read):
    frame = daily_bars(5).assign(blob=[bytes([255, row]) for row in range(5)])
    assert values(read(frame.to_parquet())) == frame.Close.tolist()


def test_a_column_of_text_is_named_as_unused(read):
    table = read("Date,Usage,Cost\n2024-01-29,low,$2\n2024-01-30,high,$3\n")
    assert "Not used, with no numbers: Usage." in table.choices


def test_two_spellings_are_one_instrument_unless_they_share_a_time(read):
    text = "Date,Ticker,Close\n2024-01-29,ABC,1\n2024-01-30,ABC,2\n2024-01-31,abc ,3\n"
    assert read(text).series_names == ["ABC"]
    assert read(text + "2024-01-30,abc,4\n").series_names == ["ABC", "abc"]


REFUSALS = {
    "empty": (b"", "no rows of data"),
    "only a header": (b"Date,Close\n", "no rows of data"),
    "no known encoding": (TIDY.encode() + b"\x81", "Save it as UTF-8"),
    "cut gzip": (gzip.compress(TIDY.encode())[:-9], "damaged or cut short"),
    "cut zip": (zipped({"a.csv": TIDY})[:-9], "damaged or cut short"),
    "cut Parquet": (FRAME.to_parquet()[:-9], "damaged or cut short"),
    "endless line": (gzip.compress(b"0" * 3_000_000), "line is over the limit"),
    "unquoted commas": (TIDY.replace("1020", "1,020"), "Line 3 has more cells"),
    "open quote": (TIDY.replace(",8", ',"8'), "Line 3 opens a quote"),
    "open quote, no last newline": (TIDY.replace(",8", ',"8').strip(), "Line 3 opens a quote"),
    "open quote in a long file": (TIDY.replace(",1020", ',"1020') + ROWS * 60_000, "opens a quote"),
    "two stray quotes": (TIDY.replace(",7", ',"').replace(",9\n", ',"\n'), "Line 2 opens a quote"),
    "unquoted decimal commas": ("Date,Close\n2024-01-29,1,5\n2024-01-30,2,5\n", "more cells"),
    "a space in a name": ("Date Adj Close Volume\n" + ROWS.replace(",", " "), "line 2 into 3"),
    "another table below": (TIDY + "\nDate,Dividend\n2024-01-30,0.24\n", "Line 6 starts a table"),
    "a gas named NO": ("Date,NO2,Ozone\n2024-01-29,9,5\n2024-01-30,4,7\n", "NO2, Ozone"),
    "hours that are no instruments": (
        "Date,Block,Close\n" + "".join(f"{DAYS[n // 9]},{n % 9}:00 on,{n}\n" for n in range(27)),
        "repeat a time",
    ),
    **{
        f"no sales for {one}": (
            f"Date,{name},Sales\n" + "".join(f"{day},{one},\n{day},{other},\n" for day in DAYS),
            "Sales has no values",
        )
        for name, one, other in [("Store", 1, 2), ("Line", "A", "B"), ("Line", 7, 8)]
    },
    "no time": ("a,b\n5.5,2\n3.5,7\n", r"data\.time"),
    "empty close": ("Date,Close,Volume\n2024-01-29,,7\n2024-01-30,,8\n", "Close has no values"),
    "two closes": ("Date,Close,Close\n" + ROWS, r"data\.target"),
    "two measurements": ("Date,Load,Heat\n" + ROWS, r"Load, Heat\. Set data\.target"),
    "two series": ("Date,Close\n" + "".join(f"{DAYS[n % 3]},{n}\n" for n in range(30)), "instr"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.parquet"])
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_ROWS", 2, "2 rows"), ("MAX_BYTES", 40, "unpacked"), ("MAX_COLUMNS", 1, "columns")],
)
def test_data_past_a_limit_is_refused(write, monkeypatch, name, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=cause):
        read_table(DataConfig(path=write(FORMATS[name], name)))


def test_a_far_off_note_in_a_workbook_costs_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in [list(FRAME), *FRAME.to_numpy().tolist()]:
        book.active.append(row)
    book.active["XFD30000"] = book.active["XFD1"] = book.active["ZZ2"] = "note"
    book.save(tmp_path / "a.xlsx")
    table = read_table(DataConfig(path=tmp_path / "a.xlsx"))
    assert (values(table), list(table.columns)) == (CLOSES, ["Close"])


def test_text_that_a_parquet_file_repeats_is_refused_before_it_is_unpacked(read):
    notes = pd.Categorical.from_codes([0] * 8000, ["a" * 900_000])
    with pytest.raises(UserError, match="over the limit"):
        read(pd.DataFrame({"step": range(8000), "y": 1.5, "note": notes}).to_parquet())


def test_a_folder_whose_files_share_no_column_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_CELLS", 1000)
    for number in range(25):
        path = write(f"Date,a{number},b{number}\n" + ROWS, f"all/{number}.csv")
    with pytest.raises(UserError, match="give their columns the same names"):
        read_table(DataConfig(path=path.parent))


@pytest.mark.parametrize(("text", "cause"), [('[{"a": 1},', "not valid JSON"), ("5", "no list")])
def test_json_with_no_rows_is_refused(write, text, cause):
    with pytest.raises(UserError, match=cause):
        read_table(DataConfig(path=write(text, "a.json")))


def test_a_recipe_with_no_data_says_how_to_get_it():
    with pytest.raises(UserError, match=r"--data.*Ask the vendor"):
        read_table(DataConfig(how_to_get="Ask the vendor."))

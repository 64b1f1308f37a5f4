from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pastcast.clock import DAY
from pastcast.formats.manifest import Periods
from pastcast.trainer.data.audit import SERIES_PICTURED, audit_table
from pastcast.trainer.data.findings import MOST_OF_A_KIND
from pastcast.trainer.data.reading.cells import MANY_ROWS, TEXT
from pastcast.trainer.data.reading.labels import count_repeats, factorized
from pastcast.trainer.data.table import quantiles

SERIES, DAYS = 520, pd.date_range("2024-01-01", periods=40)


def sales():
    """Each item has its own values."""
    item, day = np.divmod(np.arange(SERIES * len(DAYS)), len(DAYS))
    assert len(item) > MANY_ROWS
    return pd.DataFrame({"item": item, "date": DAYS[day], "sales": 100.5 + item + day % 7})


LAYOUTS = {
    "long": lambda frame: frame,
    "day by day": lambda frame: frame.sort_values("date").to_csv(
        index=False, date_format="%d/%m/%Y"
    ),
    "packed": lambda frame: frame.to_csv(index=False, date_format="%Y%m%d"),
    "wide": lambda frame: frame.pivot(index="item", columns="date", values="sales").to_csv(),
    "Parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_many_series_read_alike_in_each_layout(read, layout):
    frame = sales()
    table = read(layout(frame))
    assert (table.series_names, table.clock.step) == (list(map(str, range(SERIES))), DAY)
    assert (table.series == frame["item"]).all()
    assert (table.clock.stamps(table.time) == frame["date"]).all()
    assert (table.columns[table.targets[0]] == frame["sales"]).all()


def test_what_is_found_in_every_series_is_told_a_few_times(read):
    frame = sales()
    day = frame["date"].dt.day_of_year
    frame["sales"] = frame["sales"].mask(day == 3).mask(day > 28, 900)
    table = read(frame[day != 10].to_csv(index=False) + "7,Total,5\n")
    start = int(table.time[0])
    edges = [start + days * DAY for days in (0, 20, 30, 40)]
    audit = audit_table(
        table, periods=Periods(**dict(zip(Periods.model_fields, edges, strict=True))), window=8
    )
    few = dict.fromkeys(["empty-rows", "gap", "flat-run", "outside-training-range"], MOST_OF_A_KIND)
    assert Counter(finding.kind for finding in audit.findings) == few | {"unreadable-time": 1}
    assert audit.findings[-1].message.endswith(f"These are 5 of {SERIES} such series.")
    assert {(one.rows, one.empty_rows, one.absent_rows) for one in audit.instruments} == {
        (38, 1, 1)
    }
    assert sum(bool(one.coverage) for one in audit.instruments) == SERIES_PICTURED < SERIES


@pytest.mark.parametrize(
    ("name", "code"),
    [("line", "HOBBIES_1_00{}_CA_1"), ("line", "H_1_012{}_CA_3"), ("sku", "A-10-0{}-11")],
)
def test_codes_with_three_numbers_are_no_dates(read, name, code):
    codes = [code.format(number) for number in (1, 2, 3)]
    rows = [f"{one},{day:%F},{day.day}.5" for one in codes for day in DAYS]
    table = read("\n".join([f"{name},date,sales", *rows]))
    assert (table.series_names, table.time_columns) == (codes, ["date"])


@pytest.mark.parametrize("count", [1, 127, 128, 129, 33_000])
def test_codes_hold_every_label_of_a_column_in_pieces(count):
    labels = pd.Series(["", *map(str, range(count - 1))], dtype=TEXT)
    column = pd.concat([labels[: count // 2], labels[::-1]], ignore_index=True)
    codes, found = factorized(column)
    assert found.iloc[codes].reset_index(drop=True).equals(column)
    assert count_repeats([codes] * 6) == count // 2


def test_quantiles_are_numpys():
    random = np.random.default_rng(0)
    for size in range(1, 60):
        values, shares = random.integers(0, 9, size) * DAY, [0, 0.05, 0.1, 0.5, 0.95, 1]
        assert quantiles(values, shares) == pytest.approx(np.quantile(values, shares))

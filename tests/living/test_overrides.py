"""Someone's forecast ahead goes into the record, and is scored beside the model's."""

import json
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from pastcast import api
from pastcast.cli import app
from pastcast.errors import UserError
from pastcast.formats.record import Record
from tests.living.conftest import DAYS, FIRST_DAY, UNTRAINED, contents, set_day
from tests.series import demand, saved
from tests.sharing import shared_build

STORES = {"007": "East", "=b": "East", "c": "West"}
QUICK = [*UNTRAINED, "forecast.baselines=[]", "site.playground=false", "forecast.window=16"]


def sales(days):
    rng, time = np.random.default_rng(0), pd.date_range(FIRST_DAY, periods=DAYS + 60)
    return pd.concat(
        pd.DataFrame(
            {"date": time, "store": x, "region": region, "sales": rng.normal(200, 20, len(time))}
        )[:days]
        for x, region in STORES.items()
    )


@shared_build
def stores_site(folder):
    settings = ["data.instrument=store", "data.static=region", "forecast.horizon=10"]
    with pytest.MonkeyPatch.context() as patch:
        set_day(patch, DAYS)
        return api.build(sales(DAYS), out=folder / "out", settings=[*QUICK, *settings])


@pytest.fixture
def out(stores_site, tmp_path, monkeypatch):
    set_day(monkeypatch, DAYS)
    return shutil.copytree(stores_site, tmp_path / "out")


@pytest.fixture
def give(out, monkeypatch):
    """Gives the rival's latest forecasts, each beside the model's, by series and step."""
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)

    def update(file, data=None):
        api.update(out, data, rivals={"Ann": file})
        record, key = Record(out), ["instrument", "step"]
        theirs = record.rivals.drop_duplicates(key, keep="last")
        both = theirs.merge(record.counted, on=[*key, "origin"], suffixes=("", " of the model"))
        return both.set_index(key).sort_index()

    return update


def changed(rows):
    return rows["forecast"][rows["forecast"] != rows["forecast of the model"]]


def downloaded(out):
    return pd.read_csv(out / "site/forecast.csv", dtype={"instrument": str})


def workbook(out):
    return openpyxl.load_workbook(next(out.glob("site/*/downloads/forecast.xlsx")))


def kept(book, folder):
    book.save(folder / "edited.xlsx")
    return folder / "edited.xlsx"


def row_of(sheet, name):
    return next(row for row in sheet.iter_rows() if row[1].value == name)


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"date_format": "%m/%d/%Y"},
        {"date_format": "%d/%m/%Y"},
        {"date_format": "%d.%m.%y", "sep": ";", "decimal": ",", "encoding": "utf-8-sig"},
    ],
)
def test_the_csv_is_taken_as_a_spreadsheet_saves_it(out, give, tmp_path, style):
    rows = downloaded(out).astype({"origin": "datetime64[s]", "time": "datetime64[s]"})
    rows = rows.replace("007", "7").set_index(["instrument", "step"])
    rows.loc[("7", 2), "forecast"], rows.loc[("'=b", 3), "expected"] = 1234.5, 0
    rows.iloc[::-1].to_csv(tmp_path / "edited.csv", **style)
    found = give(tmp_path / "edited.csv")
    assert changed(found).to_dict() == {("007", 2): 1234.5, ("=b", 3): 0}
    assert len(found) == 30 and not found["backfilled"].any()
    once = contents(out)
    give(tmp_path / "edited.csv")
    assert contents(out) == once


def test_the_workbook_is_taken_with_steps_and_sums_changed(out, give, tmp_path):
    book = workbook(out)
    assert changed(give(kept(book, tmp_path))).empty
    row_of(book["Forecast"], "c")[6].value = 500
    book["Forecast"].delete_rows(2, 5)
    row_of(book["By step"], "c")[4].value = 600
    # The forecast starts on a Sunday, so steps 2 to 8 are its second week.
    row_of(book["By week"], "East")[4].value = 7000
    book["By week"].delete_cols(4)
    found = changed(give(kept(book, tmp_path)))
    assert found["c"].to_dict() == {1: 500, 2: 600}
    east = found.drop("c")
    assert east.sum() == pytest.approx(7000) and list(east.index.unique("step")) == [*range(2, 9)]
    assert east.between(450, 550).all()
    book = workbook(out)
    del book["Forecast"]
    book.create_sheet("Notes").append(["Ask Bob", 3])
    row_of(book["Totals"], "c")[[x.value for x in book["Totals"][1]].index("total")].value = 10
    found = changed(give(kept(book, tmp_path)))
    assert len(found) == 10 and found["c"].sum() == pytest.approx(10)


def test_a_workbook_keeps_its_hours_when_the_clocks_go_back(tmp_path):
    frame = demand(24 * 20)
    frame["time"] = pd.date_range(end="2021-10-30 21:00", periods=len(frame), freq="h", tz="UTC")
    settings = [*QUICK, "forecast.horizon=6", "data.timezone=Europe/Berlin"]
    book = workbook(out := api.build(frame, out=tmp_path / "out", settings=settings))
    book["Forecast"].cell(5, 7).value, book["By step"].cell(2, 6).value = 44, 33
    api.update(out, rivals={"Ann": kept(book, tmp_path)})
    theirs, model = Record(out).rivals["forecast"], Record(out).forecasts["forecast"]
    assert theirs[theirs != model].to_dict() == {2: 33, 3: 44}


@pytest.mark.parametrize("names", [{}, {"store": "unique_id", "date": "ds", "sales": "Ann"}])
def test_a_plain_table_meets_the_forecast_that_comes_with_it(out, give, monkeypatch, names):
    set_day(monkeypatch, DAYS + 2)
    plan = sales(DAYS + 30).query("store == 'c'")[DAYS + 1 :].drop(columns="region")
    give(plan.rename(columns=names), sales(DAYS + 2))
    rows = Record(out).rivals
    assert list(rows["forecast"]) == list(plan["sales"][:11])
    assert list(rows["step"]) == [2, *range(1, 11)]
    assert list(rows["backfilled"]) == [True] + [False] * 10


def test_an_override_after_its_outcome_is_backfilled_and_displaces_no_live_one(
    out, give, monkeypatch
):
    rows = downloaded(out)
    give(rows.assign(forecast=190)[rows["step"] == 1])
    set_day(monkeypatch, DAYS + 2)
    give(rows.assign(forecast=210), sales(DAYS + 2))
    found = api.report(out)["record"]["rivals"]["Ann"]
    assert (found["issued"], found["scored"], found["backfilled"]) == (30, 6, 3)
    values = sales(DAYS + 2)["sales"]
    assert found["live"]["mae"] == pytest.approx((values[DAYS] - 190).abs().mean())
    assert found["backfill"]["mae"] == pytest.approx((values[DAYS + 1] - 210).abs().mean())
    assert "too early" in found["live"]["sentence"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: x.assign(forecast=["12o", *x["forecast"][1:]]), "12o"),
        (lambda x: x.drop(columns="forecast"), "columns time and forecast"),
        (lambda x: x.assign(time="2019-01-01"), "no forecast of a series and time"),
        (lambda x: x.assign(instrument="other"), "other, which the data lacks"),
        (lambda x: pd.concat([x, x.assign(forecast=1)]), "different forecasts"),
    ],
)
def test_a_bad_file_is_refused_before_the_data_is_taken(out, give, tmp_path, spoil, cause):
    before = contents(out)
    with pytest.raises(UserError, match=f"edited.csv.*{cause}"):
        give(saved(spoil(downloaded(out)), tmp_path, "edited.csv"), sales(DAYS + 1))
    assert contents(out) == before


def test_the_page_and_the_report_say_whether_overrides_helped(out, tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)

    truth = sales(DAYS + 60).drop(columns="region")
    for day in range(DAYS, DAYS + 40, 10):
        set_day(monkeypatch, day)
        plan = truth.loc[truth.index.isin(range(day, day + 10))]
        rivals = {
            "<b>Ann": plan.assign(sales=(plan["sales"] + 200) / 2),
            "Bob": plan.assign(sales=260),
        }
        words = [f"--rival={x}={saved(y, tmp_path, f'{len(x)}.csv')}" for x, y in rivals.items()]
        with monkeypatch.context() as patch:
            if day < DAYS + 30:
                patch.setattr(api.stages, "_refresh_site", lambda folder: None)
            result = run("update", out, "--data", saved(sales(day), tmp_path), "--json", *words)
    printed = json.loads(result.stdout)
    ann, bob = (x["live"] for x in printed["record"]["rivals"].values())
    assert printed["added"]["overrides"] == 60 and ann["count"] == bob["count"] == 90
    assert 0 < ann["skill"]["low"] < 0.5 < ann["skill"]["high"] and bob["skill"]["high"] < 0
    page = (out / "site/index.html").read_text("utf-8")
    assert "&lt;b&gt;Ann beat the model" in page and "Bob did worse than the model" in page
    assert "<b>Ann beat the model" in run("report", out).stdout
    with pytest.raises(UserError, match="name of its own"):
        run("update", out, "--rival", "plan.csv")

"""`run-2/` was written by the second release. It must open whole in every later one.

It was built from `orders.csv`, and then updated with `update.csv`, which lacks South's orders of
its last day. The bundle's downloads and JavaScript module are left out, for their size.
"""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from pastcast import api
from pastcast.formats import record

OLD = Path(__file__).parent / "run-2"


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(OLD / "out", tmp_path / "out")


def entries(out):
    return {x.relative_to(out): x.read_bytes() for x in out.glob("record/*/*.csv")}


def assert_same_rows(found, expected):
    found = found[list(expected)].reset_index(drop=True)
    pd.testing.assert_frame_equal(
        found, expected.reset_index(drop=True), rtol=1e-4, check_dtype=False
    )


def predicted(name="predicted.csv"):
    return pd.read_csv(OLD / name).set_index(["file", "model"]).sort_index(kind="stable")


def test_every_model_forecasts_what_it_did(out):
    for (file, model), expected in predicted().groupby(level=[0, 1]):
        assert_same_rows(api.predict(out, OLD / file, model=model), expected)
    for (file, _), expected in predicted("totals.csv").groupby(level=[0, 1]):
        found = api.predict(out, OLD / file, totals=True)
        assert_same_rows(found, expected[["instrument", "first", "last", "total"]])
    report = api.report(out)
    assert report["headline"] == "blend"
    assert [report["record"][count] for count in ("issued", "scored", "backfilled")] == [12, 4, 0]


@pytest.mark.parametrize("has_run", [True, False])
def test_an_update_goes_on_with_its_record(out, monkeypatch, has_run):
    monkeypatch.setattr(record, "now", lambda: datetime(2024, 7, 25, 5, tzinfo=UTC))
    if not has_run:
        shutil.rmtree(out / "run")
    api.update(out, OLD / "later.csv")
    assert entries(OLD / "out").items() < entries(out).items()
    published = pd.read_csv(next(out.glob("site/*/downloads/record.csv")))
    assert (len(published), published["actual"].count()) == (18, 12)
    orders = pd.read_csv(OLD / "later.csv").groupby(["shop", "date"])["units"].sum()
    scored = published.dropna(subset="actual").set_index(["instrument", "time"])["actual"]
    assert list(scored) == list(orders[scored.index])
    assert "1 outcome was corrected" in " ".join(
        (out / "site/index.html").read_text("utf-8").split()
    )
    ahead, expected = pd.read_csv(out / "site/forecast.csv"), predicted().loc["later.csv", "blend"]
    assert list(ahead["time"]) == list(expected["time"])
    # The file is rounded, and the update has calibrated the bands again.
    assert list(ahead["forecast"]) == pytest.approx(list(expected["forecast"]), abs=0.01)


def test_orders_in_pieces_go_on_from_its_totals(out, monkeypatch):
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)
    orders = pd.read_csv(OLD / "later.csv")
    is_late = (orders["shop"] == "South") & (orders["date"] == "2024-07-20")
    api.update(out, orders[is_late | (orders["date"] > "2024-07-20")])
    scored = record.Record(out).counted.dropna(subset="actual").set_index(["instrument", "time"])
    totals = orders.groupby(["shop", "date"])["units"].sum()
    assert len(scored) == 12 and list(scored["actual"]) == list(totals[scored.index])

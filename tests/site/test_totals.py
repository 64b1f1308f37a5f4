"""Totals by group and period: in the page, the module and the workbook."""

from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from pastcast import api
from tests.chain import chain
from tests.sharing import shared_build
from tests.site.node import ScriptError
from tests.site.pages import compiled, figures
from tests.site.test_module import forecast


def sales():
    """Of more series than there are lanes. One lags by a day, and an offer lifts them all."""
    frame = chain(shops=12, items=3, days=214, shared=0.2, lasting=0.3)
    frame["offer"] = np.random.default_rng(1).random(len(frame)).round() * 1
    frame["manager"] = "Private " + frame["shop"]
    last = np.where(frame.index % 36 == 7, "2024-07-17", "2024-07-18")
    lifted = (frame["sales"] + 40 * frame["offer"]).where(frame["date"] <= pd.to_datetime(last))
    return frame.assign(sales=lifted, date=frame["date"].dt.strftime("%F"))


@shared_build
def grouped(folder):
    settings = ["data={known = ['offer'], static = ['region']}", "site.playground=false"]
    settings += ["forecast={horizon = 14, baselines = ['no-change']}"]
    return api.build(sales(), out=folder / "out", settings=settings)


@pytest.fixture(scope="module")
def ahead(grouped):
    return api.load(grouped).forecast(sales())


def column(site, number):
    return site.page.locator(f"#totals-table tbody td:nth-child({number})")


def assert_shows(site, rows):
    expect(site.page.locator("#totals-table thead th").first).to_have_text(
        rows["instrument"].iloc[0]
    )
    expect(column(site, 2)).to_have_count(len(rows))
    for number, names in ((2, "total"), (3, "q98"), (5, ["q05", "q95"])):
        np.testing.assert_allclose(figures(column(site, number)), rows[names].squeeze(), atol=0.6)
    chances = [
        f"{x:.0%}" if 0.01 <= x <= 0.99 else "under 1%" if x < 0.5 else "over 99%"
        for x in rows["chance_above"]
    ]
    assert column(site, 4).all_text_contents() == chances


@pytest.mark.parametrize(
    "question",
    [
        {"period": "1w", "by": ["REGION", "item"], "overall": True},
        {"period": 5, "by": "manager"},
        {"period": "1mo"},
        {"overall": True},
    ],
)
def test_the_module_gives_pythons_totals(grouped, ahead, node, question):
    question = question | {"quantiles": [0.01, 0.975], "above": 3000}
    got = forecast(node, grouped / "bundle" / "forecaster", sales(), "totals", **question)
    wanted = api.predict(grouped, sales(), **question)
    pd.testing.assert_frame_equal(got, wanted, check_dtype=False, rtol=1e-5, atol=1e-3)


def test_the_module_gives_pythons_chances_for_steps_and_refuses_alike(grouped, node):
    module, question = grouped / "bundle" / "forecaster", {"quantiles": [0.98], "above": 300}
    got, wanted = (
        forecast(node, module, sales(), **question),
        api.predict(grouped, sales(), **question),
    )
    pd.testing.assert_frame_equal(got, wanted, check_dtype=False, rtol=1e-5, atol=1e-3)
    for mistake, message in [({"by": "offer"}, "changes within"), ({"period": "2w"}, "one of: 1d")]:
        with pytest.raises(ScriptError, match=message):
            forecast(node, module, sales(), "totals", **mistake)


def test_the_page_gives_pythons_totals_and_its_link_keeps_the_question(grouped, ahead, visit):
    site = visit(grouped).open()
    expect(column(site, 2)).to_have_count(1)
    asked = {"quantiles": [0.98], "above": 50_000}
    site["totals-level"].fill("98")
    site["totals-above"].fill("50000")
    expect(column(site, 5)).to_have_count(1)
    assert_shows(site, ahead.totals(overall=True, **asked))
    site["totals-period"].select_option(label="Each week")
    site["totals-group"].select_option(label="=South")
    rows = ahead.totals(period="1w", by="region", **asked).query("instrument == '=South'")
    assert_shows(site, rows)
    periods = site.page.locator("#totals-table tbody th").all_text_contents()
    assert ["partial" in text for text in periods] == [True, False, True]
    site.page.wait_for_url("**group=region*period=1w&level=98&above=50000*")
    site.page.reload()
    assert_shows(site, rows)
    site["totals-group"].select_option("series")
    assert_shows(site, ahead.totals(period="1w", **asked)[:3])
    assert not site.errors


def test_what_if_moves_the_totals_of_the_groups_that_hold_its_series(grouped, ahead, visit):
    name, view = "shop 1 green tea 0", {"ahead": "true", "level": 98, "above": 0}
    site = visit(grouped).open(instrument=name, group="region:North East", **view, **{"if": ""})
    site["what-if-step"].select_option("all")
    site["what-if-flag"].check()
    expect(site["totals-note"]).to_contain_text(f"include your edits to {name}")
    frame = sales()
    is_edited = (frame["shop"] + " " + frame["item"] == name) & frame["sales"].isna()
    edited = api.load(grouped).forecast(frame.assign(offer=frame["offer"].mask(is_edited, 1)))
    before, after = (x.totals(by="region", quantiles=[0.98], above=0)[1:] for x in (ahead, edited))
    assert after["total"].item() > before["total"].item() + 100
    assert_shows(site, after)
    assert figures(column(site, 6)) == pytest.approx(before["total"].item(), abs=0.6)
    site["totals-group"].select_option(label="=South")
    expect(site["totals-note"]).to_contain_text("without your edits")


def test_the_evidence_scores_totals_and_no_undeclared_column_is_published(grouped):
    page = (grouped / "site" / "index.html").read_text()
    assert "How the totals did" in page and "Each region" in page and "MAE of no-change" in page
    assert "values of sales, offer, region" in page
    files = [x for name in ("site", "live") for x in (grouped / name).rglob("*") if x.is_file()]
    assert not [path for path in files if b"Private shop" in path.read_bytes()]


def test_the_workbook_has_a_grid_of_series_and_groups_by_period(grouped, ahead):
    [path] = grouped.glob("site/v-*/downloads/forecast.xlsx")
    book = openpyxl.load_workbook(path)
    head, *rows = book["By week"].iter_rows()
    assert [x.value for x in head[3:]] == [datetime(2024, 7, day) for day in (18, 22, 29)]
    assert ["part" in x.number_format for x in head[3:]] == [True, False, True]
    got = {row[1].value: [x.value for x in row[3:]] for row in rows}
    assert len(got) == 1 + 12 + 3 + 2 + 36 and {row[1].data_type for row in rows} == {"s"}
    for question in ({}, {"by": "region", "overall": True}):
        for name, totals in ahead.totals(period="1w", **question).groupby("instrument"):
            np.testing.assert_allclose(got[name], totals["total"], rtol=1e-4)
    assert book["By step"].max_column == 3 + 15


def test_the_charts_last_label_stays_clear_of_the_one_before(context):
    script = """() => {
        const canvas = document.body.appendChild(document.createElement("canvas"));
        canvas.style.cssText = "width: 660px; height: 230px";
        const [pen, labels] = [canvas.getContext("2d"), []];
        pen.fillText = (text, x) => pen.textAlign === "center" && labels.push(x);
        pen.measureText = (text) => ({ width: text === "a long date" ? 125 : 20 });
        const past = Array(8).fill({ first: 0, value: 1 });
        const ahead = [{ first: 0, expected: 1, distribution: { quantile: () => 1 } }];
        const clock = { label: () => "a long date" };
        app.paintTotals(canvas, { past, ahead }, { level: 0.9, above: null, clock });
        return labels;
    }"""
    with context.new_page() as page:
        page.add_script_tag(content=compiled('export * from "./charts/totals";'))
        centres = sorted(page.evaluate(script))
    assert centres[-1] == 660 - 125 / 2
    assert np.diff(centres).min() > 125

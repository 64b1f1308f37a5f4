"""The forecast ahead and the record, on the page and in the site's files."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tomli_w
from playwright.sync_api import Error, expect

from pastcast import api
from pastcast.clock import DAY
from pastcast.errors import UserError
from pastcast.exporter.ahead import downloads, table
from pastcast.exporter.ahead.folder import AheadFolder
from pastcast.exporter.ahead.latest import Latest
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.site import build_site
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.live import Live
from pastcast.formats.run import Run
from tests.living.conftest import DAYS, FIRST_DAY, HORIZON, contents, set_day
from tests.site import bakeries
from tests.site.bakeries import CLOSED, LATER, NEW, SOUTH
from tests.site.pages import PHONE, figures, number, rebuild
from tests.site.published import published_numbers


def day(count):
    return FIRST_DAY + pd.Timedelta(days=count)


def steps(out, name=None):
    rows = Live(out / "live").table("steps")
    return rows if name is None else rows[rows["instrument"] == name]


def ask(site, **request):
    return site.page.evaluate("request => pastcast.ahead(request)", request)


def assert_same(answer, rows):
    assert answer["times"] == rows["time"].tolist()
    error = (rows["q95"] - rows["q05"]).mean() / 4
    np.testing.assert_allclose(answer["forecast"], rows["forecast"], 0, error / 1000)
    np.testing.assert_allclose(answer["quantiles"], rows[QUANTILE_NAMES], 0, error / 1000)


@pytest.mark.parametrize("build", ["built", "awkward", "labelled", "planned", "updated"])
def test_the_browser_forecasts_ahead_as_python_does(build, visit, request):
    out = request.getfixturevalue(build)
    site = visit(out).open(ahead="true")
    groups = list(steps(out).groupby(["instrument", "target"], sort=False))
    assert_same(site.page.evaluate("pastcast.ahead()"), groups[0][1])
    for (name, target), rows in groups[-4:]:
        assert_same(ask(site, instrument=name, target=target), rows)
    assert site.errors == []


def test_any_model_and_any_plan_give_what_predict_gives(living, visit):
    site, file = visit(living).glance(), bakeries.file_of(DAYS)
    known = {"warmth": [30, 0, 12.5], "offer": [True, 0, 1], "sky": ["rain: heavy", "fog", "clear"]}
    changed = file.copy()
    is_plan = file["orders"].isna() & (file["shop"] == SOUTH)
    for name, values in (known | {"offer": [1, 0, 1]}).items():
        changed.loc[is_plan, name] = values
    assert "spare" not in Live(living / "live").state.models
    answers = []
    for model, frame, plan in [("spare", file, {}), ("blend", file, {}), ("blend", changed, known)]:
        rows = api.predict(living, frame, model=model)
        answers.append(ask(site, model=model, instrument=SOUTH, known=plan))
        assert_same(answers[-1], rows[rows["instrument"] == SOUTH])
    assert np.abs(np.subtract(answers[1]["forecast"], answers[2]["forecast"])).max() > 5


def test_a_series_too_new_for_the_headline_gets_its_stand_in(copy, built, visit):
    file = pd.read_csv(built.parent / "series.csv")
    newcomer = file[file["symbol"] == "AAA"][-12:].assign(symbol="CCC")
    api.update(copy, pd.concat([file, newcomer]))
    state, rows = Live(copy / "live").state, steps(copy, "CCC")
    assert set(rows["model"]) == {state.lineup.models[1]}
    site = visit(copy).open(instrument="CCC")
    assert_same(ask(site, instrument="CCC"), rows)
    expect(site["ahead-facts"]).to_contain_text(f"By {state.lineup.models[1]}")
    with pytest.raises(Error, match=f"Choose from: {state.lineup.models[1]}"):
        ask(site, instrument="CCC", model=state.headline)
    assert not site["totals"].count()  # of prices
    assert site.errors == []


def test_a_request_that_cannot_be_met_names_the_cause(updated, visit):
    site = visit(updated).glance()
    for request, cause in [
        ({"model": "spare"}, "lacks the rows for spare"),
        ({"model": "nobody"}, "no network called nobody"),
        ({"instrument": CLOSED}, "closed has no forecast ahead"),
        ({"known": {"orders": [1, 2, 3]}}, "Choose from: warmth, offer, sky"),
        ({"known": {"warmth": [1]}}, "each of 3 steps"),
        ({"known": {"warmth": [1, None, 3]}}, "each of 3 steps"),
        ({"known": {"warmth": [1, "hot", 3]}}, "warmth holds numbers"),
    ]:
        with pytest.raises(Error, match=cause):
            ask(site, **request)


def test_a_current_forecast_comes_first_and_the_replay_is_one_press_away(updated, visit):
    site = visit(updated, viewport=PHONE).dated(day(LATER + 1)).open()
    site.arrives_at(day(LATER - 1))
    rows = steps(updated, SOUTH)
    first = rows.iloc[0]
    assert number(site.value_cell(first["model"])) == pytest.approx(first["forecast"], abs=0.06)
    assert number(site["expected"]) == pytest.approx(first["expected"], abs=0.06)
    expect(site["ahead-facts"]).to_contain_text("trained further on the rows up to 30 Oct 2021")
    for column, names in {1: "forecast", 3: ["q05", "q95"], 5: "expected"}.items():
        shown = figures(site["step-rows"].locator(f"td:nth-of-type({column})"))
        np.testing.assert_allclose(shown, rows[names], 0, 0.06)
    assert number(site["total-planned"]) == pytest.approx(rows["expected"].sum(), abs=0.06)
    expected_column = site["step-rows"].locator("td").nth(4).bounding_box()["x"]
    assert site["total-planned"].bounding_box()["x"] == expected_column
    expect(site["step-rows"].locator("th").last).to_have_text("12 Dec 2021")
    expect(site["step-rows"].locator("th").last).to_have_attribute("data-weekday", "Sun")

    expect(site["go-replay"]).to_be_in_viewport(ratio=1)
    site["go-replay"].tap()
    expect(site["actual"]).to_be_visible()
    site.page.reload()
    expect(site["actual"]).to_be_visible()
    site.page.go_back()
    site.arrives_at(day(LATER - 1))
    assert site.errors == []


@pytest.mark.parametrize(
    ("days_on", "view", "is_ahead"),
    [
        (1, {"utm_source": "mail"}, True),
        (1, {"instrument": SOUTH}, False),
        (1, {"at": day(DAYS - 20).date()}, False),
        (HORIZON + 1, {}, False),
    ],
)
def test_an_old_forecast_and_a_link_to_a_view_do_not(days_on, view, is_ahead, updated, visit):
    site = visit(updated).dated(day(LATER + days_on)).open(**view)
    assert site["steps"].is_visible() == is_ahead != site["scrubber"].is_visible()


def test_on_a_phone_each_step_ahead_has_room(updated, visit):
    site = visit(updated, viewport=PHONE).open(ahead="true")
    box, times = site["chart"].bounding_box(), []
    for x in range(0, int(box["width"]), 15):
        site.page.mouse.move(box["x"] + x, box["y"] + 80)
        times.append(site["reading"].text_content().partition(":")[0])
    assert {"11 Dec 2021", "12 Dec 2021"} < set(times)


def test_a_series_may_lack_a_replay_or_a_forecast_ahead(updated, visit):
    site = visit(updated).open(instrument=NEW)
    site.arrives_at(day(LATER - 1))
    expect(site["ahead-facts"]).to_contain_text("new was not tested")
    reason = Live(updated / "live").state.skipped[CLOSED]
    expect(site["ahead-skipped"]).to_contain_text(reason)
    expect(site["go-replay"]).to_be_disabled()
    site["what-if-toggle"].click()
    site["what-if-input"].select_option("warmth")
    site["what-if-value"].fill("9")
    expect(site["what-if-row"]).to_be_visible()
    site["pick-instrument"].select_option(CLOSED)
    site["go-ahead"].click()
    expect(site["ahead-warning"]).to_have_text(f"closed has no forecast ahead. {reason}")
    site["ahead-table"].get_by_role("link", name=SOUTH).click()
    expect(site["subject"]).to_have_text(f"{SOUTH}, orders")
    assert site.errors == []


@pytest.mark.parametrize(("days_on", "has_passed"), [(2.9, False), (3.1, True)])
def test_the_age_comes_from_the_visitors_clock(days_on, has_passed, updated, visit):
    site = visit(updated).dated(day(LATER + days_on)).open(ahead="true")
    expect(site["steps"]).to_be_visible()
    expect(site["ahead-age"]).to_have_text(", 2 days ago")
    assert site["ahead-passed"].is_visible() == has_passed
    assert ("horizon has passed" in site["ahead-note"].text_content()) == has_passed


@pytest.mark.parametrize("step", [None, "3d"])
def test_a_resampled_period_lasts_its_whole_step(step, updated, visit, tmp_path):
    out = shutil.copytree(updated.parent, tmp_path / "copy") / updated.name
    slower = {"step": 3 * DAY, "roll": "following", "calendar": "US"}
    clock = Bundle.open(out).contents.manifest.clock.model_copy(update=slower)
    rebuild(out, clock=clock, config=tomli_w.dumps({"data": {"step": step} if step else {}}))
    site = visit(out).dated(day(LATER + 3.1)).open(ahead="true")
    assert site["ahead-passed"].is_visible() == (step is None)


def test_the_table_needs_no_script_and_search_reaches_every_series(labelled, living, visit):
    site = visit(labelled).open()
    expect(site["ahead-table"].locator("tbody tr")).to_have_count(table.MOST_SERIES)
    name = steps(labelled)["instrument"].iloc[-1]
    assert f">{name}<" not in site["ahead-table"].inner_html()
    site["ahead-search"].fill(name)
    row = (
        site["ahead-table"].locator("tbody tr").filter(has=site.page.get_by_text(name, exact=True))
    )
    forecast = steps(labelled, name)["forecast"].item()
    assert number(row.locator("td").first) == pytest.approx(forecast, abs=0.05)

    site = visit(living)
    site.page.route("**/app.js", lambda route: route.abort())
    site.open(ready=False)
    totals = Live(living / "live").table("totals")
    shown = site["ahead-table"].locator("td:nth-child(2)").all_text_contents()
    assert list(map(float, shown)) == pytest.approx(totals["total"].tolist(), abs=0.5)
    expect(site["ahead"]).to_contain_text("issued on 1 Nov 2021 at 05:00 UTC")


def test_without_scripts_each_of_a_few_series_has_its_table_by_step(updated, visit):
    site = visit(updated).without_scripts().open(ready=False)
    for name, rows in steps(updated).groupby("instrument"):
        link = site["ahead-table"].get_by_role("link", name=name)
        by_step = site[link.get_attribute("href")[1:]]
        expect(by_step.get_by_role("heading")).to_have_text(name)
        expect(by_step.get_by_role("rowheader").last).to_have_text("12 Dec 2021")
        shown = figures(by_step.locator("td:nth-of-type(1)"))
        np.testing.assert_allclose(shown, rows["forecast"], 0, 0.5)


@pytest.mark.parametrize("build", ["updated", "labelled"])
def test_without_scripts_no_link_leads_nowhere(build, visit, request):
    out = request.getfixturevalue(build)
    site = visit(out).without_scripts().open(ready=False)
    links = site.page.locator("a[href]:visible")
    for href in links.evaluate_all("all => all.map(link => link.getAttribute('href'))"):
        if href.startswith("#"):
            expect(site[href[1:]]).to_be_visible()
        else:
            assert not href.endswith(".html") and site.host.find(href), href


def test_a_lone_series_is_listed_by_step(living):
    live = Live(living / "live")
    rows, totals = steps(living, SOUTH), live.table("totals").query("instrument == @SOUTH")
    shown, _ = table.table_of(Latest(live, rows, totals, rows), Run.open(living).manifest)
    assert shown.columns[:3] == ["For", "Forecast", "Expected"]
    assert [row[0] for row in shown.rows] == ["31 Oct 2021", "1 Nov 2021", "2 Nov 2021"]
    figures = [list(map(float, row[1:3])) for row in shown.rows]
    np.testing.assert_allclose(figures, rows[["forecast", "expected"]], 0, 0.5)


def test_downloads_hold_the_forecast_with_text_as_text(updated):
    rows, saved = steps(updated), pd.read_csv(updated / "site" / "forecast.csv")
    assert list(saved) == list(rows) == downloads.COLUMNS
    assert saved["instrument"].tolist() == rows["instrument"].replace(SOUTH, f"'{SOUTH}").tolist()
    np.testing.assert_allclose(saved["q95"], rows["q95"], 0, 1e-3)
    assert saved["q95"].equals(saved["q95"].round(4))
    book = openpyxl.load_workbook(next(updated.glob("site/v-*/downloads/forecast.xlsx")))
    cells = [cell for row in book["Forecast"] for cell in row if cell.value == SOUTH]
    assert [cell.data_type for cell in cells] == ["s"] * HORIZON
    assert (book["Forecast"]["F2"].value, book["Totals"].max_row) == (day(LATER), 4)


def test_large_downloads_come_in_whole_parts(updated, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "LARGEST_FILE", 700)
    monkeypatch.setattr(downloads, "RECORD_PART_ROWS", 4)
    monkeypatch.setattr(downloads, "MOST_RECORD_PARTS", 2)
    rows = steps(updated)
    parts = downloads.write_csv(rows, tmp_path)
    assert [part.file for part in parts[:2]] == ["forecast.csv", "forecast-2.csv"]
    assert max(part.size for part in parts) <= 700
    joined = pd.concat(pd.read_csv(tmp_path / part.file) for part in parts)
    np.testing.assert_allclose(joined["forecast"], rows["forecast"])
    parts, count = downloads.write_record(rows, tmp_path)
    joined = pd.concat(pd.read_parquet(tmp_path / part.file) for part in parts)
    assert (count, joined["forecast"].tolist()) == (8, rows["forecast"][-8:].tolist())


def test_the_record_keeps_backfilled_forecasts_apart(updated, visit):
    record, site = AheadFolder(updated / "ahead").contents.record, visit(updated).glance()
    for name, track in {"Live": record.live, "Backfilled": record.backfill}.items():
        cells = site["record"].locator("tbody tr", has_text=name).locator("td")
        assert number(cells.first) == track.count
        assert number(cells.last) == pytest.approx(100 * track.coverage, abs=0.06)
    assert "Backfilled" not in site["record-live"].text_content()
    saved = pd.read_csv(next(updated.glob("site/v-*/downloads/record.csv")))
    counts = len(saved), saved["actual"].count(), saved["backfilled"].sum()
    assert counts == (record.issued, record.scored, record.backfilled)


def test_an_update_twice_gives_one_site_and_leaves_the_bundle(
    living, updated, tmp_path, monkeypatch
):
    assert contents(updated / "bundle") == contents(living / "bundle")
    out = bakeries.checkout(updated, tmp_path)
    set_day(monkeypatch, LATER + 1)
    api.update(out, bakeries.file_of(LATER))
    assert contents(out / "site") == contents(updated / "site")
    assert b'<meta name="mine">' in (out / "site" / "index.html").read_bytes()


def test_a_stale_export_is_never_published(living, updated, tmp_path):
    out = bakeries.checkout(updated, tmp_path)
    shutil.copytree(living / "ahead", out / "ahead")
    with pytest.raises(UserError, match="lacks the latest forecast"):
        build_site(out)
    assert contents(api.site(out)) == contents(updated / "site")


def held_rows(out, node):
    """The rows of the latest file whose orders the site holds, and those whose warmth it holds."""
    found, file = published_numbers(out / "site", node), bakeries.file_of(LATER)
    return [file[file[name].isin(found[np.isfinite(found)])] for name in ("orders", "warmth")]


def test_an_updated_site_holds_what_it_says_and_no_more(updated, node):
    orders, warmth = held_rows(updated, node)
    holdings = AheadFolder(updated / "ahead").contents.holdings
    assert holdings.columns == ["orders", *bakeries.KNOWN]
    assert pd.Timestamp(holdings.first) <= orders["time"].min()
    assert pd.Timestamp(holdings.last) == warmth["time"].max() == day(LATER + HORIZON - 1)
    assert holdings.sentence in (updated / "site" / "index.html").read_text("utf-8")
    assert warmth[warmth["shop"] == CLOSED]["time"].max() < day(DAYS)
    reach = AheadFolder(updated / "ahead").contents.issue.source.reach
    first = LATER - 1 - max(reach.rows, reach.state + reach.run_up)
    assert warmth[warmth["shop"] == NEW]["time"].min() >= day(first)


def test_ahead_false_keeps_the_forecast_the_plan_and_the_record_off(updated, tmp_path, visit, node):
    out = shutil.copytree(updated.parent, tmp_path / "all") / "out"
    rebuild(out, site={"ahead": False})
    site = visit(out).open(ahead="true")
    assert all(rows["time"].max() == day(DAYS - 1) for rows in held_rows(out, node))
    everything = b" ".join(x for y, x in contents(out / "site").items() if y.suffix != ".js")
    assert str(day(LATER).date()).encode() not in everything
    assert not [*out.glob("site/**/forecast.*"), *out.glob("site/**/record*")]
    assert site["ahead"].count() == site["record"].count() == site["go-ahead"].count() == 0
    with pytest.raises(Error, match="no forecast ahead"):
        ask(site)

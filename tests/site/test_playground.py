"""The page "Try your own series"."""

import json
import shutil
import zlib

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pastcast.api.stages import export, site
from pastcast.config import load_source
from pastcast.formats.forecaster import Layout
from pastcast.formats.run import Run
from pastcast.trainer.models.pretrained.description import zero_shot
from pastcast.trainer.models.pretrained.examples import history_of
from tests.site.pages import HOSTILE, number
from tests.site.test_quality import AXE, PHONE, VIOLATIONS
from tests.site.test_reader import DAYS, changed, written


def paste(page, text):
    page["pasted"].fill(text)
    page["forecast"].press("Enter")


def opened(visit, out, **options):
    page = visit(out, **options)
    page.page.goto(f"{page.host.url}playground.html")
    return page


def test_the_forecast_and_the_scores_are_pythons_and_nothing_is_sent(built, visit, tmp_path):
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=200)
    values = (500 + 90 * (days.day_of_week > 4) + rng.normal(0, 9, 200).cumsum()).round(2)
    values[[50, 195]] = np.nan
    frame = pd.DataFrame({"date": days, "double": 2 * values, HOSTILE: values})
    frame.drop(index=50).to_csv(
        path := tmp_path / "<b>sales.csv", sep=";", decimal=",", index=False
    )

    page = visit(built).open()
    assert not [url for url in page.host.requested if "playground" in url]
    page.page.get_by_role("link", name="Try your own series").click()
    expect(page["choose"]).to_be_enabled()
    page["file"].set_input_files(path)
    expect(page["results"]).to_be_visible()
    with page.page.expect_download() as saving:
        page["download"].click()
    ahead = pd.read_csv(saving.value.path())

    stored = zlib.decompress((built / "bundle/playground/calendars/7-364.zlib").read_bytes())
    layout = Layout.model_validate(json.loads(stored)["description"]["layout"])
    layout = layout.model_copy(update={"targets": ["y"], "horizon": 14})
    origins = np.array([*range(169, 186), 199])
    python = zero_shot(layout, [7, 364]).forecast(history_of(values[None]), origins)
    assert ahead["time"].tolist() == [f"{x:%F}" for x in days[-14:] + pd.Timedelta(days=14)]
    np.testing.assert_allclose(ahead.filter(like="q"), python.quantiles[-1, :, 0], atol=0.01)

    rows, steps = origins[:-1, None], np.arange(14)
    actual, bands = values[rows + 1 + steps], python.quantiles[:-1, :, 0]
    misses = [python.point[:-1, :, 0] - actual, values[rows - 6 + steps % 7] - actual]
    misses.append(values[rows] - actual)
    held = ((bands[..., 0] <= actual) & (actual <= bands[..., -1])).sum() / np.isfinite(
        actual
    ).sum()
    cells = page["score-rows"].locator("td").all()
    for miss, (mae, rmse) in zip(misses, (cells[:2], cells[3:5], cells[6:8]), strict=True):
        assert number(mae) == pytest.approx(np.nanmean(abs(miss)), abs=0.06)
        assert number(rmse) == pytest.approx(np.nanmean(miss**2) ** 0.5, abs=0.06)
    assert number(cells[2]) == pytest.approx(100 * held, abs=1)
    expect(page["notes"]).to_contain_text("never scored: 2 rows")

    expect(page["origin-time"]).to_have_text("5 Jul 2023")
    page["origin"].press("Home")
    expect(page["origin-time"]).to_have_text("19 Jun 2023")
    assert page["column"].locator("option").all_text_contents() == [HOSTILE, "double"]
    expect(page["name"]).to_have_text(path.name)
    page["column"].select_option("double")
    page["horizon"].fill("3")
    page["horizon"].press("Enter")
    expect(page["ahead-rows"].locator("tr")).to_have_count(3)
    first = page["ahead-rows"].locator("td").first
    assert number(first) == pytest.approx(2 * ahead["forecast"][0], abs=0.1)

    assert page.errors == []
    assert all(url.startswith((page.host.url, "blob:")) and "?" not in url for url in page.urls[1:])
    assert [x.rpartition("/")[2] for x in page.host.requested if "calendars" in x] == ["7-364.zlib"]


def test_it_recovers_from_each_failure_and_is_accessible_on_a_phone(built, visit):
    page = opened(visit, built, viewport=PHONE)
    drop = """text => { const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text.repeat(3e6)], "big.csv"));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer })) }"""
    page.page.evaluate(drop, "1\n")
    expect(page["problem"]).to_contain_text("6 MB is over this page's limit of 5 MB")
    paste(page, changed(7, "<img src=x>,1"))
    expect(page["problem"]).to_contain_text("“<img src=x>” in date, line 7,")
    expect(page["harder"]).to_be_visible()

    page.host.missing = "*weights.zlib"
    page["example"].press("Enter")
    expect(page["problem"]).to_contain_text("Could not load weights.zlib")
    page.host.missing, page.host.damaged = "", "*weights.zlib"
    page["example"].press("Enter")
    expect(page["problem"]).to_contain_text("weights.zlib: it is damaged")
    page.host.damaged = ""
    page["example"].press("Enter")
    expect(page["name"]).to_be_focused()
    expect(page["problem"]).to_be_hidden()
    expect(page["sentence"]).to_contain_text("here is seasonal-naive")
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    paste(page, pd.Series(walk, pd.bdate_range("2020", periods=300)).to_csv(header=False))
    expect(page["sentence"]).to_contain_text("here is no change")

    page.page.locator("summary").click()
    page.page.add_script_tag(path=AXE)
    for scheme in ("light", "dark"):
        page.page.emulate_media(color_scheme=scheme)
        assert page.page.evaluate(VIOLATIONS, "html") == []
    assert page.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    paste(page, "")
    expect(page["problem"]).to_contain_text("empty")
    expect(page["results"]).to_be_hidden()


def test_the_visitor_settles_what_the_file_does_not(built, visit):
    page = opened(visit, built)
    first_ahead = page["ahead-rows"].locator("tr").first.locator("th, td")
    shops = {"<img src=x>": "1,250", "south": "7,500"}
    rows = [f"{day:%d/%m/%Y};{shop};{x}" for day in DAYS[:12] for shop, x in shops.items()]
    paste(page, "\n".join(["date;shop;sales", *rows, rows[0]]))
    for topic, doubt, answer in [
        ("dates", "day first or month first", "Day first"),
        ("decimal", "could be 1250 or 1.25", "Like 1,234.5"),
    ]:
        expect(page["problem"]).to_contain_text(doubt)
        expect(page["harder"]).to_be_hidden()
        page[topic].select_option(answer)
    expect(first_ahead.first).to_have_text("13 Jan 2024")
    assert number(first_ahead.nth(1)) == pytest.approx(1250, rel=0.01)
    assert page["series"].locator("option").all_text_contents() == list(shops)

    page["series"].select_option("south")
    expect(first_ahead.nth(1)).to_contain_text("7,500")
    page["dates"].select_option("Month first")
    expect(first_ahead.first).to_have_text("Jan 2025")

    paste(page, "\n".join([written("{:%F},{}"), "2024-02-09,1000000"]))
    expect(page["problem"]).to_contain_text("two rows at 2024-02-09: line 41 and line 42")
    expect(page["series"]).to_be_hidden()
    page["repeats"].select_option("Add them up")
    expect(first_ahead.first).to_have_text("10 Feb 2024")
    assert page.errors == []


def test_week_numbers_start_again_in_the_forecast_and_a_constant_is_drawn(built, visit):
    page = opened(visit, built)
    weeks = [*range(30, 54), *range(1, 51)]
    paste(page, "\n".join(["week,store,sales", *(f"{x},2024,{i}" for i, x in enumerate(weeks))]))
    times = page["ahead-rows"].locator("th")
    expect(times).to_have_text([f"week {week}" for week in [51, 52, *range(1, 9)]])
    assert number(page["ahead-rows"].locator("td").first) == pytest.approx(len(weeks), abs=2)

    page["column"].select_option("store")
    expect(page["ahead-rows"].locator("td").first).to_have_text("2,024")
    expect(page["sentence"]).to_contain_text("It made no error")
    assert page.errors == []


def test_it_can_be_left_out(labelled, tmp_path):
    settings = load_source(labelled.parent / "series.csv", settings=["site.playground=false"])
    out = shutil.copytree(labelled, tmp_path / "out")
    assert (out / "site" / "playground.html").is_file()
    path = Run.open(out).manifest_path
    manifest = json.loads(path.read_bytes())
    manifest["site"] = settings.config.site.model_dump(mode="json")
    path.write_text(json.dumps(manifest))
    export(out)
    assert "playground" not in (site(out) / "index.html").read_text("utf-8")
    assert not list(out.rglob("playground*"))


def test_each_months_last_weekday_is_one_row_a_month(built, visit):
    days = pd.date_range("2020-01-01", periods=40, freq="BME")
    page = opened(visit, built)
    paste(page, "\n".join(["date,sales", *(f"{x:%F},{100 + x.month}" for x in days)]))
    expect(page["facts"]).to_contain_text("40 rows, one every month")

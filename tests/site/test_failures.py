"""When files go missing or wrong, the page says so and shows no stale number."""

import re

import pytest
from playwright.sync_api import expect

from pastcast.exporter.site import build_site
from pastcast.formats.run import Run
from tests.site.pages import change_weights, errors, origins


def scale_weights(folder):
    for path in folder.rglob("*.bin"):
        change_weights(path, lambda weights: weights * 1.05)


def test_a_missing_chunk_shows_an_error_with_a_retry(awkward, visit):
    site = visit(awkward).glance()
    site.host.missing, site.host.falls_back_to_page = "*/rows/2.dat", True
    site["scrubber"].press("End")
    expect(site["failure"]).to_contain_text("Could not load data/rows/2.dat")
    assert not re.search(r"\d", "".join(site.page.locator("[data-figure]").all_text_contents()))
    expect(site["chart"]).to_be_empty()
    expect(site["moment"]).to_have_value("2021-03-28T14:38")

    site["scrubber"].press("Home")
    expect(site["failure"]).to_be_hidden()
    site["scrubber"].press("End")
    expect(site["failure"]).to_be_visible()

    site.host.missing = ""
    site["retry"].click()
    expect(site["failure"]).to_be_hidden()
    expect(site["forecast-time"]).to_have_text("28 Mar 2021, 14:39")


def test_a_failed_start_can_be_retried(built, visit):
    site = visit(built)
    site.host.missing = "*/worker.js"
    site.open(ready=False)
    assert site.page.evaluate("pastcast.ready.then(() => 'ready', () => 'failed')") == "failed"

    for missing in ["*/model.json", "*.bin", "*/rows/*"]:
        expect(site["failure"]).to_be_visible()
        expect(site["failure"]).to_contain_text("Could not run the model")
        site.host.missing = missing
        site["retry"].click()
    expect(site["failure"]).to_contain_text("Could not load data/rows/0.dat")

    site.host.missing = ""
    site["retry"].click()
    expect(site["actual"]).not_to_be_empty()
    site.page.evaluate("pastcast.ready")


def test_nothing_of_another_instrument_stays_on_screen(built, visit):
    site = visit(built).glance()
    site.host.slow = site.host.missing = "*/series/1.json"
    # The step is drawn after the instrument has been chosen.
    site["pick-instrument"].evaluate("""picker => {
        forward.click();
        picker.value = "BBB";
        picker.dispatchEvent(new Event("change"));
    }""")
    for stale in ("actual", "band", "subject", "parts"):
        expect(site[stale]).to_be_hidden()

    site.host.released.set()
    expect(site["failure"]).to_be_visible()
    for stale in ("overview", "period-start", "subject", "parts"):
        expect(site[stale]).to_be_hidden()

    site.host.missing = ""
    site["retry"].click()
    expect(site["subject"]).to_have_text("BBB, close")
    expect(site["overview"]).to_be_visible()


@pytest.mark.parametrize("button", ["jump-best", "game-toggle"])
def test_a_press_while_a_series_loads_waits_for_its_dates(button, built, visit):
    run = Run.open(built).manifest
    gain = errors(built, run.point_baseline, "BBB") - errors(built, run.headline, "BBB")
    best = f"{gain.idxmax():%F}"
    site = visit(built).glance()
    site.host.slow = "*/series/1.json"
    site["pick-instrument"].select_option("BBB")
    site[button].click()
    expect(site["replay"]).to_have_attribute("data-state", "waiting")
    assert site.page.url.endswith("?instrument=BBB&span=9")
    site.host.released.set()
    expect(site.page).to_have_url(re.compile(f"at={best}" if button == "jump-best" else "game="))


def test_a_slow_chunk_does_not_hold_up_a_newer_view(built, visit):
    site, days = visit(built).glance(), origins(built, "AAA")
    site.host.slow = "*/series/1.json"
    site["pick-instrument"].select_option("BBB")
    site["pick-instrument"].select_option("AAA")
    site.scrub(5)
    site.arrives_at(days[5])
    expect(site["subject"]).to_contain_text("AAA")


def test_the_page_warns_when_its_numbers_are_not_pythons(built, copy, visit):
    sound = visit(built).glance()
    expect(sound["self-check"]).to_contain_text("were checked")
    expect(sound["mismatch"]).to_be_hidden()

    scale_weights(copy / "site")
    headline = Run.open(copy).manifest.headline
    expect(visit(copy).glance()["mismatch"]).to_contain_text(f"{headline} differ from Python's")


def test_opened_from_disk_it_says_how_to_serve_it(built, visit):
    site = visit(built)
    site.page.goto((built / "site" / "index.html").as_uri())
    expect(site["from-disk"]).to_be_visible()
    expect(site["from-disk"]).to_contain_text("pastcast serve")
    expect(site["verdict"]).to_be_visible()
    assert site.errors == []


def test_a_redeploy_never_mixes_cached_and_new_files(copy, visit):
    site = visit(copy).glance(model="lstm")
    old_page, old_files = (copy / "site" / "index.html").read_bytes(), set(site.host.requested)
    old_band = site["band"].text_content()
    scale_weights(copy / "bundle")
    build_site(copy)

    # The open page finds none of the new files.
    site["pick-model"].select_option("mlp")
    expect(site["failure"].get_by_role("link", name="reload the page")).to_be_visible()

    site.host.requested.clear()
    site["failure"].get_by_role("link", name="reload the page").click()
    expect(site["subject"]).to_be_visible()
    site["pick-model"].select_option("lstm")
    expect(site.value_cell("lstm")).not_to_be_empty()
    found = {name for name in old_files & set(site.host.requested) if site.host.find(name)}
    assert found == {"index.html"}
    assert site["band"].text_content() != old_band

    # Nor does a page that a cache kept.
    (copy / "site" / "index.html").write_bytes(old_page)
    expect(visit(copy).open(ready=False)["outdated"]).to_be_visible()

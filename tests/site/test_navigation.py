"""Finding a section or a series, the data's own words, and the chart on another page."""

import shutil

import pytest
from playwright.sync_api import expect

from pastcast.config.site import SiteConfig
from pastcast.errors import UserError
from pastcast.exporter.site import page, words
from pastcast.formats.run import Run
from tests.site.pages import HOSTILE, PHONE, rebuild


def bundle_of(out, folder):
    shutil.copytree(out / "bundle", folder / "bundle")
    return folder


def test_the_contents_lead_to_every_section_and_open_a_folded_one(built, visit):
    site = visit(built, viewport=PHONE).glance()
    links = site.page.get_by_role("navigation").get_by_role("link")
    sections = site.page.locator("main > section").evaluate_all("all => all.map(({ id }) => id)")
    assert links.evaluate_all("all => all.map(({ hash }) => hash.slice(1))") == sections
    assert sections.index("inside") < sections.index("scores") < sections.index("learning")

    matrix = site.page.get_by_label("Correlation matrix")
    expect(matrix).to_be_hidden()
    links.get_by_text("Data").click()
    expect(matrix).to_be_visible()
    expect(links.get_by_text("Data")).to_be_in_viewport()
    bar = site.page.get_by_role("navigation").bounding_box()
    assert 0 <= site["data-title"].bounding_box()["y"] - bar["height"] < 60


def test_a_link_copied_at_the_chart_names_no_section(built, visit):
    site = visit(built).open()
    for back_to_the_chart in (
        site["ranking"].get_by_role("link", name="BBB").click,
        site["chart"].scroll_into_view_if_needed,
    ):
        site.page.get_by_role("navigation").get_by_text("Breakdown").click()
        expect(site["chart"]).not_to_be_in_viewport()
        assert site.page.url.endswith("#breakdown")
        back_to_the_chart()
        expect(site.page).to_have_url(f"{site.host.url}?instrument=BBB")


def test_back_leaves_a_link_to_an_unknown_series(living, visit):
    site = visit(living).open(show="changes").open(instrument="east")
    expect(site["unknown-name"]).to_contain_text("no shop called “east”")
    site.page.go_back()
    expect(site["show-changes"]).to_be_checked()


def test_a_caution_that_fits_most_rows_is_said_once(labelled, visit):
    site = visit(labelled).open()
    expect(site["ranking"]).to_contain_text("Most units were tested over a short time")
    expect(site["breakdown"]).not_to_contain_text("too small")
    site["ranking"].get_by_role("button", name="Skill").click()
    expect(site["ranking"].locator("[aria-sort=ascending]")).to_be_visible()
    expect(site["ranking"]).not_to_contain_text("too small")


def test_many_series_are_searched_under_the_datas_own_name(labelled, tmp_path, visit):
    site = visit(rebuild(bundle_of(labelled, tmp_path), series_noun="shop")).open().unfold()
    assert "of 200 shops" in site.page.locator(".subject").text_content()
    labels = site.page.locator("#replay, #breakdown, thead").all_inner_texts()
    assert "instrument" not in " ".join(labels).lower()
    expect(site["pick-model"]).to_be_hidden()

    field, found = site.page.get_by_role("combobox", name="Shop"), site["found-list"].locator("li")
    field.click()
    expect(found).to_have_count(50)
    field.fill("19 UNIT")
    expect(found).to_have_count(12)
    field.press("ArrowDown")
    field.press("Enter")
    expect(site["subject"]).to_have_text("unit 119, label")
    field.fill("77")
    found.last.tap()
    expect(site["subject"]).to_have_text("unit 177, label")
    field.fill("no such shop")
    field.press("Enter")
    field.blur()
    expect(field).to_have_value("unit 177")
    site.page.go_back()
    expect(field).to_have_value("unit 119")


def test_all_series_are_sorted_though_few_are_on_the_page(labelled, tmp_path, visit, monkeypatch):
    monkeypatch.setattr(page, "MOST_ROWS", 10)
    groups = [g for g in Run.open(labelled).manifest.groups["test"] if g.by == "instrument"]
    worst_first = [group.name for group in sorted(groups, key=lambda group: group.skill)]
    site = visit(rebuild(bundle_of(labelled, tmp_path))).open()
    names, rows = site["ranking"].locator("tbody a"), site["ranking"].locator("tbody tr")
    expect(names).to_have_text(worst_first[::-1][:10])
    assert not any(name.endswith("ranking.json") for name in site.host.requested)
    best = rows.first.inner_text()

    site["ranking"].get_by_role("button", name="Skill").click()
    expect(names.first).to_have_text(worst_first[0])
    expect(site["ranking-note"]).to_have_text("Showing 10 of 200.")
    site["ranking"].get_by_role("button", name="Skill").click()
    expect(rows.first).to_have_text(best, use_inner_text=True)
    site["ranking"].get_by_role("button", name="Unit").click()
    expect(names).to_have_text([f"unit {number}" for number in range(10)])

    site["ranking-search"].fill("150")
    names.get_by_text("unit 150").click()
    expect(site["subject"]).to_have_text("unit 150, label")
    expect(site["chart"]).to_be_in_viewport()


def test_each_target_has_its_own_units(awkward, tmp_path, visit):
    site = visit(rebuild(bundle_of(awkward, tmp_path), site={"units": {"close": "€"}})).glance()
    expect(site["units"]).to_have_text("(€)")
    site["pick-target"].select_option(HOSTILE)
    expect(site["units"]).to_be_empty()
    expect(site["scores"]).not_to_contain_text("€")
    with pytest.raises(UserError, match=r"site\.units names clsoe.*Did you mean close"):
        SiteConfig(units={"clsoe": "€"}).units_of(["close"])


def test_a_columns_name_has_a_plural():
    nouns = ["series", "shop", "country", "day", "branch", "class", "SKU", "stores"]
    plurals = ["series", "shops", "countries", "days", "branches", "classes", "SKUs", "stores"]
    assert list(map(words.plural, [*nouns, "skus", "bus"])) == [*plurals, "skus", "buses"]


@pytest.mark.parametrize("build", ["awkward", "labelled"])
def test_the_snippet_embeds_the_chosen_view_and_it_fits(build, request, visit):
    site = visit(request.getfixturevalue(build)).open(show="changes", span=40)
    subject, snippet = site["subject"].text_content(), site["snippet"].text_content()
    site.page.set_content(snippet)
    assert (
        site.page.locator("iframe").get_attribute("title")
        == Run.open(request.getfixturevalue(build)).manifest.title
    )

    frame = site.page.frame_locator("iframe")
    expect(frame.locator("#subject")).to_have_text(subject)
    expect(frame.locator("#verdict, #scores")).to_have_count(0)
    size = frame.locator("html").evaluate("root => [root.scrollWidth, root.scrollHeight]")
    assert size == [700, 450]
    assert frame.locator("#chart").bounding_box()["height"] > 180
    assert site.errors == []

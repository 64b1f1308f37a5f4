"""The page suits every visitor, and users' text stays text."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from pastcast.exporter.site import words
from pastcast.exporter.site.plot import Axis
from pastcast.exporter.site.words import number as written
from pastcast.exporter.site.words import percent
from pastcast.formats.manifest import Skill
from pastcast.formats.run import Run
from tests.site.pages import DEAR, HOSTILE, PENNY

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
VIOLATIONS = """async (part) => (await axe.run(part, { resultTypes: ["violations"] })).violations
    .map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary])"""
PHONE, LAPTOP = {"width": 360, "height": 700}, {"width": 1280, "height": 720}


@pytest.mark.parametrize(("viewport", "scheme"), [(PHONE, "dark"), (LAPTOP, "light")])
def test_the_first_screen_is_whole_and_axe_finds_no_violation(viewport, scheme, built, visit):
    site = visit(built, viewport=viewport)
    site.page.emulate_media(color_scheme=scheme)
    site.open()
    for part in ("verdict", "verdict-more", "chart", "scrubber"):
        expect(site[part]).to_be_in_viewport(ratio=1)

    site.unfold().page.add_script_tag(path=AXE)
    assert site.page.evaluate(VIOLATIONS, "html") == []
    site["game-toggle"].click()
    expect(site["game"]).to_be_visible()
    assert site.page.evaluate(VIOLATIONS, "#replay") == []
    site.open(ahead="true", **{"if": "close:0:1"}).page.add_script_tag(path=AXE)
    assert site.page.evaluate(VIOLATIONS, "#replay") == []


def test_the_verdict_and_the_evidence_show_without_javascript(built, visit):
    run = Run.open(built).manifest
    site = visit(built).without_scripts().open(ready=False)
    verdict = site["verdict"].text_content()
    assert verdict.count(". ") == 1 and len(verdict) < 190
    assert [name for name in run.models if name in verdict] == [run.point_baseline]
    expect(site["looks"]).to_be_hidden()
    site["verdict-more"].locator("summary").click()
    expect(site["looks"]).to_be_visible()
    assert "the best simple method" not in site.page.locator("main").text_content()
    on_bands = site["scores"].locator("p", has_text="Pinball loss").text_content()
    assert [name for name in run.models if name in on_bands] == [run.interval_baseline]
    expect(site["replay"]).to_be_hidden()
    scores = site.page.get_by_label("Point forecasts on test data")
    for name in [*run.networks, run.point_baseline]:
        row = scores.locator("tbody tr").filter(has_text=written(run.models[name].test.rmse))
        expect(row.filter(has_text=name).first).to_be_visible()
    for title in site.page.locator(".folded:not(.needs-script) summary").all():
        title.click()
    for chart in ("actual level", "actual change", "histogram", "each quantile", "each step ahead"):
        expect(site.page.get_by_role("img", name=chart)).to_be_visible()
    curves = sum(bool(network.history) for network in run.networks.values())
    expect(site.page.get_by_role("img", name="loss by epoch")).to_have_count(curves)
    expect(site.page.get_by_role("img", name="Coverage of AAA").locator("i").first).to_be_visible()
    expect(site.page.get_by_label("Correlation matrix")).to_contain_text("volume")
    expect(site["card"]).to_contain_text(run.fingerprint)


@pytest.mark.parametrize(
    ("verdict", "skill", "lead", "figure"),
    [
        ("better", (0.2, 0.1, "better"), "beats the", "20.0% lower than that of {}."),
        ("inconclusive", (0.2, -0.1, "inconclusive"), "not clearly", "{}, which may be chance."),
        ("inconclusive", (0.2, 0.1, "better"), "not clearly", "a second comparison is closer."),
        ("inconclusive", (0.001, -0.1, "inconclusive"), "not clearly", "same as that of {}."),
        ("inconclusive", (0.2, None, "inconclusive"), "too few rows", "may be chance."),
        ("worse", (0.2, 0.1, "better"), "loses to", "{}, but another does better."),
        ("worse", (-0.2, -0.3, "worse"), "loses to", "20.0% higher than that of {}."),
        ("worse", (None, None, "worse"), "loses to", "made no error at all."),
    ],
)
def test_the_verdicts_two_sentences_agree(verdict, skill, lead, figure, built):
    run = Run.open(built).manifest.model_copy(deep=True, update={"point_baseline": "drift"})
    model, (value, low, against_one) = run.models[run.headline], skill
    model.verdict = verdict
    model.test.skill = Skill(baseline="drift", value=value, low=low, high=low, verdict=against_one)
    first, second = words.verdict(run, run.headline)
    assert lead in first and second.endswith(figure.format("drift (the average trend so far)"))


def test_hostile_names_stay_text(awkward, visit):
    site = visit(awkward, viewport=PHONE).glance(instrument=PENNY, target=HOSTILE)
    page = site.unfold().page
    assert page.title() == page.locator("h1").text_content() == HOSTILE
    assert page.locator("meta[name=description]").get_attribute("content") == HOSTILE
    assert set(site["pick-instrument"].locator("option").all_text_contents()) == {PENNY, DEAR}
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.hacked") is None
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert site.errors == []


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.00001234567, "0.00001235"),
        (100_000.4, "100,000"),
        (-2.56749, "−2.567"),
        (0, "0"),
        (3e-15, "3.000e−15"),
        (None, "–"),
    ],
)
def test_numbers_are_written_out(value, text):
    assert written(value) == text


def test_rounding_hides_no_sign_and_invents_none():
    shown = [percent(share, signed=True) for share in (-0.0004, 0.00002, -1e-9, 0.0006, -0.0006)]
    assert shown == ["−0.04%", "+0.002%", "0.0%", "+0.1%", "−0.1%"]


@given(exponent=st.integers(-7, 13), start=st.floats(-9, 9), width=st.floats(0.05, 9))
def test_an_axis_says_where_its_ticks_are_and_fits_a_phone(exponent, start, width):
    axis = Axis.covering([start * 10.0**exponent, (start + width) * 10.0**exponent], "")
    for value, text in axis.ticks:
        plain = text.translate(str.maketrans({",": "", "−": "-", "M": "e6", "B": "e9", "T": "e12"}))
        assert float(plain) == pytest.approx(value, rel=1e-9, abs=0)
    assert axis.ticks_in_a_row
    assert (len(axis.ticks_in_a_row) - 1) * axis.label_length < 30

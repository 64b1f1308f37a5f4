"""A changed input gives the forecast that Python gives for a file with that change."""

import re
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from pastcast import api
from pastcast.forecasting import rows as row_features
from pastcast.trainer.workflows.ranges import coarse
from tests.living.conftest import DAYS, FIRST_DAY, HORIZON
from tests.site import bakeries
from tests.site.bakeries import LATER, SOUTH
from tests.site.pages import PHONE, figures, number

REPLAYED = DAYS - 20


def day(count):
    return FIRST_DAY + pd.Timedelta(days=count)


def file_of(end):
    """Of the shop that the page opens on."""
    file = bakeries.file_of(end)
    return file[file["shop"] == bakeries.SOUTH]


def predicted(out, end, changes):
    """From the rows before day `end`. changes: (column, step, value)"""
    file = file_of(end).set_index("time")
    for column, step, value in changes:
        file.loc[day(end - 1 + step), column] = value
    return api.predict(out, file.reset_index(), model="blend")


def python_says(out, end, changes):
    return predicted(out, end, changes)["forecast"].to_numpy()


def shows(site, values):
    expect(site["what-if-row"]).to_be_visible()
    site.page.wait_for_function(
        """values => [...document.querySelectorAll("#step-rows td:nth-of-type(2)")]
            .every((cell, step) => Math.abs(cell.textContent - values[step]) < 0.06)""",
        arg=list(values),
        timeout=20_000,
    )


@pytest.mark.parametrize(
    ("end", "view"), [(DAYS, {"ahead": "true"}), (REPLAYED, {"at": day(REPLAYED - 1).date()})]
)
def test_changes_move_the_forecast_as_python_would_and_stay_in_the_link(end, view, living, visit):
    site, file = visit(living).glance(model="blend", **view), file_of(end)
    scores = site["readout"].locator("td:nth-of-type(2)").all_text_contents()
    plan = file[-HORIZON:]
    sky = "clear" if plan["sky"].iloc[-1] != "clear" else "rain: heavy"
    offer = 1 - plan["offer"].iloc[-1]
    expect(site["what-if"]).to_be_hidden()
    site["what-if-toggle"].click()
    site["what-if-input"].select_option("warmth")
    site["what-if-value"].fill("-2")
    changes = [("warmth", step, x - 2) for step, x in enumerate(plan["warmth"], 1)]
    shows(site, python_says(living, end, changes))
    site["what-if-input"].select_option("offer")
    site["what-if-step"].select_option(str(HORIZON))
    site["what-if-flag"].set_checked(bool(offer))
    site["what-if-input"].select_option("sky")
    site["what-if-step"].select_option("all")
    site["what-if-category"].select_option(sky)
    site["what-if-input"].select_option("orders")
    site["what-if-step"].select_option("-1")
    site["what-if-value"].fill("130")
    changes += [("offer", HORIZON, offer), ("orders", -1, 130)]
    wanted = python_says(living, end, changes + [("sky", step, sky) for step in (1, 2, 3)])
    shows(site, wanted)
    assert site["readout"].locator("td:nth-of-type(2)").all_text_contents() == scores
    expect(site["what-if-words"]).to_contain_text("Edited, and not scored")

    site.page.wait_for_url(f"**orders:{day(end - 2):%F}:130*")
    site.page.reload()
    shows(site, wanted)
    site["what-if-reset"].click()
    expect(site["what-if-row"]).to_be_hidden()
    site.page.wait_for_url("**if=")
    assert site.errors == []


def test_each_figure_is_shown_as_planned_and_as_edited(living, visit):
    offer = 1 - file_of(DAYS)["offer"].iloc[-2]
    planned, edited = (predicted(living, DAYS, x) for x in ([], [("offer", 2, offer)]))
    site = visit(living).open(model="blend", ahead="true", **{"if": f"offer:2:{offer}"})
    site["what-if-toggle"].click()
    expect(site["what-if-strip"]).to_be_hidden()
    expect(site["forecast-time"]).to_have_text("1 Nov 2021")  # where the edit is
    for rows, band, mean, total in [
        (planned, "band", "expected", "total-planned"),
        (edited, "what-if-band", "what-if-expected", "total-edited"),
    ]:
        shown = [*figures(site[band]), number(site[mean]), number(site[total])]
        wanted = [*rows[["q05", "q95", "expected"]].iloc[1], rows["expected"].sum()]
        assert shown == pytest.approx(wanted, abs=0.06)
    for part in ("readout", "steps", "ahead", "inside"):
        label = re.compile("as planned|without your edits")
        expect(site[part]).to_contain_text(label, use_inner_text=True)

    with site.page.expect_download() as download:
        site["download-edited"].click()
    saved = pd.read_csv(download.value.path())
    assert list(saved)[: edited.shape[1]] == list(edited)
    assert (saved["instrument"] == f"'{SOUTH}").all()
    assert saved["time"].tolist() == edited["time"].tolist()
    numbers = edited.select_dtypes("number")
    np.testing.assert_allclose(saved[list(numbers)], numbers, 0, 0.01)
    np.testing.assert_allclose(saved["original_forecast"], planned["forecast"], 0, 0.01)
    assert saved["offer"][1] == offer

    site["what-if-reset"].click()
    expect(site["ahead-unedited"]).to_be_hidden()


def test_adding_to_all_steps_keeps_the_edits_to_single_ones(living, visit):
    site = visit(living).open(model="blend", ahead="true", **{"if": "warmth:1:10"})
    second, third = file_of(DAYS)["warmth"][-2:]
    for step, value, wanted in [
        ("shift", "2", [12, second + 2, third + 2]),
        ("2", "20", [12, 20, third + 2]),
        ("shift", "5", [15, 23, third + 5]),
    ]:
        site["what-if-step"].select_option(step)
        site["what-if-value"].fill(value)
        changes = [("warmth", *change) for change in enumerate(wanted, 1)]
        shows(site, python_says(living, DAYS, changes))


def test_a_links_edit_stays_on_its_date_until_that_has_passed(updated, visit):
    edits = [f"warmth:{day(x):%F}:24" for x in (DAYS + 1, LATER + 1)]
    site = visit(updated).open(ahead="true", **{"if": edits})
    expect(site["what-if-caution"]).to_have_text(
        "1 Nov 2021 has passed, so its edit to warmth is left out."
    )
    known = {"warmth": file_of(LATER)["warmth"][-HORIZON:].tolist()}
    known["warmth"][1] = 24
    shows(site, site.page.evaluate("known => pastcast.ahead({ known })", known)["forecast"])


@pytest.mark.parametrize(
    ("build", "when"), [("awkward", r"2021-03-\d\dT\d\d:\d\d:00Z"), ("labelled", r"%40\d+")]
)
def test_times_of_day_and_step_numbers_date_an_edit_too(build, when, request, visit):
    site = visit(request.getfixturevalue(build)).glance(**{"if": ""})
    site["what-if-step"].select_option("-1")
    site["what-if-value"].fill("3")
    expect(site.page).to_have_url(re.compile(f":{when}:3$"))
    site.page.reload()
    expect(site["what-if-step"]).to_have_value("-1")
    expect(site["what-if-value"]).to_have_value("3")


@pytest.mark.parametrize("view", [{"ahead": "true"}, {"at": day(REPLAYED).date()}])
def test_the_embed_fits_a_phone_with_edits_and_reads_out_a_step(view, living, visit):
    site = visit(living, viewport={"width": 330, "height": 450})
    site.page.goto(f"{site.host.url}embed.html?{urlencode(view)}&if=warmth:all:24")
    expect(site["what-if-result"]).to_contain_text("Edited")
    size = site.page.locator("html").evaluate("root => [root.scrollWidth, root.scrollHeight]")
    assert size == [330, 450]
    expect(site["reading"]).to_contain_text(re.compile(r"\d: \w+ [\d.]+ \(90% band .*edited \d"))
    site.page.mouse.move(*site.point_in("chart", 0.3))
    date, value = site["reading"].text_content().split(": actual ")
    orders = file_of(DAYS).set_index("time")["orders"]
    assert float(value) == pytest.approx(orders[pd.Timestamp(date)], abs=0.06)


def test_a_holiday_counts_as_one_of_the_calendar(living, visit, monkeypatch):
    usual, real = python_says(living, DAYS, []), row_features.holidays_around
    last = (day(DAYS + HORIZON - 1) - pd.Timestamp(0)).days
    monkeypatch.setattr(
        row_features, "holidays_around", lambda *x: real(*x) | {"": sorted([*real(*x)[""], last])}
    )
    wanted = python_says(living, DAYS, [])
    assert abs(wanted - usual)[-1] > 0.12
    view = {"model": "blend", "ahead": "true", "if": f"public holiday:{HORIZON}:1"}
    shows(visit(living).open(**view), wanted)


def test_a_finger_drags_the_last_value_and_paints_a_flag(living, visit):
    site = visit(living, viewport=PHONE).open(model="blend", ahead="true", **{"if": ""})
    expect(site["latest-values"]).to_be_visible()
    site["chart"].scroll_into_view_if_needed()
    top = site.page.evaluate("scrollY")
    site.swipe(site.point_in("latest-values", 0.9), down=-30)
    expect(site["what-if-step"]).to_have_value("0")
    site.page.wait_for_function("document.getElementById('what-if-reset').disabled === false")
    before = file_of(DAYS)["orders"].dropna().iloc[-1]
    site.page.wait_for_function(f"document.getElementById('what-if-value').value > {before + 5}")
    assert site.page.evaluate("scrollY") == top

    site["what-if-reset"].click()
    site["what-if-input"].select_option("public holiday")
    site["what-if-strip"].scroll_into_view_if_needed()
    site.swipe(site.point_in("what-if-strip", 0.5), across=120)
    site.page.wait_for_url("**if=public+holiday:2021-11-01:1&if=public+holiday:2021-11-02:1")
    assert site.errors == []


def test_keys_set_a_value_and_an_unseen_one_is_noted(living, visit):
    site = visit(living).glance(model="blend", at=day(REPLAYED).date(), **{"if": "warmth:1:15"})
    expect(site["what-if-value"]).to_have_value("15")
    expect(site["what-if-caution"]).to_be_empty()
    site["what-if-slider"].press("ArrowRight")
    expect(site["what-if-value"]).to_have_value("16")
    site.arrives_at(day(REPLAYED))
    site["what-if-slider"].press("End")
    expect(site["what-if-caution"]).to_contain_text(
        "outside what the model has seen: about 0 to 30"
    )
    site["forward"].click()
    site.arrives_at(day(REPLAYED + 1))
    expect(site["what-if-row"]).to_be_hidden()


def test_a_link_whose_changes_do_not_fit_shows_the_original(living, visit):
    changes = ["gone:1:3", "warmth:9:3", "warmth:1:hot", "orders:-99:1", "sky:shift:1", "::"]
    site = visit(living).open(model="blend", ahead="true", **{"if": changes})
    expect(site["what-if-result"]).to_contain_text("Change an input")
    assert number(site.value_cell("blend")) == pytest.approx(
        python_says(living, DAYS, [])[0], abs=0.06
    )
    assert site.errors == []


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e9))
def test_a_published_range_holds_the_true_one_to_a_digit(low, width):
    high = low + width
    first, last = coarse(low, high)
    slack, unit = 1e-6 * width + 1e-14 * abs(low), 10 ** np.floor(np.log10(high - low))
    assert low - unit - slack <= first <= low + slack
    assert high - slack <= last <= high + unit + slack
    assert (last - first) / unit == pytest.approx(round((last - first) / unit), abs=0.01)

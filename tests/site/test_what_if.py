"""A changed input gives the forecast that Python gives for a file with that change."""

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
from tests.site.pages import PHONE, number

REPLAYED = DAYS - 20


def day(count):
    return FIRST_DAY + pd.Timedelta(days=count)


def file_of(end):
    """Of the shop that the page opens on."""
    file = bakeries.file_of(end)
    return file[file["shop"] == bakeries.SOUTH]


def python_says(out, end, changes):
    """The last step's forecast from the rows before day `end`. changes: (column, step, value)"""
    file = file_of(end).set_index("time")
    for column, step, value in changes:
        file.loc[day(end - 1 + step), column] = value
    return api.predict(out, file.reset_index(), model="blend")["forecast"].iloc[-1]


def shows(site, value):
    expect(site["what-if-row"]).to_be_visible()
    site.page.wait_for_function(
        "value => Math.abs(document.getElementById('what-if-figure').textContent - value) < 0.06",
        arg=value,
        timeout=20_000,
    )


@pytest.mark.parametrize(
    ("end", "view"), [(DAYS, {"ahead": "true"}), (REPLAYED, {"at": day(REPLAYED - 1).date()})]
)
def test_changes_move_the_forecast_as_python_would_and_stay_in_the_link(end, view, living, visit):
    site, file = visit(living).open(model="blend", **view), file_of(end)
    scores = site["readout"].locator("tr[data-model]").all_text_contents()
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
    assert site["readout"].locator("tr[data-model]").all_text_contents() == scores
    expect(site["what-if-words"]).to_contain_text("Edited, and not scored")

    site.page.wait_for_url("**orders:-1:130*")
    site.page.reload()
    shows(site, wanted)
    site["what-if-reset"].click()
    expect(site["what-if-row"]).to_be_hidden()
    site.page.wait_for_url("**if=")
    assert site.errors == []


def test_a_holiday_counts_as_one_of_the_calendar(living, visit, monkeypatch):
    usual, real = python_says(living, DAYS, []), row_features.holiday_dates
    last = day(DAYS + HORIZON - 1).date()
    monkeypatch.setattr(row_features, "holiday_dates", lambda *x: sorted([*real(*x), last]))
    wanted = python_says(living, DAYS, [])
    assert abs(wanted - usual) > 0.12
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
    site.page.wait_for_url("**if=public+holiday:2:1&if=public+holiday:3:1")
    assert site.errors == []


def test_keys_set_a_value_and_an_unseen_one_is_noted(living, visit):
    site = visit(living).open(model="blend", at=day(REPLAYED).date(), **{"if": "warmth:1:15"})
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
        python_says(living, DAYS, []), abs=0.06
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

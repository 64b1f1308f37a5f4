"""The page's parts of a forecast are Python's, and it says the largest."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from pastcast import api
from tests.living.conftest import DAYS, HORIZON
from tests.site import bakeries
from tests.site.pages import PHONE, compiled, number

NAMES = {"the level": "level", "the seasons": "seasons", "the rest": "rest"}


def parts_on(site, step, *, column=0):
    site["parts"].scroll_into_view_if_needed()
    expect(site["parts"]).to_have_attribute("data-state", "done")
    site["parts-step"].evaluate(
        "(x, step) => { x.value = step; x.dispatchEvent(new Event('input')) }", step
    )
    rows = site["part-rows"].locator("tr").all()
    names = (row.locator("th span").text_content() for row in rows)
    values = (number(row.locator("td").nth(1 + column)) for row in rows)
    return {f"part_{NAMES.get(x, x)}": value for x, value in zip(names, values, strict=True)}


def parts_in_python(out, file, model, step):
    table = api.load(out, model=model).forecast(file).explain()
    return pytest.approx(table.filter(like="part_").iloc[step].to_dict(), abs=0.06)


@pytest.mark.parametrize("model", ["blend", "mlp"])
def test_the_parts_are_pythons_as_planned_and_as_edited(model, living, visit):
    file = bakeries.file_of(DAYS).query("shop == @bakeries.SOUTH")
    edited = file.assign(offer=file.offer.mask(file.orders.isna(), 1))
    step = int(file.offer[-HORIZON:].argmin())
    site = visit(living, viewport=PHONE).open(model=model, ahead="true", **{"if": "offer:all:1"})
    assert parts_on(site, step) == parts_in_python(living, file, model, step)
    assert parts_on(site, step, column=1) == parts_in_python(living, edited, model, step)
    assert site.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if model == "blend":  # an offer adds 30
        expect(site["parts-edited"]).to_contain_text(re.compile(r"[23]\d higher on .*, from offer"))
        expect(site["parts-planned"]).not_to_contain_text("from offer")  # on the day edited
        notes = [re.compile(r"against its usual 1\d"), "against 0", "against its usual"]
        expect(site["part-rows"].locator("small")).to_contain_text(notes)
    assert site.errors == []


def test_a_holiday_has_a_part_under_its_name(planned, visit):
    file = pd.read_csv(planned.parent / "series.csv").query("shop == 'north' and date < '2021-06'")
    file = file.assign(sales=file.sales.mask(file.date > "2021-05-28"))
    site = visit(planned).open(model="mix", instrument="north", at="2021-05-28")
    parts = parts_on(site, 2)
    assert "part_Memorial Day" in parts
    assert parts == parts_in_python(planned, file, "mix", 2)


def test_a_label_has_a_level_and_a_rest(labelled, visit):
    site = visit(labelled).open()
    parts = parts_on(site, 0)
    assert list(parts) == ["part_level", "part_rest"]
    assert sum(parts.values()) == pytest.approx(number(site.value_cell("mlp")), abs=0.02)


@pytest.mark.parametrize(
    ("promo", "words"),
    [
        (
            [0, 79],
            ". The forecast is 79 kg higher at 1, from promo; 30 kg lower at 0, from the rest.",
        ),
        ([-400, 0], ". The forecast is 400 kg lower at 0, from promo."),
        (None, ", and nothing moves the forecast far from it."),
    ],
)
def test_the_largest_parts_are_named(promo, words, context):
    page = context.new_page()
    page.add_script_tag(content=compiled('export * from "./explanation";'))
    parts = [
        {"kind": "level", "values": [100, 102]},
        {"kind": "column", "name": "promo", "values": promo or [0, 0]},
        {"kind": "rest", "values": [-30 if promo else 0.1, 0]},
    ]
    script = "parts => app.explain(parts, { typicalError: 20, units: 'kg', when: x => `at ${x}` })"
    assert page.evaluate(script, parts) == f"The level is about 101 kg{words}"

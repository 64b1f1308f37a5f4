"""Beat the model."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pastcast.exporter.bundle import export_bundle
from pastcast.exporter.site import build_site
from pastcast.formats.run import Run
from tests.site.pages import DEAR, HOSTILE, forecasts, last_step, number, origins


def errors_of(site):
    """The visitor's, the model's and no-change's."""
    return [number(cell) for cell in site["tally"].locator("td:nth-of-type(1)").all()]


def test_beating_the_model(built, visit):
    day = origins(built, "AAA")[60]
    site = visit(built).glance(model="lstm", at=f"{day:%Y-%m-%d}", game="true")
    row = last_step(built, "lstm", "AAA", day)
    unchanged = last_step(built, "no-change", "AAA", day)["forecast"]
    for hidden in ("actual", "overview", "running-skill", "parts"):
        expect(site[hidden]).to_be_hidden()

    site["guess"].fill(f"{row['actual']:.2f}")
    site["guess"].press("Enter")
    expect(site["game-result"]).to_contain_text("You were closer")
    expected = [0, abs(row["forecast"] - row["actual"]), abs(unchanged - row["actual"])]
    assert errors_of(site) == pytest.approx(expected, abs=0.015)

    site["game-next"].click()
    site["guess"].fill("1000000")
    site["guess-submit"].click()
    expect(site["tally-rounds"]).to_have_text("2 rounds played")
    assert number(site["tally"].locator("td:nth-of-type(3)").first) == 1
    site["game-toggle"].click()
    expect(site["actual"]).to_be_visible()


def test_no_round_asks_for_an_outcome_that_has_been_shown(built, visit):
    days = origins(built, "AAA")
    site = visit(built).open(at=f"{days[-25]:%Y-%m-%d}", span=9)
    site["game-toggle"].click()
    shown, asked = set(range(len(days) - 25 - 8, len(days) - 25 + 4)), []
    while "No unseen outcome" not in site["game-result"].text_content():
        if asked:
            site["game-next"].click()
        expect(site["game"].locator("input:focus")).to_be_enabled()
        asked.append(days.index(pd.Timestamp(site["moment"].input_value())))
        assert shown.isdisjoint(range(asked[-1] + 1, asked[-1] + 4))
        shown |= set(range(asked[-1] - 8, asked[-1] + 4))
        site["guess"].fill("50")
        site["guess"].press("Enter")
    assert len(asked) > 5
    expect(site["game-next"]).to_be_disabled()

    # Nor does a link score one again, for this model or another.
    for model, result in [(None, "It was"), ("gru", "You have seen this outcome")]:
        view = {"model": model} if model else {}
        site.open(at=f"{days[asked[1]]:%Y-%m-%d}", game="true", **view)
        expect(site["game-result"]).to_contain_text(result)
        expect(site["guess"]).to_be_disabled()


def test_a_tap_on_an_axis_is_no_guess(built, visit):
    site = visit(built).glance(game="true")
    for across, down in [(0.01, 0.5), (0.5, 0.98), (0.5, 0.01)]:
        site.page.touchscreen.tap(*site.point_in("chart", across, down))
    expect(site["guess"]).to_have_value("")
    site.page.touchscreen.tap(*site.point_in("chart"))
    expect(site["guess-submit"]).to_be_enabled()


def test_a_filled_value_of_one_target_is_no_outcome(awkward, visit, tmp_path):
    run = Run(shutil.copytree(awkward / "run", tmp_path / "run"))
    history = run.history()
    lacking = np.isin(
        history.time, pd.date_range("2021-03-27T12:01", periods=20, freq="min", unit="us").asi8
    )
    observed = history.observed & ~np.outer(lacking, [False, True])
    replace(history, observed=observed).save(run.history_path)
    export_bundle(tmp_path)
    build_site(tmp_path)

    site = visit(tmp_path).open(at="2021-03-27T12:00Z")
    expect(site["actual"]).to_have_text(re.compile(r"\d"))
    site["pick-target"].select_option(HOSTILE)
    expect(site["actual"]).to_have_text("–")

    site.open(at="2021-03-27T12:00Z", target=HOSTILE, game="true")
    expect(site["game-result"]).to_have_text("The data has no outcome here.")
    site["game-next"].click()
    expect(site["guess"]).to_be_enabled()
    expect(site["tally-rounds"]).to_have_text("0 rounds played")

    # The gap is wider than the chart, and no-change is still the last value.
    site.open(at="2021-03-27T12:20Z", target=HOSTILE, game="true", span=9, instrument=DEAR)
    site["guess"].fill("1")
    site["guess"].press("Enter")
    rows = forecasts(awkward, "no-change", instrument=DEAR, target=HOSTILE).set_index("origin")
    row = rows.loc["2021-03-27T12:20Z"]
    assert errors_of(site)[2] == pytest.approx(abs(row["forecast"] - row["actual"]), abs=1)


def test_a_double_press_neither_skips_a_result_nor_scores_a_guess(built, visit):
    site = visit(built).glance(game="true")
    site["guess"].fill("50")
    site["guess-submit"].dblclick()
    expect(site["game-result"]).to_contain_text("It was")
    site["game-next"].dblclick()
    expect(site["guess"]).to_be_enabled()
    site["guess"].press("Enter")
    expect(site["guess"]).to_have_value("")
    expect(site["tally-rounds"]).to_have_text("1 round played")


def test_a_second_press_does_not_cancel_a_game_that_is_loading(built, visit):
    site = visit(built).glance()
    site["game-toggle"].evaluate("toggle => { toggle.click(); toggle.click() }")
    expect(site["game"]).to_be_visible()


def test_with_changes_shown_a_guess_is_a_change(built, visit):
    day = origins(built, "AAA")[60]
    site = visit(built).glance(at=f"{day:%Y-%m-%d}", game="true", show="changes")
    unchanged = last_step(built, "no-change", "AAA", day)
    expect(site["guess-label"]).to_contain_text(f"change in close from {day.day} {day:%b %Y} to")
    site["guess"].fill("0.5")
    site["show-levels"].check()
    expect(site["guess"]).to_have_value(f"{unchanged['forecast'] + 0.5:.3f}")
    site["show-changes"].check()
    expect(site["guess"]).to_have_value("0.500")
    site["guess-submit"].click()
    change = unchanged["actual"] - unchanged["forecast"]
    assert errors_of(site)[0] == pytest.approx(abs(change - 0.5), abs=0.015)


def test_the_tally_and_the_visitors_date_survive_a_reload_and_back(built, visit):
    day = origins(built, "AAA")[17]
    site = visit(built).open(at=f"{day:%Y-%m-%d}")
    site["game-toggle"].click()
    site["guess"].fill("50")
    site["guess-submit"].click()
    result = site["game-result"].text_content()

    site.page.go_back()
    expect(site["game"]).to_be_hidden()
    site.arrives_at(day)
    site.page.go_forward()
    expect(site["game"]).to_be_visible()
    site.page.reload()
    expect(site["game-result"]).to_have_text(result)
    expect(site["tally-rounds"]).to_have_text("1 round played")
    site["game-toggle"].click()
    site.arrives_at(day)
    expect(site.page).to_have_url(re.compile(rf"\?at={day:%Y-%m-%d}$"))

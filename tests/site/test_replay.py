"""What a visitor can do with the replay."""

import json
import re

import pytest
from playwright.sync_api import expect

from pastcast.formats.run import Run
from tests.site.node import unpacked
from tests.site.pages import DEAR, HOSTILE, PENNY, errors, forecasts, last_step, number, origins


def test_scrubbing_changes_the_forecast_and_the_latest_request_wins(built, visit):
    site, days = visit(built).open(model="lstm"), origins(built, "AAA")
    before = site["chart"].screenshot()
    site["scrubber"].evaluate(
        """scrubber => [90, 3, 55, 100, 21].forEach(position => {
            scrubber.value = position;
            scrubber.dispatchEvent(new Event("input"));
        })"""
    )
    site.arrives_at(days[21])
    expected = last_step(built, "lstm", "AAA", days[21])["forecast"]
    assert number(site.value_cell("lstm")) == pytest.approx(expected, abs=0.01)
    assert site["chart"].screenshot() != before
    assert site.errors == []
    assert all(url.startswith(site.host.url) for url in site.urls)


def test_the_raw_overlay_shows_the_forecast_before_shrinkage_with_its_score(built, visit):
    run, day = Run.open(built), origins(built, "AAA")[30]
    name, network = min(
        ((name, x) for name, x in run.manifest.networks.items() if min(x.shrinkage) > 0),
        key=lambda item: item[1].shrinkage,
    )
    rows, last = run.predictions(name), run.predictions("no-change")["forecast"]
    rows["raw"] = last * (rows["forecast"] / last) ** (1 / network.shrinkage[0])
    assert network.raw.mae == pytest.approx((rows["raw"] - rows["actual"]).abs().mean())
    site = visit(built).open(model=name, at=f"{day:%Y-%m-%d}")
    site.page.get_by_role("checkbox", name="network, raw").check()
    expect(site.value_cell("network, raw")).not_to_be_empty()
    shown = rows.query("instrument == 'AAA' and origin == @day").iloc[-1]
    assert abs(shown["raw"] - shown["forecast"]) > 0.02
    assert number(site.value_cell("network, raw")) == pytest.approx(shown["raw"], abs=0.01)
    assert f"{name} has a mean error of {network.raw.mae:#.4g}" in site["raw-scores"].inner_text()


def test_keys_buttons_and_the_date_field_move_the_origin(built, visit):
    days = origins(built, "AAA")
    site = visit(built).glance(at=f"{days[30]:%Y-%m-%d}")
    site["chart"].focus()
    for key, position in [("ArrowRight", 31), ("Shift+ArrowLeft", 21), ("ArrowLeft", 20)]:
        site.page.keyboard.press(key)
        site.arrives_at(days[position])
    site["forward"].click()
    site.arrives_at(days[21])
    site["moment"].fill(f"{days[77]:%Y-%m-%d}")
    site.arrives_at(days[77])
    site["scrubber"].press("Home")
    site["back"].click()
    site.arrives_at(days[0])


def test_the_keys_work_after_a_click_anywhere_in_the_replay(built, visit):
    site, days = visit(built).open(), origins(built, "AAA")
    site.page.mouse.click(*site.point_in("overview", across=0.25))
    site.page.wait_for_function("Math.abs(scrubber.value / scrubber.max - 0.25) < 0.02")
    for control in [None, site.page.get_by_label("ewma"), site["show-changes"]]:
        if control:
            control.click()
        start = site.position()
        site.page.keyboard.press("Shift+ArrowRight")
        site.arrives_at(days[start + 10])
    site.page.keyboard.press("+")
    expect(site.page).to_have_url(re.compile("span=36&show=changes"))


def test_arrow_keys_on_a_picker_only_pick(built, visit):
    site = visit(built).open()
    start = site.position()
    site["pick-model"].press("ArrowLeft")
    site["show-levels"].press("ArrowRight")
    expect(site["subject"]).to_contain_text("change over")
    assert site.position() == start and "at=" not in site.page.url


def test_switching_model_keeps_the_same_lines(built, visit):
    site = visit(built).glance(model="lstm", overlays=["gru", "drift"])
    for model in ("gru", "lstm"):
        site["pick-model"].select_option(model)
        expect(site["readout"].locator(".chosen")).to_have_attribute("data-model", model)
        site.page.get_by_label("ewma").click()
        for name in ("lstm", "gru", "drift"):
            expect(site.value_cell(name)).not_to_be_empty()


def test_a_date_outside_the_replay_gets_a_word(built, visit):
    site, days = visit(built).glance(), origins(built, "AAA")
    for typed, end in [("1999-01-01", 0), ("2099-01-01", -1)]:
        site["moment"].fill(typed)
        site.arrives_at(days[end])
        expect(site["moment-note"]).to_contain_text(f"runs from {days[0].day} {days[0]:%b %Y} to")
    site["moment"].fill(f"{days[-1]:%Y-%m-%d}")
    expect(site["moment-note"]).to_be_empty()


def test_the_date_field_follows_playback_while_it_has_the_focus(built, visit):
    site = visit(built).glance()
    site["play"].click()
    site["moment"].focus()
    expect(site["moment"]).not_to_have_value(site["moment"].input_value())
    site.page.keyboard.press("ArrowUp")
    expect(site["play"]).to_have_text("Play")


def test_pointing_at_a_step_reads_it(built, visit):
    day = origins(built, "AAA")[30]
    site = visit(built).open(model="mlp", at=f"{day:%Y-%m-%d}", span=10)
    # A plot is rebuilt when its size is first known, so it is found and measured in one go.
    box = site["chart"].evaluate("c => c.querySelector('.u-over').getBoundingClientRect().toJSON()")
    site.page.mouse.move(box["x"] + box["width"] * 10 / 14, box["y"] + 50)  # of 10 rows and 5 more
    first = forecasts(built, "mlp", instrument="AAA", origin=day).iloc[0]
    assert number(site.value_cell("mlp")) == pytest.approx(first["forecast"], abs=0.01)


def test_with_reduced_motion_playback_starts_slow(built, visit):
    site = visit(built)
    site.page.emulate_media(reduced_motion="reduce")
    expect(site.glance()["speed"]).to_have_value("1")
    expect(site["play"]).to_have_text("Play")


def test_jumps_go_to_the_extreme_moments(built, visit):
    run, site = Run.open(built).manifest, visit(built).glance()
    gain = errors(built, run.point_baseline, "AAA") - errors(built, run.headline, "AAA")
    moves = errors(built, "no-change", "AAA")
    for kind, scores in [("best", gain), ("worst", -gain), ("volatile", moves)]:
        site[f"jump-{kind}"].click()
        site.arrives_at(scores.idxmax())


def test_the_overview_shows_gains_as_shares_of_the_baselines_error(built, node):
    run = Run.open(built)
    series = json.loads((built / "bundle/data/series/0.json").read_bytes())
    gains = unpacked(node, series["packed"])["gain/lstm"]

    def mae(model):
        rows = forecasts(built, model, instrument="AAA")
        return (rows["forecast"] - rows["actual"]).abs().mean()

    skill = 1 - mae("lstm") / mae(run.manifest.point_baseline)
    assert sum(gains) / len(gains) == pytest.approx(skill, abs=5e-4)


def test_the_address_restores_the_view(built, visit):
    site, day = visit(built).open(), origins(built, "BBB")[50]
    site["pick-model"].select_option("gru")
    site["pick-instrument"].select_option("BBB")
    site["show-changes"].check()
    site["zoom-in"].click()
    site["speed"].select_option("20")
    site.page.get_by_label("ewma").check()
    site["moment"].fill(f"{day:%Y-%m-%d}")
    site.arrives_at(day)
    expect(site.page).to_have_url(re.compile(f"span=36.*at={day:%Y-%m-%d}"))
    shown = site["replay"].inner_text()

    site.page.reload()
    site.page.evaluate("pastcast.ready")
    assert site["replay"].inner_text() == shown
    expect(site["speed"]).to_have_value("20")
    change = last_step(built, "gru", "BBB", day)["forecast"]
    change -= last_step(built, "no-change", "BBB", day)["forecast"]
    assert number(site.value_cell("gru")) == pytest.approx(change, abs=0.01)


def test_a_mangled_address_falls_back_to_the_defaults(built, visit):
    site = visit(built).open()
    usual = site["replay"].inner_text()
    site.open(model="x", instrument="<b>", at="2023-13-45", span="NaN", speed=-1)
    assert site["replay"].inner_text() == usual
    expect(site["unknown-name"]).to_contain_text("called “<b>”, so it shows AAA")
    expect(site["unknown-name"]).to_contain_text("no model called “x”")
    site["pick-instrument"].select_option("BBB")
    expect(site["unknown-name"]).to_be_hidden()
    assert site.errors == []


def test_the_time_is_the_datas_and_its_zone_is_named(awkward, visit):
    site = visit(awkward).glance(at="2021-03-28T00:59Z")
    expect(site["timezone"]).to_have_text("Europe/Berlin")
    expect(site["forecast-origin"]).to_have_text("28 Mar 2021, 01:59")
    expect(site["forecast-time"]).to_have_text("28 Mar 2021, 03:00")
    site["moment"].fill("2021-03-28T04:00")
    expect(site.page).to_have_url(re.compile("at=2021-03-28T02:00:00Z"))


def test_tiny_and_huge_prices_of_each_target_are_legible(awkward, visit):
    site = visit(awkward).glance(at="2021-03-27T12:00Z")
    for instrument, target in [(PENNY, HOSTILE), (DEAR, HOSTILE), (DEAR, "close")]:
        site["pick-instrument"].select_option(instrument)
        site["pick-target"].select_option(target)
        expect(site["subject"]).to_have_text(f"{instrument}, {target}")
        rows = forecasts(awkward, "gru", instrument=instrument, target=target)
        actual = rows.set_index("origin")["actual"]["2021-03-27T12:00Z"]
        assert re.fullmatch(r"[\d,.]{5,13}", site["actual"].text_content())
        assert number(site["actual"]) == pytest.approx(actual, rel=1e-4)


def test_a_label_is_forecast_for_the_origin_itself(labelled, visit):
    row = forecasts(labelled, "mlp", instrument="unit 199").iloc[2]
    site = visit(labelled).open(instrument="unit 199", at=row["origin"])
    expect(site["forecast-time"]).to_have_text(f"step {row['origin']}")
    assert number(site["actual"]) == pytest.approx(row["actual"], abs=0.01)
    assert sum("/series/" in name for name in site.host.requested) <= 2


def test_explaining_leaves_a_stateful_network_as_it_was(awkward, visit):
    site = visit(awkward).open(model="gru", instrument=DEAR, at="2021-03-27T12:00Z")
    site["parts"].scroll_into_view_if_needed()
    expect(site["parts"]).to_have_attribute("data-state", "done")
    site["forward"].click()
    expect(site["forecast-origin"]).to_have_text("27 Mar 2021, 13:01")
    rows = forecasts(awkward, "gru", instrument=DEAR, target="close").set_index("origin")
    low = float(site["band"].text_content().split()[0].replace(",", ""))
    assert low == pytest.approx(rows["q05"]["2021-03-27T12:01Z"], abs=0.6)

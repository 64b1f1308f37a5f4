"""The browser gets what Python got."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import Error, expect

from pastcast.api import stages
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.run import Run
from tests.site.pages import DEAR, forecasts, number, origins


def sampled(rows, count=12):
    """The forecasts from the first and the last origin, and from some between."""
    groups = rows.groupby(["instrument", "target", "origin"])
    keys = groups.size().index
    between = np.random.default_rng(0).choice(len(keys), count, replace=False)
    return [(key, groups.get_group(key)) for key in keys[[0, *between, -1]]]


@pytest.mark.parametrize("build", ["built", "awkward", "labelled", "planned"])
def test_every_network_matches_python(build, request, visit):
    out = request.getfixturevalue(build)
    site = visit(out).glance()
    networks = Run.open(out).manifest.networks

    gaps = site.page.evaluate("pastcast.check()")
    assert gaps.keys() == networks.keys()
    assert max(gaps.values()) < 1e-4
    for model in networks:
        cases = sampled(forecasts(out, model))
        answers = site.predict(
            [
                {
                    "model": model,
                    "instrument": instrument,
                    "target": target,
                    "origin": int(origin) if build == "labelled" else origin.isoformat(),
                }
                for (instrument, target, origin), _ in cases
            ]
        )
        for (_, rows), answer in zip(cases, answers, strict=True):
            got = np.column_stack([answer["forecast"], answer["quantiles"]])[rows["step"] - 1]
            tolerance = 1e-4 * (rows["q95"] - rows["q05"]).max()
            expected = rows[["forecast", *QUANTILE_NAMES]]
            np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance)
    assert site.errors == []


def test_a_baselines_last_digit_is_the_runs(planned, visit):
    rows = forecasts(planned, "ridge", instrument="north")
    sales = (
        forecasts(planned, "no-change", instrument="north").groupby("origin")["forecast"].first()
    )
    site = visit(planned).glance(overlays="ridge")
    read = """async count => {
        const seen = [];
        for (let position = 0; position < count; position++) {
            const label = document.getElementById("forecast-origin");
            const before = label.textContent;
            scrubber.value = position;
            scrubber.dispatchEvent(new Event("input"));
            while (label.textContent === before) await new Promise(done => setTimeout(done));
            const { cells } = document.querySelector("tr[data-model=ridge]");
            seen.push([cells[1].textContent, cells[2].textContent]);
        }
        return seen;
    }"""
    seen = site.page.evaluate(read, len(sales))
    for (_, steps), shown in zip(rows.groupby("origin"), seen, strict=True):
        figures = steps["forecast"].iloc[-1], (steps["forecast"] - steps["actual"]).abs().mean()
        assert shown == [f"{x:.{len(shown[0].partition('.')[2])}f}" for x in figures]


def test_a_run_of_format_1_replays(tmp_path, visit):
    out = shutil.copytree(Path(__file__).parents[1] / "formats/format-1/out", tmp_path / "out")
    stages.export(out)
    stages.site(out)
    gaps = visit(out).glance().page.evaluate("pastcast.check()")
    assert gaps.keys() == {"lstm", "gru"}
    assert max(gaps.values()) < 1e-4


def test_the_awkward_build_has_each_way_of_running(awkward):
    networks = Run.open(awkward).manifest.networks
    modes = {name: network.mode for name, network in networks.items()}
    assert modes == {"_carried (1)": "carried", "lstm": "window", "gru": "stateful"}
    assert networks["lstm"].carried_gap > 1e-3  # it does remember past its window


def test_every_origin_can_be_asked_for_in_any_order(awkward, visit):
    rows = forecasts(awkward, "gru", instrument=DEAR, target="close").tail(1100)
    rows = rows.sample(frac=1, random_state=0)
    requests = [
        {"model": "gru", "instrument": DEAR, "origin": t.isoformat()} for t in rows["origin"]
    ]
    medians = [answer["quantiles"][0][3] for answer in visit(awkward).glance().predict(requests)]
    np.testing.assert_allclose(medians, rows["q50"], rtol=1e-6)


@pytest.mark.parametrize("model", ["_carried (1)", "lstm", "gru"])
def test_playback_shows_pythons_forecasts(model, awkward, visit):
    rows = forecasts(awkward, model, instrument=DEAR, target="close")
    site = visit(awkward).open(model=model, instrument=DEAR, speed=5)
    start = len(rows) - 330  # before the sequence breaks
    site.scrub(start)
    site.page.evaluate("""() => {
        window.seen = new Map();
        const text = id => document.getElementById(id).textContent;
        new MutationObserver(() => seen.set(text("forecast-origin"), text("band")))
            .observe(document.getElementById("band"), { childList: true });
    }""")
    site["play"].click()
    site.page.wait_for_function("seen.size > 3")
    site["speed"].select_option("240")
    expect(site["scrubber"]).to_have_value(str(len(rows) - 1))
    expect(site["play"]).to_have_text("Play")

    local = rows["origin"].dt.tz_convert("Europe/Berlin").dt.strftime("%d %b %Y, %H:%M")
    lows = dict(zip(local, rows["q05"], strict=True))
    for label, band in site.page.evaluate("[...seen]"):
        assert float(band.split()[0].replace(",", "")) == pytest.approx(lows[label], abs=0.6)


def test_a_link_to_one_of_many_series_finds_it_or_falls_back(labelled, visit):
    site = visit(labelled).open()
    assert not any(name.endswith("names.json") for name in site.host.requested)
    expect(site.open(instrument="unit 150")["subject"]).to_have_text("unit 150, label")
    expect(site.open(instrument="no such unit")["subject"]).to_have_text("unit 0, label")


def test_an_origin_is_read_in_any_iso_form(awkward, built, visit):
    def answers(out, forms):
        return [a["quantiles"] for a in visit(out).glance().predict([{"origin": f} for f in forms])]

    same = ["2021-03-27T12:30:00Z", "2021-03-27T18:00+05:30", "2021-03-27 12:30:00.000"]
    first, *others, later = answers(awkward, [*same, "2021-03-27T12:31Z"])
    assert others == [first] * 2
    assert later != first

    day = f"{origins(built, 'AAA')[3]:%Y-%m-%d}"
    first, *others = answers(built, [day, f"{day}T00:00:00Z", f"{day}T00:00:00-05:00"])
    assert others == [first] * 2


def test_an_unknown_request_is_refused_by_name(built, visit):
    site = visit(built).glance()
    day = f"{origins(built, 'AAA')[3]:%Y-%m-%d}"
    for change, message in [
        ({"model": "constructor"}, "no network called constructor"),
        ({"instrument": "ZZZ"}, "called ZZZ. Choose from: AAA, BBB"),
        ({"origin": "2020-06-01"}, "2020-06-01 is not a test origin"),
        ({"origin": f"{day}T12:00Z"}, "is not a test origin"),
        ({"origin": "2023-02-29"}, "is not a test origin"),
        ({"origin": "soon"}, "soon is not a test origin"),
    ]:
        with pytest.raises(Error, match=message):
            site.predict([{"origin": day} | change])


def test_baselines_and_running_skill_are_pythons(built, visit):
    run = Run.open(built).manifest
    baselines = [name for name in run.models if name not in run.networks]
    origin = origins(built, "BBB")[40]
    site = visit(built).glance(instrument="BBB", at=f"{origin:%Y-%m-%d}", overlays=baselines)

    for name in baselines:
        row = forecasts(built, name, instrument="BBB", origin=origin).iloc[-1]
        assert number(site.value_cell(name)) == pytest.approx(row["forecast"], abs=0.01)
    assert number(site["actual"]) == pytest.approx(row["actual"], abs=0.01)

    def error(name):
        rows = forecasts(built, name, instrument="BBB")
        return (rows["forecast"] - rows["actual"])[rows["origin"] <= origin].abs().sum()

    skill = 100 * (1 - error(run.headline) / error(run.point_baseline))
    assert number(site["running-skill"]) == pytest.approx(skill, abs=0.01)

"""The page "Try your own series"."""

import json
import shutil
import zlib

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pastcast.api.playground import CALENDARS
from pastcast.api.stages import export, site
from pastcast.config import load_source
from pastcast.formats.forecaster import Layout
from pastcast.formats.run import Run
from pastcast.trainer.models.pretrained.description import zero_shot
from pastcast.trainer.models.pretrained.examples import history_of
from pastcast.trainer.workflows.train import Prepared
from tests.site.node import ScriptError
from tests.site.pages import HOSTILE, compiled, number
from tests.site.test_quality import AXE, PHONE, VIOLATIONS

READER = """
import { spell, laterTime } from "../forecaster/calendar";
import { cyclesOf } from "../playground/planning";
import { readSeries } from "../playground/series";
import { readSheet } from "../playground/sheet";
export function read(text) {
  const sheet = readSheet(text);
  const { clock, times, values, notes } = readSeries(sheet, sheet.values[0]);
  const next = spell(clock, laterTime(clock, times.at(-1), 1));
  return { step: clock.step, cycles: cyclesOf(clock), times, values, notes, next };
}
"""
DAYS = pd.date_range("2024-01-01", periods=40)
VALUES = (1000 + 37.25 * np.arange(40)).tolist()
ROWS = [f"{day:%Y-%m-%d},{value}" for day, value in zip(DAYS, VALUES, strict=True)]


@pytest.fixture(scope="module")
def read(node):
    node("void (globalThis.reader = new Function(`${code}; return app`)())", code=compiled(READER))
    return lambda text: node("reader.read(text)", text=text)


def written(row, header="date,sales", times=DAYS):
    return "\n".join([header, *map(row.format, times, VALUES)]).strip()


def swap_marks(text):
    return text.translate(str.maketrans(".,", ",."))


def changed(line, text):
    return "\n".join(["date,sales", *ROWS[: line - 2], text, *ROWS[line - 1 :]])


def paste(page, text):
    page["pasted"].fill(text)
    page["forecast"].press("Enter")


def opened(visit, out, **options):
    page = visit(out, **options)
    page.page.goto(f"{page.host.url}playground.html")
    return page


@pytest.mark.parametrize(
    "text",
    [
        written("{:%Y-%m-%d},{}", header=""),
        "\ufeff" + written("{:%Y-%m-%d},{}").replace("\n", "\r\n") + "\r\n,\r\n",
        "\n".join(["date,sales", *reversed(ROWS), ROWS[3]]),
        swap_marks(written("{:%d,%m,%Y};{:,}", header="sep=;\nDatum;Umsatz")),
        swap_marks(written("{:%Y-%m-%d};{}", header="")),
        written('{:%m/%d/%Y},"${:,}"', header="Daily sales\n\ndate,sales"),
        written("{:%d/%m/%Y}\t{}", header="day\t2024"),
        written("{:%d-%b-%Y}|{}", header="date|sales"),
        written('north,"{:%B %d, %Y}",7,{}', header="shop,when,staff,value"),
        written("{:%Y%m%d},{}"),
        written("{:%Y-%m-%d}T00:00:00+09:00,{}"),
        written("{},{}", times=[int(day.timestamp()) for day in DAYS]),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text, read):
    series = read(text)
    assert series["times"] == DAYS.as_unit("us").asi8.tolist()
    assert (series["values"], series["cycles"], series["notes"]) == (VALUES, [7, 364], [])


@pytest.mark.parametrize(
    ("row", "freq"),
    [
        ("{:%m/%d/%Y},{}", "MS"),
        ("{:%d/%m/%Y},{}", "MS"),
        ("{:%b %Y},{}", "MS"),
        ("{:%Y%m},{}", "MS"),
        ("{0.year}-Q{0.quarter},{1}", "QS"),
        ("{:%Y},{}", "YS"),
        ("{:%b %d %Y %I:%M %p},{}", "h"),
        ("{0:%Y-%m-%d},{0:%H:%M},{1}", "h"),
    ],
)
def test_other_steps_are_read_in_their_usual_forms(row, freq, read):
    times = pd.date_range("1990-01-01", periods=40, freq=freq, unit="us")
    assert read(written(row, header="", times=times))["times"] == times.asi8.tolist()


def test_empty_cells_and_codes_are_gaps_and_a_lone_column_is_numbered(read):
    for cell in ("", "n/a", "-999"):
        assert read(changed(5, f"2024-01-04,{cell}"))["values"] == VALUES[:3] + VALUES[4:]
    assert "“closed”" in read(changed(5, "2024-01-04,closed"))["notes"][0]
    series = read("\n".join(map(str, VALUES)))
    assert (series["values"], series["cycles"], series["next"]) == (VALUES, [], 41)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("PK\x03\x04\0\0", "CSV UTF-8"),
        ("a,b\nc,d", "No row holds a time and a number"),
        ("\n".join(ROWS[:5]), "needs 12 rows.* has 5"),
        (changed(7, "2024-02-30,1"), "“2024-02-30” on line 7 is not a time"),
        (changed(7, ",1"), "Line 7 has no time"),
        (changed(7, "2024-01-06,12 kg"), "“12 kg” on line 7 is not a number"),
        (changed(7, "2024-01-06,1,5"), "Line 7 has more cells"),
        (changed(7, '2024-01-06,"1'), "quotation mark on line 7"),
        (changed(7, "2024-01-05,1"), "Lines 6 and 7 give different values"),
        (changed(41, "2204-02-09,1"), "from 2024-02-08 to 2204-02-09"),
        (written("{:%d/%m/%Y},{}", times=DAYS[:12]), "“02/01/2024” on line 3 could have"),
        (written("{:%d/%m/%y},{}"), "four digits"),
        (written("{:%Y-%m-%d}\t{:,.0f}", header=""), "could be 1000 or 1"),
        (written("{:%Y-%m-%d},yes"), "No column holds numbers"),
        (written("{},{}", times=pd.date_range("2024", periods=40, freq="bh")), "stop at night"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, read):
    with pytest.raises(ScriptError, match=message):
        read(text)


@pytest.mark.parametrize(
    "freq",
    ["min", "15min", "h", "6h", "D", "B", "C", "W", "2W", "SMS", "ME", "BME", "QS", "YS", "steps"],
)
def test_the_step_and_the_seasons_are_pythons(freq, read, tmp_path):
    if freq == "steps":
        times = pd.RangeIndex(0, 1000, 5)
    elif freq == "C":
        times = pd.bdate_range("1990", periods=200, freq="C", weekmask="1111110")
    else:
        times = pd.date_range("1990", periods=200, freq=freq)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"time": times, "y": rng.normal(50, 5, 200)})
    frame.drop(index=rng.choice(190, 3)).to_csv(path := tmp_path / "series.csv", index=False)
    task = Prepared.of(load_source(path)).dataset.task
    series = read(path.read_text())
    assert (series["step"], series["cycles"]) == (task.layout.clock.step, task.plan.cycles)
    assert tuple(series["cycles"]) in CALENDARS


def test_the_forecast_and_the_scores_are_pythons_and_nothing_is_sent(built, visit, tmp_path):
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=200)
    values = (500 + 90 * (days.day_of_week > 4) + rng.normal(0, 9, 200).cumsum()).round(2)
    values[[50, 195]] = np.nan
    frame = pd.DataFrame({"date": days, HOSTILE: values, "double": 2 * values})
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
    expect(page["problem"]).to_contain_text("“<img src=x>” on line 7")
    expect(page["harder"]).to_be_visible()

    page.host.missing = "*weights.zlib"
    page["example"].press("Enter")
    expect(page["problem"]).to_contain_text("Could not load weights.zlib")
    page.host.missing = ""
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

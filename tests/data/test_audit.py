import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from pastcast.api.data import audit, init
from pastcast.cli import app
from pastcast.config import load_source
from pastcast.errors import UserError
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.data.spikes import spike_mask
from tests.data.tables import bars, daily_bars

PRICES = ["Open", "High", "Low", "Close"]


def times_of(found, kind):
    return [finding.time for finding in found.findings if finding.kind == kind]


@pytest.mark.parametrize(
    ("kind", "last_row", "columns", "change"),
    [
        ("spike", 100, "Close", lambda old: 0.06),
        ("spike", 100, "High", lambda old: old * 100),
        ("non-positive-price", 100, "Low", lambda old: 0),
        ("high-below-low", 100, "High", lambda old: old - 20),
        ("flat-run", 120, "Close", lambda old: 99.999),
        ("split", 300, PRICES, lambda old: old / 3),
        ("skew", 100, "Volume", lambda old: old * 1000),
        ("empty-rows", 100, "Close", lambda old: np.nan),
    ],
)
def test_a_planted_fault_is_found_at_its_time(write, kind, last_row, columns, change):
    frame = daily_bars()
    assert times_of(audit(write(frame)), kind) == []
    frame.loc[100:last_row, columns] = change(frame.loc[100:last_row, columns])
    assert times_of(audit(write(frame)), kind) == [str(frame.Date[100].date())]


def test_a_rare_negative_target_is_named_under_any_name(write):
    frame = daily_bars()[["Date"]].assign(WTI=daily_bars().Close)
    assert times_of(audit(write(frame.assign(WTI=frame.WTI.diff()))), "non-positive-value") == []
    frame.loc[100, "WTI"] = -37.0
    assert times_of(audit(write(frame)), "non-positive-value") == [str(frame.Date[100].date())]


def test_near_copies_and_test_values_out_of_range_are_named(write):
    frame = daily_bars()[["Date", "Close", "Volume"]].assign(Cents=lambda f: f.Close * 100)
    frame.loc[280:, ["Close", "Cents"]] *= 1.9
    frame.loc[:9, ["Close", "Cents"]] *= 0.5
    found = audit(write(frame))
    assert times_of(found, "outside-training-range") == [str(frame.Date[280].date())]
    [copy] = [finding.message for finding in found.findings if finding.kind == "near-copy"]
    assert "Cents" in copy and "Volume" not in copy
    np.testing.assert_allclose(found.correlations.matrix, frame.iloc[:, 1:].corr(), atol=1e-4)


def test_empty_rows_and_absent_times_are_counted_apart(write):
    frame = bars(pd.date_range("2024-01-01", periods=1001, freq="min"))
    frame.loc[[0, 10, 11], "Close"] = np.nan
    found = audit(write(frame.drop([12, *range(500, 600)])), settings=["forecast.window=40"])
    [summary] = found.instruments
    assert (summary.rows, summary.empty_rows, summary.absent_rows) == (897, 3, 101)
    assert summary.coverage[20] == 1 and summary.coverage[55] < 0.02
    long, short = [finding for finding in found.findings if finding.kind == "gap"]
    assert long.time == "2024-01-01T08:19:00+00:00" and "no window spans it" in long.message
    assert "3 steps" in short.message and "filled forward" in short.message


def test_findings_are_bounded_and_counted(write):
    frame = daily_bars().assign(High=1.0)
    messages = [f.message for f in audit(write(frame)).findings if f.kind == "high-below-low"]
    assert len(messages) == 5 and "300 of this kind" in messages[-1]


def test_a_short_list_of_series_says_how_many_there_are(write):
    one = daily_bars(100).assign(Close=np.arange(100.0) + 50, High=1.0)
    one.loc[5, "Close"] = np.nan
    found = audit(write(pd.concat(one.assign(Ticker=f"T{n}") for n in range(12))))
    last = {finding.kind: finding.message for finding in found.findings}
    for kind in ("empty-rows", "outside-training-range", "high-below-low"):
        assert re.search("12 (such )?series", last[kind])


def test_a_published_audit_quotes_no_cell(write):
    frame = daily_bars(60).astype(str).assign(Ticker="A", Note="48213")
    frame.loc[[0, 59], "Close"] = "48213.5"
    frame.loc[3, "Close"] = frame.loc[4, "Low"] = "48213.77 (Acme contract)"
    frame.loc[5:6, "Date"] = ["Acme 48213", "4821-03-01"]
    frame.loc[7, ["Ticker", "Close"]] = "Acme", ""
    found = audit(write(frame))
    assert '"48213.77 (Acme contract)" on line 5' in found.findings[1].message
    public = found.public()
    assert [one.kind for one in public.findings] == [one.kind for one in found.findings]
    assert not re.search("Acme|4821", public.model_dump_json())


@given(st.integers(0, 1000), st.integers(0, 499), st.sampled_from([0, 0.0006, 100, -1]))
def test_a_bad_tick_is_a_spike_and_a_fat_tail_or_a_lasting_jump_is_not(seed, row, factor):
    prices = 100 * np.exp(np.cumsum(0.005 * np.random.default_rng(seed).standard_t(3, 500)))
    prices[250:] *= 1.5
    assert not spike_mask(prices).any()
    prices[row] *= factor
    assert np.flatnonzero(spike_mask(prices)).tolist() == [row]


def test_a_typo_in_a_series_around_zero_is_a_spike():
    noise = np.random.default_rng(0).normal(size=500)
    noise[[100, 101]] = np.nan, 150
    assert np.flatnonzero(spike_mask(noise)).tolist() == [101]


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_the_command_works_on_a_file_too_short_to_train_on(write, rows):
    frame = daily_bars(rows)
    printed = CliRunner().invoke(app, ["audit", str(write(frame)), "--json"])
    [summary] = json.loads(printed.stdout)["instruments"]
    assert (summary["name"], summary["rows"], summary["first"]) == ("prices", rows, "2021-01-04")
    assert summary["last_value"] == frame.Close.iloc[-1]


def test_the_terminal_shows_both_pictures_and_needs_no_slow_import(write):
    path = write(daily_bars().rename(columns={"Close": "Close \x1b[2J"}).drop(range(100, 150)))
    command = [sys.executable, "-X", "importtime", "-m", "pastcast", "audit", str(path)]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "█▁▁" in ran.stdout and "Correlations" in ran.stdout and "gap, 2021-05-21" in ran.stdout
    assert "\x1b" not in ran.stdout
    assert not {"keras", "tensorflow", "sklearn", "scipy"} & set(ran.stderr.split())


@pytest.mark.parametrize("times", [pd.date_range("2024", periods=99, freq="h"), range(99)])
def test_init_writes_a_config_that_loads_from_anywhere(write, tmp_path, times):
    frame = bars(times).set_axis(["time", "a", "b", 'Load "MW"', "d", "e"], axis=1)
    path = write(frame, "my data/grid.csv")
    assert times_of(audit(path), "unclear-target") == [None]
    out = init(path, out=tmp_path / "configs/grid.toml", settings=["forecast.horizon=3"])
    text = out.read_text()
    assert 'could be: a, b, Load "MW", d, e' in text and len(text.splitlines()) < 30
    out.write_text(text.replace("# validation_start", "validation_start"))
    config = load_source(out).config
    table = read_table(config.data)
    assert (table.targets, config.forecast.horizon) == (["a"], 3)
    assert table.clock.parse(config.split.validation_start, setting="") == table.time[69]
    with pytest.raises(UserError, match="exists already"):
        init(path, out=out)

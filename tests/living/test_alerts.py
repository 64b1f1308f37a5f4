"""PASTCAST_SIMULATED_SERIES=20000 measures the rates that docs/updating.md states."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pastcast import api
from pastcast.cli import app
from pastcast.trainer.evaluation import alerts
from tests.living.conftest import DAYS, FIRST_DAY, file_of, set_day
from tests.series import saved

SERIES = int(os.environ.get("PASTCAST_SIMULATED_SERIES", "1000"))
TIMES, LEVELS = 21, {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q95": 0.95}
DRAWS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy tails": lambda rng, size: rng.standard_t(4, size),
    "skewed": lambda rng, size: rng.lognormal(0, 0.5, size),
    "counts": lambda rng, size: rng.poisson(5, size),
    "few counts": lambda rng, size: rng.poisson(3.1, size),  # whose band only just leaves 0 out
    "slow sellers": lambda rng, size: rng.poisson(0.1, size),
}


def share_with_alert(kind, *, horizon, every, walks=False, change=lambda values: values):
    """Of series whose bands are right, but for a change. Each is judged as if it were alone."""
    rng = np.random.default_rng(0)
    past, values = (DRAWS[kind](rng, (n, TIMES)) for n in (20_000, SERIES))
    past, values = (x.cumsum(axis=1) if walks else x for x in (past, change(values)))
    bands = np.quantile(past, list(LEVELS.values()), axis=0)
    rows = pd.concat(
        pd.DataFrame(
            {"instrument": np.arange(SERIES).astype(str), "actual": values[:, origin + step]}
            | {"target": "y", "origin": origin, "step": step + 1, "order": origin + step}
            | {"last_value": values[:, origin - 1]}
            | {
                name: band[step] + (values[:, origin - 1] if walks and origin else 0)
                for name, band in zip(LEVELS, bands, strict=True)
            }
        )
        for origin in range(0, TIMES, every)
        for step in range(min(horizon, TIMES - origin))
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alerts, "LIMIT_BY_LOG_SERIES", 0)
        return len(alerts.alerts_of(rows.reset_index(drop=True))) / SERIES


@pytest.mark.parametrize(("horizon", "every"), [(3, 1), (7, 7)])
@pytest.mark.parametrize(
    ("kind", "walks", "most"),
    [
        ("normal", False, 0.002),
        ("counts", False, 0.002),
        ("few counts", False, 0.002),
        ("slow sellers", False, 0.002),
        ("skewed", False, 0.005),
        ("heavy tails", False, 0.005),
        ("normal", True, 0.002),
        ("heavy tails", True, 0.03),
    ],
)
def test_false_alarms_are_rare(kind, walks, most, horizon, every):
    share = share_with_alert(kind, horizon=horizon, every=every, walks=walks)
    print(f"{kind}, {walks=}, {horizon=}: {share:.2%}")
    assert share <= most


@pytest.mark.parametrize(
    "change", [lambda x: 3.2 * x, lambda x: x - 3 * (np.arange(TIMES) >= 7)], ids=["wild", "fall"]
)
def test_a_break_is_seldom_missed(change):
    share = share_with_alert("normal", horizon=3, every=1, change=change)
    print(f"{share:.2%}")
    assert share > 0.95


def test_a_stop_is_named_even_where_zero_is_near_the_band():
    def stop(values):
        return values * (np.arange(TIMES) < TIMES - 3)

    assert share_with_alert("counts", horizon=1, every=1, change=stop) == 1
    assert share_with_alert("slow sellers", horizon=1, every=1, change=stop) < 0.002


@pytest.mark.parametrize(("later", "count"), [([0, 40, 300], 1), ([0, 0, 2], 0)])
def test_a_stop_is_named_after_the_bands_have_followed_it_but_a_night_is_not(later, count):
    low, middle, high = np.array([[180, 200, 220], *[later] * 9]).T
    rows = pd.DataFrame({"q05": low, "q25": low, "q50": middle, "q95": high, "order": range(10)})
    rows = rows.assign(instrument="a", target="y", origin=rows["order"], step=1, actual=0.0)
    assert len(alerts.alerts_of(rows.assign(last_value=[190] + [0] * 9))) == count


def closed(day):
    frame = file_of(day)
    is_closed = (frame["shop"] == "north") & (frame["time"] >= FIRST_DAY + pd.Timedelta(days=DAYS))
    return frame.assign(orders=frame["orders"].mask(is_closed & frame["orders"].notna(), 0))


def test_a_shop_that_sells_nothing_is_named_and_fails_the_job_last(out, tmp_path, monkeypatch):
    set_day(monkeypatch, DAYS + 14)
    words = ["update", str(out), "--data", str(saved(closed(DAYS + 7), tmp_path)), "--json"]
    result = CliRunner().invoke(app, [*words, "--fail-on-alert"], catch_exceptions=False)
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["added"]["outcomes"]) == (3, 6)
    assert [alert["instrument"] for alert in printed["alerts"]] == ["north"]
    assert "north: orders has fallen far outside" in (out / "site/index.html").read_text("utf-8")
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)
    with pytest.raises(api.AlertError, match="north"):
        api.update(out, closed(DAYS + 14), fail_on_alert=True)
    (out / "run").rename(tmp_path / "run")
    result = CliRunner().invoke(app, ["report", str(out)], catch_exceptions=False)
    assert result.exit_code == 0 and "Alert. north" in result.stdout

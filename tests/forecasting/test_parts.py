"""The parts of a forecast add up to it, and each has its true size."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pastcast import api
from pastcast.cli import app

WEEK = np.array([-20, -10, 0, 0, 10, 40, -20])
TIME = pd.date_range("2022-01-01", "2025-01-03")


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    plan = {"promo": rng.random(len(TIME)) < 0.1, "rest": rng.choice([4, 5, 5, 5, 6], len(TIME))}
    plan["promo"][-14:] = np.arange(14) == 2
    parts = {
        "level": 200 + 0.05 * np.arange(len(TIME)),
        "seasons": WEEK[TIME.day_of_week],
        "date": 90 * (TIME.day == 28),
        "Christmas Day": -120 * (TIME.strftime("%m-%d") == "12-25"),
        "promo": 80 * plan["promo"],
        "rest (column)": -15 * (plan["rest"] - 5),
    }
    sales = np.where(TIME[-14] > TIME, sum(parts.values()) + rng.normal(0, 3, len(TIME)), np.nan)
    frame = pd.DataFrame({"time": TIME, "sales": sales, **plan}).astype({"promo": int})
    return frame, pd.DataFrame(parts)[-14:].add_prefix("part_")


def explained(frame, *settings):
    table = api.forecast(frame, horizon=14, settings=settings).explain()
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast)
    return table


def test_each_part_has_its_true_size(truth):
    frame, parts = truth
    table = explained(frame, "data.known=['promo', 'rest']", "forecast.holidays=US")
    np.testing.assert_allclose(table[list(parts)], parts, atol=6)
    others = table.filter(like="part_").drop(columns=list(parts))
    assert list(others) == ["part_New Year's Day", "part_rest"]
    np.testing.assert_allclose(others, 0, atol=6)


def test_the_command_prints_the_same_parts(truth, tmp_path):
    truth[0].to_csv(file := tmp_path / "sales.csv", index=False)
    command = ["forecast", str(file), "--set", "data.known=promo", "--set", "data.target=sales"]
    printed = pd.read_csv(StringIO(CliRunner().invoke(app, [*command, "--explain"]).stdout))
    wanted = explained(truth[0], "data.known=promo", "data.target=sales")
    np.testing.assert_allclose(printed.filter(like="part_"), wanted.filter(like="part_"), atol=1e-6)
    refusal = CliRunner().invoke(app, [*command, "--explain", "--overall"]).exception
    assert "Ask for totals in another call" in str(refusal)


def test_series_keep_their_own_rows_and_their_own_holidays(truth):
    frame = truth[0].dropna()[["time", "sales"]]
    shops = pd.concat([frame[:-20].assign(shop="a"), frame.assign(shop="b", sales=frame.sales * 3)])
    table = explained(shops, "forecast.holidays=US").groupby("instrument")
    assert table["part_level"].mean().tolist() == pytest.approx([255, 765], rel=0.06)
    assert table["part_Christmas Day"].min().tolist() == pytest.approx([0, -360], abs=60)


def test_with_no_season_the_rest_is_the_trend():
    table = explained(pd.DataFrame({"step": range(80), "y": 100 + 2.0 * np.arange(80)}))
    np.testing.assert_allclose(table.part_level, 259, atol=3)
    np.testing.assert_allclose(table.part_rest, table.forecast - table.part_level)
    assert (np.diff(table.part_rest) > 0).all()


def test_a_straight_line_goes_on_at_its_own_slope():
    table = explained(pd.DataFrame({"step": range(80), "y": 100 + 2.0 * np.arange(80)}))
    np.testing.assert_allclose(table.part_rest, 2 * np.arange(14), atol=3)

"""What the record counts as live, and when it warns."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from pastcast.clock import DAY, HOUR, MONTH, WEEK, Clock
from pastcast.config import DataConfig
from pastcast.forecasting.decoding import NORMAL_QUANTILES, QUANTILE_NAMES
from pastcast.formats.forecaster import Layout
from pastcast.formats.record import KEY, Record
from pastcast.formats.run import Run
from pastcast.trainer.evaluation.track import summarise
from pastcast.trainer.task.ending import Present


@pytest.mark.parametrize(
    ("clock", "time", "ends"),
    [
        ({"step": HOUR}, "2024-03-01T09:00Z", "2024-03-01 10:00"),
        ({"step": DAY}, "2024-03-01", "2024-03-02 00:00"),
        ({"step": DAY, "timezone": "Asia/Tokyo"}, "2024-03-01", "2024-03-01 15:00"),
        ({"step": WEEK}, "2024-03-04", "2024-03-11 00:00"),
        ({"step": WEEK}, "2024-03-08", "2024-03-09 00:00"),
        ({"step": MONTH, "months": 1}, "2024-03-01", "2024-04-01 00:00"),
        ({"step": MONTH, "months": 1}, "2024-03-31", "2024-04-01 00:00"),
    ],
)
def test_a_forecast_is_backfilled_from_the_end_of_its_period(clock, time, ends):
    clock, end = Clock(kind="continuous", **clock), datetime.fromisoformat(ends).replace(tzinfo=UTC)
    times = clock.times(pd.Series([time]))
    layout = Layout(reading=DataConfig(), clock=clock, targets=[], horizon=1, longest_gap=0)
    assert Present(end, layout, None).has_ended(times).all()
    assert not Present(end - pd.Timedelta(seconds=1), layout, None).has_ended(times).any()


def warnings_of(manifest, folder, *, seed, noise=1.0, bias=0.0):
    """120 forecasts of normal noise, whose baseline has the error that the test promised."""
    rng, days = np.random.default_rng(seed), pd.date_range("2024-01-01", periods=121).astype(str)
    actual, promised = noise * rng.normal(size=120), manifest.models["mlp"].test.skill.value
    rows = pd.DataFrame({"origin": days[:-1], "time": days[1:], "actual": actual, "forecast": bias})
    rows = rows.assign(
        **dict(zip(QUANTILE_NAMES, NORMAL_QUANTILES, strict=True)),
        **dict.fromkeys(["issued", "recorded", "model", "model_id", "instrument", "every"], "x"),
        target="orders",
        step=1,
        backfilled=False,
        scale=1.0,
        last_value=np.roll(actual, 1),
        baseline="ridge",
        baseline_forecast=actual - noise * rng.normal(size=120) / (1 - promised),
    )
    record = Record(folder / str(seed))
    record.append("forecasts", rows)
    record.append("outcomes", rows[[*KEY, "recorded", "time", "actual"]])
    return summarise(Record(folder / str(seed)), manifest).live.warnings


@pytest.mark.parametrize(("coverage", "skill"), [(0.9, 0.2), (0.8, 0.0), (0.97, -0.1)])
def test_it_warns_of_a_real_decline_and_seldom_by_chance(shops_run, tmp_path, coverage, skill):
    """Whatever a lucky or an unlucky test period promised."""
    manifest = Run.open(shops_run).manifest
    test = manifest.models["mlp"].test
    test.coverage, test.skill.value, test.skill.low = coverage, skill, skill - 0.05
    seeds = np.random.default_rng(int(100 * coverage)).integers(1000, 10**6, 12)
    # Two checks at 99.5% warn of 1% of sound records, and so of two in 12 once in 160 times.
    assert sum(bool(warnings_of(manifest, tmp_path, seed=seed)) for seed in seeds) <= 1
    # The band then holds 49%, and the errors are nearly four times as large.
    assert "too narrow" in warnings_of(manifest, tmp_path, seed=100, noise=2.5)[0]
    assert "worse than in the test" in warnings_of(manifest, tmp_path, seed=102, bias=3)[0]
    # Holding all 120 is no surprise after a test in which it held 97%.
    too_wide = warnings_of(manifest, tmp_path, seed=101, noise=0.2)
    assert any("too wide" in warning for warning in too_wide) == (coverage <= 0.9)

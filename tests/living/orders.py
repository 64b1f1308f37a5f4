"""A list of orders from three shops, of which the kiosk sells on only some days."""

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.formats.record import Record
from tests.living.conftest import FIRST_DAY, UNTRAINED, set_day

BUILT = 196  # days, which are whole weeks
RATES = {"North": 14, "South": 9, "kiosk": 0.5}


def orders(*, timed, seed=0, days=BUILT + 100, rates=RATES):
    """In order of time. Those before the build are the same for every seed."""
    rows = []
    for day in range(days):
        rng = np.random.default_rng([day, seed * (day >= BUILT)])
        for shop, rate in rates.items():
            for _ in range(rng.poisson(rate) + (day == 0)):
                second = rng.integers(8 * 3600, 20 * 3600) * timed
                rows.append((day * 86_400 + second, shop, rng.integers(100, 3000) / 100))
    frame = pd.DataFrame(rows, columns=["time", "shop", "amount"])
    frame["time"] = FIRST_DAY + pd.to_timedelta(frame["time"], "s")
    return frame.sort_values("time", kind="stable", ignore_index=True)


def at(day):
    return FIRST_DAY + pd.Timedelta(days=BUILT + day)


def between(frame, start, end):
    """Days count from the build. None is the start of the list."""
    return frame[frame["time"].between(FIRST_DAY if start is None else at(start), at(end), "left")]


def train(frame, folder, step="1d"):
    settings = [
        *UNTRAINED,
        *("data.target=amount", "data.instrument=shop", "data.aggregate=sum", f"data.step={step}"),
        *("forecast.horizon=3", "forecast.baselines=[]", "train.refit=never"),
        f"forecast.window={4 if step == '1w' else 16}",
    ]
    with pytest.MonkeyPatch.context() as patch:
        set_day(patch, BUILT)
        return api.train(between(frame, None, 0), out=folder, settings=settings)


def outcomes(out):
    """By shop and day from the build."""
    rows = Record(out).counted.dropna(subset="actual")
    days = (pd.to_datetime(rows["time"]) - at(0)).dt.days
    found = rows.groupby(["instrument", days])["actual"]
    assert (found.nunique() == 1).all()
    return found.first().round(6).to_dict()


def totals(frame, days, *, length=1, shops=RATES):
    """What a plain groupby gives for the periods that start on these days."""
    start = (frame["time"] - at(0)).dt.days // length * length
    sums = frame.groupby(["shop", start])["amount"].sum().round(6)
    return {(shop, day): sums.get((shop, day), 0) for shop in shops for day in days}

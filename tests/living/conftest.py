import shutil
from datetime import UTC

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.formats import record
from tests.series import counts, tiny
from tests.sharing import shared_build

DAYS, HORIZON = 300, 3
FIRST_DAY = pd.Timestamp("2021-01-04")


def shops(days=DAYS + 120):
    """Two shops, whose orders double with an offer."""
    frames = []
    for seed, name in enumerate(["north", "=south"]):
        offer = np.random.default_rng(seed).random(DAYS + 120) < 0.15
        frame = counts(DAYS + 120, seed=seed).assign(shop=name, offer=offer * 1)
        frames.append(frame.assign(orders=frame["orders"] * (1.0 + offer))[:days])
    return pd.concat(frames, ignore_index=True)


def file_of(day, *, since=0):
    """What the user has once `day` days have passed: those rows, and the plan."""
    frame = shops(day + HORIZON)
    age = (frame["time"] - FIRST_DAY).dt.days
    return frame.assign(orders=frame["orders"].where(age < day))[age >= since]


def set_day(patch, day):
    """It is early on the first day that the file lacks."""
    moment = (FIRST_DAY + pd.Timedelta(days=day, hours=5)).to_pydatetime().replace(tzinfo=UTC)
    patch.setattr(record, "now", lambda: moment)


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


UNTRAINED = ["models.net={kind = 'pretrained', fine_tune = false}"]
SETTINGS = [
    *tiny("mlp"),
    "data.known=offer",
    "forecast.transform=standard",
    f"forecast.horizon={HORIZON}",
    "forecast.baselines=['ridge']",
]


@shared_build
def shops_run(folder):
    with pytest.MonkeyPatch.context() as patch:
        set_day(patch, DAYS)
        return api.train(file_of(DAYS), out=folder / "out", settings=SETTINGS)


@pytest.fixture
def out(shops_run, tmp_path):
    return shutil.copytree(shops_run, tmp_path / "out")


@pytest.fixture
def bring(out, monkeypatch):
    """Updates on a day, without rebuilding the site."""
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)

    def update(day, frame=None, **options):
        set_day(monkeypatch, day)
        api.update(out, file_of(day) if frame is None else frame, **options)
        return api.report(out)["record"]

    return update

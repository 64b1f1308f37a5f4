"""A living forecast of a few shops with a plan. One shop closes, and another opens."""

import shutil

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from tests.living.conftest import DAYS, FIRST_DAY, HORIZON, set_day
from tests.series import tiny

NORTH, SOUTH, CLOSED, NEW = "north", '=1+1&"<b>süd', "closed", "new"
KNOWN = ["warmth", "offer", "sky"]
LATER = DAYS + 40  # the day of the last update
OPEN = {NORTH: (0, 999), SOUTH: (0, 999), CLOSED: (0, DAYS + 5), NEW: (DAYS - 100, 999)}
COMMITTED = ("bundle", "live", "record")


def file_of(day):
    """The rows before a day, and the plan. Each value is unlike any other."""
    frames = []
    for seed, (name, (first, end)) in enumerate(OPEN.items()):
        rng, age = np.random.default_rng(seed), np.arange(LATER + 20)
        warmth, offer = rng.uniform(5, 25, len(age)).round(6), rng.random(len(age)) < 0.2
        sky = rng.choice(["clear", "rain: heavy"], len(age))
        orders = 50 + 2 * warmth + 30 * offer - 20 * (sky != "clear") + rng.normal(0, 2, len(age))
        frame = pd.DataFrame(
            {
                "time": FIRST_DAY + pd.to_timedelta(age, "D"),
                "shop": name,
                "orders": np.where(age < day, orders.round(6), np.nan),
                "warmth": warmth,
                "offer": offer * 1,
                "sky": sky,
            }
        )
        if name != NEW or day > DAYS:
            frames.append(frame[first : min(end, day + HORIZON)])
    return pd.concat(frames, ignore_index=True)


def build(folder):
    (folder / "templates" / "sections").mkdir(parents=True)
    (folder / "templates" / "sections" / "head.html").write_text('<meta name="mine">')
    settings = [
        *tiny("mlp"),
        "models.blend={kind = 'blend', members = ['mlp', 'ridge'], weights = [1, 9]}",
        "models.spare={kind = 'mlp', units = [2], learning_rate = 1e-6}",
        f"data.known={KNOWN}",
        f"forecast.horizon={HORIZON}",
        *("forecast.transform=standard", "forecast.holidays=US", "forecast.baselines=['ridge']"),
        f"site.templates={folder / 'templates'}",
    ]
    with pytest.MonkeyPatch.context() as patch:
        set_day(patch, DAYS + 1)  # a day late, so the first step is backfilled
        return api.build(file_of(DAYS), out=folder / "out", settings=settings)


def checkout(out, folder):
    """What a scheduled update starts from."""
    shutil.copytree(out.parent / "templates", folder / "templates")
    for name in COMMITTED:
        shutil.copytree(out / name, folder / "out" / name)
    return folder / "out"


def update(living, folder):
    out = checkout(living, folder)
    with pytest.MonkeyPatch.context() as patch:
        for day in (DAYS + 2, LATER - 3, LATER):
            set_day(patch, day)
            api.update(out, file_of(day))
    return out

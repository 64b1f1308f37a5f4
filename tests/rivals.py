"""Forecasts as others make them, and a run that is set against some."""

import numpy as np
import pandas as pd

from pastcast.api.stages import train
from tests.series import demand, saved, tiny

HORIZON = 3


def towns():
    frame = pd.concat(demand(400, seed=n).assign(town=name) for n, name in enumerate("AB"))
    return frame.reset_index(drop=True)


def cross_validation(frame, *, series="town", target="demand", every=4, first=330, noise=5):
    """As Nixtla writes it, for one model that nearly knows the outcome."""
    rng, parts = np.random.default_rng(0), []
    for name, rows in frame.groupby(series):
        for origin in range(first, len(rows) - HORIZON, every):
            ahead = rows.iloc[origin + 1 : origin + 1 + HORIZON]
            keys = {"unique_id": name, "ds": ahead.time, "cutoff": rows.time.iloc[origin]}
            parts.append(pd.DataFrame(keys | {"y": ahead[target]}))
    table = pd.concat(parts, ignore_index=True)
    table["Sharp"] = table.y + rng.normal(0, noise, len(table))
    return table.assign(**{"Sharp-lo-90": table.Sharp - 8, "Sharp-hi-90": table.Sharp + 9})


def train_against_rivals(folder):
    frame = towns()
    table = cross_validation(frame).assign(Blunt=1000.0)
    table.loc[0, "cutoff"] = table.ds[0]
    table.to_parquet(folder / "theirs.parquet")
    frame["plan"] = frame.demand + np.random.default_rng(1).normal(0, 300, len(frame))
    frame["ridge"] = frame.demand.where(frame.index % 3 == 0, frame.demand + 40)
    settings = [*tiny("mlp"), f"forecast.horizon={HORIZON}", "data.rivals=['plan', 'ridge']"]
    settings += ["rivals.plan.step=2", f"rivals.theirs.path={folder / 'theirs.parquet'}"]
    settings += ["forecast.baselines=['seasonal-naive', 'ridge']", "train.refit=never"]
    return train(saved(frame, folder), out=folder / "out", settings=settings)

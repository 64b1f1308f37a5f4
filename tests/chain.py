"""Generated daily sales of a chain: each shop sells each item, and lies in a region."""

import numpy as np
import pandas as pd

UNTRAINED = [
    "models.pretrained={kind = 'pretrained', fine_tune = false}",
    "forecast.baselines=['no-change']",
]


def chain(shops=4, items=2, days=200, *, shared=0.0, lasting=0.0, seed=0):
    """Of the noise, a share is the same in all series. A share of each day's carries on."""
    random, count = np.random.default_rng(seed), shops * items
    own, common = random.normal(size=(days, count)), random.normal(size=(days, 1))
    noise = (1 - shared) ** 0.5 * own + shared**0.5 * common
    for day in range(1, days):
        noise[day] += lasting * noise[day - 1]
    day, number = np.indices(noise.shape).reshape(2, -1)
    columns = {
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
        "shop": [f"shop {n}" for n in number // items],
        "item": [f"green tea {n}" for n in number % items],
        "region": np.where(number // items % 2, "North East", "=South"),
        "sales": (200 + 10 * number + 5 * noise.ravel()).round(2),
    }
    return pd.DataFrame(columns)
